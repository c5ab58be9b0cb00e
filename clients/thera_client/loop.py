"""The event loop, for programs that must answer quickly and stop at once on Ctrl-C."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")


def run(main: Coroutine[Any, Any, Result]) -> Result:
    """Like `asyncio.run`, but quicker to answer while bots think in threads."""
    # The loop waits this long for the interpreter, for each busy thread, many times a message.
    sys.setswitchinterval(0.001)
    if sys.platform == "win32":
        return asyncio.run(main)
    import uvloop

    return uvloop.run(main)


def run_until_stopped(main: Coroutine[Any, Any, None]) -> None:
    """Run a bot until Ctrl-C or SIGTERM. Then the program ends in order, with its `atexit`."""

    async def stoppable() -> None:
        task = asyncio.current_task()
        if task and _may_take_sigterm():
            _spare_forked_children()
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        await main

    # A forked child of a bot does not use gRPC, whose attempt to restart in it would abort it.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        run(stoppable())


async def until_signalled(work: Callable[[], Awaitable[None]]) -> int:
    """The signal that stopped the work, or 0. A second one cuts its clearing up short."""
    task = asyncio.ensure_future(work())
    received: list[int] = []

    def stop(number: int) -> None:
        received.append(number)
        task.cancel()

    if sys.platform != "win32":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                asyncio.get_running_loop().add_signal_handler(number, stop, number)
    try:
        await task
    except asyncio.CancelledError:
        return received[0] if received else signal.SIGINT
    return 0


def _may_take_sigterm() -> bool:
    return (
        sys.platform != "win32"
        and threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    )


@cache
def _spare_forked_children() -> None:
    """A child must not inherit the loop's handlers: it would pass its signals to its parent."""
    signals = {signal.SIGINT, signal.SIGTERM}

    def release() -> None:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, signals)

    def reset() -> None:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        release()

    os.register_at_fork(
        before=lambda: signal.pthread_sigmask(signal.SIG_BLOCK, signals),
        after_in_parent=release,
        after_in_child=reset,
    )


def in_daemon_thread(work: Callable[[], Result]) -> asyncio.Future[Result]:
    """Like `asyncio.to_thread`, but the program can end before the work does."""
    result: Future[Result] = Future()
    result.set_running_or_notify_cancel()

    def perform() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=perform, daemon=True).start()
    return asyncio.wrap_future(result)
