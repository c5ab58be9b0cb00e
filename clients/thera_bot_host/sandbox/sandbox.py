"""What a runner or an arena calls to build and start bots."""

import asyncio
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Self

from thera.v1 import game_pb2
from thera_bot_host.loading.registry import STDIO
from thera_bot_host.sandbox.bot import ADAPTER, SandboxedBot, arguments_for
from thera_bot_host.sandbox.bubblewrap import Bubblewrap
from thera_bot_host.sandbox.confinement import OverLimit, confine
from thera_bot_host.sandbox.cores import claim_core
from thera_bot_host.sandbox.folders import keep_products
from thera_bot_host.sandbox.limits import BuildFault, Limits, SandboxError
from thera_games.text import with_stop
from thera_system.bot_folder import BadBot

_FIX = (
    "If this machine forbids user namespaces, allow them: on Ubuntu, give bwrap an AppArmor "
    "profile with `userns`; in Docker, run as an ordinary user with --security-opt "
    "seccomp=unconfined, apparmor=unconfined and systempaths=unconfined. See docs/sandbox.md."
)
# Files travel without their times, so bytecode is checked by its source's hash. A file that does
# not compile is left to fail when it is imported, which says more.
_COMPILE = (
    f"{shlex.quote(sys.executable)} -I -S -m compileall -qqf --invalidation-mode checked-hash ."
)
# With all times alike, make could keep a program that the author built from older sources.
_AGE_BINARY_FILES = "grep -rILZ '' . | xargs -0r touch -t 200001010000"


class Sandbox:
    """Any call may raise `SandboxError`. No bot ever runs without a sandbox."""

    def __init__(self, bubblewrap: Bubblewrap) -> None:
        self._bubblewrap = bubblewrap

    @classmethod
    async def find(cls, *, download: bool = True) -> Self:
        """Tries one out. With `download`, bubblewrap is installed if there is none."""
        sandbox = cls(await asyncio.to_thread(Bubblewrap.find, download=download))
        await asyncio.to_thread(_compile_adapter)
        with tempfile.TemporaryDirectory(prefix="thera-sandbox-") as folder:
            probe = shlex.join([sys.executable, "-P", "-c", f"import {ADAPTER}"])
            try:
                await sandbox._run(probe, Path(folder), Limits())
            except SandboxError as error:
                raise SandboxError(f"{error} {_FIX}") from error
            except BuildFault as fault:
                last = fault.log.strip().rpartition("\n")[2] or str(fault)
                raise SandboxError(
                    with_stop(
                        f"Python and Thera must be readable by all to run in a sandbox: {last}"
                    )
                ) from None
        return sandbox

    async def build(self, folder: Path, run: str, command: str, limits: Limits) -> str:
        """Runs the shell command, if any, and returns its log. Raises `BuildFault`.

        The folder then holds what was built, as plain files, with a Python bot's bytecode.
        """
        if "\0" in run + command:
            raise BuildFault("The commands that build and run a bot cannot have a NUL character.")
        script = f"{_AGE_BINARY_FILES}; sh -c {shlex.quote(command)}" if command else "true"
        if not run.startswith(STDIO):
            script += f" || exit; {_COMPILE}; true"
        return await self._run(script, folder, limits.for_build())

    @asynccontextmanager
    async def start(
        self,
        folder: Path,
        run: str,
        rules: game_pb2.Rules,
        limits: Limits,
        core: int,
        seed: str | None = None,
    ) -> AsyncIterator[SandboxedBot]:
        """The bot has a copy of its built folder. Nothing of it outlives the block.

        `seed` decides a Python bot's random numbers.
        """
        async with confine(self._bubblewrap, arguments_for(run), folder, limits, core) as confined:
            yield SandboxedBot(confined, run, rules, limits, seed)

    async def _run(self, script: str, folder: Path, limits: Limits) -> str:
        arguments = ["sh", "-c", f"exec </dev/null >&2; {script}"]
        with claim_core() as core:
            async with confine(self._bubblewrap, arguments, folder, limits, core) as build:
                ending, fault = build.program.child.exit, None
                try:
                    with build.running():
                        if not await build.watch(ending, limits.build_seconds):
                            fault = f"took more than {limits.build_seconds:g} s"
                        elif ending.result():
                            fault = build.describe_ending()
                except OverLimit as excess:
                    fault = str(excess)
                await build.end()
                log = build.output.take()
                if fault:
                    raise BuildFault(f"The build {fault}.", log)
                await _keep(Path(build.meter.folder), folder, log)
                return log


async def _keep(built: Path, folder: Path, log: str) -> None:
    keeping = asyncio.create_task(asyncio.to_thread(keep_products, built, folder))
    try:
        await asyncio.shield(keeping)
    except BadBot as refusal:
        raise BuildFault(f"What the build left cannot be kept. {refusal}", log) from None
    except OSError as error:
        raise SandboxError(with_stop(f"A build could not be kept: {error}")) from error
    finally:
        # The path goes through a descriptor, whose number may be another sandbox's next.
        await asyncio.gather(keeping, return_exceptions=True)


def _compile_adapter() -> None:
    """A sandbox cannot save bytecode that an install lacks, so each match would compile it."""
    modules = f"{ADAPTER}, thera_games.akrotiri, thera_games.santorini"
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, "-P", "-c", f"import {modules}"]
    subprocess.run(command, env=environment, capture_output=True, check=False)
