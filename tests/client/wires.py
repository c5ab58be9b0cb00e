"""What lies between a client and a server in these tests."""

import asyncio
from contextlib import suppress


async def until(condition):
    async with asyncio.timeout(90):
        while not condition():  # noqa: ASYNC110 - the conditions have no events
            await asyncio.sleep(0.01)


class Relay:
    """A TCP relay to a server of the test's own, which can lose what passes through it."""

    def __init__(self, port):
        self._port = port
        self._writers = set()
        self._deaf = set()
        self.refusing = False

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        self._to_clients, self._to_server = set(), set()
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()

    def cut(self):
        for writer in self._writers:
            writer.transport.abort()

    def lose_requests(self):
        self._deaf |= self._to_server

    def lose_responses(self):
        self._deaf |= self._to_clients

    async def _accept(self, client_reader, client_writer):
        if self.refusing:
            client_writer.transport.abort()
            return
        server_reader, server_writer = await asyncio.open_connection("127.0.0.1", self._port)
        self._writers |= {client_writer, server_writer}
        self._to_clients.add(client_writer)
        self._to_server.add(server_writer)
        await asyncio.gather(
            self._pump(client_reader, server_writer), self._pump(server_reader, client_writer)
        )

    async def _pump(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(65536):
                if writer not in self._deaf:
                    writer.write(data)
        writer.close()
