"""What an arena run opens before its first match, and how a signal stops it."""

import asyncio
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from pathlib import Path

from thera_arena.throwaway_server import throwaway_server
from thera_arena.venue import Reporter, Venue
from thera_client import Client
from thera_system.processes import Supervisor

_GRACE_SECONDS = 5


@asynccontextmanager
async def open_venue(
    server: str | None,
    reporter: Reporter,
    *,
    name: str | None,
    wait: float,
    ca: Path | None,
    invitation: str | None,
) -> AsyncIterator[Venue]:
    """A venue on that server, or else on a throwaway one. Its processes end with the block."""
    async with AsyncExitStack() as stack:
        supervisor = await stack.enter_async_context(Supervisor(_GRACE_SECONDS))
        if server:
            organiser = Client(server, name=name, ca=ca, invitation=invitation)
        else:
            address = await stack.enter_async_context(throwaway_server(supervisor, reporter))
            organiser = Client(address, name="arena", remember=False)
        await stack.enter_async_context(organiser)
        venue = Venue(
            organiser,
            supervisor,
            reporter,
            wait=wait,
            ca=ca,
            invitation=invitation,
            is_throwaway=not server,
        )
        yield await stack.enter_async_context(aclosing(venue))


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
