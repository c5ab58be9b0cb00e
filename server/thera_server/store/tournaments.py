"""Tournament logs, and the lists and the agenda that are derived from them."""

import json
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from thera_server.store import keys
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.directory import Overruled, pack_ranks
from thera_server.store.scripts import Script

_APPEND, _INDEX, _AGENDA = (Script(f"tournament_{n}") for n in ("append", "index", "agenda"))
_ENDED, _ATTENDANCE = Script("ended"), Script("attendance")
_REPLACE = Script("tournament_replace")
_MARK, _HEAD = 8, 14
_DRAFT_SECONDS, _BYTES_AT_ONCE = 600, 256 << 10
_READ_AT_ONCE = 200


class Entry(NamedTuple):
    mark: bytes
    """Random, so that with the log's length it tells one history from another."""
    wall_ms: int
    text: bytes

    @classmethod
    def new(cls, wall_ms: int, text: bytes) -> "Entry":
        return cls(secrets.token_bytes(_MARK), wall_ms, text)

    @classmethod
    def unpack(cls, stored: bytes) -> "Entry":
        return cls(stored[:_MARK], int.from_bytes(stored[_MARK:_HEAD]), stored[_HEAD:])

    def pack(self) -> bytes:
        return self.mark + self.wall_ms.to_bytes(_HEAD - _MARK) + self.text


class Position(NamedTuple):
    """Where a node believes that a log ends."""

    length: int = 0
    mark: bytes = b""


class Obstacle(Enum):
    CONFLICT = b"conflict"
    LIMIT = b"limit"


class Online(Enum):
    NO = 0
    WITHOUT_PLAY = 1


@dataclass(frozen=True, slots=True)
class Index:
    """One tournament as the lists should have it."""

    tournament_id: str
    summary: bytes
    organiser: str
    created_ms: int
    ended_ms: int | None
    due_ms: int | None
    """From when it has work to be done. None if only a call can give it any."""
    entered: Collection[str]
    left: Collection[str]
    ladder: str
    overruled: Overruled

    @property
    def entry(self) -> str:
        return f"{self.created_ms:011x}:{self.tournament_id}"


class TournamentLogs:
    def __init__(self, redis: RedisClient, node: str) -> None:
        self._redis = redis
        self._node = node

    async def append(
        self, tournament_id: str, organiser: str, at: Position, text: bytes, most_open: int = 0
    ) -> Entry | Obstacle:
        log, mark = keys.tournament(tournament_id), secrets.token_bytes(_MARK)
        script_keys = [log, keys.AGENDA, keys.organising(organiser)]
        reply = await self._redis.call(
            *_APPEND(script_keys, tournament_id, *at, mark, text, most_open)
        )
        return Entry.unpack(reply + text) if reply.startswith(mark) else Obstacle(reply)

    async def replace(self, tournament_id: str, at: Position, entries: Sequence[Entry]) -> None:
        """Makes these the whole log, unless it has moved on. Other calls get in between writes."""
        draft, batch, size = keys.tournament_draft(tournament_id, entries[-1].mark), [], 0
        for entry in entries:
            batch.append(entry.pack())
            size += len(entry.text)
            if size > _BYTES_AT_ONCE or entry is entries[-1]:
                expiry = ("EXPIRE", draft, _DRAFT_SECONDS)
                await self._redis.pipeline([("RPUSH", draft, *batch), expiry])
                batch, size = [], 0
        script_keys = [keys.tournament(tournament_id), draft]
        await self._redis.call(*_REPLACE(script_keys, *at, len(entries)))

    async def read(self, tournament_id: str, after: Position) -> tuple[list[Entry], bool] | None:
        """Some entries, and whether there may be more. None if the log has another history."""
        start = max(0, after.length - 1)
        key = keys.tournament(tournament_id)
        stored = await self._redis.call("LRANGE", key, start, start + _READ_AT_ONCE - 1)
        entries = list(map(Entry.unpack, stored))
        if after.length and (not entries or entries.pop(0).mark != after.mark):
            return None
        return entries, len(stored) == _READ_AT_ONCE

    async def exists(self, tournament_id: str) -> bool:
        return bool(await self._redis.call("EXISTS", keys.tournament(tournament_id)))

    async def index(self, index: Index, at: Position) -> bool:
        """False if the log has moved on."""
        name = index.tournament_id
        fixed = [keys.tournament(name), keys.TOURNAMENTS]
        fixed += keys.OVERRULED, keys.STALE_LADDERS, keys.journal(index.ladder)
        places = {key: place for place, key in enumerate(fixed, 1)}
        changes: list[tuple[str | int, ...]] = []

        def change(command: str, key: str, *arguments: object) -> None:
            changes.append((command, places.setdefault(key, len(places) + 1), *map(str, arguments)))

        for player in index.left:
            change("ZREM", keys.tournaments_of(player), index.entry)
        for owner in (None, index.organiser, *index.entered):
            change("ZADD", keys.tournaments_of(owner), 0, index.entry)
        if index.ended_ms is None:
            change("SADD", keys.organising(index.organiser), name)
            change("ZREM", keys.TOURNAMENTS_ENDED, name)
        else:
            change("SREM", keys.organising(index.organiser), name)
            change("ZADD", keys.TOURNAMENTS_ENDED, index.ended_ms, name)
        if index.due_ms is None:
            change("ZREM", keys.AGENDA, name)
            change("HDEL", keys.TURNS, name)
        else:
            change("ZADD", keys.AGENDA, index.due_ms, name)
        ruled = (e for match, ranks in index.overruled.items() for e in (match, pack_ranks(ranks)))
        command = _INDEX(
            list(places), name, *at, index.summary, json.dumps(changes), index.ladder, *ruled
        )
        return bool(await self._redis.call(*command))

    async def agenda(self, passing_over: Collection[str]) -> tuple[int, list[str], int]:
        """The store's time, the tournaments for this node to work on, and how many have work."""
        command = _AGENDA([keys.AGENDA, keys.TURNS], self._node, " ".join(passing_over))
        now_ms, own, count = await self._redis.call(*command)
        return now_ms, [each.decode() for each in own], count

    async def page(self, player: str | None, before: str, size: int) -> list[tuple[str, bytes]]:
        """Newest first: each entry, which a later call can start before, and its summary."""
        key, start = keys.tournaments_of(player), f"({before}" if before else "+"
        entries = await self._redis.call("ZREVRANGEBYLEX", key, start, "-", "LIMIT", 0, size)
        ids = [entry.partition(b":")[2] for entry in entries]
        summaries = await self._redis.call("HMGET", keys.TOURNAMENTS, *ids) if ids else []
        return [(e.decode(), s or b"") for e, s in zip(entries, summaries, strict=True)]

    async def ended_matches(self, match_ids: Sequence[str]) -> list[bytes]:
        """The summaries of those that are over."""
        return await self._redis.call(*_ENDED([keys.SUMMARIES], *match_ids)) if match_ids else []

    async def attendance(self, players: Sequence[str]) -> list[Online | bytes]:
        """For a bot, its terms."""
        command = _ATTENDANCE([keys.ONLINE, keys.TERMS], *map(str.lower, players))
        found = await self._redis.call(*command)
        return [Online(each) if isinstance(each, int) else each for each in found]

    async def now_ms(self) -> int:
        seconds, microseconds = await self._redis.call("TIME")
        return 1000 * int(seconds) + int(microseconds) // 1000

    async def ended(self) -> list[str]:
        found = await self._redis.call("ZRANGE", keys.TOURNAMENTS_ENDED, 0, -1)
        return [each.decode() for each in found]

    async def ended_before(self, age_ms: int) -> list[str]:
        wall_ms = await self.now_ms() - age_ms
        found = await self._redis.call("ZRANGEBYSCORE", keys.TOURNAMENTS_ENDED, "-inf", wall_ms)
        return [each.decode() for each in found]

    async def delete(self, index: Index) -> None:
        """The log goes late, since it tells which lists to take the tournament out of."""
        owners = (None, index.organiser, *index.entered)
        await self._redis.pipeline([("ZREM", keys.tournaments_of(o), index.entry) for o in owners])
        await self._redis.call("DEL", keys.tournament(index.tournament_id))
        await self.forget(index.tournament_id)

    async def forget(self, tournament_id: str) -> None:
        """Drop what is left of a tournament that has no log."""
        await self._redis.pipeline(
            [("HDEL", key, tournament_id) for key in (keys.TOURNAMENTS, keys.TURNS)]
            + [("ZREM", key, tournament_id) for key in (keys.AGENDA, keys.TOURNAMENTS_ENDED)]
        )

    async def put_on_agenda(self, tournament_id: str) -> None:
        await self._redis.call("ZADD", keys.AGENDA, 0, tournament_id)

    async def all_ids(self) -> list[str]:
        """A new tournament is on the agenda until it has a summary, so that is read first."""
        found = await self._redis.call("ZRANGE", keys.AGENDA, 0, -1)
        found += await self._redis.call("HKEYS", keys.TOURNAMENTS)
        return sorted({each.decode() for each in found})

    async def whole_log(self, tournament_id: str) -> list[Entry]:
        stored = await self._redis.call("LRANGE", keys.tournament(tournament_id), 0, -1)
        return list(map(Entry.unpack, stored))

    async def restore(self, tournament_id: str, entries: Sequence[Entry]) -> None:
        """Adds only what is missing, so that it can be repeated."""
        key = keys.tournament(tournament_id)
        while missing := entries[await self._redis.call("LLEN", key) :][:_READ_AT_ONCE]:
            await self._redis.call("RPUSH", key, *(entry.pack() for entry in missing))
