"""Installs one conda-forge package: python -m thera_server.embedded.install PACKAGE PREFIX."""

import asyncio
import sys

import rattler


async def install(package: str, prefix: str) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=machine)
    await rattler.install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(install(*sys.argv[1:]))
    except Exception as error:
        sys.exit(" ".join(str(error).split()))
