"""All a league's results, as whole numbers in one array, so that a million take a few megabytes."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from thera_contests.scoring import taken

_MOST_OPEN_ROWS = 4096


class Duel(NamedTuple):
    """Two sides of one match. A smaller side's versions are repeated, to make them equally long."""

    side: tuple[int, ...]
    rivals: tuple[int, ...]
    points: float
    """What the first side took."""


class Results:
    def __init__(self, teams: Sequence[Sequence[int]]) -> None:
        width = max(map(len, teams))
        self._sides = [(tuple(team) * width)[:width] for team in teams]
        self.weight = 3 / (len(teams) + 1)
        """Of a duel. Those of one match share their luck, so they tell less than separate ones."""
        self.row_length = 2 * width + 2
        self.rows = array("i")
        """Two sides' versions, their matches, and the first's half points. Sides may recur."""
        self._open_rows: dict[tuple[int, ...], int] = {}
        """Where the latest sides to have met have their row's end."""

    def __len__(self) -> int:
        return len(self.rows) // self.row_length

    def duels(self, versions: Sequence[int], ranks: Sequence[int]) -> Iterator[Duel]:
        """Those of a match, whose versions and ranks are by seat."""
        sides = sorted(
            (tuple(sorted(versions[seat] for seat in seats)), min(ranks[seat] for seat in seats))
            for seats in self._sides
        )
        for (side, rank), (rivals, their_rank) in combinations(sides, 2):
            yield Duel(side, rivals, taken(rank, their_rank))

    def add(self, duel: Duel, sign: int) -> None:
        """A sign of -1 takes it back."""
        members = duel.side + duel.rivals
        if members not in self._open_rows:
            if len(self._open_rows) == _MOST_OPEN_ROWS:
                self._open_rows.clear()
            self.rows.extend((*members, 0, 0))
            self._open_rows[members] = len(self.rows)
        end = self._open_rows[members]
        self.rows[end - 2] += sign
        self.rows[end - 1] += sign * round(2 * duel.points)
