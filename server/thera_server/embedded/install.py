"""Installs one conda-forge package: python -m thera_server.embedded.install PACKAGE PREFIX."""

import asyncio
import os
import sys
from typing import NoReturn

import rattler


async def install(package: str, prefix: str) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=machine)
    await rattler.install(records, target_prefix=prefix, show_progress=False)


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
