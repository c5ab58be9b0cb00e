"""Decides what happens next in a contest. It does no I/O: the server and the arena each drive it.

A driver asks for orders, applies them to the tournament as events, and starts the match of each
`Called`. When a match ends, it applies a `Decided` or a `PutOff`, and asks again.
"""

from collections.abc import Collection, Mapping
from itertools import islice
from typing import NamedTuple

from thera_contests import schedule
from thera_contests.call_queue import CallQueue
from thera_contests.causes import Cause
from thera_contests.entrants import Entrant
from thera_contests.events import Called, Changed, Decided, Event, Froze, Paired, Reopened, Status
from thera_contests.league import matchmaking
from thera_contests.league.league import FINAL, LADDER, League
from thera_contests.pairings import Pairing
from thera_contests.tournament import Tournament

ANY_NUMBER = 1 << 30

_FORFEITS_AT_ONCE = 500
_PLACING_AT_ONCE = 4
"""With more, a new version's rivals would be chosen before its results could guide that."""


class Turnout(NamedTuple):
    """Who is ready to play."""

    room: Mapping[str, int]
    """How many matches each entrant can be in at once: zero for one who is absent."""
    most: int
    """How many matches the whole contest can have at once."""
    overdue: Mapping[str, Cause] = {}
    """The absent entrants who have been waited for long enough, each with the cause."""
    bots: Collection[str] = ()
    """Those who are online as bots."""
    edition: str | None = ""
    """Of the game that a new match would get. None if the game cannot be played."""
    closed: bool = False
    """Whether no more versions can come, so that a league's final can begin."""


class Director:
    """Its orders follow from the tournament and the turnout. What it keeps only saves work."""

    def __init__(self, tournament: Tournament) -> None:
        self._tournament = tournament
        self._queue = CallQueue(tournament)
        self._nothing_to_pair_at = -1

    def orders(self, turnout: Turnout) -> list[Event]:
        """The first of these that is due: freeze, reopen, start, pair, forfeit, finish."""
        tournament, league = self._tournament, self._tournament.league
        if tournament.status is not Status.RUNNING:
            return []
        if league and league.round == LADDER and turnout.closed:
            return [Froze(tournament.pairings.last_number)]
        if turnout.edition is None:  # Nobody is called or forfeits until the game is back.
            return [] if tournament.has_open_pairings or league else self._pair() or self._finish()
        if mended := self._mended(turnout.edition):
            return [Reopened(mended)]
        # One who has withdrawn holds up no match: it is called, and they forfeit it.
        room = {
            name: ANY_NUMBER if entrant.withdrawn else turnout.room[name] - entrant.playing
            for name, entrant in tournament.entrants.items()
        }
        if league:
            self._hurry_new_versions(league, turnout, room)
        most = turnout.most - len(tournament.called)
        if chosen := self._queue.take(room, most):
            return [self._forfeit(each, turnout) or _call(each, turnout) for each in chosen]
        if league:
            return self._league_orders(league, turnout, room, most)
        free = sum(count > 0 for count in room.values())
        can_start_more = most > 0 and free >= min(tournament.shape.seats, len(room))
        is_idle = not tournament.called
        if (is_idle or can_start_more or schedule.has_latecomer_to_pair(tournament)) and (
            paired := self._pair()
        ):
            return paired
        if is_idle and tournament.waiting:
            return self._forfeits(turnout)
        return [] if tournament.has_open_pairings else self._finish()

    def _hurry_new_versions(self, league: League, turnout: Turnout, room: dict[str, int]) -> None:
        """An author waits for the rating, so their version may take up to half the matches."""
        at_once = min(_PLACING_AT_ONCE, turnout.most // 2)
        for name in {name for each in self._tournament.called.values() for name in each.players}:
            if league.is_placing(name) and 0 < turnout.room[name] < at_once:
                room[name] += at_once - turnout.room[name]

    def _league_orders(
        self, league: League, turnout: Turnout, room: Mapping[str, int], most: int
    ) -> list[Event]:
        """Tables are made only as they can start, so that a new version need not wait."""
        tournament = self._tournament
        present = {name: room[name] for name, total in turnout.room.items() if total}
        if most > 0 and (tables := matchmaking.next_tables(tournament, league, present, most)):
            return [Paired(tables)]
        if tournament.has_open_pairings:
            return self._forfeits(turnout) if tournament.waiting and not tournament.called else []
        is_over = league.round == FINAL and league.has_played_its_share(present)
        return self._finish() if is_over else []

    def _mended(self, edition: str) -> list[int]:
        """The shelved pairings that have new code to try, or a withdrawal that decides them."""
        entrants = self._tournament.entrants
        return [
            number
            for number, pairing in self._tournament.shelved.items()
            if edition not in pairing.failed_editions
            or any(entrants[name].withdrawn for name in pairing.players)
        ]

    def _pair(self) -> list[Event]:
        tournament = self._tournament
        if self._nothing_to_pair_at != tournament.event_count and (
            tables := schedule.next_tables(tournament)
        ):
            return [Paired(tables)]
        self._nothing_to_pair_at = tournament.event_count
        return []

    def _finish(self) -> list[Event]:
        return [Changed(Status.FINISHED)]

    def _forfeits(self, turnout: Turnout) -> list[Event]:
        """They wait until nothing else can be played, which gives the absent the most time."""
        entrants = self._tournament.entrants
        if not any(entrants[name].due for name in turnout.overdue):
            return []
        awaited = {name for name, room in turnout.room.items() if not room} - turnout.overdue.keys()
        awaited -= {name for name in awaited if entrants[name].withdrawn}
        lapsed = (e for e in self._tournament.waiting.values() if awaited.isdisjoint(e.players))
        forfeits = filter(None, (self._forfeit(pairing, turnout) for pairing in lapsed))
        return list(islice(forfeits, _FORFEITS_AT_ONCE))

    def _forfeit(self, pairing: Pairing, turnout: Turnout) -> Decided | None:
        entrants = self._tournament.entrants
        causes = (_why_out(entrants[name]) or turnout.overdue.get(name) for name in pairing.players)
        forfeits = [(seat, cause) for seat, cause in enumerate(causes) if cause]
        return Decided(pairing.number, (), "", forfeits) if forfeits else None


def _why_out(entrant: Entrant) -> Cause | None:
    if entrant.disqualified:
        return Cause.DISQUALIFIED
    return Cause.WITHDREW if entrant.withdrawn else None


def _call(pairing: Pairing, turnout: Turnout) -> Called:
    bots = [seat for seat, name in enumerate(pairing.players) if name in turnout.bots]
    return Called(pairing.number, bots)
