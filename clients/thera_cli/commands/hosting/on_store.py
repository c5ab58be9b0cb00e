"""What the admin commands share: their flags, and running their work on the store."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from thera_cli.errors import CommandError
from thera_server.hosting.logging_setup import configure_logging
from thera_server.hosting.options import with_settings
from thera_server.settings import Settings

if TYPE_CHECKING:
    from thera_server.node import Node

_Result = TypeVar("_Result")

on_store = with_settings(("data", "files", "redis", "replicas", "download"), CommandError)


def do(
    settings: Settings, work: "Callable[[Node], Awaitable[_Result]]", *, create: bool = False
) -> _Result:
    if sys.platform == "win32":
        raise CommandError("Hosting needs Linux or macOS: on Windows, use WSL.")
    from thera_server.admin.access import opened

    async def run() -> _Result:
        async with opened(settings, create=create) as node:
            return await work(node)

    configure_logging(settings)
    # As for Ctrl-C: remove a half-written file, and stop a store that was started for the command.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    return asyncio.run(run())


def tell(sentence: str) -> None:
    print(sentence, file=sys.stderr)
