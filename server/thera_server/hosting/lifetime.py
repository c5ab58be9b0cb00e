"""The life of a server process: it starts, serves until it is told to stop, and drains."""

import asyncio
import contextlib
import gc
import logging
import resource
import signal
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import TypeVar

import uvloop

log = logging.getLogger(__name__)

_Started = TypeVar("_Started")
_OPEN_FILES_WANTED = (1 << 20, 10240)  # the second is as many as macOS grants


def run_until_stopped(
    service: AbstractAsyncContextManager[_Started], on_start: Callable[[_Started], None]
) -> None:
    """Enters the service, and leaves it on SIGTERM, Ctrl-C or the loss of the terminal."""
    _allow_many_connections()
    uvloop.run(_run(service, on_start))


async def _run(
    service: AbstractAsyncContextManager[_Started], on_start: Callable[[_Started], None]
) -> None:
    stopping, started = asyncio.Event(), False

    async def serve() -> None:
        nonlocal started
        async with service as result:
            started = True
            _collect_less_garbage()
            on_start(result)
            await stopping.wait()
            log.info("Stopping")

    def stop() -> None:
        if not started and not stopping.is_set():
            task.cancel()
        stopping.set()

    task = asyncio.create_task(serve())
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGTERM, stop)
    loop.add_signal_handler(signal.SIGINT, stop)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        loop.add_signal_handler(signal.SIGHUP, stop)
    with contextlib.suppress(asyncio.CancelledError):
        await task


def _collect_less_garbage() -> None:
    """A full collection pauses every match, so spare it what lives for ever, and make it rare."""
    gc.freeze()
    gc.set_threshold(10_000, 10, 20)


def _allow_many_connections() -> None:
    """Each connection is an open file, and the usual soft limit is only 256 or 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in _OPEN_FILES_WANTED:
        allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        with contextlib.suppress(ValueError, OSError):
            if soft != resource.RLIM_INFINITY and soft < allowed:
                resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
            return
