"""What a search found."""

from collections.abc import Sequence
from dataclasses import dataclass

from thera_games.game import Action, Outcome

Shares = tuple[float, ...]
"""Each seat's part of the win: 1 for the winners, 0 for losers, and a half in a draw of two."""


@dataclass(frozen=True, slots=True)
class Analysis:
    action: Action
    value: float
    """From -1, a sure loss for the seat to move, to 1, a sure win."""
    line: tuple[Action, ...]
    """The play expected, starting with `action`."""
    depth: int
    nodes: int
    wins_in: int | None = None
    """Plies to a forced win, negative for a forced loss, if one was proved."""
    chances: tuple[float, ...] | None = None
    """Each seat's chance of winning, the same for teammates. None if `value` says it all."""


def shares_of(outcome: Outcome, teams: Sequence[Sequence[int]]) -> Shares:
    winners = sum(outcome.ranks[team[0]] == 1 for team in teams)
    return tuple((rank == 1) / winners for rank in outcome.ranks)
