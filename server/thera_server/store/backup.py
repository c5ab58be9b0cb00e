"""Reads out and writes back what nothing else can be derived from. No call spans two slots."""

import json
import struct
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import TypeVar

from thera_server.store import Store, keys
from thera_server.store.connection.pipelined_connection import Command
from thera_server.store.directory import Overruled, pack_ranks, unpack_summary
from thera_server.store.players import Account, InvitationNote

_Item = TypeVar("_Item")

_AT_ONCE = 250
_RESTORING = "restoring"
"""The field of META that names the backup being restored, until all of it is in."""


def batches(items: Sequence[_Item]) -> Iterator[Sequence[_Item]]:
    return (items[start : start + _AT_ONCE] for start in range(0, len(items), _AT_ONCE))


def _pack_clock(playing_ms: int) -> bytes:
    """As lua/clock.lua keeps it. With no last beat, time stands until a node has come."""
    return struct.pack(">6x6s6x", playing_ms.to_bytes(6))


def _unpack_clock(stored: bytes | None) -> int:
    return int.from_bytes(stored[6:12]) if stored else 0


class StoreContents:
    """Everything in a store, while nodes may be changing it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._redis = store.redis

    async def accounts(self) -> list[Account]:
        stored = await self._hash(keys.PLAYERS)
        return [Account.unpack(account) for _, account in sorted(stored.items())]

    async def invitations(self) -> dict[str, int]:
        return {code: int(uses) for code, uses in (await self._hash(keys.INVITATIONS)).items()}

    async def invitation_notes(self) -> dict[str, InvitationNote]:
        stored = await self._hash(keys.INVITATION_NOTES)
        return {code: InvitationNote.unpack(note) for code, note in stored.items()}

    async def retired(self) -> dict[str, bytes]:
        return await self._hash(keys.RETIRED)

    async def overruled(self) -> Overruled:
        stored = await self._hash(keys.OVERRULED)
        return {match_id: json.loads(ranks) for match_id, ranks in stored.items()}

    async def summaries(self) -> AsyncIterator[list[tuple[str, bytes]]]:
        """Some at a time, by match. The retired come last, so that retention hides none."""
        async for page in self._pages(keys.SUMMARIES):
            yield [(match_id, unpack_summary(stored)) for match_id, stored in page]
        async for page in self._pages(keys.RETIRED):
            yield page

    async def match_ids(self) -> set[str]:
        """At least every match that was there when this was called.

        A match passes from its bucket's deadlines through its outbox to the directory, so they are
        read in that order. Unlike a scan of the keys, this misses none while slots are migrating.
        """
        found = {match_id for ids in await self.under_way() for match_id in ids}
        for number in range(self._store.buckets):
            entries = await self._redis.call("ZRANGE", keys.bucket(number).outbox, 0, -1)
            found.update(entry.decode().partition(":")[0] for entry in entries)
        async for page in self._pages(keys.SUMMARIES):
            found.update(match_id for match_id, _ in page)
        return found

    async def under_way(self) -> list[list[str]]:
        """For each bucket, its matches that are not over."""
        await self._store.refresh()
        buckets = map(keys.bucket, range(self._store.buckets))
        found = await self._redis.pipeline([("ZRANGE", b.deadlines, 0, -1) for b in buckets])
        return [[match_id.decode() for match_id in ids] for ids in found]

    async def logs(self, match_ids: Sequence[str]) -> list[bytes | None]:
        """None for one that is missing, or whose key has the wrong type."""
        commands = [("GET", keys.log(match_id)) for match_id in match_ids]
        pipeline = partial(self._redis.pipeline, damaged=None)
        return [log for batch in batches(commands) for log in await pipeline(batch)]

    async def playing_time(self, bucket: int) -> int:
        return _unpack_clock(await self._redis.call("GET", keys.bucket(bucket).clock))

    async def unfinished_restore(self) -> str | None:
        mark: bytes | None = await self._redis.call("HGET", keys.META, _RESTORING)
        return mark.decode() if mark else None

    async def mark_restore(self, backup: str | None) -> None:
        if backup is None:
            await self._redis.call("HDEL", keys.META, _RESTORING)
        else:
            await self._redis.call("HSET", keys.META, _RESTORING, backup)

    # What follows adds only what is missing, so that it can be repeated.

    async def add_accounts(self, accounts: Sequence[Account]) -> None:
        present = {account.name.lower() for account in await self.accounts()}
        missing = [(a.name.lower(), a) for a in accounts if a.name.lower() not in present]
        bots = [a for _, a in missing if a.owner and not a.throwaway]
        await self._run([("ZADD", keys.owned(a.owner), a.created_ms, a.name) for a in bots])
        tokens = {token: name for name, a in missing for token in (a.token, *a.app_tokens)}
        await self._run([("HSET", keys.TOKENS, *entry) for entry in tokens.items()])
        await self._run(
            [("HSET", keys.PLAYERS, name, json.dumps(asdict(a))) for name, a in missing]
        )

    async def add_invitations(self, uses: Mapping[str, int]) -> None:
        await self._run([("HSETNX", keys.INVITATIONS, *invitation) for invitation in uses.items()])

    async def add_invitation_notes(self, notes: Mapping[str, InvitationNote]) -> None:
        await self._run([("HSETNX", keys.INVITATION_NOTES, c, n.pack()) for c, n in notes.items()])

    async def add_overruled(self, ranks: Overruled) -> None:
        await self._run([("HSETNX", keys.OVERRULED, m, pack_ranks(r)) for m, r in ranks.items()])

    async def add_logs(self, logs: Mapping[str, bytes]) -> None:
        await self._run([("SETNX", keys.log(match_id), log) for match_id, log in logs.items()])

    async def add_clocks(self, playing_ms: Sequence[int]) -> None:
        """For each bucket. A store that has never had a match has no clocks."""
        clocks = enumerate(map(_pack_clock, playing_ms))
        await self._run([("SETNX", keys.bucket(number).clock, clock) for number, clock in clocks])

    async def add_deadlines(self, playing_ms: Mapping[str, int]) -> None:
        await self._run(
            [
                ("ZADD", keys.bucket(keys.bucket_of(match_id)).deadlines, "NX", deadline, match_id)
                for match_id, deadline in playing_ms.items()
            ]
        )

    async def _run(self, commands: Sequence[Command]) -> list[bytes | None]:
        return [reply for batch in batches(commands) for reply in await self._redis.pipeline(batch)]

    async def _hash(self, key: str) -> dict[str, bytes]:
        return {field: value async for page in self._pages(key) for field, value in page}

    async def _pages(self, key: str) -> AsyncIterator[list[tuple[str, bytes]]]:
        """Some fields may come twice."""
        cursor, history = None, self._redis.history
        while cursor != b"0":
            cursor, found = await self._redis.call("HSCAN", key, cursor or 0, "COUNT", _AT_ONCE)
            if history != self._redis.history:  # A cursor means nothing to another process.
                cursor, history = None, self._redis.history
            yield list(zip(map(bytes.decode, found[::2]), found[1::2], strict=True))
