"""A player that looks no further than its own turn, and what that turn hands to the others."""

import random

from thera_client.bot import Bot, Turn
from thera_games.game import Action
from thera_games.parts import find_part, games_with_part

_PART = "thera_bots.greedy.{}"
"""Each has `worth(state, action)`: what an action is worth to the seat that is to move."""


class GreedyBot(Bot):
    """Takes a win, blocks a loss, and otherwise plays what gains most at once."""

    games = games_with_part(_PART)

    def choose(self, turn: Turn) -> Action:
        state, worth = turn.view.sample(), find_part(_PART, turn.rules.game).worth
        return max(turn.legal, key=lambda action: (worth(state, action), random.random()))
