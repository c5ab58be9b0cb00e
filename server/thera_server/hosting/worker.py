"""One node and its ports. A single-process server runs it itself; a supervisor runs several."""

import contextlib
import logging
import os
import socket
import sys
from collections.abc import AsyncIterator

from pydantic import BaseModel

from thera_server.api.transports.grpc_server import serve_grpc
from thera_server.errors import Refused, StartupError
from thera_server.hosting.house_bots import house_bots
from thera_server.hosting.lifetime import run_until_stopped
from thera_server.hosting.local_runner import local_runner
from thera_server.hosting.logging_setup import configure_logging
from thera_server.hosting.tls import pem_pair, ssl_context
from thera_server.node import Node
from thera_server.settings import Settings
from thera_server.store.backup import StoreContents
from thera_system.importing import lasting_imports

log = logging.getLogger(__name__)

# The environment, unlike the command line, is hidden from other users.
ASSIGNMENT_VARIABLE = "THERA_ASSIGNMENT"
READY = "ready"


class Assignment(BaseModel):
    """All that a worker is told."""

    settings: Settings
    redis_url: str
    grpc_address: str
    web_socket: int | None  # the descriptor of a listening socket
    house_bots: tuple[str, ...]
    runner_slots: int


@contextlib.asynccontextmanager
async def working(assignment: Assignment) -> AsyncIterator[None]:
    settings = assignment.settings
    async with Node(settings, assignment.redis_url) as node, contextlib.AsyncExitStack() as stack:
        if await StoreContents(node.store).unfinished_restore():
            raise StartupError("A restore into this store has not finished: run it again.")
        grpc = serve_grpc(
            node,
            assignment.grpc_address,
            tls=pem_pair(settings),
            trusted_proxies=settings.trusted_proxies,
            reuse_port=settings.workers > 1,
        )
        await stack.enter_async_context(grpc)
        if assignment.web_socket is not None:
            with lasting_imports():  # Late, so that a server without a page starts sooner.
                from thera_server.api.transports.web_server import serve_web

            listener = stack.enter_context(socket.socket(fileno=assignment.web_socket))
            web = serve_web(node, listener, settings, ssl_context(settings))
            await stack.enter_async_context(web)
        if names := [name for name in assignment.house_bots if await _is_free(node, name)]:
            await stack.enter_async_context(house_bots(node, names))
        try:
            # It stops while the node still takes calls, so that it can give its work back.
            async with local_runner(node, assignment.runner_slots):
                yield
        finally:
            # Next, so that clients move to another node while the rest is stopping.
            node.drain()


async def _is_free(node: Node, name: str) -> bool:
    if taken := await node.accounts.is_players_name(name):
        log.warning("The house bot %s stays offline, since a player has its name.", name)
    return not taken


def main() -> None:
    """Prints one line for the supervisor: READY, or why it cannot start."""
    assignment = Assignment.model_validate_json(os.environ.pop(ASSIGNMENT_VARIABLE))
    configure_logging(assignment.settings)
    try:
        run_until_stopped(working(assignment), lambda _: print(READY, flush=True))
    except (StartupError, Refused) as error:
        print(error, flush=True)
        sys.exit(1)


if __name__ == "__main__":
    main()
