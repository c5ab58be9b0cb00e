"""Gives every try of a request the same match, whatever has become of the number of buckets."""

from collections.abc import Sequence
from typing import NamedTuple

from thera_server.store import keys
from thera_server.store.connection.pipelined_connection import Argument
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.scripts import Script

_CLAIM, _RELEASE = Script("claim"), Script("release")


class Claim(NamedTuple):
    seed: bytes
    will_create: bool
    """Otherwise the id is only looked up."""


class Claims:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    async def match_ids(self, claims: Sequence[Claim]) -> list[str]:
        arguments: list[Argument] = []
        for seed, will_create in claims:
            arguments += keys.match_id(seed)[2:], keys.spread(seed), int(will_create)
        command = _CLAIM([keys.CLAIMS, keys.SUMMARIES, keys.META], *arguments)
        return [match_id.decode() for match_id in await self._redis.call(*command)]

    async def release(self) -> None:
        """Call often, to drop the claims that are no longer needed."""
        await self._redis.call(*_RELEASE([keys.CLAIMS, keys.SUMMARIES]))
