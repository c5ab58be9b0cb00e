"""A node's calls over gRPC, with health checking and reflection."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from functools import lru_cache, partial
from typing import Any, NoReturn, TypeAlias
from urllib.parse import unquote

import grpc
from google.protobuf import any_pb2, message_factory
from google.protobuf.message import DecodeError, Message
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from thera_server.api.caller import Caller, identify
from thera_server.api.gate import Method
from thera_server.api.methods import methods_of
from thera_server.errors import BadRequest, MessageTooLarge, Refused, StartupError
from thera_server.node import Node

Context: TypeAlias = "grpc.aio.ServicerContext[bytes, bytes]"

_GRACE_SECONDS = 3.0
_OVERSIZE_BYTES = 4 * 2**20
"""gRPC's own refusal names no setting, so it is left to refuse only what is this far too large."""
_OPTIONS = {
    # Find dead clients, and let clients look for a dead server as often as every 5 s.
    "grpc.keepalive_time_ms": 20_000,
    "grpc.keepalive_timeout_ms": 20_000,
    "grpc.http2.ping_timeout_ms": 20_000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.http2.min_ping_interval_without_data_ms": 2_000,
    # Requests are small, so measuring the bandwidth would only add a ping to most of them.
    "grpc.http2.bdp_probe": 0,
    "grpc.enable_channelz": 0,
    # After a restart every client comes back at once.
    "grpc.server_max_unrequested_time_in_server": 120,
    "grpc.server.max_pending_requests": 50_000,
    "grpc.server.max_pending_requests_hard_limit": 100_000,
}


@asynccontextmanager
async def serve_grpc(
    node: Node,
    address: str,
    *,
    tls: tuple[bytes, bytes] | None = None,
    trusted_proxies: Sequence[str] = (),
    reuse_port: bool = False,
) -> AsyncIterator[int]:
    """Give the port, serve until the block ends, then drain. `tls` is a certificate and key."""
    max_kb = node.limits.max_message_kb
    options = _OPTIONS | {
        "grpc.so_reuseport": int(reuse_port),
        "grpc.max_receive_message_length": 1024 * max_kb + _OVERSIZE_BYTES,
    }
    server = grpc.aio.server(options=list(options.items()))
    caller_of = partial(_caller, trusted_proxies=trusted_proxies)
    services: dict[str, dict[str, Any]] = {}
    for method in methods_of(node):
        handlers = services.setdefault(method.descriptor.containing_service.full_name, {})
        handlers[method.descriptor.name] = _handler(method, caller_of, max_kb)
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(*service) for service in services.items()]
    )
    checks = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection(
        [*services, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    try:
        if tls:
            port = server.add_secure_port(address, grpc.ssl_server_credentials([(tls[1], tls[0])]))
        else:
            port = server.add_insecure_port(address)
    except RuntimeError:
        raise StartupError(
            f"Cannot listen on {address}: the port is taken, or the address is not this machine's."
        ) from None

    async def report_health() -> None:
        status = health_pb2.HealthCheckResponse
        reported = None
        while True:
            if reported != (healthy := node.trouble is None):
                reported = healthy
                for name in ("", *services):
                    await checks.set(name, status.SERVING if reported else status.NOT_SERVING)
            await asyncio.sleep(0.1)

    reporter = asyncio.create_task(report_health())
    await server.start()
    try:
        yield port
    finally:
        reporter.cancel()
        await checks.enter_graceful_shutdown()
        node.drain()
        await server.stop(_GRACE_SECONDS)


def _handler(method: Method, caller_of: Callable[[Context], Caller], max_kb: int) -> Any:
    request_type = message_factory.GetMessageClass(method.descriptor.input_type)

    def parse(data: bytes) -> Message:
        """Here, since gRPC would answer a deserializer's failure with INTERNAL."""
        if len(data) > 1024 * max_kb:
            raise MessageTooLarge(max_kb)
        try:
            return request_type.FromString(data)
        except DecodeError:
            raise BadRequest(f"The request is not a {request_type.__name__}.") from None

    async def parse_each(context: Context) -> AsyncIterator[Message]:
        while isinstance(data := await context.read(), bytes):
            yield parse(data)

    async def unary(data: bytes, context: Context) -> Any:
        try:
            return await method.handle(parse(data), caller_of(context))
        except Refused as refusal:
            await _abort(context, refusal)

    async def streaming(data: Any, context: Context) -> None:
        try:
            request = parse_each(context) if method.descriptor.client_streaming else parse(data)
            async with aclosing(method.handle(request, caller_of(context))) as responses:
                async for response in responses:
                    await context.write(response)
        except Refused as refusal:
            await _abort(context, refusal)

    if method.descriptor.client_streaming:
        return grpc.stream_stream_rpc_method_handler(streaming)
    if method.descriptor.server_streaming:
        return grpc.unary_stream_rpc_method_handler(streaming)
    return grpc.unary_unary_rpc_method_handler(unary)


def _caller(context: Context, trusted_proxies: Sequence[str]) -> Caller:
    authorization, forwarded = None, []
    for key, value in context.invocation_metadata() or ():
        if key == "authorization":
            authorization = str(value)
        elif key == "x-forwarded-for":
            forwarded.append(str(value))
    return identify(authorization, _peer_ip(context.peer()), ",".join(forwarded), trusted_proxies)


@lru_cache(maxsize=4096)
def _peer_ip(peer: str) -> str:
    """From "ipv4:127.0.0.1:4000" or "ipv6:%5B::1%5D:4000"."""
    return unquote(peer).partition(":")[2].rpartition(":")[0].strip("[]")


async def _abort(context: Context, refusal: Refused) -> NoReturn:
    detail = any_pb2.Any()
    detail.Pack(error_details_pb2.ErrorInfo(reason=refusal.reason_name, domain="thera"))
    status = status_pb2.Status(
        code=refusal.code.value[0], message=refusal.message, details=[detail]
    )
    trailers = (
        ("thera-reason", refusal.reason_name),
        ("grpc-status-details-bin", status.SerializeToString()),
    )
    await context.abort(refusal.code, refusal.message, trailers)
