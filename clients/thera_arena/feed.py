"""What the arena hears of one match: its beginning and its end, and its actions only if need be."""

import asyncio
from collections.abc import AsyncGenerator, Coroutine, Sequence
from contextlib import aclosing

from thera.v1.match_pb2 import EVENT_KIND_RESIGNED, EVENT_KIND_TIMED_OUT, TimeControl, Update
from thera.v1.match_service_pb2 import MatchReport
from thera_client import Client, TheraError
from thera_games.game import Deal, Rules
from thera_games.records import Record

_FORFEITS = (EVENT_KIND_RESIGNED, EVENT_KIND_TIMED_OUT)
_RATE_LIMIT_PAUSE_SECONDS = 1.0


class MatchFeed:
    """Updates in order. From a forfeit on, or from `watch_actions`, none is left out."""

    def __init__(self, organiser: Client) -> None:
        self._organiser = organiser
        self._queue: asyncio.Queue[Update | Exception | None] = asyncio.Queue()
        self._version = 0
        self._record = ""
        self._has_actions = False

    async def create(
        self, rules: Rules, players: Sequence[str], clock: TimeControl | None, deal: Deal | None
    ) -> str:
        """Create the match, and return its id. Then call `close` in the end."""
        while True:
            reports = self._organiser.run_match(rules, players, clock=clock, deal=deal)
            try:
                first = await anext(reports)
                break
            except TheraError as error:
                if error.reason != "RATE_LIMITED":
                    raise
            await asyncio.sleep(_RATE_LIMIT_PAUSE_SECONDS)
        self._id = first.update.match_id
        self._put(first.update)
        self._start(self._take_reports(reports))
        return self._id

    def close(self) -> None:
        self._task.cancel()

    def watch_actions(self, _: object = None) -> None:
        """Also makes `next` return, with None if there is nothing new."""
        self._queue.put_nowait(None)
        if not (self._has_actions or self._record):
            self._has_actions = True
            self._task.cancel()
            self._start(self._watch())

    @property
    def is_waiting(self) -> bool:
        return not self._queue.empty()

    async def next(self, within: float | None = None) -> Update | None:
        if within is None or self.is_waiting:
            update = await self._queue.get()
        else:
            timer = asyncio.get_running_loop().call_later(within, self._queue.put_nowait, None)
            update = await self._queue.get()
            timer.cancel()
        if isinstance(update, Exception):
            raise update
        return update

    async def record(self) -> Record:
        return Record.from_json(self._record or await self._organiser.export_match(self._id))

    def _start(self, work: Coroutine[None, None, None]) -> None:
        self._task = asyncio.create_task(work)
        self._task.add_done_callback(self._pass_on_error)

    def _pass_on_error(self, task: asyncio.Task[None]) -> None:
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            self._queue.put_nowait(error)

    async def _take_reports(self, reports: AsyncGenerator[MatchReport, None]) -> None:
        async with aclosing(reports):
            async for report in reports:
                if report.update.event.kind in _FORFEITS:
                    self.watch_actions()
                    return
                self._record = report.record
                self._put(report.update)

    async def _watch(self) -> None:
        updates = self._organiser.watch(self._id, after_version=self._version)
        async with aclosing(updates):
            async for update in updates:
                self._put(update)

    def _put(self, update: Update) -> None:
        self._version = update.version
        self._queue.put_nowait(update)
