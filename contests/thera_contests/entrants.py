"""A tournament's entrants, the tables that they are put at, and who takes which seat."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any, NamedTuple, TypeVar

from thera_contests.causes import LOST_IN_PLAY

T = TypeVar("T")

_PACKED = ("match_points", "played", "wins", "draws", "forfeits")


@dataclass(slots=True, eq=False, kw_only=True)
class Score:
    """Some matches of one player, added up."""

    match_points: float = 0.0
    played: int = 0
    """Matches with a result, forfeits included."""
    wins: int = 0
    draws: int = 0
    forfeits: int = 0
    causes: Counter[str] = field(default_factory=Counter)
    """How many matches they lost for each `Cause`, whether or not it is a forfeit."""

    def count(self, points: float, cause: str | None, sign: int) -> None:
        """Adds a match's result or, with a sign of -1, takes it back."""
        self.match_points += sign * points
        self.played += sign
        self.wins += sign * (points > 0.5)
        self.draws += sign * (points == 0.5)
        if cause:
            self.causes[cause] += sign
            self.forfeits += sign * (cause not in LOST_IN_PLAY)

    def pack(self) -> list[Any]:
        return [*(getattr(self, name) for name in _PACKED), self.causes]

    @staticmethod
    def unpack(packed: Sequence[Any]) -> "Score":
        counts = dict(zip(_PACKED, packed, strict=False))
        return Score(**counts, causes=Counter(packed[len(_PACKED)]))


@dataclass(slots=True, eq=False)
class Entrant(Score):
    """One player's tournament so far."""

    name: str
    seed: int = 0
    """From 1: by rating at the start, and then in order of late entry."""
    withdrawn: bool = False
    disqualified: bool = False
    """They then count as withdrawn too."""
    version: int = 0
    """The number of their handed-in version that is in play. Zero if there is none."""
    bye_points: float = 0.0
    byes: int = 0
    due: int = 0
    """Matches that have been paired, and have no result."""
    playing: int = 0
    """Those of them that have been called."""
    seats: Counter[int] = field(default_factory=Counter)
    """How often they have been given each seat."""
    met: Counter[str] = field(default_factory=Counter)
    """How many matches they have been given with each other entrant."""
    scored: dict[str, float] = field(default_factory=dict)
    """Their points from the matches with each other entrant."""
    pairings: list[int] = field(default_factory=list)

    @property
    def never_came(self) -> bool:
        """Whether they have forfeited every match. Byes then give them nothing."""
        return 0 < self.played == self.forfeits

    @property
    def points(self) -> float:
        if self.disqualified:
            return 0.0
        return self.match_points + (0 if self.never_came else self.bye_points)


class Table(NamedTuple):
    """Entrants who are to play each other, by their seats in the first of the matches."""

    round: int
    number: int
    """From 1, within its round."""
    players: tuple[str, ...]
    """A player alone has a bye."""
    matches: int


def fairest_seats(players: Sequence[str], had: dict[str, Counter[int]]) -> tuple[str, ...]:
    """The order that gives the players the seats that they have had least. `had` is updated."""
    order = min(
        permutations(players), key=lambda order: sum(had[n][seat] for seat, n in enumerate(order))
    )
    for seat, name in enumerate(order):
        had[name][seat] += 1
    return order


def line_up(players: tuple[str, ...], match: int, *, teams: bool) -> tuple[str, ...]:
    """The seats in a table's match, counted from 0. Partners change after every second match."""
    if teams:
        players = players[:1] + rotated(players[1:], match // 2)
    return rotated(players, match)


def rotated(players: tuple[T, ...], shift: int) -> tuple[T, ...]:
    shift %= len(players)
    return players[shift:] + players[:shift]
