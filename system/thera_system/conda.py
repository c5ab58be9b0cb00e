"""Installs a program from conda-forge in the user's cache.

Run as a program, with a package and a prefix, this is the installer. It has a process of its own,
so that the solver's memory and threads leave with it.
"""

import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, TypeVar

import platformdirs

_Program = TypeVar("_Program")
_INSTALL_SECONDS = 600


class NotInstalled(Exception):
    """Its text is a clause that says why."""


def prefix(name: str) -> Path:
    return platformdirs.user_cache_path("thera") / name


def is_complete(name: str) -> bool:
    return (prefix(name) / "complete").exists()


def provide(name: str, package: str, find: Callable[[], _Program | None]) -> _Program:
    """Installs the package in `prefix(name)`, and returns what `find` then finds there."""
    import fcntl  # Late, since Windows has none.

    folder = prefix(name)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not find():  # Another process may have installed it while we waited.
                shutil.rmtree(folder, ignore_errors=True)
                subprocess.run(
                    [sys.executable, "-P", "-m", __name__, package, folder],
                    capture_output=True,
                    text=True,
                    check=True,
                    timeout=_INSTALL_SECONDS,
                )
                (folder / "complete").touch()
    except subprocess.CalledProcessError as error:
        cause = error.stderr.strip().rpartition("\n")[2] or f"status {error.returncode}"
        raise NotInstalled(cause) from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NotInstalled(str(error)) from None
    if program := find():
        return program
    raise NotInstalled("it does not run on this machine")


async def install(package: str, folder: str) -> None:
    import rattler  # Late, since only the installer's process needs it.

    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=machine)
    await rattler.install(records, target_prefix=folder, show_progress=False)


def main() -> NoReturn:
    """Skips the interpreter's shutdown, during which rattler's threads can crash the process."""
    try:
        asyncio.run(install(*sys.argv[1:]))
    except Exception as error:
        print(*str(error).split(), file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    main()
