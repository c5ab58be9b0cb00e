"""The short way to Redis for the scripts that every action waits on."""

import asyncio
from collections.abc import Sequence
from typing import Any

from redis.asyncio.connection import AbstractConnection
from redis.exceptions import ResponseError

from thera_server.store.link import FAILURES, TIMEOUT, Command, Link

_FIRST_KEY = 3


class Lane:
    """Connections of its own, which save the pool's and the Cluster client's work for each call.

    Whatever is unusual, from a redirection to a closed connection, it leaves to the link. That may
    run a script a second time, so a lane takes only scripts that are safe to repeat.
    """

    def __init__(self, link: Link) -> None:
        self._link = link
        self._connections: dict[str, AbstractConnection] = {}
        self._busy = False

    async def pipeline(self, commands: Sequence[Command]) -> list[Any]:
        if self._busy or not self._link.up:
            return await self._link.pipeline(commands)
        self._busy = True
        replies: list[Any] = [None] * len(commands)
        try:
            async with asyncio.timeout(TIMEOUT):
                await self._exchange(commands, replies)
        except BaseException as error:
            await self.close()
            if isinstance(error, TimeoutError):
                raise self._link.failed(error) from error
            if not isinstance(error, FAILURES):
                raise
        finally:
            self._busy = False
        if unanswered := [index for index, reply in enumerate(replies) if reply is None]:
            again = await self._link.pipeline([commands[index] for index in unanswered])
            for index, reply in zip(unanswered, again, strict=True):
                replies[index] = reply
        return replies

    async def close(self) -> None:
        while self._connections:
            await self._connections.popitem()[1].disconnect(nowait=True)

    async def _exchange(self, commands: Sequence[Command], replies: list[Any]) -> None:
        shares: dict[AbstractConnection, list[int]] = {}
        for index, command in enumerate(commands):
            key = str(command[_FIRST_KEY])
            server = self._link.server_of(key)
            if (connection := self._connections.get(server)) is None:
                connection = self._connections[server] = self._link.connection_to(key)
                connection.socket_timeout = None
            shares.setdefault(connection, []).append(index)
        for connection, indexes in shares.items():
            packed = [
                part for index in indexes for part in connection.pack_command(*commands[index])
            ]
            await connection.send_packed_command(packed, check_health=False)
        for connection, indexes in shares.items():
            for index in indexes:
                try:  # noqa: SIM105 - on the hot path
                    replies[index] = await connection.read_response()
                except ResponseError:
                    pass
