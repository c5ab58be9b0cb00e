"""Drives each tournament's director: takes in results, stores its orders, and carries them out.

Nodes take turns at a tournament only to save effort. Each step is checked against the log, so a
node may die at any point, or go on when its turn is over.
"""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from thera.v1.error_pb2 import ERROR_REASON_TOURNAMENT_NOT_FOUND
from thera_contests.director import Director
from thera_contests.events import Called, Decided, Event, Status
from thera_contests.league import checkpoint
from thera_contests.shape import Format
from thera_games.game import GameError
from thera_server import metrics
from thera_server.errors import Refused, UnsupportedMatch
from thera_server.games.catalogue import Catalogue
from thera_server.limits import Limits
from thera_server.players.streams import Streams
from thera_server.store import Store
from thera_server.tasks import Tasks
from thera_server.tournaments import handed_in
from thera_server.tournaments.attendance import Attendance
from thera_server.tournaments.bookings import Bookings
from thera_server.tournaments.cache import Overtaken, StoredTournament, TournamentCache
from thera_server.tournaments.league.fits import fit_if_due
from thera_server.tournaments.league.folding import Folding
from thera_server.tournaments.matches import TournamentMatches, run_of
from thera_server.tournaments.organising import seeding

log = logging.getLogger(__name__)

INTERVAL = 0.2
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.02, 0.25
_INDEX_EVERY_SECONDS = 1.0
_PASSED_OVER_SECONDS = 10.0
_REQUEUE_EVERY_SECONDS = 5.0
"""A restore has no queue, and a failover may lose some of it."""
_ORDERS_IN_A_STEP = 3
"""Enough to start what waits, pair a round and start that. Then other calls get the tournament."""


class _ForAnotherNode(Exception):
    """This node lacks the tournament's game, and another has it."""


class Agenda:
    """Runs a driver for each tournament at which it is this node's turn."""

    def __init__(
        self,
        store: Store,
        tasks: Tasks,
        streams: Streams,
        cache: TournamentCache,
        new_driver: Callable[[StoredTournament], "Driver"],
    ) -> None:
        self._store = store.tournaments
        self._tasks = tasks
        self._streams = streams
        self._cache = cache
        self._new_driver = new_driver
        self._own: set[str] = set()
        self._driving: dict[str, asyncio.Event] = {}
        """For each tournament that has a driver, what ends its pause."""
        self._passed_over: dict[str, float] = {}
        """The tournaments that are left to other nodes, each until when."""
        self._now_ms = 0

    async def take_turns(self) -> None:
        if self._streams.draining:
            return
        now = time.monotonic()
        self._passed_over = {each: end for each, end in self._passed_over.items() if end > now}
        self._now_ms, own, count = await self._store.agenda(self._passed_over)
        metrics.TOURNAMENTS.set(count)
        self._own = set(own)
        for tournament_id in self._own - self._driving.keys():
            self._driving[tournament_id] = asyncio.Event()
            self._tasks.spawn(self._drive(tournament_id))

    def hurry(self, tournament_id: str) -> None:
        """There is news for the tournament's driver. One on another node finds it by itself."""
        if news := self._driving.get(tournament_id):
            news.set()

    async def _drive(self, tournament_id: str) -> None:
        driver, pause, news = None, _SHORTEST_PAUSE, self._driving[tournament_id]
        try:
            while tournament_id in self._own and not self._streams.draining:
                async with self._cache.opened(tournament_id) as tournament:
                    if driver is None or not driver.is_for(tournament):
                        driver = self._new_driver(tournament)
                    before = tournament.position
                    news.clear()
                    await driver.step(self._now_ms)
                    busy = tournament.position != before
                pause = _SHORTEST_PAUSE if busy else min(1.5 * pause, _LONGEST_PAUSE)
                await asyncio.sleep(_SHORTEST_PAUSE)
                with suppress(TimeoutError):
                    await asyncio.wait_for(news.wait(), pause - _SHORTEST_PAUSE)
        except _ForAnotherNode:
            self._passed_over[tournament_id] = time.monotonic() + _PASSED_OVER_SECONDS
        except UnsupportedMatch as error:
            log.warning("Tournament %s is left to other nodes. %s", tournament_id, error)
            self._passed_over[tournament_id] = math.inf
        except Refused as error:
            if error.reason != ERROR_REASON_TOURNAMENT_NOT_FOUND:
                raise
            await self._store.forget(tournament_id)
        finally:
            del self._driving[tournament_id]


class Driver:
    def __init__(
        self,
        store: Store,
        limits: Limits,
        catalogue: Catalogue,
        cache: TournamentCache,
        new_matches: Callable[[StoredTournament, Attendance], TournamentMatches],
        folding: Folding,
        trials: handed_in.Trials,
        tournament: StoredTournament,
    ) -> None:
        self._store = store
        self._limits = limits
        self._catalogue = catalogue
        self._cache = cache
        self._folding = folding
        self._trials = trials
        self._tournament = tournament
        self._fresh_starts = tournament.fresh_starts
        self._director = Director(tournament)
        self._attendance = Attendance(store, tournament)
        self._bookings = Bookings(store.bookings, tournament)
        self._matches = new_matches(tournament, self._attendance)
        self._indexed_at = -_INDEX_EVERY_SECONDS
        self._requeue_at = 0.0

    def is_for(self, tournament: StoredTournament) -> bool:
        """After a pause or a redo a new driver takes over, which gives everyone a new grace."""
        return tournament is self._tournament and tournament.fresh_starts == self._fresh_starts

    async def step(self, now_ms: int) -> None:
        tournament, hand_ins = self._tournament, self._tournament.hand_ins
        if tournament.setup.has_hand_ins:
            hand_ins.arriving = await self._store.arrivals.entrants(tournament.id, now_ms)
        if hand_ins.pending and time.monotonic() > self._requeue_at:
            self._requeue_at = time.monotonic() + _REQUEUE_EVERY_SECONDS
            await self._trials.queue_newest(tournament, hand_ins.pending)
        try:
            if tournament.status is not Status.OPEN:
                await self._attendance.refresh()
                await self._commit(await self._matches.results())
                if tournament.status is Status.RUNNING and not self._store.memory.full:
                    await self._follow_orders(now_ms)
                await self._bookings.update(self._unbooked())
            elif tournament.is_due_to_start(now_ms) and not hand_ins.holds_up_start(now_ms):
                await self._commit([await seeding(self._store, tournament)])
        except Overtaken:
            return
        now, running = time.monotonic(), tournament.status is Status.RUNNING
        due = not running or now - self._indexed_at > _INDEX_EVERY_SECONDS
        if due and tournament.indexed != tournament.position:
            self._indexed_at = now
            await self._cache.index(tournament)
        league = tournament.league
        if (
            league
            and running
            and league.unfolded >= checkpoint.interval(tournament, league)
            and not self._store.memory.full
        ):
            await self._folding.fold(tournament, league)

    def _unbooked(self) -> Collection[str]:
        """The entrants who can play for other tournaments at the same time."""
        tournament = self._tournament
        return tournament.entrants if tournament.setup.has_hand_ins else self._attendance.house_bots

    async def _follow_orders(self, now_ms: int) -> None:
        tournament, edition = self._tournament, await self._edition()
        if tournament.league:
            await fit_if_due(tournament, tournament.league)
        for _ in range(_ORDERS_IN_A_STEP):
            most = self._limits.max_tournament_matches_at_once
            turnout = self._attendance.turnout(most, edition, self._bookings.busy())
            if tournament.setup.has_hand_ins:
                census = self._store.work.census
                turnout = handed_in.with_handed_in(turnout, tournament, census, now_ms)
            if tournament.shape.format is Format.SWISS and not tournament.has_open_pairings:
                orders = await asyncio.to_thread(self._director.orders, turnout)  # It pairs slowly.
            else:
                orders = self._director.orders(turnout)
            if not orders:
                return
            orders = await self._bookings.book(orders, self._unbooked())
            await self._commit(orders)
            called = (each.pairing for each in orders if isinstance(each, Called))
            await self._matches.create([tournament.called[number] for number in called])
            if tournament.over:
                log.info("Tournament %s has finished", tournament.id)

    async def _edition(self) -> str | None:
        """That of the game which the next match would get. None if no node can play it."""
        catalogue, setup = self._catalogue, self._tournament.setup
        try:
            return run_of(await setup.rules_today(catalogue), self._store)
        except GameError:
            game = setup.rules.game
            if not await catalogue.can_play(game) and await catalogue.is_elsewhere(game):
                raise _ForAnotherNode from None
            return None

    async def _commit(self, events: list[Event]) -> None:
        await self._cache.commit(self._tournament, events)
        for event in events:
            if isinstance(event, Decided):
                how = event.forfeits[0][1] if event.forfeits else "played"
                metrics.TOURNAMENT_RESULTS.labels(how).inc()
