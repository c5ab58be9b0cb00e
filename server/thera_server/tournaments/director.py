"""Moves tournaments on: takes in results, pairs, calls matches and gives forfeits.

Nodes take turns at a tournament only to save effort. Each step is checked against the log, so a
node may die at any point, or go on when its turn is over.
"""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from itertools import islice

from thera.v1.error_pb2 import ERROR_REASON_TOURNAMENT_NOT_FOUND
from thera_contests.events import Called, Changed, Decided, Event, Paired, Reopened, Status
from thera_contests.tournament import Format, Pairing
from thera_games.game import GameError
from thera_server import metrics
from thera_server.errors import Refused, UnsupportedMatch
from thera_server.tasks import Tasks
from thera_server.tournaments.attendance import Attendance
from thera_server.tournaments.calls import Calls, Matches, run_of
from thera_server.tournaments.logs import Logs, Overtaken, StoredTournament
from thera_server.tournaments.organising import seeding
from thera_server.tournaments.queue import CallQueue

log = logging.getLogger(__name__)

INTERVAL = 0.2
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.02, 0.25
_INDEX_EVERY_SECONDS = 1.0
_FORFEITS_AT_ONCE = 500
_PASSED_OVER_SECONDS = 10.0


class _ForAnotherNode(Exception):
    """This node lacks the tournament's game, and another has it."""


class Directors:
    """A director for each tournament at which it is this node's turn."""

    def __init__(
        self, node: Matches, logs: Logs, tasks: Tasks, stopping: Callable[[], bool]
    ) -> None:
        self._node = node
        self._store = node.store.tournaments
        self._logs = logs
        self._tasks = tasks
        self._stopping = stopping
        self._own: set[str] = set()
        self._directing: set[str] = set()
        self._passed_over: dict[str, float] = {}
        """The tournaments that are left to other nodes, each until when."""
        self._now_ms = 0

    async def take_turns(self) -> None:
        if self._stopping():
            return
        now = time.monotonic()
        self._passed_over = {each: end for each, end in self._passed_over.items() if end > now}
        self._now_ms, own, count = await self._store.agenda(self._passed_over)
        metrics.TOURNAMENTS.set(count)
        self._own = set(own)
        for tournament_id in self._own - self._directing:
            self._directing.add(tournament_id)
            self._tasks.spawn(self._direct(tournament_id))

    async def _direct(self, tournament_id: str) -> None:
        director, pause = None, _SHORTEST_PAUSE
        try:
            while tournament_id in self._own and not self._stopping():
                async with self._logs.opened(tournament_id) as tournament:
                    if director is None or director.tournament is not tournament:
                        director = _Director(self._node, self._logs, tournament)
                    before = tournament.position
                    await director.step(self._now_ms)
                    busy = tournament.position != before
                pause = _SHORTEST_PAUSE if busy else min(1.5 * pause, _LONGEST_PAUSE)
                await asyncio.sleep(pause)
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
            self._directing.discard(tournament_id)


class _Director:
    def __init__(self, node: Matches, logs: Logs, tournament: StoredTournament) -> None:
        self.tournament = tournament
        self._node = node
        self._logs = logs
        self._indexed_at = -_INDEX_EVERY_SECONDS
        self._start_afresh()

    def _start_afresh(self) -> None:
        tournament = self.tournament
        self._fresh_starts = tournament.fresh_starts
        self._attendance = Attendance(self._node.store.tournaments, tournament)
        self._calls = Calls(self._node, tournament, self._attendance)
        self._queue = CallQueue(tournament)
        self._asked_at = -1
        """The log's length when there was last nothing to pair."""

    async def step(self, now_ms: int) -> None:
        tournament = self.tournament
        if tournament.fresh_starts != self._fresh_starts:
            self._start_afresh()
        try:
            if tournament.status is Status.OPEN:
                start_ms, enough = (
                    tournament.setup.start_ms,
                    len(tournament.entrants) >= tournament.shape.seats,
                )
                if enough and start_ms is not None and start_ms <= now_ms:
                    await self._commit([await seeding(self._node.store, tournament)])
            else:
                await self._attendance.refresh()
                await self._commit(await self._calls.results())
                if tournament.status is Status.RUNNING:
                    await self._go_on()
        except Overtaken:
            self._queue = CallQueue(tournament)
            return
        now, running = time.monotonic(), tournament.status is Status.RUNNING
        due = not running or now - self._indexed_at > _INDEX_EVERY_SECONDS
        if due and tournament.indexed != tournament.position:
            self._indexed_at = now
            await self._logs.index(tournament)

    async def _go_on(self) -> None:
        tournament, attendance = self.tournament, self._attendance
        if (edition := await self._edition()) is None:
            # Nothing is called or forfeited until the game is back. What is complete can end.
            if not (
                tournament.waiting or tournament.called or tournament.shelved or await self._pair()
            ):
                await self._finish()
            return
        if mended := [
            n for n, each in tournament.shelved.items() if self._is_mended(each, edition)
        ]:
            await self._commit([Reopened(mended)])
            return
        room = attendance.room()
        most = self._node.limits.max_tournament_matches_at_once - len(tournament.called)
        chosen = self._queue.take(room, most)
        free = sum(count > 0 for count in room.values())
        idle = not (chosen or tournament.called)
        wants_more = idle or (len(chosen) < most and free >= tournament.shape.seats)
        if (wants_more or tournament.has_latecomer_to_pair()) and await self._pair():
            chosen += self._queue.take(room, most - len(chosen))
        elif idle and tournament.waiting:
            await self._commit(self._forfeits())
        elif idle and not tournament.shelved:
            await self._finish()
        news: list[Event] = []
        for pairing in chosen:
            bots = [seat for seat, name in enumerate(pairing.players) if attendance.is_bot(name)]
            news.append(self._forfeit(pairing) or Called(pairing.number, bots))
        await self._commit(news)
        await self._calls.create([each for each in chosen if each.number in tournament.called])

    async def _edition(self) -> str | None:
        """That of the game which the next match would get. None if no node can play it."""
        catalogue, setup = self._node.catalogue, self.tournament.setup
        try:
            return run_of(await setup.rules_today(catalogue), self._node.store)
        except GameError:
            game = setup.rules.game
            if not await catalogue.can_play(game) and await catalogue.is_elsewhere(game):
                raise _ForAnotherNode from None
            return None

    def _is_mended(self, pairing: Pairing, edition: str) -> bool:
        """Whether a shelved pairing has new code to try, or a withdrawal that decides it."""
        entrants = self.tournament.entrants
        withdrawn = any(entrants[name].withdrawn for name in pairing.players)
        return withdrawn or edition not in pairing.failed_editions

    async def _finish(self) -> None:
        await self._commit([Changed(Status.FINISHED)])
        log.info("Tournament %s has finished", self.tournament.id)

    async def _pair(self) -> bool:
        tournament = self.tournament
        if self._asked_at == tournament.position.length:
            return False
        if tournament.shape.format is Format.SWISS and not (
            tournament.waiting or tournament.called
        ):
            tables = await asyncio.to_thread(tournament.next_tables)
        else:
            tables = tournament.next_tables()
        if tables:
            self._attendance.before_pairing()
            await self._commit([Paired(tables)])
        else:
            self._asked_at = tournament.position.length
        return bool(tables)

    def _forfeits(self) -> list[Event]:
        """For when nothing else can be played."""
        tournament, attendance = self.tournament, self._attendance
        if not any(e.due and attendance.is_overdue(e.name) for e in tournament.entrants.values()):
            return []
        lapsed = (
            pairing
            for pairing in tournament.waiting.values()
            if all(map(attendance.is_overdue, filter(attendance.absence, pairing.players)))
        )
        return list(islice(filter(None, map(self._forfeit, lapsed)), _FORFEITS_AT_ONCE))

    def _forfeit(self, pairing: Pairing) -> Decided | None:
        causes = map(self._attendance.absence, pairing.players)
        forfeits = [(seat, cause) for seat, cause in enumerate(causes) if cause]
        return Decided(pairing.number, (), "", forfeits) if forfeits else None

    async def _commit(self, news: list[Event]) -> None:
        await self._logs.commit(self.tournament, news)
        for event in news:
            if isinstance(event, Decided):
                metrics.TOURNAMENT_RESULTS.labels(
                    event.forfeits[0][1] if event.forfeits else "played"
                ).inc()
