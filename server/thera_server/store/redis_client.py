"""The connection to Redis, single or Cluster. Every failure leaves it as `StoreUnavailable`."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from redis import exceptions
from redis.asyncio import Redis, RedisCluster
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from thera_server import metrics
from thera_server.errors import StoreUnavailable
from thera_server.store.pipelined_connection import Argument, Command, PipelinedConnection

log = logging.getLogger(__name__)

TIMEOUT = 3.0
CONNECTIONS = 32
FAILURES = (exceptions.RedisError, exceptions.RedisClusterException, OSError, TimeoutError)
_NOT_RUN = (exceptions.NoScriptError, exceptions.AskError, exceptions.TryAgainError)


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


class RedisClient:
    def __init__(self, client: Redis | RedisCluster) -> None:
        self.client: Any = client
        self.clustered = isinstance(client, RedisCluster)
        self.up = True
        """False from a lost connection until `probe` succeeds. Meanwhile calls fail at once."""
        self._room = asyncio.Semaphore(CONNECTIONS)
        self._quiet_until = 0.0
        self._connections: dict[str, PipelinedConnection] = {}
        # As hiredis gives it. Other replies that redis-py converts are numbers, or not used.
        self.client.set_response_callback("HGETALL", lambda response, **_: response)

    @classmethod
    async def connect(cls, url: str) -> "RedisClient":
        """Raises one of FAILURES, or ValueError for a malformed URL."""
        options: dict[str, Any] = {
            "protocol": 2,
            "socket_timeout": TIMEOUT,
            "socket_connect_timeout": TIMEOUT,
            "max_connections": 2 * CONNECTIONS,
            # A store that is away must be noticed at once.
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
        self.up = False
        await self._close_connections()
        await self.client.aclose()

    async def call(self, *command: Argument) -> Any:
        return (await self.pipeline([command]))[0]

    async def pipeline(self, commands: Sequence[Command]) -> list[Any]:
        """Run commands in one round trip to each server. Some may run although others fail.

        What a pipelined connection cannot finish, such as a redirection, is left to redis-py.
        That may run a command a second time, so none may do harm by that.
        """
        if not self.up:
            raise StoreUnavailable
        try:
            if self.clustered or not commands:
                replies = await self._scatter(commands)
            else:
                replies = await self._connection("").send(commands)
            if failed := [n for n, reply in enumerate(replies) if isinstance(reply, Exception)]:
                await self._learn_from([replies[n] for n in failed])
                again = await self._repeat([commands[n] for n in failed])
                for index, reply in zip(failed, again, strict=True):
                    replies[index] = reply
        except FAILURES as error:
            raise self._failed(error) from error
        return replies

    async def probe(self, keys: Sequence[str]) -> None:
        """Count Redis as up again if the servers of all these keys answer.

        Through redis-py, which learns of a failover from its own failures.
        """
        pipeline = self.client.pipeline(transaction=False)
        for key in keys:
            pipeline.exists(key)
        try:
            await pipeline.execute()
        except FAILURES as error:
            raise self._failed(error) from error
        if not self.up:
            log.warning("Redis answers again")
        self.up = True

    def servers(self) -> set[str]:
        """The names of those that hold keys."""
        return {node.name for node in self.client.get_primaries()} if self.clustered else {""}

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

    def _failed(self, error: BaseException) -> StoreUnavailable:
        """Count and log a failure, and count Redis as down unless it itself gave the error."""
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

    def _connection(self, key: str) -> PipelinedConnection:
        connection = self._connections.get(server := self.server_of(key))
        if connection is None or connection.closed:
            connection = self._connections[server] = PipelinedConnection(
                self.connection_to(key), TIMEOUT
            )
        return connection

    async def _scatter(self, commands: Sequence[Command]) -> list[Any]:
        shares: dict[PipelinedConnection, list[int]] = {}
        for index, command in enumerate(commands):
            shares.setdefault(self._connection(_first_key(command)), []).append(index)
        sent = [
            connection.send([commands[i] for i in indexes])
            for connection, indexes in shares.items()
        ]
        replies: list[Any] = [None] * len(commands)
        for indexes, answer in zip(shares.values(), sent, strict=True):
            for index, reply in zip(indexes, await answer, strict=True):
                replies[index] = reply
        return replies

    async def _learn_from(self, errors: Sequence[Exception]) -> None:
        """Raise those that no repeat would mend, and leave a master that has been demoted."""
        for error in errors:
            if isinstance(error, TimeoutError | exceptions.TimeoutError):
                raise error
        if not self.clustered and any(str(error).startswith("READONLY") for error in errors):
            await self._close_connections()
            await self.client.connection_pool.disconnect(inuse_connections=False)

    async def _close_connections(self) -> None:
        connections, self._connections = self._connections, {}
        for connection in connections.values():
            await connection.close()

    async def _repeat(self, commands: Sequence[Command]) -> list[Any]:
        async with self._room:
            if not self.up:
                raise StoreUnavailable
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
            source = Script.sources[command[1]]
            return await self.client.execute_command("EVAL", source, *command[2:])


def _first_key(command: Command) -> str:
    place = 3 if command[0] == "EVALSHA" else 1
    return str(command[place]) if place < len(command) else ""
