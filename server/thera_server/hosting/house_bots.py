"""Keeps the house bots online, as ordinary clients that share a process: `thera_bot_host.house`."""

import asyncio
import contextlib
import functools
import logging
import os
from collections.abc import AsyncIterator, Sequence

from thera_server.api.transports.grpc_server import serve_grpc
from thera_server.bots import house_program
from thera_server.hosting.restarts import in_background, keep_running
from thera_server.node import Node
from thera_system.processes import STDOUT, Child, Supervisor

log = logging.getLogger(__name__)

_THINK_IN_PYTHON = {"mcts"}
"""These hold the interpreter for all their thinking time, so they are kept from the others."""


@contextlib.asynccontextmanager
async def house_bots(node: Node, names: Sequence[str]) -> AsyncIterator[None]:
    """The bots' players exist on entry, so they can be challenged while they are starting."""
    first_tokens = {name: await node.accounts.house_token(name) for name in names}
    # They get a loopback port of their own, since the public one's certificate is for another name.
    async with serve_grpc(node, "127.0.0.1:0") as port, Supervisor() as supervisor:
        arguments = f"127.0.0.1:{port}", str(node.limits.max_open_matches)
        command = house_program.command("thera_bot_host.house", *arguments)
        shared, apart = _Process(supervisor, command), _Process(supervisor, command)

        async def run_bot(name: str) -> str:
            token = first_tokens.pop(name, None) or await node.accounts.house_token(name)
            return await (apart if name in _THINK_IN_PYTHON else shared).run_bot(name, token)

        jobs = (keep_running(f"The house bot {n}", functools.partial(run_bot, n)) for n in names)
        async with in_background(*jobs):
            yield


class _BotStopped(Exception):
    """One bot has stopped, and its process goes on."""


class _Process:
    """A process for bots. It starts with the first, and again with the first after its end."""

    def __init__(self, supervisor: Supervisor, command: Sequence[str]) -> None:
        self._supervisor = supervisor
        self._command = command
        self._child: Child | None = None
        self._input = -1
        self._last_line = ""
        self._reports: dict[str, asyncio.Future[str]] = {}

    async def run_bot(self, name: str, token: str) -> str:
        """Returns how the process ended, unless the bot stops before that."""
        if self._child is None or self._child.ending:
            self._child = self._start()
        child = self._child
        report = self._reports[name] = asyncio.get_running_loop().create_future()
        with contextlib.suppress(BrokenPipeError):  # Its status will say why.
            os.write(self._input, f"{name} {token}\n".encode())
        ends: list[asyncio.Future[str] | asyncio.Future[int]] = [report, child.exit]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        if report.done():
            raise _BotStopped(report.result())
        return f"{child.exit.result()}, after saying {self._last_line!r}"

    def _start(self) -> Child:
        environment = house_program.environment()
        its_input, ours = os.pipe()
        try:
            child = self._supervisor.start(self._command, environment, self._hear, stdin=its_input)
        except OSError:
            os.close(ours)
            raise
        finally:
            os.close(its_input)
        child.exit.add_done_callback(lambda _: os.close(ours))
        self._input, self._last_line = ours, ""
        return child

    def _hear(self, stream: int, line: str) -> None:
        name, _, why = line.partition(" ")
        if stream == STDOUT and name in self._reports:
            self._reports.pop(name).set_result(why)
        else:
            self._last_line = line
            log.debug("House bots: %s", line)
