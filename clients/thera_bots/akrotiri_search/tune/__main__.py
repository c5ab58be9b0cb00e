"""Fit the rollout policy by self-play: `python -m thera_bots.akrotiri_search.tune`.

An evolution strategy. Each step nudges the weights one way and the opposite way, plays the two
against each other on the same deals from both seats, and moves toward the winner.

It overwrites the engine's `weights.json` only if the new weights beat the old on fresh deals.
"""

import argparse
import json
from pathlib import Path
from random import Random

import numpy as np

from thera_bots.akrotiri_search.compiled_rules import position_of
from thera_bots.akrotiri_search.layout import OVER, POSITION, Array
from thera_bots.akrotiri_search.playouts import evaluate
from thera_bots.akrotiri_search.rollout_policy import WEIGHT_NAMES, finish_turn, load_weights
from thera_bots.compiling import compiled
from thera_games.akrotiri import Akrotiri

_DEALS = 4000
_DEALS_A_STEP = 8
_NUDGE = 0.3
"""Weights are positive, and move by factors."""
_RATE = 0.03


@compiled()
def head_to_head(starts: Array, scratch: Array, one: Array, other: Array) -> float:
    """The mean result of the weights `one`, which take each seat of each start in turn."""
    total = 0.0
    for number in range(2 * len(starts)):
        scratch[0] = starts[number // 2]
        position, seat = scratch[0], number % 2
        while position.phase != OVER:
            finish_turn(position, one if position.seat == seat else other)
        total += evaluate(position, one, seat)
    return total / (2 * len(starts))


def starting_positions(count: int, rng: Random) -> Array:
    """Mostly of the default rules."""
    game = Akrotiri()
    variants = [game.rules()] * 3 + [game.rules(options={"resources_per_point": 2})]
    positions = np.zeros(count, POSITION)
    for number, rules in enumerate(rng.choices(variants, k=count)):
        positions[number] = position_of(game.start(rules, game.deal(rules, rng)))[0]
    return positions


def tune(weights: Array, starts: Array, steps: int, generator: np.random.Generator) -> Array:
    scratch = starts[:1].copy()
    for step in range(steps):
        nudge = _NUDGE * generator.choice((-1.0, 1.0), len(weights))
        deals = starts[generator.integers(len(starts), size=_DEALS_A_STEP)]
        lead = head_to_head(deals, scratch, weights * np.exp(nudge), weights * np.exp(-nudge))
        weights = weights * np.exp(_RATE * (1 - step / steps) * lead * nudge / _NUDGE)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description="Improve weights.json by self-play.")
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.with_name("weights.json"))
    arguments = parser.parse_args()
    rng, before = Random(arguments.seed), load_weights()
    generator = np.random.default_rng(arguments.seed)
    after = tune(before, starting_positions(_DEALS, rng), arguments.steps, generator)
    unseen = starting_positions(_DEALS // 2, rng)
    lead = head_to_head(unseen, unseen[:1].copy(), after, before)
    print(f"On fresh deals the new weights stand at {lead:+.3f} against the old, from -1 to 1.")
    if lead > 0:
        named = dict(zip(WEIGHT_NAMES, after.round(3).tolist(), strict=True))
        arguments.out.write_text(json.dumps(named, indent=2) + "\n")


if __name__ == "__main__":
    main()
