"""A node's subscriptions: one connection to each Redis server, on channels that are the node's own.

Messages can be lost, so after a break the node reads its matches and players again.
"""

import asyncio
import logging
from collections.abc import Callable
from typing import Protocol

from redis.asyncio.connection import AbstractConnection

from thera_server.errors import StoreUnavailable
from thera_server.store import keys
from thera_server.store.connection.redis_client import TIMEOUT, RedisClient
from thera_server.store.connection.troubles import FAILURES
from thera_server.store.match_logs import read_published

log = logging.getLogger(__name__)


class Listener(Protocol):
    def log_grew(self, match_id: str, offset: int, event: bytes) -> None: ...

    def notice(self, players: list[str], summary: bytes) -> None:
        """A match of these players changed or, with no summary, their Play stream did."""

    def resubscribed(self) -> None:
        """Messages are coming, and earlier ones may have been lost."""


async def listen(
    redis: RedisClient, node: str, buckets: Callable[[], int], listener: Listener
) -> None:
    """Pass on messages until a connection breaks, a slot moves or the number of buckets grows."""
    count, history = buckets(), redis.history
    channels = [keys.NOTICES + node, *(keys.bucket(n).channels + node for n in range(count))]
    if not redis.up:
        return
    await redis.pipeline([("EXISTS", channel) for channel in channels])  # Learns of moved slots.

    def is_current() -> bool:
        return (buckets(), redis.history) == (count, history)

    connections: dict[str, AbstractConnection] = {}
    try:
        async with asyncio.TaskGroup() as group:
            for channel in channels:
                if (server := redis.topology.server_of(channel)) not in connections:
                    connections[server] = redis.topology.connection_to(server)
                await connections[server].send_command("SSUBSCRIBE", channel)
                await connections[server].read_response()
            for connection in connections.values():
                # Quiet is normal here. The pings below tell whether the connection is dead.
                connection.socket_timeout = None
                group.create_task(_hear(connection, listener, is_current))
            listener.resubscribed()
    except* (*FAILURES, StoreUnavailable) as errors:
        log.debug("a subscription was interrupted: %r", errors.exceptions[0])
    finally:
        for connection in connections.values():
            await connection.disconnect(nowait=True)


async def _hear(
    connection: AbstractConnection, listener: Listener, current: Callable[[], bool]
) -> None:
    answered = asyncio.Event()

    async def ping() -> None:
        while current():
            answered.clear()
            await connection.send_command("PING")
            async with asyncio.timeout(TIMEOUT):
                await answered.wait()
            await asyncio.sleep(0.5)
        raise StoreUnavailable("There are new buckets or masters to listen to.")

    notices = keys.NOTICES.encode()
    async with asyncio.TaskGroup() as group:
        group.create_task(ping())
        while True:
            match await connection.read_response():
                case [b"smessage", channel, message] if channel.startswith(notices):
                    players, _, summary = message.partition(b"\n")
                    listener.notice(players.decode().split(), summary)
                case [b"smessage", _, message]:
                    for event in read_published(message):
                        listener.log_grew(*event)
                case [b"sunsubscribe", *_]:
                    raise StoreUnavailable("A slot has moved.")
                case _:
                    answered.set()
