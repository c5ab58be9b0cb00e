"""Santorini by tree search with a fitted evaluation. See docs/reference-bots.md."""

import random

from thera_bots.analysis import Analysis
from thera_bots.santorini_search import engine
from thera_games.santorini.rules import SantoriniView

__all__ = ["analyse", "warm_up"]


def warm_up() -> None:
    """Compile the search, or load it from the cache, so that no move has to wait for that."""
    engine.warm_up()


def analyse(
    view: SantoriniView,
    seconds: float,
    *,
    max_depth: int | None = None,
    rng: random.Random | None = None,
) -> Analysis:
    """Choose an action for the seat to move, within `seconds` if `warm_up` has been called.

    Any number of threads may call it at once. With `max_depth` it looks no more than that many
    plies ahead, threats aside, and varies its play; given time to finish, the result then
    depends on the view and `rng` alone. Without it, a search among three or four sides adapts to
    how the rivals have answered its earlier moves in the match.
    """
    return engine.analyse(view, seconds, max_depth, rng or random.Random(random.getrandbits(64)))
