"""Keeps the house bots online, as ordinary `thera bot` processes."""

import contextlib
import functools
import logging
import os
import sys
from collections.abc import AsyncIterator, Sequence

from thera_server.api.transports.grpc_server import serve_grpc
from thera_server.hosting.restarts import STOP_SECONDS, in_background, keep_running
from thera_server.node import Node
from thera_system.processes import Supervisor

log = logging.getLogger(__name__)

# Thinking takes only the time that serving leaves.
_NICENESS = 10
# People abandon untimed matches, so a house bot has all the room that it may, in small shares.
_MATCHES_PER_CHALLENGER = 16


@contextlib.asynccontextmanager
async def house_bots(node: Node, names: Sequence[str]) -> AsyncIterator[None]:
    """The bots' players exist on entry, so they can be challenged while they are starting."""
    first_tokens = {name: await node.accounts.house_token(name) for name in names}
    # They get a loopback port of their own, since the public one's certificate is for another name.
    async with serve_grpc(node, "127.0.0.1:0") as port, Supervisor() as supervisor:

        async def run_bot(name: str) -> str:
            token = first_tokens.pop(name, None) or await node.accounts.house_token(name)
            room = node.limits.max_open_matches
            return await _run_bot(supervisor, name, f"127.0.0.1:{port}", token, room)

        jobs = (keep_running(f"The house bot {n}", functools.partial(run_bot, n)) for n in names)
        async with in_background(*jobs):
            yield


async def _run_bot(supervisor: Supervisor, name: str, server: str, token: str, room: int) -> str:
    """Returns how it ended."""
    last_line = ""

    def hear(_stream: int, line: str) -> None:
        nonlocal last_line
        last_line = line
        log.debug("%s", line, extra={"bot": name})

    environment = {
        variable: value
        for variable, value in os.environ.items()
        if not variable.startswith(("THERA_", "PROMETHEUS_"))
    }
    environment |= {"THERA_SERVER": server, "THERA_TOKEN": token}
    command = ["nice", "-n", str(_NICENESS), sys.executable, "-P", "-m", "thera_cli", "bot", name]
    command += [f"--max-matches={room}", f"--max-per-challenger={_MATCHES_PER_CHALLENGER}"]
    bot = supervisor.start(command, environment, hear)
    try:
        return f"{await bot.wait()}, after saying {last_line!r}"
    finally:
        await bot.stop(STOP_SECONDS)
