"""Digests of seeded episodes of the learning environment, with every seat's observations.

`episodes.json` is what this prints when it is run with the release installed.
"""

import hashlib
import itertools
import json
from random import Random

from thera_bots import rl

SANTORINI = [(2, False), (3, False), (4, False), (4, True)]
CASES = [
    ("santorini", seats, {"teams": teams, "domes": domes, "supply": supply})
    for (seats, teams), domes, supply in itertools.product(
        SANTORINI, ("any-level", "top-only"), ("unlimited", "box")
    )
] + [("akrotiri", 2, {}), ("akrotiri", 2, {"goals_to_end": 1, "resources_per_point": 2})]


def digest(game, seats, options):
    environment, rng, seen = rl.env(game, seats, options), Random(0), []
    for seed in range(6):
        environment.reset(seed=seed)
        for agent in environment.agent_iter():
            last = environment.last()
            seen += [agent, *last, *map(environment.observe, environment.possible_agents)]
            ids = last[0]["action_mask"].nonzero()[0]
            environment.step(None if last[2] else ids[int(rng.random() * len(ids))])
        seen.append(environment.record().actions)

    def array(each):
        return [str(each.dtype), each.shape, hashlib.sha256(each.tobytes()).hexdigest()]

    # The arrays are read only now, so one that a later step had changed would show.
    return hashlib.sha256(json.dumps(seen, default=array).encode()).hexdigest()[:16]


def digests():
    return {
        " ".join(map(str, [game, seats, *options.values()])): digest(game, seats, options)
        for game, seats, options in CASES
    }


if __name__ == "__main__":
    print(json.dumps(digests(), indent=2))
