"""A tournament's format and size."""

from dataclasses import dataclass
from enum import StrEnum
from math import comb

from thera_contests.formats import knockout, round_robin, swiss
from thera_contests.formats.cycles import Cycles

MOST_SEATS = 4


class Format(StrEnum):
    ROUND_ROBIN = "round-robin"
    SWISS = "swiss"
    KNOCKOUT = "knockout"
    LEAGUE = "league"


@dataclass(frozen=True, slots=True)
class Shape:
    """All that pairing and scoring need to know of a tournament's set-up."""

    format: Format
    teams: tuple[tuple[int, ...], ...]
    """The seats of a match, grouped by who wins together."""
    matches_per_pair: int
    rounds: int = 0
    """Of a Swiss. Zero leaves it to the number of entrants at the start."""
    cycles: Cycles | None = None
    """For a round robin that is repeated, until `last_match` or for ever."""
    last_match: int | None = None
    in_step: bool = False
    """Pair nothing while a result is missing, so that the order of results changes no pairing."""
    final_matches: int = 0
    """Of each entrant in a league's final."""

    @property
    def seats(self) -> int:
        return sum(map(len, self.teams))

    def round_count(self, entrants: int) -> int:
        if self.format is Format.LEAGUE:
            return 2
        if entrants < self.seats:
            return self.rounds
        if self.format is Format.ROUND_ROBIN:
            return round_robin.round_count(entrants, self.seats)
        if self.format is Format.SWISS:
            return self.rounds or swiss.default_rounds(entrants)
        return knockout.round_count(entrants)

    def match_count(self, entrants: int) -> int:
        """If all stay to the end, and no tie needs breaking. Of a league, its final's."""
        if self.format is Format.LEAGUE:
            return -(-entrants * self.final_matches // self.seats)
        tables = {
            Format.ROUND_ROBIN: comb(entrants, self.seats),
            Format.SWISS: entrants // self.seats * self.round_count(entrants),
            Format.KNOCKOUT: max(0, entrants - 1),
        }
        return tables[self.format] * self.matches_per_pair
