"""What a two-way stream has yet to send, as pieces that join into one response."""

from collections import deque

from thera.v1.error_pb2 import ERROR_REASON_SLOW_READER
from thera_server.errors import Refused
from thera_server.players.streams import Stream

_LARGEST_RESPONSE = 1 << 20
"""Well below the 4 MiB that gRPC clients accept by default."""


class Backlog:
    def __init__(self, stream: Stream, most_kb: int) -> None:
        self.parts: deque[bytes] = deque()
        self._stream = stream
        self._most_kb = most_kb
        self._size = 0

    def add(self, part: bytes) -> None:
        """Ends the stream if too much has gone unread."""
        self.parts.append(part)
        self._size += len(part)
        if self._size > 1024 * self._most_kb:
            message = (
                f"Over {self._most_kb} KiB of updates went unread (max_backlog_kb): reconnect."
            )
            self._stream.end(Refused(ERROR_REASON_SLOW_READER, message))

    def take(self) -> bytes:
        """As much as fits in one response."""
        if self._size < _LARGEST_RESPONSE:
            response = b"".join(self.parts)
            self.clear()
            return response
        parts, size = [], 0
        while size < _LARGEST_RESPONSE:
            parts.append(part := self.parts.popleft())
            size += len(part)
        self._size -= size
        return b"".join(parts)

    def clear(self) -> None:
        self.parts.clear()
        self._size = 0
