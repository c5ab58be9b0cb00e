"""Runs the web port with uvicorn, on the node's own event loop."""

import asyncio
import contextlib
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from functools import partial

import uvicorn

from thera_server.api.transports.web_app import WebApp
from thera_server.api.transports.web_connections import BoundedProtocol
from thera_server.node import Node
from thera_server.settings import Settings

_GRACE_SECONDS = 3
# Longer than a proxy keeps an idle connection, or it would send a call into one that is closing.
_IDLE_SECONDS = 75
_HANDSHAKE_SECONDS = 10
# HTTP/1.1 has no pings, so TCP must notice a browser that vanished from a quiet stream.
_DEAD_PEER_OPTIONS = {
    "TCP_KEEPIDLE": 30,
    "TCP_KEEPINTVL": 10,
    "TCP_KEEPCNT": 3,
    "TCP_USER_TIMEOUT": 60_000,
}


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leaves signals to the process's own handlers."""
        yield

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        """Listens as uvicorn does, but allows a TLS handshake less than its whole minute."""
        await super().startup([])
        protocol = partial(BoundedProtocol, self.config, self.server_state, self.lifespan.state)
        tls, loop = self.config.ssl, asyncio.get_running_loop()
        for listener in sockets or ():
            server = await loop.create_server(
                protocol,
                sock=listener,
                backlog=self.config.backlog,
                ssl=tls,
                ssl_handshake_timeout=_HANDSHAKE_SECONDS if tls else None,
            )
            self.servers.append(server)


@contextlib.asynccontextmanager
async def serve_web(
    node: Node, listener: socket.socket, settings: Settings, tls: ssl.SSLContext | None = None
) -> AsyncIterator[None]:
    """Serves on a listening socket during the block, and drains the node at its end."""
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _DEAD_PEER_OPTIONS.items():
        if hasattr(socket, name):
            listener.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    config = uvicorn.Config(
        WebApp(node, settings),
        interface="asgi3",
        http=BoundedProtocol,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    config.load()
    config.ssl = tls
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        node.drain()
        server.should_exit = True
        await serving
