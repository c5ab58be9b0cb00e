"""A TCP relay in front of a node or a Redis, whose connections can be cut or silenced."""

import asyncio
from contextlib import suppress


class Proxy:
    def __init__(self, port, budget=None):
        """Clients may send `budget` bytes in all. Then `spent` is set, and the rest is dropped."""
        self.port = port
        self.sent, self.spent, self._budget = 0, asyncio.Event(), budget
        self._links = {}  # writer -> whether bytes still pass
        self._relays = set()  # or the collector would take a silenced one

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._relay, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()

    def cut(self):
        for writer in list(self._links):
            writer.transport.abort()

    def silence(self):
        """Present connections stay open and carry nothing more, as when a cable is pulled."""
        self._links = dict.fromkeys(self._links, False)

    async def _relay(self, client_reader, client_writer):
        self._relays.add(relay := asyncio.current_task())
        relay.add_done_callback(self._relays.discard)
        with suppress(OSError, asyncio.CancelledError):
            node_reader, node_writer = await asyncio.open_connection("127.0.0.1", self.port)
            await asyncio.gather(
                self._pump(client_reader, node_writer, self._within_budget),
                self._pump(node_reader, client_writer),
            )
        client_writer.close()

    def _within_budget(self, data):
        if self._budget is not None and len(data) >= (left := self._budget - self.sent):
            data = data[:left]
            self.spent.set()
        self.sent += len(data)
        return data

    async def _pump(self, reader, writer, passing=bytes):
        self._links[writer] = True
        try:
            while data := await reader.read(65536):
                if self._links[writer]:
                    writer.write(passing(data))
                    await writer.drain()
        finally:
            if self._links.pop(writer):
                writer.close()
