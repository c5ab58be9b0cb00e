"""A whole server: its ports, its store, its workers and its metrics."""

import contextlib
import functools
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass

from thera_server.embedded.memory_limit import memory_limit
from thera_server.embedded.process import EmbeddedRedis
from thera_server.errors import StartupError
from thera_server.hosting import ports
from thera_server.hosting.exporter import exporting
from thera_server.hosting.lifetime import run_until_stopped
from thera_server.hosting.logging_setup import configure_logging
from thera_server.hosting.restarts import in_background, keep_running
from thera_server.hosting.tls import ssl_context
from thera_server.hosting.worker import Assignment, working
from thera_server.hosting.workers import supervising
from thera_server.settings import Address, Settings


@dataclass(frozen=True)
class Listening:
    """The addresses that a running server has bound."""

    grpc: Address
    web: Address | None
    metrics: Address | None


def run_server(
    settings: Settings, house_bots: Sequence[str], on_start: Callable[[Listening], None]
) -> None:
    """Serves until a signal stops it. Raises StartupError."""
    configure_logging(settings)
    run_until_stopped(_hosting(settings, tuple(house_bots)), on_start)


@contextlib.asynccontextmanager
async def _hosting(settings: Settings, house_bots: tuple[str, ...]) -> AsyncIterator[Listening]:
    allowed = functools.partial(_allowed, exposed=bool(ssl_context(settings)) or settings.insecure)
    async with contextlib.AsyncExitStack() as stack:
        listen = allowed(settings.listen, "--listen")
        holder = stack.enter_context(ports.bind(listen, "--listen"))
        grpc = ports.bound_address(holder, listen)

        web = listener = None
        if wanted := settings.web_address:
            wanted = allowed(wanted, "--web")
            listener = stack.enter_context(ports.bind(wanted, "--web", listen=True))
            web = ports.bound_address(listener, wanted)

        metrics = metrics_folder = None
        if settings.metrics != "off":
            metrics = ports.resolve(settings.metrics, "--metrics")
            ports.bind(metrics, "--metrics").close()
            metrics, metrics_folder = stack.enter_context(exporting(metrics, settings.workers))

        if grpc in (web, metrics):
            raise StartupError(f"The port {grpc} is for gRPC: --web and --metrics need their own.")

        redis_url = settings.redis or await stack.enter_async_context(_embedded(settings))
        alone, web_socket = settings.workers == 1, None
        if listener:
            # A lone worker takes the socket over. A supervisor keeps it for workers to come.
            web_socket = listener.detach() if alone else listener.fileno()
        assignment = Assignment(
            settings=settings,
            redis_url=redis_url,
            grpc_address=str(grpc),
            web_socket=web_socket,
            house_bots=house_bots,
            runner_slots=settings.runners if isinstance(settings.runners, int) else 0,
        )
        if alone:
            holder.close()
            await stack.enter_async_context(working(assignment))
        else:
            ports.share(holder)
            await stack.enter_async_context(supervising(assignment, metrics_folder))
        yield Listening(grpc, web, metrics)


def _allowed(address: Address, flag: str, *, exposed: bool) -> Address:
    resolved = ports.resolve(address, flag)
    if not exposed and not ports.is_loopback(resolved):
        raise StartupError(
            f"On {address} tokens would cross the network unencrypted: give --tls-cert and "
            "--tls-key, or --insecure behind a proxy or on a network that you trust."
        )
    return resolved


@contextlib.asynccontextmanager
async def _embedded(settings: Settings) -> AsyncIterator[str]:
    memory = memory_limit(settings.store_memory_mb)
    async with (
        EmbeddedRedis(settings.data, download=settings.download, memory=memory) as store,
        in_background(keep_running("The embedded store", store.run, longest_pause=1)),
    ):
        yield store.url
