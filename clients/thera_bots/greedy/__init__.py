"""A player that looks no further than its own turn, and what that turn hands to the others."""

import random
from collections.abc import Callable
from typing import Any

from thera_bots.greedy import akrotiri, santorini
from thera_client.bot import Bot, Turn
from thera_games.game import Action

# For each game: the worth of an action to the seat that is to move in a state.
_WORTH: dict[str, Callable[[Any, Any], float]] = {
    "akrotiri": akrotiri.worth,
    "santorini": santorini.worth,
}


class GreedyBot(Bot):
    """Takes a win, blocks a loss, and otherwise plays what gains most at once."""

    games = tuple(_WORTH)

    def choose(self, turn: Turn) -> Action:
        state, worth = turn.view.sample(), _WORTH[turn.rules.game]
        return max(turn.legal, key=lambda action: (worth(state, action), random.random()))
