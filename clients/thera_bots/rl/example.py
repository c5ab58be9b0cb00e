"""Learn a small Santorini policy by self-play, then put it online.

    python -m thera_bots.rl.example [SERVER]

The policy has one weight for each kind of action: the level moved to, and whether a dome is built.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thera_bots.rl import Observation, PolicyBot, env
from thera_client import run_bot
from thera_games.santorini import Santorini
from thera_games.santorini.actions import Move

TARGETS = np.array([a.target if isinstance(a, Move) else a.square for a in Santorini.actions])
DOMES = np.array([isinstance(a, Move) and a.dome for a in Santorini.actions])
KINDS = 8

rng = np.random.default_rng(0)


def options(weights: NDArray[Any], observation: Observation) -> tuple[NDArray[Any], ...]:
    """The legal ids, the kind of each, and the chance that the policy gives to each."""
    ids = np.flatnonzero(observation["action_mask"])
    levels = observation["observation"][:, :, :4].argmax(axis=2).reshape(-1)
    kinds = 2 * levels[TARGETS[ids]] + DOMES[ids]
    odds = np.exp(weights[kinds])
    return ids, kinds, odds / odds.sum()


def train(matches: int = 100) -> NDArray[Any]:
    """REINFORCE: make what the winner did more likely, and what the loser did less."""
    weights, environment = np.zeros(KINDS), env("santorini")
    for _ in range(matches):
        environment.reset()
        gradients = {agent: np.zeros(KINDS) for agent in environment.agents}
        for agent in environment.agent_iter():
            observation, reward, over, _, _ = environment.last()
            if over:
                weights += 0.5 * reward * gradients[agent]
                environment.step(None)
                continue
            ids, kinds, chances = options(weights, observation)
            pick = rng.choice(len(ids), p=chances)
            gradients[agent] *= 0.6  # the last few actions had most to do with the result
            gradients[agent] += np.eye(KINDS)[kinds[pick]] - np.bincount(kinds, chances, KINDS)
            environment.step(ids[pick])
    return weights


class Climber(PolicyBot):
    games = ("santorini",)
    weights: NDArray[Any]

    @classmethod
    def prepare(cls) -> None:
        cls.weights = train()

    def act(self, observation: Observation) -> int:
        ids, _, chances = options(self.weights, observation)
        return int(rng.choice(ids[chances == chances.max()]))


if __name__ == "__main__":
    run_bot(Climber, *sys.argv[1:2], name="climber")
