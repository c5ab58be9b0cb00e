"""Keeps the server's own processes running: starts one again whenever it ends."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine

log = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 30.0
STOP_SECONDS = 15
"""How long a child has to drain, before it is killed."""


async def keep_running(
    title: str, run_once: Callable[[], Awaitable[object]], longest_pause: float = _LONGEST_PAUSE
) -> None:
    """Calls `run_once` again whenever it ends, after a pause that grows while it ends early."""
    pause, said, said_at = _FIRST_PAUSE, "", 0.0
    while True:
        started = time.monotonic()
        try:
            cause = f"status {await run_once()}"
        except Exception as error:
            cause = str(error) or type(error).__name__
        if time.monotonic() - started > _LONGEST_PAUSE:
            pause = _FIRST_PAUSE
        if cause != said or time.monotonic() - said_at > _LONGEST_PAUSE:
            said, said_at = cause, time.monotonic()
            log.warning("%s stopped (%s); starting it again in %g s", title, cause, pause)
        await asyncio.sleep(pause)
        pause = min(2 * pause, longest_pause)


@contextlib.asynccontextmanager
async def in_background(*jobs: Coroutine[object, object, None]) -> AsyncIterator[None]:
    """Runs the jobs during the block, then cancels them together and waits for their clean-up."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
