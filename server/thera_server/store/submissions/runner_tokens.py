"""The hashes of runners' tokens."""

from thera_server.store import keys
from thera_server.store.connection.redis_client import RedisClient


class RunnerTokenHashes:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    async def add(self, digest: str) -> None:
        await self._redis.call("SADD", keys.RUNNER_TOKENS, digest)

    async def has(self, digest: str) -> bool:
        return bool(await self._redis.call("SISMEMBER", keys.RUNNER_TOKENS, digest))

    async def all(self) -> list[str]:
        return sorted(map(bytes.decode, await self._redis.call("SMEMBERS", keys.RUNNER_TOKENS)))

    async def clear(self) -> None:
        await self._redis.call("DEL", keys.RUNNER_TOKENS)
