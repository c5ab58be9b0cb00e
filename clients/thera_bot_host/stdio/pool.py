"""The running copies of a `stdio:` bot's program. No turn is given to one that is starting up."""

import asyncio
from collections import deque

from thera_bot_host.stdio.program import Program
from thera_client.connection.channels import log
from thera_client.errors import bad_bot
from thera_system.text import printable

_SLOW_START_SECONDS = 10.0
SHELL_STATUSES = {126: "cannot be run: make it executable", 127: "was not found: check its path"}


class ProgramPool:
    """As many copies of a program as there have been turns at once."""

    def __init__(self, command: str) -> None:
        self.command = command
        self._free: list[Program] = []
        self._all: set[Program] = set()
        self._starting: set[asyncio.Task[None]] = set()
        self._waiting: deque[asyncio.Future[Program]] = deque()

    async def start(self, copies: int) -> None:
        """Returns once that many are ready, so that no clock pays for their start-up."""
        programs = [self._start_copy() for _ in range(copies)]
        _, slow = await asyncio.wait(self._starting, timeout=_SLOW_START_SECONDS)
        if slow:
            log.warning("Waiting for %s to read its input.", printable(self.command))
            await asyncio.wait(slow)
        ending = programs[0].child.exit
        if ending.done() and (why := SHELL_STATUSES.get(ending.result())):
            raise bad_bot(f"The program of stdio:{self.command} {why}.")

    async def take(self) -> Program:
        """If all are busy another starts, and the turn gets whichever is free first."""
        if self._free:
            return self._free.pop()
        if len(self._starting) <= len(self._waiting):
            self._start_copy()
        taken: asyncio.Future[Program] = asyncio.get_running_loop().create_future()
        self._waiting.append(taken)
        try:
            return await taken
        except asyncio.CancelledError:
            if not taken.cancelled():
                self.free(taken.result())
            raise

    def free(self, program: Program) -> None:
        while self._waiting:
            if not (taken := self._waiting.popleft()).cancelled():
                taken.set_result(program)
                return
        self._free.append(program)

    def replace(self, program: Program) -> None:
        program.discard()
        self._start_copy()

    async def close(self) -> None:
        self._free.clear()
        for task in self._starting:
            task.cancel()
        await asyncio.gather(*(program.stop() for program in list(self._all)))

    def _start_copy(self) -> Program:
        async def start_up() -> None:
            try:
                await program.start_up(b"{")  # Every turn is a JSON object.
            finally:
                self._starting.discard(task)
            self.free(program)

        program = Program(self.command)
        self._all.add(program)
        program.child.exit.add_done_callback(lambda _: self._all.discard(program))
        self._starting.add(task := asyncio.create_task(start_up()))
        return program
