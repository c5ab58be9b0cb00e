"""Match logs and their deadlines: one pipeline a batch, one script call a bucket."""

import lzma
import struct
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar, TypeVar

from thera_server.store import keys
from thera_server.store.connection.pipelined_connection import Command
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.scripts import Script

_COMMIT, _READ, _SWEEP = Script("commit"), Script("read"), Script("sweep")
_LISTEN, _SET_ASIDE, _EXTEND = Script("listen"), Script("set_aside"), Script("extend")
_APPEND_HEAD, _READ_HEAD, _HINT_HEAD = map(struct.Struct, (">IIB", ">I?", ">II"))

TAIL = 14
"""The last bytes of a log hold a time stamp, so with its length they identify its version."""
_MOST = 1000
"""Entries in one script call: Lua unpacks at most 8,000 values."""
_PACKED, _STAMP_SIZE = b"\xff", 10
_LZMA = [{"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": 1 << 14, "lc": 0, "pb": 0}]
"""A match of chess comes out a sixth smaller than by zlib. A larger dictionary is slow to clear."""


class Verdict(IntEnum):
    APPENDED = ord("a")
    CONFLICT = ord("c")
    """The log is not as the node believed."""
    LATE = ord("l")
    EARLY = ord("e")


@dataclass(slots=True)
class Append:
    FRESH: ClassVar[int] = 1
    """The new deadline is `ms` from now. Otherwise the old one is put off by `ms`."""
    DUE: ClassVar[int] = 2
    """Only after the deadline. Otherwise only before it."""
    ANY_TIME: ClassVar[int] = 4
    LISTED: ClassVar[int] = 8
    """The directory must hear of it."""
    LAST: ClassVar[int] = 16
    PACKED: ClassVar[int] = 32
    """With LAST: the log is then stored compressed."""

    match_id: str
    log: bytes
    """The whole log as the node knows it."""
    event: bytes
    ms: int
    flags: int


@dataclass(slots=True)
class Read:
    match_id: str
    log: bytes
    """The whole log as the node knows it."""
    listen: bool


@dataclass(slots=True)
class Sweep:
    live: int
    due: list[str]
    unlisted: list[tuple[str, int]]
    """Outbox entries that have waited too long: a match, and its log's length before the event."""
    whole: bool = True
    """False if one of a bucket's own keys is damaged."""


_Entry = TypeVar("_Entry", Append, Read)


class MatchLogs:
    def __init__(self, redis: RedisClient, node: str) -> None:
        self._redis = redis
        self._node = node
        self._listed: dict[int, list[str]] = {}
        self._clocks: dict[int, tuple[int, float]] = {}

    async def commit(self, appends: Sequence[Append]) -> list[tuple[int, bytes]]:
        """For each, a Verdict and the time stamp that completes its event."""

        def command(bucket: keys.Bucket, share: Sequence[Append]) -> Command:
            return _COMMIT(
                [*bucket[:4], *[bucket.logs + a.match_id for a in share]],
                *(self._node, bucket.channels, bucket.logs),
                *[
                    _APPEND_HEAD.pack(len(a.log), a.ms, a.flags)
                    + a.log[-TAIL:]
                    + (_with_packed_log(a) if a.flags & Append.PACKED else a.event)
                    for a in share
                ],
            )

        return await self._by_bucket(
            appends, command, lambda reply: [(verdict, reply[0]) for verdict in reply[1]]
        )

    async def read(self, reads: Sequence[Read]) -> list[bytes]:
        """Each whole log, or no bytes if there is none."""

        def command(bucket: keys.Bucket, share: Sequence[Read]) -> Command:
            script = _LISTEN if any(r.listen for r in share) else _READ
            return script(
                [bucket.deadlines, bucket.listeners, *[bucket.logs + r.match_id for r in share]],
                *(self._node, bucket.logs),
                *[_READ_HEAD.pack(len(r.log), r.listen) + r.log[-TAIL:] for r in share],
            )

        replies = await self._by_bucket(reads, command, list)
        return [
            r.log if reply == 1 else unpack_log(reply)
            for r, reply in zip(reads, replies, strict=True)
        ]

    async def delete(self, match_ids: Sequence[str]) -> None:
        await self._redis.pipeline([("DEL", keys.log(match_id)) for match_id in match_ids])

    async def set_aside(self, match_id: str, log: bytes) -> bool:
        """Stop the clock of a match with this unreadable log. Whether it was running."""
        bucket = keys.bucket(keys.bucket_of(match_id))
        script_keys = [bucket.deadlines, bucket.listeners, keys.log(match_id)]
        return bool(await self._redis.call(*_SET_ASIDE(script_keys, match_id, log)))

    async def extend(self, match_id: str, log: bytes, new_ms: int, old_ms: int) -> bool:
        """Move a deadline, counted from the log's last event. Returns whether it has passed."""
        bucket = keys.bucket(keys.bucket_of(match_id))
        script_keys = [bucket.clock, bucket.deadlines, keys.log(match_id)]
        command = _EXTEND(script_keys, match_id, len(log), new_ms, old_ms)
        return bool(await self._redis.call(*command))

    def mark_listed(self, match_id: str, length: int) -> None:
        """Have the next sweep take an entry out of its outbox."""
        self._listed.setdefault(keys.bucket_of(match_id), []).append(f"{match_id}:{length}")

    async def leave(self, buckets: int) -> None:
        """Say that this node's players have been sent away, so that no clock waits for them."""
        commands = [("ZREM", keys.bucket(number).nodes, self._node) for number in range(buckets)]
        await self._redis.pipeline(commands, damaged=None)

    async def sweep(self, buckets: int, *, has_players: bool) -> Sweep:
        commands = []
        for number in range(buckets):
            bucket, listed = keys.bucket(number), self._listed.get(number, [])
            script_keys = [bucket.clock, bucket.deadlines, bucket.outbox, bucket.nodes]
            commands.append(_SWEEP(script_keys, self._node, int(has_players), *listed[:_MOST]))
            del listed[:_MOST]
        found = Sweep(0, [], [])
        for number, reply in enumerate(await self._redis.pipeline(commands, damaged=None)):
            if reply is None:
                found.whole = False
                continue
            playing, live, due, unlisted = reply
            self._clocks[number] = (playing, time.monotonic())
            found.live += live
            found.due += [match_id.decode() for match_id in due]
            for entry in unlisted:
                match_id, length = entry.decode().split(":")
                found.unlisted.append((match_id, int(length)))
        return found

    def playing_time(self, match_id: str) -> int | None:
        """An estimate of the playing time in a match's bucket, from the last sweep."""
        if (seen := self._clocks.get(keys.bucket_of(match_id))) is None:
            return None
        return seen[0] + min(500, int(1000 * (time.monotonic() - seen[1])))

    async def _by_bucket(
        self,
        entries: Sequence[_Entry],
        command: Callable[[keys.Bucket, Sequence[_Entry]], Command],
        split: Callable[[Any], list[Any]],
    ) -> list[Any]:
        buckets = [keys.bucket_of(entry.match_id) for entry in entries]
        if len(set(buckets)) == 1 and len(entries) <= _MOST:
            (reply,) = await self._redis.pipeline([command(keys.bucket(buckets[0]), entries)])
            return split(reply)
        places: dict[int, list[int]] = {}
        for index, number in enumerate(buckets):
            places.setdefault(number, []).append(index)
        shares = [
            (number, indexes[start : start + _MOST])
            for number, indexes in places.items()
            for start in range(0, len(indexes), _MOST)
        ]
        replies = await self._redis.pipeline(
            [command(keys.bucket(n), [entries[i] for i in indexes]) for n, indexes in shares]
        )
        results: list[Any] = [None] * len(entries)
        for (_, indexes), reply in zip(shares, replies, strict=True):
            for index, result in zip(indexes, split(reply), strict=True):
                results[index] = result
        return results


def pack_log(log: bytes) -> bytes:
    """A whole log, compressed but for its last stamp, which Redis adds as it ends a match."""
    return (
        _PACKED
        + lzma.compress(log[:-_STAMP_SIZE], lzma.FORMAT_RAW, filters=_LZMA)
        + log[-_STAMP_SIZE:]
    )


def unpack_log(stored: bytes) -> bytes:
    """A log that is not compressed, or is damaged, is returned as it is."""
    if stored.startswith(_PACKED):
        with suppress(lzma.LZMAError):
            body = lzma.decompress(stored[1:-_STAMP_SIZE], lzma.FORMAT_RAW, filters=_LZMA)
            return body + stored[-_STAMP_SIZE:]
    return stored


def _with_packed_log(append: Append) -> bytes:
    packed = pack_log(append.log + append.event + bytes(_STAMP_SIZE))[:-_STAMP_SIZE]
    return len(append.event).to_bytes(4) + append.event + packed


def read_published(message: bytes) -> Iterator[tuple[str, int, bytes]]:
    """What commit.lua published: for each event a match, its offset in the log, and its bytes."""
    at = 0
    while at < len(message):
        head = at + 1 + message[at]
        offset, size = _HINT_HEAD.unpack_from(message, head)
        body = head + _HINT_HEAD.size
        yield message[at + 1 : head].decode(), offset, message[body : body + size]
        at = body + size
