"""Where handed-in files and bots' output are kept: a folder, or a bucket of S3."""

import asyncio
import logging
import os
import secrets
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from thera_server.errors import LimitReached, StoreUnavailable
from thera_server.store.submissions.pieces import PieceIndex

if TYPE_CHECKING:
    from obstore.store import LocalStore, S3Store

log = logging.getLogger(__name__)

_MARK = "mark"
"""A file with a random text. Redis has the same, so a node notices that it has the wrong files."""
_DISK_RESERVE = 256 << 20
"""The embedded store is often on the same disk, and cannot work once that is full."""


class FileStore:
    """Nothing is made or asked until it is first used. Every call may raise StoreUnavailable."""

    def __init__(self, location: str, index: PieceIndex) -> None:
        self.location = location
        self._folder = None if location.startswith("s3://") else Path(location).absolute()
        self._index = index
        self._objects: LocalStore | S3Store | None = None
        self._is_the_stores_own = False

    async def write(self, name: str, data: bytes) -> None:
        """Once it returns, the file outlasts a power cut."""
        async with self._opened(writing=True) as objects:
            await objects.put_async(name, data, use_multipart=False)
            await self._sync(name)

    async def read(self, name: str) -> bytes | None:
        async with self._opened() as objects:
            return await _read(objects, name)

    async def names(self, folder: str) -> list[str]:
        async with self._opened() as objects:
            return [each["path"] async for some in objects.list(folder) for each in some]

    async def delete(self, names: Sequence[str]) -> None:
        async with self._opened() as objects:
            for name in names:
                with suppress(FileNotFoundError):
                    await objects.delete_async(name)

    async def check_room(self) -> None:
        async with self._opened():
            if self._folder and shutil.disk_usage(self._folder).free < _DISK_RESERVE:
                log.error("The disk of %s is nearly full, so uploads are refused", self._folder)
                raise LimitReached("The server's disk is nearly full: tell the host.")

    async def try_out(self) -> None:
        """Has the log say now, and not at the first upload, if the files cannot be reached."""
        async with self._opened():
            pass

    @asynccontextmanager
    async def _opened(self, *, writing: bool = False) -> AsyncIterator["LocalStore | S3Store"]:
        from obstore.exceptions import BaseError  # It is imported late, since few servers use it.

        try:
            objects = self._objects = self._objects or self._connect()
            if not self._is_the_stores_own:
                await self._compare_marks(objects, writing)
            yield objects
        except (BaseError, OSError) as error:
            cause = str(error).partition("\n")[0]
            log.error("Cannot use the files in %s (--files): %s", self.location, cause)
            raise StoreUnavailable("The server cannot reach its files: try again.") from None

    def _connect(self) -> "LocalStore | S3Store":
        from obstore.store import LocalStore, S3Store

        if not self.location:
            raise OSError("no place is named")
        if self._folder:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            return LocalStore(self._folder)
        return S3Store.from_url(
            self.location,
            # A host who names an endpoint with http:// means it.
            client_options={"allow_http": True},
            retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)},
        )

    async def _compare_marks(self, objects: "LocalStore | S3Store", writing: bool) -> None:
        """Until the first write, the host is free to name another place."""
        if writing and not await self._index.file_store_mark():
            await self._index.claim_file_store(await self._mark(objects))
        expected, found = await self._index.file_store_mark(), await _read(objects, _MARK)
        if expected and found != expected:
            raise OSError("this store's files are elsewhere, and all nodes need the same ones")
        self._is_the_stores_own = bool(expected)

    async def _mark(self, objects: "LocalStore | S3Store") -> bytes:
        """Of two nodes that come first at once, only one makes it."""
        from obstore.exceptions import AlreadyExistsError

        with suppress(AlreadyExistsError):
            await objects.put_async(_MARK, secrets.token_hex(16).encode(), mode="create")
        await self._sync(_MARK)
        return await _read(objects, _MARK) or b""

    async def _sync(self, name: str) -> None:
        """S3 has a file safe when it answers, but obstore syncs nothing in a folder."""
        if self._folder:
            paths = [self._folder / each for each in (Path(name), *Path(name).parents)]
            await asyncio.to_thread(_sync_all, paths)


async def _read(objects: "LocalStore | S3Store", name: str) -> bytes | None:
    try:
        return bytes(await (await objects.get_async(name)).bytes_async())
    except FileNotFoundError:
        return None


def _sync_all(paths: Sequence[Path]) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
