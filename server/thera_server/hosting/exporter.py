"""Serves the metrics to Prometheus, from a thread, on a port of their own."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from prometheus_client import REGISTRY, CollectorRegistry, multiprocess, start_http_server

from thera_server.settings import Address


@contextlib.contextmanager
def exporting(address: Address, workers: int) -> Iterator[tuple[Address, Path | None]]:
    """Yields the bound address and, for several workers, the folder where each keeps its counts."""
    with contextlib.ExitStack() as stack:
        registry, folder = REGISTRY, None
        if workers > 1:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="thera-metrics-")))
            registry = CollectorRegistry()
            multiprocess.MultiProcessCollector(registry, str(folder))  # type: ignore[no-untyped-call]
        server, _ = start_http_server(address.port, address.host, registry)
        stack.callback(server.server_close)
        stack.callback(server.shutdown)
        yield Address(address.host, server.server_port), folder
