"""The ladders that a ruling has outdated, and their replacement while matches go on being rated."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field

from thera_server.store import keys
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.scripts import Script

_CLAIM, _FINISH = Script("rerate_claim"), Script("rerate_finish")
_CLAIM_MS = 10_000


async def stale_ladders(redis: RedisClient) -> list[str]:
    return [each.decode() for each in await redis.call("SMEMBERS", keys.STALE_LADDERS)]


@dataclass
class Journal:
    """One attempt at a ladder. It is lost if it is not read in time, or there is a new ruling."""

    _redis: RedisClient
    _ladder: str
    _token: str = field(default_factory=lambda: secrets.token_hex(8))
    _length: int = 1

    async def claim(self) -> bool:
        command = _CLAIM([keys.journal(self._ladder)], self._token, _CLAIM_MS)
        return bool(await self._redis.call(*command))

    async def read(self) -> list[str] | None:
        """The matches that have been rated since the last call. None if the attempt is lost."""
        key = keys.journal(self._ladder)
        token, *match_ids = [e.decode() for e in await self._redis.call("LRANGE", key, 0, -1)] or [
            ""
        ]
        if token != self._token:
            return None
        await self._redis.call("PEXPIRE", key, _CLAIM_MS)
        news, self._length = match_ids[self._length - 1 :], len(match_ids) + 1
        return news

    async def finish(self, ratings: Mapping[str, tuple[str, float]]) -> bool:
        """With each player's rating and score. False if there is more to read."""
        name = self._ladder
        script_keys = [
            keys.journal(name),
            keys.STALE_LADDERS,
            keys.ratings(name),
            keys.ladder(name),
        ]
        values = (
            value
            for player, (rating, score) in ratings.items()
            for value in (player, rating, repr(score))
        )
        command = _FINISH(script_keys, self._token, self._length, name, *values)
        return bool(await self._redis.call(*command))
