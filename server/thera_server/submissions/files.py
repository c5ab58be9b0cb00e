"""Authors' pieces. The file store has their bytes, and Redis says who has which."""

import asyncio
import hashlib
import logging
import re
import secrets
from collections.abc import Awaitable, Callable, Iterable, Sequence
from itertools import islice
from typing import TypeVar

from thera.v1.error_pb2 import ERROR_REASON_VERSION_NOT_FOUND
from thera_server.errors import BadRequest, LimitReached, Refused
from thera_server.store.submissions.pieces import Need, Piece, PieceIndex
from thera_server.submissions.file_store import FileStore
from thera_system.bot_folder import pieces_of

log = logging.getLogger(__name__)

DAY_MS = 86_400_000

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_DIGEST = re.compile("[0-9a-f]{64}")
_AT_ONCE = 8


class MissingPiece(Refused):
    def __init__(self, message: str = "You have no such piece.") -> None:
        super().__init__(ERROR_REASON_VERSION_NOT_FOUND, message)


def past_quota(quota_mb: int) -> str:
    return (
        f"The files of all your versions may take {quota_mb} MiB on the server: "
        "ask the host to raise max_stored_mb."
    )


class Files:
    """Each author has their own pieces, so nobody learns what another has stored."""

    def __init__(self, index: PieceIndex, file_store: FileStore) -> None:
        self._index = index
        self._file_store = file_store

    async def put(self, author: str, data: bytes, *, quota_mb: int = 0) -> str:
        """Returns its digest. The quota is on all the author's pieces."""
        digest = hashlib.sha256(data).hexdigest()
        piece = Piece(digest, secrets.token_hex(16), len(data))
        match await self._index.begin(author, piece, quota_mb << 20):
            case Need.QUOTA:
                raise LimitReached(past_quota(quota_mb))
            case Need.WRITE:
                await self._file_store.write(_path(piece.name), data)
                await self._index.add(author, piece)
        return digest

    async def get(self, author: str, digest: str) -> bytes:
        """Raises MissingPiece."""
        return await self.read(await self.locate(author, digest))

    async def locate(self, author: str, digest: str) -> Piece:
        if _DIGEST.fullmatch(digest) and (piece := await self._index.get(author, digest)):
            return piece
        raise MissingPiece

    async def read(self, piece: Piece) -> bytes:
        data = await self._file_store.read(path := _path(piece.name))
        if data is None or hashlib.sha256(data).hexdigest() != piece.digest:
            log.error("The file %s in %s is lost or damaged", path, self._file_store.location)
            raise MissingPiece("The server has lost a file, or it is damaged: tell the host.")
        return data

    async def find(self, author: str, digests: Iterable[str]) -> dict[str, Piece]:
        """Those that the author has, which are then kept for at least a day."""
        wanted = list(dict.fromkeys(digests))
        if not all(map(_DIGEST.fullmatch, wanted)):
            raise BadRequest("A piece's digest is its SHA-256, in lower-case hexadecimal.")
        return await self._index.find(author, wanted)

    async def put_whole(self, author: str, data: bytes, *, quota_mb: int = 0) -> list[str]:
        """Stores a file of any size. Returns the digests of its pieces."""
        return await _several(
            lambda piece: self.put(author, piece, quota_mb=quota_mb), pieces_of(data)
        )

    async def put_each(self, pieces: Iterable[tuple[str, bytes]]) -> None:
        """Takes each one's author and bytes."""
        await _several(lambda piece: self.put(*piece), pieces)

    async def is_past(self, author: str, quota_mb: int) -> bool:
        return await self._index.size(author) > quota_mb << 20

    async def check_room(self) -> None:
        await self._file_store.check_room()

    async def read_whole(self, pieces: Sequence[Piece]) -> bytes:
        return await asyncio.to_thread(b"".join, await _several(self.read, pieces))

    async def release(self, author: str, digests: Iterable[str] | None = None) -> None:
        """Of these pieces or all, drop those that no version uses, without waiting for a day."""
        if digests is None:
            digests = await self._index.digests(author)
        await self._index.drop([(author, each) for each in digests], await self._index.now_ms())

    async def drop_unused(self, age_ms: int = DAY_MS) -> None:
        """Delete what has been unused for so long, and what crashes and deleted versions left."""
        before_ms = await self._index.now_ms() - age_ms
        while unused := await self._index.unused(before_ms):
            await self._index.drop(unused, before_ms)
        while strays := await self._index.strays(before_ms):
            await self._file_store.delete(list(map(_path, strays)))
            await self._index.forget_strays(strays)


def _path(name: str) -> str:
    return f"pieces/{name[:2]}/{name}"


async def _several(
    call: Callable[[_Item], Awaitable[_Result]], items: Iterable[_Item]
) -> list[_Result]:
    """The results in order, with a few calls under way at once."""
    results: list[_Result] = []
    waiting = iter(items)
    while some := list(islice(waiting, _AT_ONCE)):
        results += await asyncio.gather(*map(call, some))
    return results
