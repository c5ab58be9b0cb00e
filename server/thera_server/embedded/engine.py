"""Finds the program that runs the embedded store, and installs Valkey when there is none."""

import logging
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from thera_server.errors import StartupError
from thera_system import conda

log = logging.getLogger(__name__)

_OLDEST = (7, 0)
_CACHE = "valkey"


@dataclass(frozen=True)
class Engine:
    """A kind of server, down to the release that decides the format of its files."""

    name: str  # "Redis" or "Valkey"
    release: tuple[int, int]

    @classmethod
    def parse(cls, text: str) -> Self | None:
        found = re.fullmatch(r"(Redis|Valkey) (\d+)\.(\d+)", text.strip())
        return cls(found[1], (int(found[2]), int(found[3]))) if found else None

    def __str__(self) -> str:
        return "{} {}.{}".format(self.name, *self.release)

    def reads(self, writer: "Engine | None") -> bool:
        """Whether it can open the files of `writer`, or start a new store."""
        if writer is None:
            return self.release >= _OLDEST
        return self.name == writer.name and self.release >= writer.release


@dataclass(frozen=True)
class Program:
    path: Path
    engine: Engine


def find_program(
    writer: Engine | None = None, *, download: bool = True, last_used: Path | None = None
) -> Program:
    """A program that reads what `writer` wrote: from PATH, a cache, or newly installed."""
    for program in _installed(last_used):
        if program.engine.reads(writer):
            return program
    if writer and writer.name == "Redis":
        raise StartupError(
            f"The data folder was written by {writer}, and only Redis of that release or a later "
            "one can read it: put such a redis-server on PATH."
        )
    wanted = f"{writer} or later" if writer else "Valkey or Redis 7.0 or later"
    if not download:
        raise StartupError(
            f"The embedded store needs {wanted}, which is not on PATH, and --no-download forbids "
            "installing it: install it yourself, or give --redis URL."
        )
    prefix = conda.prefix(_CACHE)
    log.warning("%s is not on PATH: installing Valkey from conda-forge in %s", wanted, prefix)
    return _install(writer, wanted)


def _cached() -> Program | None:
    path = conda.prefix(_CACHE) / "bin" / "valkey-server"
    return _identify(path) if conda.is_complete(_CACHE) else None


def _installed(last_used: Path | None) -> Iterator[Program]:
    for name in ("valkey-server", "redis-server"):
        if (path := shutil.which(name)) and (program := _identify(Path(path))):
            yield program
    if program := _cached():
        yield program
    # A service has a cache of its own, and admin commands that run as its user must find it.
    if last_used and _is_in_own_cache(last_used) and (program := _identify(last_used)):
        yield program


def _is_in_own_cache(path: Path) -> bool:
    """A data folder may have been copied from anyone, and must not name just any program."""
    named_so = path.match("thera/valkey/bin/valkey-server")
    return named_so and path.exists() and path.stat().st_uid == os.geteuid()


def _identify(path: Path) -> Program | None:
    """Goes by what the program says, since Valkey is often installed under Redis's name."""
    try:
        said = subprocess.run([path, "--version"], capture_output=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    if not (version := re.search(rb" v=(\d+)\.(\d+)", said)):
        return None
    name = "Redis" if said.startswith(b"Redis") else "Valkey"
    return Program(path.absolute(), Engine(name, (int(version[1]), int(version[2]))))


def _install(writer: Engine | None, wanted: str) -> Program:
    def find() -> Program | None:
        program = _cached()
        return program if program and program.engine.reads(writer) else None

    package = "valkey-server >={}.{}".format(*writer.release if writer else _OLDEST)
    try:
        return conda.provide(_CACHE, package, find)
    except conda.NotInstalled as cause:
        raise StartupError(
            f"Valkey could not be installed ({cause}): put {wanted} on PATH, or give --redis URL."
        ) from None
