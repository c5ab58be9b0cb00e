"""A TCP proxy in front of a local server, so that a check can drop a bot's connections."""

import asyncio
from contextlib import suppress
from typing import Self

from thera_client.connection.addresses import parse_addresses

_CHUNK = 2**16


class Relay:
    def __init__(self, server: str) -> None:
        self._target = parse_addresses(server)[0]
        self._writers: set[asyncio.StreamWriter] = set()
        self._serving: set[asyncio.Task[object] | None] = set()

    async def __aenter__(self) -> Self:
        self._listener = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._listener.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._listener.close()
        self.drop()
        await asyncio.gather(*filter(None, self._serving))

    def drop(self) -> None:
        """Break every connection. New ones are welcome at once."""
        for writer in self._writers:
            writer.transport.abort()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._serving.add(asyncio.current_task())
        self._writers.add(writer)
        with suppress(OSError):
            far_reader, far_writer = await asyncio.open_connection(
                self._target.host, self._target.port
            )
            await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))
        writer.close()
        self._writers.discard(writer)
        self._serving.discard(asyncio.current_task())


async def _copy(source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await source.read(_CHUNK):
            target.write(data)
            await target.drain()
    target.transport.abort()
