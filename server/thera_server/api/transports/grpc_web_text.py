"""gRPC-Web's text form, which is the default of Google's grpc-web: the same frames, in base64."""

import binascii
import re
from collections.abc import Awaitable, Callable
from typing import Any

Event = dict[str, Any]
Receive = Callable[[], Awaitable[Event]]
Send = Callable[[Event], Awaitable[None]]

_TEXT, _BINARY = b"application/grpc-web-text", b"application/grpc-web"


def is_text(content_type: str) -> bool:
    return content_type.startswith(_TEXT.decode())


def as_binary(scope: Event, receive: Receive, send: Send) -> tuple[Event, Receive, Send]:
    """The same call, for an application that knows only the binary form."""
    unread = b""

    async def receive_decoded() -> Event:
        nonlocal unread
        event = await receive()
        text = unread + re.sub(rb"\s", b"", event.get("body", b""))
        whole = len(text) - len(text) % 4
        unread = text[whole:]
        try:
            # Each frame may be padded by itself.
            parts = re.findall(rb"[^=]+=*", text[:whole])
            return event | {"body": b"".join(map(binascii.a2b_base64, parts))}
        except binascii.Error:
            return event | {"body": b"", "more_body": False}  # It is refused as cut short.

    async def send_encoded(event: Event) -> None:
        if "headers" in event:
            event["headers"] = _retyped(event["headers"], _BINARY, _TEXT)
        if event.get("body"):
            event["body"] = binascii.b2a_base64(event["body"], newline=False)
        await send(event)

    scope = scope | {"headers": _retyped(scope["headers"], _TEXT, _BINARY)}
    return scope, receive_decoded, send_encoded


def _retyped(headers: Any, old: bytes, new: bytes) -> list[tuple[bytes, bytes]]:
    return [
        (name, value.replace(old, new, 1) if name == b"content-type" else value)
        for name, value in headers
        if name != b"content-length"
    ]
