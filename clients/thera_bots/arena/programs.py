"""Child processes that end with all their own children, even if this process is killed."""

import asyncio
import contextlib
import json
import os
import signal
import subprocess
import sys
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

from thera_bots.arena import janitor

Listener: TypeAlias = Callable[[int, str], None]
"""Gets each line that a program prints, after STDOUT or STDERR."""

STDOUT, STDERR = 1, 2
_TAIL_LINES = 12
_LINE_BYTES = 500

# In a group of its own, a child is not sent the Ctrl-C that is meant for this process.
_OWN_GROUP: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}


class Program(asyncio.SubprocessProtocol):
    """A running program, and the end of its error output."""

    def __init__(self, on_line: Listener, on_exit: Callable[[int], None]) -> None:
        loop = asyncio.get_running_loop()
        self.exit: asyncio.Future[int] = loop.create_future()
        """Its status, once it has ended and its output has been read. Shield it to await it."""
        self.doomed = False
        """Whether it has ended, or been killed and soon will."""
        self._on_line = on_line
        self._on_exit = on_exit
        self._unfinished = {STDOUT: b"", STDERR: b""}
        self._tail: deque[str] = deque(maxlen=_TAIL_LINES)

    def take_tail(self) -> list[str]:
        """Its last lines of error output since this was last called."""
        self.pipe_data_received(STDERR, b"\n")
        lines = list(self._tail)
        self._tail.clear()
        return lines

    async def stop(self, grace: float) -> None:
        """Ask it to end, and kill it if it has not within `grace` seconds."""
        try:
            if self._transport.get_returncode() is None:
                janitor.signal_group(self._transport.get_pid(), signal.SIGTERM)
                await asyncio.wait([self.exit], timeout=grace)
        finally:
            self.kill()
        await asyncio.wait([self.exit])

    def kill(self) -> None:
        self.doomed = True
        if self._transport.get_returncode() is None:
            janitor.kill_group(self._transport.get_pid())

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._transport = transport

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        *lines, rest = (self._unfinished[fd] + data).split(b"\n")
        self._unfinished[fd] = rest[:_LINE_BYTES]
        for line in lines:
            if text := line[:_LINE_BYTES].decode(errors="replace").rstrip():
                self._on_line(fd, text)
                if fd == STDERR:
                    self._tail.append(text)

    def process_exited(self) -> None:
        self.doomed = True
        janitor.kill_group(self._transport.get_pid())
        self._on_exit(self._transport.get_pid())
        # A child that has left the group may hold the pipes open for ever.
        asyncio.get_running_loop().call_later(1, self._transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport.close()
        if not self.exit.done():
            self.exit.set_result(self._transport.get_returncode() or 0)


class Launcher:
    """Starts programs, and tells a janitor process what to clear up should this one be killed."""

    def __init__(self, tell: Callable[[bytes], None]) -> None:
        self._tell = tell
        self._running: dict[int, Program] = {}

    async def start(
        self,
        command: str | Sequence[str],
        environment: Mapping[str, str] = os.environ,
        on_line: Listener = lambda fd, line: None,
    ) -> Program:
        """Run a shell's command line, or a list of arguments."""
        # Cancelled halfway, asyncio would kill the process but not its children.
        return await asyncio.shield(self._start(command, environment, on_line))

    async def stop_all(self, sparing: Program | None = None) -> None:
        programs = [each for each in self._running.values() if each is not sparing]
        await asyncio.gather(*(program.stop(grace=2) for program in programs))

    def remove_at_exit(self, folder: str) -> None:
        self._say("add", folder)

    async def _start(
        self,
        command: str | Sequence[str],
        environment: Mapping[str, str],
        on_line: Listener,
    ) -> Program:
        loop = asyncio.get_running_loop()
        make = partial(Program, on_line, self._forget)
        options = {"stdin": subprocess.DEVNULL, "env": environment, **_OWN_GROUP}
        if isinstance(command, str):
            transport, program = await loop.subprocess_shell(make, command, **options)
        else:
            transport, program = await loop.subprocess_exec(make, *command, **options)
        if transport.get_returncode() is None:
            self._running[transport.get_pid()] = program
            self._say("add", transport.get_pid())
        return program

    def _forget(self, pid: int) -> None:
        self._running.pop(pid, None)
        self._say("drop", pid)

    def _say(self, verb: str, item: int | str) -> None:
        self._tell(json.dumps([verb, item]).encode() + b"\n")


@contextlib.asynccontextmanager
async def launching() -> AsyncIterator[Launcher]:
    """A launcher whose programs and folders are gone when the block ends."""
    cleaner = await asyncio.create_subprocess_exec(
        *(sys.executable, "-I", "-S", janitor.__file__),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        **_OWN_GROUP,
    )
    assert cleaner.stdin
    launcher = Launcher(cleaner.stdin.write)
    try:
        yield launcher
    finally:
        try:
            await launcher.stop_all()
        finally:
            cleaner.stdin.close()
        await cleaner.wait()
