"""The event loop for programs that are ours from start to end."""

import asyncio
import sys
from collections.abc import Coroutine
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
