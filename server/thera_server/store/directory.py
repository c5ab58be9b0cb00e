"""What is derived from match logs: summaries, lists of matches, and ladders."""

import base64
import json
import struct
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from thera_server.store import keys
from thera_server.store.connection.pipelined_connection import Command
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.scripts import Script

_LIST, _RETIRE, _UNLIST = Script("list"), Script("retire"), Script("unlist")
_ENDS, _PAGE = Script("ends"), Script("page")
_WAITING, _ACTIVE, _STATUSES = 1, 2, range(1, 5)
"""As the protocol numbers them."""
_SUMMARY_HEAD = struct.Struct(">I?")
_MOST = 200
"""Matches in one script call, which holds up all other commands."""

Overruled: TypeAlias = Mapping[str, Sequence[int]]
"""By match, the ranks that a referee has given it. An annulled match has none."""


@dataclass(frozen=True, slots=True)
class RatingChange:
    player: str
    old: str
    """The stored rating that the new one was computed from: empty for a newcomer."""
    new: str
    score: float
    old_score: float


class OwnMatches(NamedTuple):
    """A player's matches at one instant."""

    engaged: list[str]
    """Those, not yet over, that they created or sit in."""
    open: list[str]
    """The same and their challenges, oldest first."""
    ends: list[tuple[str, str]]
    """Those that ended after `mark`, in order: each one's own mark, and its id."""
    mark: str
    """The mark that was asked for or, if the store lacks that, the one to go on from."""


@dataclass(slots=True)
class Listing:
    """One match as the directory should have it."""

    match_id: str
    version: int
    summary: bytes
    created_ms: int
    ended_ms: int | None
    game: str
    status: int
    public: bool
    engaged: Collection[str]
    """Its creator, and those who sit in it."""
    invited: Collection[str]
    departed: Collection[str] = ()
    """Those who took an open seat and left it."""
    ladder: str | None = None
    """Where it counts, if it is rated and has finished."""
    ratings: Sequence[RatingChange] = field(default=())
    overruled: Sequence[int] | None = None
    """The referee's ranks that the ratings were computed from, if there was a ruling."""
    rules: bytes = b""
    """The ladder's thera.v1.Rules."""

    @property
    def entry(self) -> str:
        return f"{self.created_ms:011x}:{self.match_id}"

    def member(self, status: int) -> str:
        """What `keys.index` has for the match while it has that status."""
        return f"{self.game} {status} {'+' if self.public else '-'} {self.entry}"

    @property
    def owners(self) -> list[str | None]:
        """Whose lists it is in. None stands for the public."""
        return [*self.engaged, *self.invited, *[None] * self.public]


class Directory:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    async def update(self, listings: Sequence[Listing], spared: str = "") -> list[bool]:
        """False for each whose ratings must be computed again. `spared` is sent no notices."""
        shares = [listings[at : at + _MOST] for at in range(0, len(listings), _MOST)]
        replies = await self._redis.pipeline([_command(e, spared) for e in shares], damaged=None)
        return [
            bool(listed)
            for share, reply in zip(shares, replies, strict=True)
            for listed in reply or [True] * len(share)
        ]

    async def unlist(self, listed: Listing, summary: bytes) -> None:
        """Forget this summary, unless it has changed. A ladder that counts it becomes stale."""
        ladder, member = listed.ladder or "", listed.member(listed.status)
        script_keys = [keys.SUMMARIES, keys.ENDED, keys.UNDONE]
        script_keys += keys.STALE_LADDERS, keys.journal(ladder), *map(keys.index, listed.owners)
        await self._redis.call(*_UNLIST(script_keys, listed.match_id, summary, ladder, member))

    async def index(self, listings: Sequence[Listing]) -> None:
        """Put matches in the indexes, whatever their summaries say."""
        commands: list[Command] = []
        for each in listings:
            for key in map(keys.index, each.owners):
                others = (each.member(status) for status in _STATUSES if status != each.status)
                commands += ("ZADD", key, 0, each.member(each.status)), ("ZREM", key, *others)
        await self._redis.pipeline(commands, damaged=None)

    async def summaries(self, match_ids: Sequence[str]) -> list[bytes | None]:
        if not match_ids:
            return []
        found = await self._redis.call("HMGET", keys.SUMMARIES, *match_ids)
        return [summary and unpack_summary(summary) for summary in found]

    async def page(
        self, viewer: str | None, player: str | None, game: str, status: int, before: str, size: int
    ) -> list[tuple[str, str]]:
        """Newest first: each entry, which a later call can start before, and its match.

        The viewer may see them all, but some may not be what was asked for. See lua/page.lua.
        """
        indexes = [keys.index(player), *([keys.index(viewer)] if viewer else [])]
        is_anothers = bool(player) and indexes[0] != indexes[-1]
        found = await self._redis.call(
            *_PAGE(indexes, game, status, before, size, int(is_anothers))
        )
        return [(each.decode(), _match_of(each)) for each in sorted(set(found))[::-1][:size]]

    async def open_matches(self, players: Sequence[str]) -> list[set[str]]:
        lists = await self._redis.pipeline(
            [("ZRANGEBYLEX", keys.open_matches(each), "-", "+") for each in players],
            damaged=(),
        )
        return [set(map(_match_of, entries)) for entries in lists]

    async def engagements(self, players: Sequence[str]) -> list[int]:
        commands = {player: ("SCARD", keys.engagements(player)) for player in set(players)}
        counts = await self._redis.pipeline([*commands.values()], damaged=0)
        return list(map(dict(zip(commands, counts, strict=True)).__getitem__, players))

    async def own_matches(self, player: str, mark: str) -> OwnMatches:
        """With no mark, the player's ends are noted from now on."""
        lists = [keys.engagements(player), keys.open_matches(player), keys.ends(player)]
        engaged, entries, ends, start = await self._redis.call(*_ENDS(lists, mark))
        return OwnMatches(
            [match_id.decode() for match_id in engaged],
            list(map(_match_of, entries)),
            [(own_mark.decode(), fields[1].decode()) for own_mark, fields in ends],
            start.decode(),
        )

    async def rating_changes(self, match_id: str) -> list[tuple[float, float]]:
        """Each seat's rating before and after a match. Empty unless it has been rated."""
        stored = await self._redis.call("HGET", keys.RATING_CHANGES, match_id)
        scores = list(map(float, (stored or b"").split()))
        return list(zip(scores[::2], scores[1::2], strict=True))

    async def ratings(self, ladder: str, players: Sequence[str]) -> list[str]:
        """Empty for a newcomer."""
        command = ("HMGET", keys.ratings(ladder), *map(str.lower, players))
        (found,) = await self._redis.pipeline([command], damaged=[None] * len(players))
        return [(rating or b"").decode() for rating in found]

    async def overruled(self, match_ids: Sequence[str]) -> Overruled:
        found = await self._redis.call("HMGET", keys.OVERRULED, *match_ids) if match_ids else []
        pairs = zip(match_ids, found, strict=True)
        return {match_id: json.loads(ranks) for match_id, ranks in pairs if ranks}

    async def ladder(self, ladder: str, start: int, size: int) -> list[str]:
        """Ratings, best first."""
        players = await self._redis.call("ZREVRANGE", keys.ladder(ladder), start, start + size - 1)
        return await self.ratings(ladder, [each.decode() for each in players]) if players else []

    async def ladders(self) -> dict[str, bytes]:
        """The rules of every ladder, by its name."""
        found = await self._redis.call("HGETALL", keys.LADDERS)
        pairs = zip(found[::2], found[1::2], strict=True)
        return {name.decode(): base64.b64decode(rules) for name, rules in pairs}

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
                    [keys.SUMMARIES, keys.ENDED, keys.RETIRED, keys.RATING_CHANGES]
                    + [keys.index(owner) for owner in each.owners],
                    each.match_id,
                    int(each.ladder is not None),
                    *map(each.member, _STATUSES),
                )
                for each in listings
            ]
        )


def unpack_summary(stored: bytes) -> bytes:
    return stored[_SUMMARY_HEAD.size :]


def _match_of(entry: bytes) -> str:
    return entry.partition(b":")[2].decode()


def _command(listings: Sequence[Listing], spared: str) -> Command:
    """See lua/list.lua."""
    names = {name for each in listings for name in (*each.engaged, *each.invited, *each.departed)}
    number = {name: index for index, name in enumerate(names)}.__getitem__
    script_keys = [keys.SUMMARIES, keys.ENDED, keys.ONLINE, keys.REOPENED, *_lists_of(None)]
    for name in names:
        script_keys += *_lists_of(name), keys.engagements(name), keys.ends(name)
    matches = [
        (
            each.match_id,
            each.entry,
            each.ended_ms is not None and str(each.ended_ms),
            each.public,
            [*map(number, each.engaged)],
            [*map(number, each.invited)],
            [*map(number, each.departed)],
            *(_rating_changes(each.ladder, each, script_keys) if each.ladder else ((), ())),
            each.member(each.status),
            [each.member(status) for status in (_WAITING, _ACTIVE) if status != each.status],
        )
        for each in listings
    ]
    plan = json.dumps([[name.lower() for name in names], matches], separators=(",", ":"))
    return _LIST(script_keys, keys.NOTICES, spared, plan, *map(pack_summary, listings))


def pack_summary(listing: Listing) -> bytes:
    return _SUMMARY_HEAD.pack(listing.version, listing.ended_ms is not None) + listing.summary


def pack_ranks(ranks: Sequence[int]) -> str:
    return json.dumps(list(ranks))


def _lists_of(player: str | None) -> tuple[str, str]:
    return keys.index(player), keys.open_matches(player)


def _rating_changes(
    ladder: str, listing: Listing, script_keys: list[str]
) -> tuple[list[Command], list[Command]]:
    """What must be stored, and what to store then. Adds the ladder's keys to the script's."""
    overruled, journal, ladders, by_player, by_score = (len(script_keys) + n for n in range(1, 6))
    script_keys += keys.OVERRULED, keys.journal(ladder)
    script_keys += keys.LADDERS, keys.ratings(ladder), keys.ladder(ladder)
    ruled = "" if listing.overruled is None else pack_ranks(listing.overruled)
    expected: list[Command] = [(overruled, listing.match_id, ruled)]
    rules = base64.b64encode(listing.rules).decode()
    changes: list[Command] = [("HSETNX", ladders, ladder, rules)]
    changes.append(("RPUSHX", journal, listing.match_id))
    for rating in listing.ratings:
        player = rating.player.lower()
        expected.append((by_player, player, rating.old))
        changes.append(("HSET", by_player, player, rating.new))
        changes.append(("ZADD", by_score, repr(rating.score), player))
    script_keys.append(keys.RATING_CHANGES)
    scores = " ".join(f"{each.old_score:.3f} {each.score:.3f}" for each in listing.ratings)
    changes.append(("HSET", len(script_keys), listing.match_id, scores))
    return expected, changes
