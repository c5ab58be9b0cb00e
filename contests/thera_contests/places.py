"""One entrant's line in the standings."""

from collections.abc import Sequence
from typing import NamedTuple

from thera_contests.entrants import Entrant, Score
from thera_contests.statistics import Estimate


class Place(NamedTuple):
    """The fields from `rating` on are a league's."""

    rank: int
    """From 1. Those who are level on everything share it."""
    entrant: Entrant
    score: Score
    """The entrant's or, in a league, that of their version in play."""
    points: float
    tie_breaks: tuple[float, ...] = ()
    rating: Estimate | None = None
    baseline: bool = False
    placing: bool = False
    close_to_next: bool = False
    above_baselines: Sequence[str] = ()
