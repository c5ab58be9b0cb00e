"""One connection to one Redis server, that all of a node's calls share.

redis-py only opens the connection, with TLS and the password, and hiredis speaks on it.
Measured on a script call for 1 or 64 matches, redis-py's pipeline takes 4 times the CPU time.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import hiredis
from redis.asyncio.connection import AbstractConnection

Argument: TypeAlias = str | bytes | int | float
Command: TypeAlias = tuple[Argument, ...]
_Finish: TypeAlias = Callable[[list[Any]], list[Any]]


class ReplyError(Exception):
    """An error from Redis, whose first word is its code."""


class PipelinedConnection(asyncio.Protocol):
    """Sends each call at once, without waiting for the replies to those before it."""

    def __init__(
        self,
        connection: AbstractConnection,
        timeout: float,
        check: Callable[[AbstractConnection], Awaitable[None]],
    ) -> None:
        """`check` runs once the connection is open. If it raises, no command is sent."""
        self.closed = False
        self._connection = connection
        self._timeout = timeout
        self._loop = asyncio.get_running_loop()
        self._parser = hiredis.Reader(replyError=ReplyError)
        self._transport: asyncio.WriteTransport | None = None
        self._unsent: list[bytes] = []
        self._calls: deque[tuple[asyncio.Future[list[Any]], int, list[Any], _Finish | None]] = (
            deque()
        )
        """Oldest first: who waits, for how many replies, those that have come, and `finish`."""
        self._waiting_since = 0.0
        self._watch: asyncio.TimerHandle | None = None
        self._life = self._loop.create_task(self._live(check))

    def send(
        self, commands: Sequence[Command], finish: _Finish | None = None
    ) -> asyncio.Future[list[Any]]:
        """A reply to each command, or in its place an exception. `finish` may change them."""
        data = b"".join(map(hiredis.pack_command, commands))  # type: ignore[arg-type]
        if not self._calls:
            self._waiting_since = time.monotonic()
            self._watch = self._watch or self._loop.call_later(self._timeout, self._check_silence)
        future = self._loop.create_future()
        self._calls.append((future, len(commands), [], finish))
        if self._transport is None:
            self._unsent.append(data)
        elif not self._transport.is_closing():  # Otherwise `connection_lost` is on its way.
            self._transport.write(data)
        return future

    async def close(self) -> None:
        self.fail(ConnectionError("the connection was closed"))
        await asyncio.wait([self._life])

    def data_received(self, data: bytes) -> None:
        self._waiting_since = time.monotonic()
        self._parser.feed(data)
        while self._calls and (reply := self._parser.gets()) is not False:
            future, count, replies, finish = self._calls[0]
            replies.append(reply)
            if len(replies) == count:
                self._calls.popleft()
                if not future.done():
                    future.set_result(finish(replies) if finish else replies)

    def connection_lost(self, exc: Exception | None) -> None:
        self.fail(ConnectionError(exc or "Redis closed the connection"))

    async def _live(self, check: Callable[[AbstractConnection], Awaitable[None]]) -> None:
        """Open the connection, and hold it until `fail` cancels this."""
        try:
            await self._connection.connect()  # type: ignore[no-untyped-call]
            await check(self._connection)
            assert self._connection._writer
            transport = self._connection._writer.transport
            if self.closed or transport.is_closing():
                raise ConnectionError("the connection closed as it opened")
            self._transport = transport
            transport.set_protocol(self)
            transport.write(b"".join(self._unsent))
            self._unsent.clear()
            await self._loop.create_future()
        except Exception as error:
            self.fail(error)
        finally:
            await self._connection.disconnect(nowait=True)

    def _check_silence(self, *, sure: bool = False) -> None:
        left = self._waiting_since + self._timeout - time.monotonic()
        if not self._calls:
            self._watch = None
        elif left > 0:
            self._watch = self._loop.call_later(left, self._check_silence)
        elif sure:
            self.fail(TimeoutError())
        else:  # If this process was the one that stood still, the replies have yet to be read.
            self._watch = self._loop.call_later(0.05, partial(self._check_silence, sure=True))

    def fail(self, error: Exception) -> None:
        self.closed = True
        self._life.cancel()
        if self._watch:
            self._watch.cancel()
        if self._transport:
            self._transport.abort()
        while self._calls:
            future, count, replies, finish = self._calls.popleft()
            if not future.done():
                replies += [error] * (count - len(replies))
                future.set_result(finish(replies) if finish else replies)
