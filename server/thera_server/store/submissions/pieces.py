"""Which pieces each author has, and under which names the file store keeps them."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from thera_server.store import keys
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.scripts import Script, small_write

_FIND, _BEGIN, _ADD, _DROP = (Script(f"piece_{n}") for n in ("find", "begin", "add", "drop"))
_AT_ONCE = 200


class Piece(NamedTuple):
    digest: str
    name: str
    """Random, so that dropping a piece cannot delete the file of the same piece sent again."""
    size: int


class Need(Enum):
    STORED = b"stored"
    QUOTA = b"quota"
    WRITE = b"write"


def piece_keys(author: str) -> list[str]:
    """The keys that every script with lua/piece.lua starts with."""
    return [keys.pieces(author), keys.UNUSED_PIECES]


class PieceIndex:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    async def find(self, author: str, digests: Sequence[str]) -> dict[str, Piece]:
        """Those that the author has. Each that is unused starts its wait to be dropped anew."""
        entries = await self._redis.call(*_FIND(piece_keys(author), author.lower(), *digests))
        return {d: _unpack(d, entry) for d, entry in zip(digests, entries, strict=True) if entry}

    async def get(self, author: str, digest: str) -> Piece | None:
        entry = await self._redis.call("HGET", keys.pieces(author), digest)
        return _unpack(digest, entry) if entry else None

    async def digests(self, author: str) -> list[str]:
        fields = await self._redis.call("HKEYS", keys.pieces(author))
        return [field.decode() for field in fields if field != b"bytes"]

    async def size(self, author: str) -> int:
        """The bytes of all their pieces."""
        return int(await self._redis.call("HGET", keys.pieces(author), "bytes") or 0)

    async def begin(self, author: str, piece: Piece, quota: int) -> Need:
        script_keys = [*piece_keys(author), keys.STRAY_FILES]
        return Need(await self._redis.call(*_BEGIN(script_keys, author.lower(), *piece, quota)))

    async def add(self, author: str, piece: Piece) -> None:
        script_keys = [*piece_keys(author), keys.STRAY_FILES]
        await self._redis.call(*_ADD(script_keys, author.lower(), *piece))

    async def unused(self, before_ms: int) -> list[tuple[str, str]]:
        """Some pieces that have been unused since then, each as its author and digest."""
        found = (each.partition(" ") for each in await self._oldest(keys.UNUSED_PIECES, before_ms))
        return [(author, digest) for digest, _, author in found]

    async def drop(self, pieces: Sequence[tuple[str, str]], before_ms: int) -> None:
        """Make strays of those that have been unused since then."""
        await self._redis.pipeline(
            [
                _DROP([*piece_keys(author), keys.STRAY_FILES], author.lower(), digest, before_ms)
                for author, digest in pieces
            ]
        )

    async def strays(self, before_ms: int) -> list[str]:
        """The names of some."""
        return await self._oldest(keys.STRAY_FILES, before_ms)

    async def forget_strays(self, names: Sequence[str]) -> None:
        await self._redis.call(*small_write("ZREM", keys.STRAY_FILES, *names))

    async def now_ms(self) -> int:
        seconds, microseconds = await self._redis.call("TIME")
        return 1000 * int(seconds) + int(microseconds) // 1000

    async def file_store_mark(self) -> bytes | None:
        mark: bytes | None = await self._redis.call("HGET", keys.META, "files")
        return mark

    async def claim_file_store(self, mark: bytes) -> None:
        """Does nothing if the store has a file store already."""
        await self._redis.call(*small_write("HSETNX", keys.META, "files", mark))

    async def _oldest(self, key: str, before_ms: int) -> list[str]:
        found = await self._redis.call("ZRANGEBYSCORE", key, 0, before_ms, "LIMIT", 0, _AT_ONCE)
        return [each.decode() for each in found]


def _unpack(digest: str, entry: bytes) -> Piece:
    name, size, _ = entry.decode().split()
    return Piece(digest, name, int(size))
