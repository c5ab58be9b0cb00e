"""The node's calls over Connect and gRPC-Web. The only module that knows connectrpc."""

import contextlib
import json
import logging
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any, NamedTuple

from connectrpc.code import Code
from connectrpc.errors import ConnectError
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.request import RequestContext
from connectrpc.server import ConnectASGIApplication, Endpoint
from google.protobuf import json_format
from google.protobuf.descriptor_pb2 import MethodOptions
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass
from google.rpc.error_details_pb2 import ErrorInfo
from protobuf.wkt import Any as PackedMessage

from thera_games.text import as_sentence, listed, quote
from thera_server.api.caller import Caller, identify
from thera_server.api.gate import Method
from thera_server.api.methods import methods_of
from thera_server.errors import MessageTooLarge, Refused
from thera_server.node import Node

log = logging.getLogger(__name__)

REASON_KEY = "thera-reason"

_Context = RequestContext[Any, Any]


class _Reply(NamedTuple):
    """A response as handlers give it, already serialized."""

    data: bytes
    kind: type[Message]


class _BinaryCodec:
    def name(self) -> str:
        return "proto"

    def encode(self, message: _Reply) -> bytes:
        return message.data

    def decode(self, data: bytes | bytearray, message_class: type[Message]) -> Message:
        try:
            return message_class.FromString(bytes(data))
        except DecodeError:
            raise _unreadable(message_class) from None


class _JsonCodec:
    def name(self) -> str:
        return "json"

    def encode(self, message: _Reply) -> bytes:
        response = message.kind.FromString(message.data)
        return json_format.MessageToJson(response, indent=None).encode()

    def decode(self, data: bytes | bytearray, message_class: type[Message]) -> Message:
        try:
            message = json_format.Parse(bytes(data), message_class(), ignore_unknown_fields=True)
        except (json_format.ParseError, UnicodeError) as error:
            raise _unreadable(message_class, f": {str(error).rstrip('.')!a:.200}") from None
        _check_enums(json.loads(data), message_class.DESCRIPTOR)
        return message


def _check_enums(fields: object, descriptor: Any) -> None:
    """Unknown fields are ignored, for newer clients. protobuf then drops unknown names too."""
    if not isinstance(fields, dict) or descriptor.full_name.startswith("google."):
        return
    for field in descriptor.fields:
        given = fields.get(field.json_name, fields.get(field.name))
        for value in given if isinstance(given, list) else [given]:
            if field.message_type:
                _check_enums(value, field.message_type)
            elif field.enum_type and isinstance(value, str):
                names = field.enum_type.values_by_name
                if value not in names and not value.removeprefix("-").isdigit():
                    choices = listed(names, "or")
                    message = f"The field {field.json_name} is {choices}, not {quote(value)}."
                    raise ConnectError(Code.INVALID_ARGUMENT, message)


def _unreadable(kind: type[Message], detail: str = "") -> ConnectError:
    return ConnectError(
        Code.INVALID_ARGUMENT, f"The request is not a {kind.DESCRIPTOR.name}{detail}."
    )


class _Reasons:
    """Gives every refusal its reason, also those that connectrpc makes before a handler runs."""

    def __init__(self, max_kb: int) -> None:
        self._max_kb = max_kb

    async def on_start(self, ctx: _Context) -> None:
        pass

    async def on_end(self, token: None, ctx: _Context, error: Exception | None, /) -> None:
        match error:
            case Refused():
                code, reason, message = Code[error.code.name], error.reason_name, str(error)
            case ConnectError(code=Code.RESOURCE_EXHAUSTED):
                code, reason = error.code, "LIMIT_REACHED"
                message = MessageTooLarge(self._max_kb).message
            # It calls some faults in a request's framing internal, or unimplemented.
            case ConnectError(code=Code.INVALID_ARGUMENT | Code.INTERNAL | Code.UNIMPLEMENTED):
                code, reason = Code.INVALID_ARGUMENT, "BAD_REQUEST"
                message = as_sentence(error.message)
            case None | ConnectError():
                return
            case _:
                log.error("%s failed", ctx.method.name, exc_info=error)
                raise ConnectError(Code.INTERNAL, "The server failed: its log says why.")
        ctx.response_trailers[REASON_KEY] = reason
        detail = PackedMessage(
            type_url=f"type.googleapis.com/{ErrorInfo.DESCRIPTOR.full_name}",
            value=ErrorInfo(reason=reason, domain="thera").SerializeToString(),
        )
        raise ConnectError(code, message, [detail])


class WebCalls(ConnectASGIApplication[None]):
    """An ASGI application for /thera.v1.SERVICE/METHOD. Browsers have no client streams."""

    def __init__(self, node: Node, max_kb: int, trusted_proxies: Sequence[str]) -> None:
        self._trusted_proxies = trusted_proxies
        self.streams: set[str] = set()
        """The paths of the calls that answer with a stream."""
        self.endpoints = dict(self._endpoints_of(node))
        super().__init__(
            service=None,
            endpoints=lambda _: self.endpoints,
            interceptors=[_Reasons(max_kb)],
            read_max_bytes=max_kb * 1024,
            compressions=(),
            codecs=[_BinaryCodec(), _JsonCodec()],
        )

    @property
    def path(self) -> str:
        return "/"

    def _endpoints_of(self, node: Node) -> Iterator[tuple[str, Any]]:
        for method in methods_of(node):
            descriptor = method.descriptor
            if not descriptor.client_streaming:
                path = f"/{descriptor.containing_service.full_name}/{descriptor.name}"
                if descriptor.server_streaming:
                    self.streams.add(path)
                yield path, self._endpoint(method)

    def _endpoint(self, method: Method) -> Any:
        descriptor = method.descriptor
        output = GetMessageClass(descriptor.output_type)
        reads_only = descriptor.GetOptions().idempotency_level == MethodOptions.NO_SIDE_EFFECTS
        info: MethodInfo[Any, Any] = MethodInfo(
            name=descriptor.name,
            service_name=descriptor.containing_service.full_name,
            input=GetMessageClass(descriptor.input_type),
            output=output,
            idempotency_level=(
                IdempotencyLevel.NO_SIDE_EFFECTS if reads_only else IdempotencyLevel.UNKNOWN
            ),
            stream_type=(
                StreamType.SERVER_STREAM if descriptor.server_streaming else StreamType.UNARY
            ),
        )

        async def unary(request: Message, ctx: _Context) -> _Reply:
            return _Reply(await method.handle(request, self._caller(ctx)), output)

        async def stream(request: Message, ctx: _Context) -> AsyncIterator[_Reply]:
            async with contextlib.aclosing(method.handle(request, self._caller(ctx))) as responses:
                async for data in responses:
                    yield _Reply(data, output)

        if descriptor.server_streaming:
            return Endpoint.server_stream(info, stream)
        return Endpoint.unary(info, unary)

    def _caller(self, ctx: _Context) -> Caller:
        headers = ctx.request_headers
        peer_ip = (ctx.client_address or "").rpartition(":")[0]
        forwarded_for = ",".join(headers.getall("x-forwarded-for"))
        authorization = headers.get("authorization")
        return identify(authorization, peer_ip, forwarded_for, self._trusted_proxies)
