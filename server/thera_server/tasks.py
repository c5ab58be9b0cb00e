"""Background work: loops, single jobs and batches."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from itertools import islice, takewhile
from typing import Any, Generic, TypeVar

from thera_server.errors import StoreUnavailable

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")


class Tasks:
    """Owns a node's background tasks. If one is lost, a loop or another node does its work."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[object]] = set()
        self._closed = False

    def spawn(self, work: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
        task = asyncio.get_running_loop().create_task(work)
        self._running.add(task)
        task.add_done_callback(self._ended)
        if self._closed:
            task.cancel()
        return task

    def _ended(self, task: asyncio.Task[object]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            _report(error)

    def every(self, seconds: float, job: Callable[[], Awaitable[object]]) -> None:
        async def repeat() -> None:
            while not self._closed:
                try:
                    await job()
                except Exception as error:
                    _report(error)
                await asyncio.sleep(seconds)

        self.spawn(repeat())

    async def close(self) -> None:
        self._closed = True
        # A library may swallow a cancellation that meets one of its own time-outs, so insist.
        while self._running:
            for task in self._running:
                task.cancel()
            await asyncio.wait(self._running, timeout=0.1)


def _report(error: BaseException) -> None:
    if not isinstance(error, StoreUnavailable):  # The Redis client has logged that.
        log.error("a background task failed", exc_info=error)


def due(schedule: Mapping[str, float], most: int | None = None) -> list[str]:
    """The first keys of a schedule, which is in order of time, whose time has come."""
    now = time.monotonic()
    return list(islice(takewhile(lambda key: schedule[key] <= now, schedule), most))


class Batcher(Generic[Item, Result]):
    """Gathers what arrives during one flush into the next. It never waits for more.

    `flush` returns a result for each item, or None if it has no results.
    """

    def __init__(
        self, tasks: Tasks, flush: Callable[[list[Item]], Awaitable[Sequence[Result] | None]]
    ) -> None:
        self._flush = flush
        self._items: list[Item] = []
        self._waiters: list[tuple[asyncio.Future[Sequence[Result]], int, int]] = []
        self._called = asyncio.Event()
        tasks.spawn(self._run())

    def post(self, items: Sequence[Item]) -> None:
        """Queue items whose results nobody waits for."""
        self._items += items
        self._called.set()

    def submit(self, items: Sequence[Item]) -> asyncio.Future[Sequence[Result]]:
        """Queue items. They are flushed even if the caller is cancelled."""
        future = asyncio.get_running_loop().create_future()
        if not items:
            future.set_result(())
            return future
        self._waiters.append((future, len(self._items), len(self._items) + len(items)))
        self.post(items)
        return future

    async def drained(self) -> None:
        """Wait until all that has been queued so far is flushed."""
        future = asyncio.get_running_loop().create_future()
        self._waiters.append((future, 0, 0))
        self._called.set()
        await future

    async def _run(self) -> None:
        while True:
            while not (self._items or self._waiters):
                self._called.clear()
                await self._called.wait()
            await self._flush_all()

    async def _flush_all(self) -> None:
        """Apart from `_run`, so that nothing of a batch is held while it waits for the next."""
        items, waiters = self._items, self._waiters
        self._items, self._waiters = [], []
        try:
            results = await self._flush(items) or ()
        except Exception as error:
            if not isinstance(error, StoreUnavailable):
                log.exception("a batch failed")
            for future, _, _ in waiters:
                if not future.done():
                    future.set_exception(StoreUnavailable())
        else:
            for future, start, end in waiters:
                if not future.done():
                    future.set_result(results[start:end])
