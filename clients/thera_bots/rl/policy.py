"""From a policy of the environment to a bot on a server."""

from abc import abstractmethod

from thera_bots.rl.observations import Observation, observe
from thera_client.bot import Bot, Turn


class PolicyBot(Bot):
    """A bot that is given what the environment's `observe` gives."""

    @abstractmethod
    def act(self, observation: Observation) -> int:
        """An action id that the observation's mask allows."""

    def choose(self, turn: Turn) -> int:
        return int(self.act(observe(turn.view, turn.legal_ids)))
