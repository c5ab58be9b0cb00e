"""Reinforcement learning: every game as a PettingZoo environment, and its policies as bots."""

from importlib.util import find_spec

if find_spec("pettingzoo") is None:
    raise ModuleNotFoundError(
        'thera_bots.rl needs PettingZoo: run `pip install ".[rl]"` in Thera\'s folder.',
        name="pettingzoo",
    )

from thera_bots.rl.environment import TheraEnv, env
from thera_bots.rl.observations import Observation, observe
from thera_bots.rl.policy import PolicyBot

__all__ = ["Observation", "PolicyBot", "TheraEnv", "env", "observe"]
