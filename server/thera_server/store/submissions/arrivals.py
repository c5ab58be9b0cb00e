"""Versions that have met their deadline, and that a node is still unpacking."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from thera_server.store import keys
from thera_server.store.connection.redis_client import RedisClient

_LONGEST_MS = 60_000
"""After that, the node is taken for dead."""


class Arrivals:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    @asynccontextmanager
    async def noted(self, tournament_id: str, entrant: str, now_ms: int) -> AsyncIterator[None]:
        key, member = keys.arrivals(tournament_id), f"{entrant} {secrets.token_hex(8)}"
        await self._redis.pipeline([("ZADD", key, now_ms, member), ("PEXPIRE", key, _LONGEST_MS)])
        try:
            yield
        finally:
            await self._redis.call("ZREM", key, member)

    async def entrants(self, tournament_id: str, now_ms: int) -> set[str]:
        key = keys.arrivals(tournament_id)
        found = await self._redis.call("ZRANGEBYSCORE", key, now_ms - _LONGEST_MS, "+inf")
        return {member.decode().split()[0] for member in found}
