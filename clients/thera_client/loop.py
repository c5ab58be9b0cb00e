"""The event loop, for programs that must answer quickly and stop at once on Ctrl-C."""

import asyncio
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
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
