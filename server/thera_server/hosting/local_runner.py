"""Keeps a runner going on the server's machine, as an ordinary client: `thera runner`."""

import asyncio
import contextlib
import logging
import os
import sys
from collections.abc import AsyncIterator

from thera_server.api.transports.grpc_server import serve_grpc
from thera_server.hosting.restarts import STOP_SECONDS, in_background, keep_running
from thera_server.node import Node
from thera_server.submissions.runners.dispatcher import INTERVAL
from thera_system.processes import Supervisor

log = logging.getLogger(__name__)

_ORPHANS_GRACE_SECONDS = 5
"""How long it has to remove its files, if the server is killed."""


@contextlib.asynccontextmanager
async def local_runner(node: Node, slots: int) -> AsyncIterator[None]:
    """It starts with the first work, so a server that has none spends no memory on it."""
    if not slots:
        yield
        return
    # It gets a loopback port of its own, since the public one's certificate is for another name.
    async with serve_grpc(node, "127.0.0.1:0") as port:
        command = [sys.executable, "-P", "-m", "thera_cli", "runner", "--no-download", "--quiet"]
        command += ["--server", f"127.0.0.1:{port}", "--slots", str(slots)]
        async with in_background(keep_running("The runner", lambda: _run(node, command))):
            yield


async def _run(node: Node, command: list[str]) -> int:
    queue = node.store.work
    while not (queue.census.waiting or queue.census.leased):  # noqa: ASYNC110
        await asyncio.sleep(INTERVAL)
    environment = {**os.environ, "THERA_RUNNER_TOKEN": node.runner_tokens.own}
    async with Supervisor(_ORPHANS_GRACE_SECONDS) as supervisor:
        child = supervisor.start(command, environment, lambda _, s: log.warning("Runner: %s", s))
        try:
            return await child.wait()
        finally:
            await child.stop(STOP_SECONDS, alone=True)
