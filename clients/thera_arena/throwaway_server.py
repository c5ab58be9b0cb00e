"""The server that `thera arena` starts for itself, and of which it leaves nothing behind."""

import asyncio
import os
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from thera_arena.plan import ArenaError
from thera_arena.progress import notice
from thera_games.text import with_stop
from thera_system.processes import STDERR, Child, Supervisor, describe_exit
from thera_system.text import printable

_LISTENING = "Listening on "
_NEVER = str(10**9)
_FLAGS = {
    "--listen": "127.0.0.1:0",
    "--web": "off",
    "--log-level": "warning",
    # Each record is fetched as its match ends, so a long run need not fill the memory.
    "--retention-days": "0.002",
    "--first-action-seconds": "604800",
    "--creations-per-minute": _NEVER,
    "--refusals-per-minute": _NEVER,
    "--registrations-per-minute": _NEVER,
}
# Any other of the user's settings is meant for a real server: THERA_REDIS, above all.
_SETTINGS_KEPT = ("THERA_DOWNLOAD",)


@asynccontextmanager
async def throwaway_server(supervisor: Supervisor) -> AsyncIterator[str]:
    """Its address. If it dies, the block is cancelled and ends in an `ArenaError`."""
    if sys.platform == "win32":
        raise ArenaError("On Windows the arena needs --server, since hosting does not run here.")
    folder = tempfile.mkdtemp(prefix="thera-arena-")
    supervisor.remove_at_exit(folder)
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith("THERA_") or name in _SETTINGS_KEPT
    }
    environment["TMPDIR"] = folder
    address: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    def read(stream: int, line: str) -> None:
        if line.startswith(_LISTENING) and not address.done():
            address.set_result(line.removeprefix(_LISTENING))
        elif stream == STDERR and not address.done() and not line.startswith("thera: "):
            notice(line)  # such as that it is installing its store

    flags = [word for flag in {**_FLAGS, "--data": folder}.items() for word in flag]
    command = [sys.executable, "-P", "-m", "thera_cli", "serve", *flags]
    server = supervisor.start(command, environment, read, own_session=True)
    task = asyncio.current_task()
    assert task

    def interrupt(_: object) -> None:
        task.cancel()

    server.exit.add_done_callback(interrupt)
    try:
        yield await address
    except asyncio.CancelledError:
        if server.exit.done():
            raise ArenaError(_describe_death(server)) from None
        raise
    finally:
        server.exit.remove_done_callback(interrupt)
        await supervisor.stop_all(grace=2, sparing=server)
        await server.stop(grace=15)


def _describe_death(server: Child) -> str:
    last_line = [printable(line.removeprefix("thera: ")) for line in server.take_tail()[-1:]]
    ending = f"The arena's server {describe_exit(server.exit.result())}."
    return with_stop(" ".join([ending, *last_line]))
