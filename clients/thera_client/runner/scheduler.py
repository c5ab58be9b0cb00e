"""Calling `choose`, so that no match waits for another and the stream waits for none."""

import asyncio
import inspect
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import cast

from thera_client.bot import Bot, Choice
from thera_client.loop import in_daemon_thread
from thera_client.runner.turns import BotMatch, LiveTurn, turns_in_threads
from thera_games.game import Outcome

_SLICE_SECONDS = 0.005
"""How long async choices may run back to back before the stream gets the event loop."""


class TurnScheduler:
    """Gets each started turn exactly one call of `done`, with an action's id or an exception."""

    def __init__(
        self, bot: type[Bot], done: Callable[[LiveTurn, int | BaseException], None], serial: bool
    ) -> None:
        """With `serial`, a turn begins only when the one before it has ended."""
        self._bot = bot
        self._done = done
        self._serial = serial
        self._loop = asyncio.get_running_loop()
        self._waiting: deque[tuple[LiveTurn, Awaitable[Choice] | None]] = deque()
        self._workers: set[asyncio.Task[None]] = set()
        self._worker_due = False
        self._jobs: SimpleQueue[LiveTurn | None] = SimpleQueue()
        self._threads = 0
        self._busy: set[LiveTurn] = set()
        self._closed = False
        self.start: Callable[[LiveTurn], None] = (
            self._start_on_loop if inspect.iscoroutinefunction(bot.choose) else self._start_thread
        )

    async def close(self) -> None:
        self._closed = True
        self._waiting.clear()
        turns_in_threads.difference_update(self._busy)
        for _ in range(self._threads):
            self._jobs.put(None)
        for worker in self._workers:
            worker.cancel()
        await asyncio.gather(*self._workers, return_exceptions=True)

    async def tell_end(self, match: BotMatch, outcome: Outcome | None, seat: int) -> None:
        told = await in_daemon_thread(lambda: self._instance(match).match_ended(outcome, seat))
        if inspect.isawaitable(told):
            await told

    def _choose(self, turn: LiveTurn) -> Choice | Awaitable[Choice]:
        return self._instance(turn.match).choose(turn)

    def _instance(self, match: BotMatch) -> Bot:
        if match.bot is None:
            match.bot = self._bot()
        return match.bot

    # A task for each turn would cost more than a quick bot's whole choice. So one task, a worker,
    # takes turn after turn, and another starts only if turns are left when that one has to wait.

    def _start_on_loop(self, turn: LiveTurn, begun: Awaitable[Choice] | None = None) -> None:
        self._waiting.append((turn, begun))
        if not self._worker_due:
            self._start_worker()

    def _start_worker(self) -> None:
        self._worker_due = bool(self._waiting)
        if self._worker_due:
            worker = self._loop.create_task(self._run_worker())
            self._workers.add(worker)
            worker.add_done_callback(self._workers.discard)
            if self._serial:
                worker.add_done_callback(lambda _: self._start_worker())
            else:
                self._loop.call_soon(self._start_worker)

    async def _run_worker(self) -> None:
        worker = cast("asyncio.Task[None]", asyncio.current_task())
        now = time.monotonic()
        slice_end = now + _SLICE_SECONDS
        while self._waiting and now < slice_end and not worker.cancelling():
            turn, begun = self._waiting.popleft()
            turn.began = now
            turn.match.task = worker
            result: int | BaseException
            try:
                result = turn.id_of(await (begun or self._choose(turn)))  # type: ignore[misc]
            except (Exception, SystemExit, asyncio.CancelledError) as error:
                result = error
            turn.match.task = None
            if not self._closed:
                self._done(turn, result)
            now = time.monotonic()

    # The threads are daemons, unlike an executor's, so that Ctrl-C does not wait for a bot.

    def _start_thread(self, turn: LiveTurn) -> None:
        self._busy.add(turn)
        turns_in_threads.add(turn)
        if self._threads < (1 if self._serial else len(self._busy)):
            self._threads += 1
            threading.Thread(target=self._run_thread, name="thera-bot", daemon=True).start()
        self._jobs.put(turn)

    def _run_thread(self) -> None:
        while turn := self._jobs.get():
            result: int | BaseException | Awaitable[Choice]
            try:
                choice = self._choose(turn)
                result = choice if inspect.isawaitable(choice) else turn.id_of(choice)
            except BaseException as error:
                result = error
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._thread_done, turn, result)
            del turn, result  # an idle thread must not keep a bot's memory

    def _thread_done(self, turn: LiveTurn, result: int | BaseException | Awaitable[Choice]) -> None:
        self._busy.discard(turn)
        turns_in_threads.discard(turn)
        if self._closed:
            return
        if isinstance(result, int | BaseException):
            self._done(turn, result)
        else:
            self._start_on_loop(turn, result)
