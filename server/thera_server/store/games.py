"""Which added games the nodes have, and which the store has ever hosted."""

from collections.abc import Collection

from thera_server.store import keys
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.scripts import small_write


class GameLists:
    def __init__(self, redis: RedisClient, node: str) -> None:
        self._redis = redis
        self._node = node.encode()

    async def editions_elsewhere(self) -> set[str]:
        """Those that the other nodes' heartbeats have told."""
        found = await self._redis.call("HGETALL", keys.EDITIONS)
        nodes = zip(found[::2], found[1::2], strict=True)
        return {e for node, text in nodes if node != self._node for e in text.decode().split()}

    async def ever_hosted(self) -> set[str]:
        return {name.decode() for name in await self._redis.call("SMEMBERS", keys.GAMES)}

    async def add_hosted(self, names: Collection[str]) -> None:
        if new := set(names) - await self.ever_hosted():
            await self._redis.call(*small_write("SADD", keys.GAMES, *new))
