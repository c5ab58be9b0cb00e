"""Steps a learning environment. A line `GAME CHOOSER SECONDS` gets the steps in a CPU-second."""

import sys
import time
from random import Random

import numpy as np

from thera_bots import rl


def steps_a_second(game: str, chooser: str, seconds: float) -> float:
    """Whole episodes of random actions, in PettingZoo's usual loop."""
    environment, rng = rl.env(game), Random(0)
    environment.reset(seed=0)
    for agent in environment.possible_agents:
        environment.action_space(agent).seed(0)
    steps, began = 0, time.process_time()
    while (spent := time.process_time() - began) < seconds:
        environment.reset()
        for agent in environment.agent_iter():
            observation, _, over, _, _ = environment.last()
            if over:
                action = None
            elif chooser == "sample":
                action = environment.action_space(agent).sample(observation["action_mask"])
            else:
                ids = np.flatnonzero(observation["action_mask"])
                action = ids[rng.randrange(len(ids))]
            environment.step(action)
            steps += not over
    return steps / spent


if __name__ == "__main__":
    for game, chooser, seconds in map(str.split, sys.stdin):
        print(steps_a_second(game, chooser, float(seconds)), flush=True)
