"""Routes the web port's requests: calls, their cross-origin checks, health and the page."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, NamedTuple

from thera_server.api.transports import grpc_web_text
from thera_server.api.transports.grpc_web_text import Event, Send
from thera_server.api.transports.web_calls import REASON_KEY, WebCalls
from thera_server.api.transports.web_page import content_security_policy, load_page
from thera_server.node import Node
from thera_server.settings import Settings

_Headers = Mapping[str, str]

HEALTH_PATH = "/healthz"

_ALWAYS = {
    "content-security-policy": content_security_policy(),
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
}
# A view may hold a seat's secrets, and a proxy must pass each update on at once.
_ON_CALLS = {"cache-control": "no-store", "x-accel-buffering": "no", "vary": "origin"}
_EXPOSED = f"{REASON_KEY}, trailer-{REASON_KEY}, grpc-status, grpc-message, grpc-status-details-bin"
_UNARY_TYPES = ("application/json", "application/proto")
_STREAM_TYPES = ("application/connect+json", "application/connect+proto")
_PREFLIGHT = {
    "access-control-allow-methods": "GET, POST",
    "access-control-allow-headers": "authorization, content-type, connect-protocol-version, "
    "connect-timeout-ms, grpc-timeout, x-grpc-web, x-user-agent",
    "access-control-max-age": "7200",
}


class _Answer(NamedTuple):
    status: HTTPStatus
    headers: _Headers
    body: bytes = b""


def _say(status: HTTPStatus, sentence: str, **headers: str) -> _Answer:
    text = {"content-type": "text/plain; charset=utf-8", "cache-control": "no-store"}
    return _Answer(status, text | headers, f"{sentence}\n".encode())


class WebApp:
    """The ASGI application of the web port."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node = node
        self._origins = settings.allowed_origins
        self._calls = WebCalls(node, settings.max_message_kb, settings.trusted_proxies)
        self._page = load_page()
        policy = content_security_policy(settings.frame_ancestors)
        self._on_page = _ALWAYS | {"content-security-policy": policy}

    async def __call__(self, scope: Event, receive: Any, send: Send) -> None:
        # The protocols' own headers are ASCII, and connectrpc fails on others that are not UTF-8.
        scope["headers"] = [
            (name, value.decode("latin-1").encode("ascii", "replace"))
            for name, value in scope["headers"]
        ]
        headers = {name.decode(): value.decode() for name, value in scope["headers"]}
        if scope["path"].startswith("/thera."):
            send = _adding(_ALWAYS | _ON_CALLS | self._cross_origin(headers), send)
            answer = self._intercept_call(scope, headers)
        else:
            send = _adding(self._on_page, send)
            answer = self._get(scope["method"], scope["path"], headers)
        if answer is None:
            if grpc_web_text.is_text(headers.get("content-type", "")):
                scope, receive, send = grpc_web_text.as_binary(scope, receive, send)
            await self._calls(scope, receive, send)
            return
        length = {"content-length": str(len(answer.body))} if answer.body else {}
        start = {"status": answer.status, "headers": _encode({**answer.headers, **length})}
        await send({"type": "http.response.start", **start})
        await send({"type": "http.response.body", "body": answer.body})

    def _cross_origin(self, headers: _Headers) -> dict[str, str]:
        origin = headers.get("origin")
        if origin and (origin in self._origins or "*" in self._origins):
            return {
                "access-control-allow-origin": origin,
                "access-control-expose-headers": _EXPOSED,
            }
        return {}

    def _intercept_call(self, scope: Event, headers: _Headers) -> _Answer | None:
        """Answers what is not for connectrpc. Every call that writes needs a preflight."""
        if scope["method"] == "OPTIONS":
            if self._cross_origin(headers):
                return _Answer(HTTPStatus.NO_CONTENT, _PREFLIGHT)
            return _say(
                HTTPStatus.FORBIDDEN, "The host has not named this site in --allowed-origins."
            )
        if scope["path"] not in self._calls.endpoints:
            return _say(HTTPStatus.NOT_FOUND, "There is no such call on the web port.")
        if headers.get("content-type", "").partition("+")[0] == "application/grpc":
            return _say(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "This port takes Connect and gRPC-Web.")
        streams = scope["path"] in self._calls.streams
        kind = headers.get("content-type", "").partition(";")[0].strip().lower()
        wanted = _STREAM_TYPES if streams else _UNARY_TYPES
        if scope["method"] == "POST" and kind not in wanted and "/grpc-web" not in kind:
            framing = ", with a zero byte and a 4-byte length before the request" if streams else ""
            advice = f"Send this call as {' or '.join(wanted)}{framing}, or as gRPC-Web."
            return _say(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, advice)
        return None

    def _get(self, method: str, path: str, headers: _Headers) -> _Answer:
        if method not in ("GET", "HEAD"):
            return _say(HTTPStatus.METHOD_NOT_ALLOWED, "Only calls are posted.", allow="GET, HEAD")
        if path == HEALTH_PATH:
            if trouble := self._node.trouble:
                return _say(HTTPStatus.SERVICE_UNAVAILABLE, trouble)
            return _say(HTTPStatus.OK, "Serving.")
        if (file := self._page.get(path)) is None:
            return _say(HTTPStatus.NOT_FOUND, "There is no such page.")
        revalidate = {"etag": file.etag, "cache-control": "no-cache"}
        if file.etag in headers.get("if-none-match", ""):
            return _Answer(HTTPStatus.NOT_MODIFIED, revalidate)
        return _Answer(HTTPStatus.OK, {"content-type": file.content_type, **revalidate}, file.body)


def _encode(headers: _Headers) -> list[tuple[bytes, bytes]]:
    return [(name.encode(), value.encode()) for name, value in headers.items()]


def _adding(headers: _Headers, send: Send) -> Send:
    async def send_with_headers(event: Event) -> None:
        if event["type"] == "http.response.start":
            event["headers"] = [*event["headers"], *_encode(headers)]
        await send(event)

    return send_with_headers
