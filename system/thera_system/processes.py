"""Child processes: starts them, passes on their lines, and ends them with all that they started.

They are started with `subprocess` and read by threads: uvloop's way runs gRPC's fork handlers.
"""

import asyncio
import contextlib
import json
import os
import secrets
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any, Self, TypeAlias

from thera_system import watchdog

Listener: TypeAlias = Callable[[int, str], None]
"""Gets each line that a child prints, after STDOUT or STDERR. It is called on the event loop."""

STDOUT, STDERR = 1, 2
_TAIL_LINES = 12
_LINE_BYTES = 2000
_READ_BYTES = 1 << 16


class Child:
    """A running program, in a process group of its own so that Ctrl-C reaches its parent alone.

    Made directly, it outlives a parent that is killed. A `Supervisor` makes ones that do not.
    """

    def __init__(
        self,
        command: str | Sequence[str],
        environment: Mapping[str, str] = os.environ,
        on_line: Listener = lambda stream, line: None,
        *,
        own_session: bool = False,
        longest_output: int = _LINE_BYTES,
        **options: Any,
    ) -> None:
        """Runs a shell's command line, or a list of arguments. `options` are those of `Popen`.

        With `own_session`, even what it starts in other groups, and then orphans, ends with it.
        But Linux may then ignore its niceness, which counts within a session. A line of
        standard output is cut after `longest_output` bytes.
        """
        streams: dict[str, Any] = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        self._process = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            env=environment,
            **streams | _apart(own_session) | options,
        )
        self.pid = self._process.pid
        self._loop = asyncio.get_running_loop()
        self.exit: asyncio.Future[int] = self._loop.create_future()
        """Its status, once it has ended and its output has been passed on."""
        self.ending = False
        """Whether it has ended, or been killed and soon will."""
        self._on_line = on_line
        self._longest = {STDOUT: longest_output, STDERR: _LINE_BYTES}
        self._unfinished = {STDOUT: b"", STDERR: b""}
        self._tail: deque[str] = deque(maxlen=_TAIL_LINES)
        pipes = {STDOUT: self._process.stdout, STDERR: self._process.stderr}
        readers = [_in_thread(self._read, stream, pipe) for stream, pipe in pipes.items() if pipe]
        _in_thread(self._reap, readers)

    async def wait(self) -> int:
        return await asyncio.shield(self.exit)

    async def stop(self, grace: float, *, alone: bool = False) -> None:
        """Ask it to end, with its group unless `alone`, and kill it after `grace` seconds."""
        try:
            if not self.ending:
                if alone:
                    self._process.terminate()
                else:
                    watchdog.ask_to_end(self.pid)
                await asyncio.wait([self.exit], timeout=grace)
        finally:
            self.kill()
        await self.wait()

    def kill(self) -> None:
        if not self.ending:
            self.ending = True
            watchdog.kill_family(self.pid)

    def take_tail(self) -> list[str]:
        """Its last lines of error output since this was last called."""
        self._received(STDERR, b"\n")
        lines = list(self._tail)
        self._tail.clear()
        return lines

    def _received(self, stream: int, data: bytes) -> None:
        *lines, rest = (self._unfinished[stream] + data).split(b"\n")
        self._unfinished[stream] = rest[: self._longest[stream]]
        for line in lines:
            if text := line[: self._longest[stream]].decode(errors="replace").rstrip():
                self._on_line(stream, text)
                if stream == STDERR:
                    self._tail.append(text)

    def _read(self, stream: int, pipe: IO[bytes]) -> None:
        """Reads no faster than the loop listens, so that a flood cannot fill the memory."""
        turn = threading.Semaphore(0)
        with pipe, contextlib.suppress(RuntimeError):  # The loop has closed.
            while data := os.read(pipe.fileno(), _READ_BYTES):
                self._loop.call_soon_threadsafe(self._received, stream, data)
                self._loop.call_soon_threadsafe(turn.release)
                turn.acquire()
            self._loop.call_soon_threadsafe(self._received, stream, b"\n")

    def _reap(self, readers: Sequence[threading.Thread]) -> None:
        status = self._process.wait()
        self.ending = True
        watchdog.kill_family(self.pid)
        for reader in readers:
            reader.join(timeout=1)  # What has left the family may hold a pipe open for ever.
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self.exit.set_result, status)


class Supervisor:
    """Its children and folders go when its `async with` block ends, or this process is killed.

    In the second case the watchdog clears up. It gives children `grace` seconds to end.
    """

    def __init__(self, grace: float = 0) -> None:
        self._grace = grace
        self._children: set[Child] = set()

    async def __aenter__(self) -> Self:
        command = [sys.executable, "-P", watchdog.__file__, str(self._grace)]
        # The kernel closes our end of this pipe however we die.
        theirs, self._pipe = os.pipe()
        try:
            self._watchdog = Child(command, own_session=True, stdin=theirs)
        finally:
            os.close(theirs)
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self.stop_all(grace=2)
        finally:
            os.close(self._pipe)
            self._pipe = -1
        await self._watchdog.wait()

    def start(self, *arguments: Any, **options: Any) -> Child:
        """Takes what `Child` takes."""
        child = Child(*arguments, **options)
        self._children.add(child)
        self._tell("add", child.pid)

        def forget(_: object) -> None:
            self._children.discard(child)
            self._tell("drop", child.pid)

        child.exit.add_done_callback(forget)
        return child

    async def stop_all(self, grace: float, sparing: Child | None = None) -> None:
        await asyncio.gather(*(each.stop(grace) for each in self._children - {sparing} if each))

    def mark(self) -> dict[str, str]:
        """A variable for children's environments. What inherits it ends too, even a daemon."""
        name = f"STARTED_BY_THERA_{secrets.token_hex(8)}"
        self._tell("mark", name)
        return {name: "1"}

    def remove_at_exit(self, folder: str) -> None:
        self._tell("add", folder)

    def _tell(self, verb: str, item: int | str) -> None:
        with contextlib.suppress(OSError):  # The watchdog has gone, or the block has ended.
            os.write(self._pipe, json.dumps([verb, item]).encode() + b"\n")


def describe_exit(status: int) -> str:
    if status < 0:
        with contextlib.suppress(ValueError):
            return f"was ended by {signal.Signals(-status).name}"
    return f"exited with status {status}"


def _apart(own_session: bool) -> dict[str, Any]:
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True} if own_session else {"process_group": 0}


def _in_thread(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
