"""The connection to Redis, single or Cluster. Every failure leaves it as `StoreUnavailable`."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, TypeAlias

from redis import exceptions
from redis.asyncio import Redis, RedisCluster
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from thera_server import metrics
from thera_server.errors import StoreUnavailable

log = logging.getLogger(__name__)

Argument: TypeAlias = str | bytes | int | float
Command: TypeAlias = Sequence[Argument]

TIMEOUT = 3.0
CONNECTIONS = 32
FAILURES = (exceptions.RedisError, exceptions.RedisClusterException, OSError, TimeoutError)


class Script:
    """A file of lua/. A line `--include NAME` stands for that file."""

    sources: dict[Argument, str] = {}  # noqa: RUF012 - all scripts, by hash

    def __init__(self, name: str) -> None:
        source = self._read(name)
        self._hash = hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()
        self.sources[self._hash] = source

    def __call__(self, keys: Sequence[str], *arguments: Argument) -> Command:
        return ("EVALSHA", self._hash, len(keys), *keys, *arguments)

    @classmethod
    def _read(cls, name: str) -> str:
        lines = (files(__package__) / "lua" / f"{name}.lua").read_text().splitlines()
        return "\n".join(
            cls._read(line.split()[1]) if line.startswith("--include ") else line for line in lines
        )


class Link:
    def __init__(self, client: Redis | RedisCluster) -> None:
        self.client: Any = client
        self.clustered = isinstance(client, RedisCluster)
        self.up = True
        """False from a lost connection until `probe` succeeds. Meanwhile calls fail at once."""
        self._room = asyncio.Semaphore(CONNECTIONS)
        self._quiet_until = 0.0

    @classmethod
    async def connect(cls, url: str) -> "Link":
        """Raises one of FAILURES, or ValueError for a malformed URL."""
        options: dict[str, Any] = {
            "protocol": 2,
            "socket_timeout": TIMEOUT,
            "socket_connect_timeout": TIMEOUT,
            "max_connections": 2 * CONNECTIONS,
            # Callers decide what to repeat: they know what a lost reply means.
            "retry": Retry(NoBackoff(), 0),
        }
        single = Redis.from_url(url, **options)
        try:
            clustered = (await single.info("cluster")).get("cluster_enabled")
        except BaseException:
            await single.aclose()
            raise
        if not clustered:
            return cls(single)
        await single.aclose()
        return cls(await RedisCluster.from_url(url, **options))

    async def close(self) -> None:
        await self.client.aclose()

    async def call(self, *command: Argument) -> Any:
        return (await self.pipeline([command]))[0]

    async def pipeline(self, commands: Sequence[Command]) -> list[Any]:
        """Run commands in one round trip to each server. Some may run although others fail."""
        async with self._room:
            if not self.up:
                raise StoreUnavailable
            return await self._guarded(commands)

    async def probe(self, keys: Sequence[str]) -> None:
        """Bring the link up again if the servers of all these keys answer."""
        await self._guarded([("EXISTS", key) for key in keys])
        if not self.up:
            log.warning("Redis answers again")
        self.up = True

    def server_of(self, key: str) -> str:
        """The name of the server that has a key or a sharded channel."""
        return str(self.client.get_node_from_key(key).name) if self.clustered else ""

    def connection_to(self, key: str) -> AbstractConnection:
        """A new connection, outside the pool, to the server that has a key."""
        maker = (
            self.client.get_node_from_key(key) if self.clustered else self.client.connection_pool
        )
        connection: AbstractConnection = maker.connection_class(**maker.connection_kwargs)
        return connection

    def failed(self, error: BaseException) -> StoreUnavailable:
        """Count and log a failure, and take the link down unless Redis itself gave the error."""
        metrics.REDIS_ERRORS.inc()
        lost = isinstance(error, exceptions.ClusterDownError) or not isinstance(
            error, exceptions.ResponseError
        )
        if self.up and (lost or time.monotonic() > self._quiet_until):
            self._quiet_until = time.monotonic() + 10
            log.error("Redis failed: %s: %.200s", type(error).__name__, str(error) or "no answer")
        if lost:
            self.up = False
        return StoreUnavailable()

    async def _guarded(self, commands: Sequence[Command]) -> list[Any]:
        try:
            return await self._run(commands)
        except FAILURES as error:
            raise self.failed(error) from error

    async def _run(self, commands: Sequence[Command]) -> list[Any]:
        if len(commands) == 1:
            return [await self._run_one(commands[0])]
        pipeline = self.client.pipeline(transaction=False)
        for command in commands:
            pipeline.execute_command(*command)
        replies: list[Any] = await pipeline.execute(raise_on_error=False)
        for index, reply in enumerate(replies):
            if isinstance(reply, _NOT_RUN):
                replies[index] = await self._run_one(commands[index])
            elif isinstance(reply, Exception):
                raise reply
        return replies

    async def _run_one(self, command: Command) -> Any:
        try:
            return await self.client.execute_command(*command)
        except exceptions.NoScriptError:  # Scripts vanish on a restart or a failover.
            return await self.client.execute_command(
                "EVAL", Script.sources[command[1]], *command[2:]
            )


_NOT_RUN = (exceptions.NoScriptError, exceptions.AskError, exceptions.TryAgainError)
