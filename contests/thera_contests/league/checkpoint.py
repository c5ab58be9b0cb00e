"""Folds a league's matches into a few events, which leave it as all its own events did.

A checkpoint repeats the events that are not about one match, and then gives the results as tallies.
Of the ladder's pairings, it has only the latest of each entrant.
"""

from array import array
from base64 import b64encode
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TypeVar

from thera_contests import events
from thera_contests.events import Event
from thera_contests.league.league import League
from thera_contests.pairings import Pairing
from thera_contests.tournament import Tournament

T = TypeVar("T")

KEPT_MATCHES = 200

_FEWEST_RESULTS = 500
_ITEMS_FOR_EACH_NEW_RESULT = 200
"""A larger checkpoint is written less often, so that a match's share of the work stays level."""
_ITEMS_AT_ONCE, _NUMBERS_AT_ONCE = 500, 40_000


def interval(tournament: Tournament, league: League) -> int:
    """After how many results a new one is due."""
    rows = sum(len(board.ratings.results) for board in league.boards.values())
    size = rows + len(tournament.pairings)
    return max(_FEWEST_RESULTS, size // _ITEMS_FOR_EACH_NEW_RESULT)


class Checkpoint:
    """The tournament must be running, with its fits up to date, and must not change meanwhile."""

    def __init__(self, tournament: Tournament, league: League) -> None:
        self._tournament, self._league = tournament, league
        self._open = {each.number for each in tournament.open_pairings()}
        self._oldest_kept: dict[str, int] = {}
        self._leaving: set[int] = set()
        for name, entrant in tournament.entrants.items():
            count = bisect(entrant.pairings, league.last_of_ladder) - KEPT_MATCHES
            self._oldest_kept[name] = entrant.pairings[count] if count > 0 else 0
            self._leaving.update(entrant.pairings[: max(0, count)])
        self._leaving -= self._open
        self._dropped: set[int] = set()

    def dropped(self) -> Iterator[list[Pairing]]:
        """The pairings that none of their players keeps, some at a time. Call before `parts`."""
        for numbers in _pieces(sorted(self._leaving), _ITEMS_AT_ONCE):
            pairings = [
                each
                for each in map(self._tournament.pairings.numbered, numbers)
                if all(each.number < self._oldest_kept[name] for name in each.players)
            ]
            self._dropped.update(each.number for each in pairings)
            yield pairings

    def parts(self) -> Iterator[tuple[int | None, Sequence[Event]]]:
        """Lists of events that are each quick to write and to read, with the time if it matters."""
        tournament, league = self._tournament, self._league
        for time_ms, run in groupby(league.history, key=_time_of_ruling):
            for some in _pieces([event for _, event in run], _ITEMS_AT_ONCE):
                yield time_ms, some
        for event in self._scoreboards():
            yield None, [event]
        for numbers in _pieces(tournament.pairings.numbers(), _ITEMS_AT_ONCE):
            kept = [number for number in numbers if number not in self._dropped]
            yield None, [events.Filed(kept, list(map(tournament.pairings.packed, kept)))]
        for names in _pieces(list(tournament.entrants), 50):
            yield None, [events.Kept(name, self._kept_by(name)) for name in names]
        decided = [board.decided for board in league.boards.values()]
        last_number = tournament.pairings.last_number
        yield None, [events.Folded(league.folds + 1, last_number, sorted(self._open), decided)]

    def _kept_by(self, name: str) -> list[int]:
        oldest, numbers = self._oldest_kept[name], self._tournament.entrants[name].pairings
        return [number for number in numbers if number >= oldest or number in self._open]

    def _scoreboards(self) -> Iterator[Event]:
        for round_number, board in self._league.boards.items():
            rows, fit = board.ratings.results.rows, board.ratings.fit
            for start in range(0, len(rows), _NUMBERS_AT_ONCE):
                yield events.Tallied(round_number, _text(rows[start : start + _NUMBERS_AT_ONCE]))
            for some in _pieces(list(board.scores), _ITEMS_AT_ONCE):
                scores = [(index, *board.scores[index].pack()) for index in some]
                yield events.Scored(round_number, scores)
            arrays = [*map(_text, (fit.strengths, fit.information)), _text(fit.groups)]
            yield events.Fitted(round_number, [*arrays, _text(fit.shared)], fit.spread)


def _time_of_ruling(dated: tuple[int, Event]) -> int | None:
    return dated[0] if isinstance(dated[1], events.Ruled) else None


def _pieces(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _text(numbers: "array[int] | array[float]") -> str:
    return b64encode(numbers).decode()
