"""How many replicas must have a write before anyone is told of it.

The number is kept in the store, so that all nodes and admin commands agree. It becomes 1 as soon as
every master has a replica, and falls only when a server is started with a lower `--replicas`.
"""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress

from thera_server.errors import StartupError
from thera_server.store import keys
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.connection.troubles import FAILURES
from thera_server.store.scripts import small_write

log = logging.getLogger(__name__)


class Replicas:
    """Keeps `RedisClient.replicas` right."""

    def __init__(self, redis: RedisClient, asked: int | None, *, serving: bool) -> None:
        """`asked` is --replicas. An admin command's holds for that command alone."""
        self._redis = redis
        self._asked = asked
        self._serving = serving
        self._is_stored = False
        self._follows = False

    async def choose(self, masters: Sequence[Mapping[str, str]]) -> None:
        """Call first, with each master's INFO. It writes nothing."""
        stored = await self._redis.call("HGET", keys.META, "replicas")
        if self._asked is not None:
            self._redis.replicas = self._asked
        elif stored is not None:
            self._redis.replicas = int(stored)
        elif self._redis.topology.has_sentinels or all(map(_has_replica, masters)):
            self._redis.replicas = 1
        elif self._serving and any(map(_has_replica, masters)):
            raise StartupError(
                "Only some of the Cluster's masters have a replica: give each one a replica, or "
                "set --replicas 0, with which a failover can lose acknowledged actions."
            )

    async def keep(self) -> None:
        """Store the choice. Call once the replicas have answered, so that no slip is stored."""
        if self._serving and self._asked is not None:
            await self._redis.call(*small_write("HSET", keys.META, "replicas", self._asked))
        self._follows = self._serving or self._asked is None

    def follow(self, stored: bytes) -> None:
        """Take in the store's number, which is empty if it has none."""
        self._is_stored = bool(stored)
        if stored and self._follows:
            self._wait_for(max(int(stored), self._asked or 0))

    async def look_again(self) -> None:
        """Read the number without waiting for replicas: the host may have given them up."""
        with suppress(*FAILURES):
            server = self._redis.topology.server_of(keys.META)
            self.follow(await self._redis.ask(server, "HGET", keys.META, "replicas") or b"")

    async def notice(self, masters: Sequence[Mapping[str, str]]) -> None:
        """If the store has no number, give it one as soon as it has replicas."""
        if self._is_stored:
            return
        if self._asked is None and not self._redis.replicas and all(map(_has_replica, masters)):
            self._wait_for(1)
        if self._redis.replicas or self._asked is not None:
            count = self._redis.replicas
            await self._redis.call(*small_write("HSETNX", keys.META, "replicas", count))

    def _wait_for(self, count: int) -> None:
        if count != self._redis.replicas:
            log.warning("The number of replicas that each write waits for is now %d", count)
            self._redis.replicas = count


def _has_replica(info: Mapping[str, str]) -> bool:
    """One that is still loading does not count: it may be only a tool that is taking a copy."""
    return any(name.startswith("slave") and "state=online" in info[name] for name in info)
