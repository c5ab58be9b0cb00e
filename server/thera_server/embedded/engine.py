"""Finds the program that runs the embedded store, and installs Valkey when there is none."""

import fcntl
import logging
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

from thera_server.errors import StartupError

log = logging.getLogger(__name__)

_OLDEST = (7, 0)
_INSTALL_SECONDS = 600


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
    log.warning("%s is not on PATH: installing Valkey from conda-forge in %s", wanted, _prefix())
    return _install(writer, wanted)


def _prefix() -> Path:
    return platformdirs.user_cache_path("thera") / "valkey"


def _cached() -> Program | None:
    complete = (_prefix() / "complete").exists()
    return _identify(_prefix() / "bin" / "valkey-server") if complete else None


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
    prefix = _prefix()
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with prefix.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # Another server may have installed it while we waited.
            if not ((program := _cached()) and program.engine.reads(writer)):
                _run_installer(prefix, writer.release if writer else _OLDEST)
        if program := _cached():
            return program
        cause = "it does not run on this machine"
    except subprocess.CalledProcessError as error:
        cause = error.stderr.strip().rpartition("\n")[2] or f"status {error.returncode}"
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    raise StartupError(
        f"Valkey could not be installed ({cause}): put {wanted} on PATH, or give --redis URL."
    )


def _run_installer(prefix: Path, oldest: tuple[int, int]) -> None:
    """In a process of its own, so that the solver's memory and threads leave with it."""
    shutil.rmtree(prefix, ignore_errors=True)
    package = "valkey-server >={}.{}".format(*oldest)
    subprocess.run(
        [sys.executable, "-P", "-m", "thera_server.embedded.install", package, prefix],
        capture_output=True,
        text=True,
        check=True,
        timeout=_INSTALL_SECONDS,
    )
    (prefix / "complete").touch()
