"""What is derived from match logs: summaries, lists of matches, and ladders."""

import json
import struct
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from thera_server.store import keys
from thera_server.store.pipelined_connection import Command
from thera_server.store.redis_client import RedisClient
from thera_server.store.scripts import Script

_LIST, _RETIRE, _UNLIST = Script("list"), Script("retire"), Script("unlist")
_SUMMARY_HEAD = struct.Struct(">I?")


@dataclass(frozen=True, slots=True)
class RatingChange:
    player: str
    old: str
    """The stored rating that the new one was computed from: empty for a newcomer."""
    new: str
    score: float


@dataclass(slots=True)
class Listing:
    """One match as the directory should have it."""

    match_id: str
    version: int
    summary: bytes
    created_ms: int
    ended_ms: int | None
    public: bool
    engaged: Collection[str]
    """Its creator, and those who sit in it."""
    invited: Collection[str]
    departed: Collection[str] = ()
    """Those who took an open seat and left it."""
    ladder: str | None = None
    """Where it counts, if it is rated and has finished."""
    ratings: Sequence[RatingChange] = field(default=())

    @property
    def entry(self) -> str:
        return f"{self.created_ms:011x}:{self.match_id}"

    @property
    def owners(self) -> list[str | None]:
        """Whose lists it is in. None stands for the public."""
        return [*self.engaged, *self.invited, *[None] * self.public]


class Directory:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    async def update(self, listings: Sequence[Listing]) -> list[bool]:
        """False for each whose ratings must be computed again."""
        return list(
            map(bool, await self._redis.pipeline([_command(each) for each in listings], damaged=1))
        )

    async def unlist(self, match_id: str, summary: bytes, *, counted: bool) -> None:
        """Forget this summary, unless it has changed. A `counted` match is not rated again."""
        script_keys = [keys.SUMMARIES, keys.ENDED, keys.REOPENED]
        await self._redis.call(*_UNLIST(script_keys, match_id, summary, int(counted)))

    async def summaries(self, match_ids: Sequence[str]) -> list[bytes | None]:
        if not match_ids:
            return []
        found = await self._redis.call("HMGET", keys.SUMMARIES, *match_ids)
        return [summary and summary[_SUMMARY_HEAD.size :] for summary in found]

    async def page(
        self, player: str | None, open_only: bool, before: str, skip: int, size: int
    ) -> list[tuple[str, str]]:
        """Newest first: each entry, which a later call can start before, and its match."""
        key = keys.listing(player, open_only=open_only)
        start = f"({before}" if before else "+"
        entries = await self._redis.call("ZREVRANGEBYLEX", key, start, "-", "LIMIT", skip, size)
        return [(entry.decode(), _match_of(entry)) for entry in entries]

    async def open_matches(self, players: Sequence[str]) -> list[set[str]]:
        lists = await self._redis.pipeline(
            [("ZRANGEBYLEX", keys.listing(each, open_only=True), "-", "+") for each in players],
            damaged=(),
        )
        return [set(map(_match_of, entries)) for entries in lists]

    async def engagements(self, players: Sequence[str]) -> list[int]:
        return await self._redis.pipeline(
            [("SCARD", keys.engagements(each)) for each in players], damaged=0
        )

    async def ratings(self, ladder: str, players: Sequence[str]) -> list[str]:
        """Empty for a newcomer."""
        command = ("HMGET", keys.ratings(ladder), *map(str.lower, players))
        (found,) = await self._redis.pipeline([command], damaged=[None] * len(players))
        return [(rating or b"").decode() for rating in found]

    async def ladder(self, ladder: str, start: int, size: int) -> list[str]:
        """Ratings, best first."""
        players = await self._redis.call("ZREVRANGE", keys.ladder(ladder), start, start + size - 1)
        return await self.ratings(ladder, [each.decode() for each in players]) if players else []

    async def ladder_sizes(self, ladders: Sequence[str]) -> list[int]:
        return await self._redis.pipeline([("ZCARD", keys.ladder(each)) for each in ladders])

    async def places(self, ladders: Sequence[str], player: str) -> list[tuple[str, int] | None]:
        """On each ladder that has the player, their rating and their place from 1."""
        commands: list[Command] = []
        for each in ladders:
            commands.append(("HGET", keys.ratings(each), player.lower()))
            commands.append(("ZREVRANK", keys.ladder(each), player.lower()))
        found = await self._redis.pipeline(commands) if commands else []
        return [
            None if rating is None or rank is None else (rating.decode(), rank + 1)
            for rating, rank in zip(found[::2], found[1::2], strict=True)
        ]

    async def ended_before(self, age_ms: int, most: int) -> list[str]:
        seconds, _ = await self._redis.call("TIME")
        limit = 1000 * int(seconds) - age_ms
        found = await self._redis.call("ZRANGEBYSCORE", keys.ENDED, "-inf", limit, "LIMIT", 0, most)
        return [match_id.decode() for match_id in found]

    async def retire(self, listings: Sequence[Listing]) -> None:
        await self._redis.pipeline(
            [
                _RETIRE(
                    [keys.SUMMARIES, keys.ENDED, keys.RETIRED]
                    + [keys.listing(owner, open_only=False) for owner in each.owners],
                    *(each.match_id, each.entry, int(each.ladder is not None)),
                )
                for each in listings
            ]
        )


def _match_of(entry: bytes) -> str:
    return entry.partition(b":")[2].decode()


def _command(listing: Listing) -> Command:
    places = {keys.SUMMARIES: 1, keys.ENDED: 2, keys.ONLINE: 3, keys.REOPENED: 4}
    changes: list[tuple[str | int, ...]] = []
    expect, rated = [], list[tuple[str | int, ...]]()
    match_id, entry, over = listing.match_id, listing.entry, listing.ended_ms is not None

    def place(key: str) -> int:
        return places.setdefault(key, len(places) + 1)

    for owner in listing.owners:
        changes.append(("ZADD", place(keys.listing(owner, open_only=False)), "0", entry))
        open_list = place(keys.listing(owner, open_only=True))
        changes.append(("ZREM", open_list, entry) if over else ("ZADD", open_list, "0", entry))
    for player in listing.engaged:
        changes.append(("SREM" if over else "SADD", place(keys.engagements(player)), match_id))
    for player in (*listing.invited, *listing.departed):
        changes.append(("SREM", place(keys.engagements(player)), match_id))
    for player in listing.departed:
        for open_only in (False, True):
            changes.append(("ZREM", place(keys.listing(player, open_only=open_only)), entry))
    if over:
        changes.append(("ZADD", place(keys.ENDED), str(listing.ended_ms), match_id))
    if listing.ladder is not None:
        ratings, ladder = place(keys.ratings(listing.ladder)), place(keys.ladder(listing.ladder))
        for rating in listing.ratings:
            player = rating.player.lower()
            expect.append((ratings, player, rating.old))
            rated.append(("HSET", ratings, player, rating.new))
            rated.append(("ZADD", ladder, repr(rating.score), player))

    players = [each.lower() for each in (*listing.engaged, *listing.invited, *listing.departed)]
    plan = json.dumps({"players": players, "expect": expect, "changes": changes, "ratings": rated})
    summary = _SUMMARY_HEAD.pack(listing.version, over) + listing.summary
    return _LIST(list(places), match_id, summary, keys.NOTICES, plan)
