"""Reaches the store that the settings name."""

import asyncio
import contextlib
import os
import time
from collections.abc import AsyncIterator

from thera_server.embedded.folder import DataFolder
from thera_server.embedded.process import EmbeddedRedis, FolderInUse, running_url
from thera_server.errors import StartupError, StoreAway, StoreUnavailable
from thera_server.node import Node
from thera_server.settings import Settings

_OWNER = "thera admin"
_LONGEST_WAIT_SECONDS = 60


@contextlib.asynccontextmanager
async def opened(settings: Settings, *, create: bool = False) -> AsyncIterator[Node]:
    """A node that serves nobody and lets no clock run."""
    async with contextlib.AsyncExitStack() as stack:
        url = settings.redis or await _embedded_url(settings, stack, create)
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while True:
            try:
                node = await stack.enter_async_context(Node(settings, url, serving=False))
                break
            except (StoreAway, StoreUnavailable):
                # On a full disk, a server's embedded store dies at each write and is started again.
                if settings.redis or time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.05)
        yield node


async def _embedded_url(settings: Settings, stack: contextlib.AsyncExitStack, create: bool) -> str:
    """The store of a running server, or else one that runs until the stack closes."""
    folder = DataFolder(settings.data.absolute())
    if folder.engine() is None and not create:
        raise StartupError(
            f"There is no store in {folder.path}: name one with --data, --redis or --config."
        )
    if folder.files.exists() and (owner := folder.files.stat().st_uid) != os.geteuid():
        # A store started by root would leave files that the server cannot write.
        raise StartupError(
            f"The folder {folder.path} belongs to user {owner}: run this as that user."
        )
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while True:
        try:
            store = EmbeddedRedis(folder.path, download=settings.download, owner=_OWNER)
            return (await stack.enter_async_context(store)).url
        except FolderInUse as error:
            # Another admin command would stop its store under us, so wait for our turn.
            if error.holder.startswith("thera serve") and (url := await running_url(folder)):
                return url
            if time.monotonic() > deadline:
                raise
        await asyncio.sleep(0.1)
