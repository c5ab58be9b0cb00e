"""What a migration reads and replaces. Each write can be repeated."""

import asyncio
import base64
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager

from thera_server.store import Store, keys
from thera_server.store.connection.pipelined_connection import Command
from thera_server.store.directory import Listing, pack_summary
from thera_server.store.tournaments import Entry

_TURN_MS = 3000


class Rewriter:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._redis = store.redis

    async def is_migrating(self) -> bool:
        return bool(await self._redis.call("HEXISTS", keys.META, "migrating"))

    async def is_indexed(self) -> bool:
        return bool(await self._redis.call("HEXISTS", keys.META, "indexed"))

    async def finish_indexing(self) -> None:
        unneeded = [("UNLINK", key) for key in await self._scan(keys.UNINDEXED_LISTS)]
        await self._redis.pipeline([*unneeded, ("HSET", keys.META, "indexed", 1)])

    async def unread(self) -> set[str]:
        return {each.decode() for each in await self._redis.call("SMEMBERS", keys.UNREAD)}

    async def add_unread(self, versions: Collection[str]) -> None:
        if versions:
            await self._redis.call("SADD", keys.UNREAD, *versions)

    async def finish(self, read: Collection[str]) -> None:
        await self._redis.pipeline(
            [*(("SREM", keys.UNREAD, each) for each in read), ("HDEL", keys.META, "migrating")]
        )

    @asynccontextmanager
    async def alone(self) -> AsyncIterator[None]:
        """Waits until no other node is in this block. One that has died keeps it for seconds."""
        redis, node = self._redis, self._store.node.encode()

        async def take_turn() -> bool:
            await redis.call("SET", keys.MIGRATOR, node, "NX", "PX", _TURN_MS)
            if is_ours := await redis.call("GET", keys.MIGRATOR) == node:
                await redis.call("PEXPIRE", keys.MIGRATOR, _TURN_MS)
            return bool(is_ours)

        async def keep_turn() -> None:
            while await take_turn():  # noqa: ASYNC110 - the other nodes cannot be heard
                await asyncio.sleep(_TURN_MS / 6000)

        while not await take_turn():  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        keeping = asyncio.create_task(keep_turn())
        try:
            yield
        finally:
            keeping.cancel()
            await asyncio.gather(keeping, return_exceptions=True)
        await redis.call("DEL", keys.MIGRATOR)

    async def logged_matches(self) -> list[str]:
        """Every match that has a log. In format 1, one whose game was lacking may be in no list."""
        return sorted({key.rpartition(":")[2] for key in await self._scan(keys.LOGS)})

    async def ladder_names(self) -> set[str]:
        prefix = keys.ladder("")
        return {key.removeprefix(prefix) for key in await self._scan(f"{prefix}*")}

    async def replace_matches(self, matches: Collection[tuple[Listing, bytes | None]]) -> None:
        """Each listing, and any new log. The summaries go last, to tell that the rest is done."""
        commands: list[Command] = []
        for listing, log in matches:
            if log:
                commands.append(("SET", keys.log(listing.match_id), log))
            if listing.ended_ms is not None:
                bucket = keys.bucket(keys.bucket_of(listing.match_id))
                commands.append(("ZREM", bucket.deadlines, listing.match_id))
                commands.append(("HDEL", bucket.listeners, listing.match_id))
        await self._redis.pipeline(commands)
        await self._store.directory.update([listing for listing, _ in matches])
        await self._store.directory.index([listing for listing, _ in matches])
        await self._redis.pipeline(
            [("HSET", keys.SUMMARIES, each.match_id, pack_summary(each)) for each, _ in matches]
        )

    async def replace_retired(self, match_id: str, summary: bytes) -> None:
        await self._redis.call("HSET", keys.RETIRED, match_id, summary)

    async def first_entry(self, tournament_id: str) -> Entry | None:
        stored = await self._redis.call("LINDEX", keys.tournament(tournament_id), 0)
        return Entry.unpack(stored) if stored else None

    async def replace_first_entry(self, tournament_id: str, entry: Entry) -> None:
        await self._redis.call("LSET", keys.tournament(tournament_id), 0, entry.pack())

    async def all_ratings(self, ladder: str) -> list[str]:
        return [each.decode() for each in await self._redis.call("HVALS", keys.ratings(ladder))]

    async def name_ladder(self, ladder: str, rules: bytes) -> None:
        await self._redis.call("HSET", keys.LADDERS, ladder, base64.b64encode(rules))

    async def replace_ladder(self, ladder: str, ratings: Mapping[str, tuple[str, float]]) -> None:
        """With each player's rating and score. The ratings go last, to tell that it is whole."""
        commands: list[Command] = [("DEL", keys.ratings(ladder), keys.ladder(ladder))]
        commands += [("ZADD", keys.ladder(ladder), repr(s), p) for p, (_, s) in ratings.items()]
        commands += [("HSET", keys.ratings(ladder), p, r) for p, (r, _) in ratings.items()]
        if not ratings:
            commands.insert(0, ("HDEL", keys.LADDERS, ladder))
        await self._redis.pipeline(commands)

    async def _scan(self, pattern: str) -> set[str]:
        found: set[str] = set()
        for server in self._redis.topology.servers():
            cursor = None
            while cursor != b"0":
                command = "SCAN", cursor or 0, "MATCH", pattern, "COUNT", 1000
                cursor, some = await self._redis.ask_master(server, *command)
                found.update(key.decode() for key in some)
        return found
