"""One running sandbox, which is stopped except while something is awaited from it."""

import asyncio
import json
import os
import random
import signal
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any

from thera_bot_host.sandbox.bubblewrap import READY, Bubblewrap
from thera_bot_host.sandbox.folders import share_folder
from thera_bot_host.sandbox.limits import Limits, SandboxError, in_units
from thera_bot_host.sandbox.meter import Meter, count_kills_for_memory
from thera_bot_host.sandbox.output import Output
from thera_bot_host.stdio.pool import SHELL_STATUSES
from thera_bot_host.stdio.program import Program
from thera_games.text import with_stop
from thera_system.processes import describe_exit

_READING_SECONDS = (0.005, 0.035)
"""Readings are this far apart, at random, so that a bot cannot hide its work between them."""
_SET_UP_SECONDS = 120
_CHANCE = random.SystemRandom()


class OverLimit(Exception):
    """Its text is a predicate, such as "used more than 1 GiB of memory"."""


class _SandboxProgram(Program):
    """Ends from within, so that each bubblewrap reaps its child, and ends last of all."""

    group: int | None = None
    """The id of the sandbox's first process, and of the group that none of them can leave."""

    def signal(self, number: signal.Signals) -> None:
        if self.group and not self.child.ending:
            with suppress(ProcessLookupError):
                os.killpg(self.group, number)

    def kill(self) -> None:
        if self.group:
            self.signal(signal.SIGKILL)
        else:
            self.child.kill()


class Confinement:
    """Made by `confine`."""

    def __init__(
        self, program: _SandboxProgram, meter: Meter, output: Output, limits: Limits
    ) -> None:
        self.program = program
        self.meter = meter
        self.output = output
        self._limits = limits
        self._kills_for_memory = count_kills_for_memory()

    @contextmanager
    def running(self) -> Iterator[None]:
        self.meter.resume()
        self.program.signal(signal.SIGCONT)
        try:
            yield
        finally:
            self.program.signal(signal.SIGSTOP)

    async def watch(
        self,
        awaited: asyncio.Future[Any],
        seconds: float,
        has_come: Callable[[], bool] = lambda: False,
    ) -> bool:
        """Whether it came before the sandbox had used that many seconds. Raises `OverLimit`.

        `has_come` looks for it at once, so that a bot never pays for an event loop that is late.
        """
        deadline = self.meter.seconds + seconds
        while True:
            if not awaited.done():
                await asyncio.wait([awaited], timeout=_CHANCE.uniform(*_READING_SECONDS))
            if is_over := awaited.done() or has_come():
                self.program.signal(signal.SIGSTOP)
            self.meter.read(is_awaited=not is_over)
            self.output.read()
            if self.output.size > self._limits.output:
                raise OverLimit(f"printed more than {in_units(self._limits.output)}")
            if excess := self.meter.excess():
                raise OverLimit(excess)
            if is_over or self.meter.seconds > deadline:
                return self.meter.seconds <= deadline

    def describe_ending(self) -> str:
        """How it has ended by itself, as a predicate. Raises `SandboxError` if the machine did it.

        A shell stands between, which adds 128 to the number of a signal.
        """
        status = self.program.child.exit.result()
        if status < 0:  # The signal went to bubblewrap, which no bot can reach.
            raise SandboxError(f"A sandbox {describe_exit(status)} from outside.")
        if status == 128 + signal.SIGKILL and count_kills_for_memory() > self._kills_for_memory:
            raise SandboxError(
                "The machine ran out of memory, and ended a sandbox: play fewer matches at once."
            )
        if why := SHELL_STATUSES.get(status):
            return f"{describe_exit(status)} (a program {why})"
        return describe_exit(128 - status if status - 128 in list(signal.Signals) else status)

    async def end(self) -> None:
        """Returns once all its processes have gone, and all that they printed has been read."""
        self.program.discard()
        await self.program.child.wait()
        self.output.close()


@asynccontextmanager
async def confine(
    bubblewrap: Bubblewrap, arguments: Sequence[str], folder: Path, limits: Limits, core: int
) -> AsyncIterator[Confinement]:
    """The arguments are run, in a copy of the folder, once the sandbox is first `running`."""
    async with AsyncExitStack() as stack:
        try:
            size = await asyncio.to_thread(share_folder, folder)
            info, errors, program = _start(bubblewrap, arguments, folder, size, limits, core, stack)
            async with asyncio.timeout(_SET_UP_SECONDS):
                await _until_ready(errors)
                program.group = first_pid = await _first_pid(info)
            meter = Meter(first_pid, limits)
            stack.callback(meter.close)
            _open_streams_to(first_pid)
            output = Output(os.dup(errors), limits.output_kept)
        except OSError as error:
            why = "it took too long" if isinstance(error, TimeoutError) else error
            raise SandboxError(with_stop(f"A sandbox could not start: {why}")) from error
        confinement = Confinement(program, meter, output, limits)
        stack.callback(output.close)
        stack.push_async_callback(confinement.end)
        program.signal(signal.SIGSTOP)
        program.send(b"\n")
        yield confinement


def _start(
    bubblewrap: Bubblewrap,
    arguments: Sequence[str],
    folder: Path,
    size: int,
    limits: Limits,
    core: int,
    ours: AsyncExitStack,
) -> tuple[int, int, _SandboxProgram]:
    """The pipes of bubblewrap's report and of the error output, and the program."""

    def pipe(reader: ExitStack | AsyncExitStack) -> tuple[int, int]:
        ends = os.pipe()
        reader.callback(os.close, ends[0])
        theirs.callback(os.close, ends[1])
        return ends

    with ExitStack() as theirs:
        (info, its_info), (errors, its_errors) = pipe(ours), pipe(ours)
        its_filter, filter_writer = pipe(theirs)
        os.write(filter_writer, bubblewrap.seccomp_filter)
        command = bubblewrap.command(
            arguments, folder.absolute(), size, limits, core, filter_fd=its_filter, info_fd=its_info
        )
        program = _SandboxProgram(
            command,
            environment={"PATH": "/usr/bin:/bin"},
            own_session=True,
            stderr=its_errors,
            pass_fds=(its_filter, its_info),
        )
    ours.callback(program.discard)
    return info, errors, program


async def _until_ready(errors: int) -> None:
    said = b""
    while not said.endswith(READY):
        if not (more := await _read(errors)):
            raise OSError(" ".join(said.decode(errors="replace").split()) or "it ended at once")
        said += more


async def _first_pid(info: int) -> int:
    """Bubblewrap has written its whole report before the sandbox is ready."""
    return int(json.loads(await _read(info))["child-pid"])


async def _read(pipe: int) -> bytes:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(pipe, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(pipe)
    return os.read(pipe, 2**16)


def _open_streams_to(first_pid: int) -> None:
    """A program may open /dev/stdin by name, though the pipe belongs to another user."""
    for stream, mode in enumerate((0o444, 0o222, 0o222)):
        Path(f"/proc/{first_pid}/fd/{stream}").chmod(mode)
