"""Keeps connections that send nothing, or half a request, from using up a node's open files."""

import asyncio
import resource
from typing import ClassVar

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

REQUEST_SECONDS = 20.0
"""From a connection's opening, or a later request's first byte, to that request's last."""

_MOST_WAITING = 4096


class BoundedProtocol(H11Protocol):
    """uvicorn times only the silence between requests. An answer under way is never touched."""

    _waiting: ClassVar[dict["BoundedProtocol", None]] = {}
    """The connections that have no whole request to answer, oldest first."""

    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait(timed=True)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self.conn.their_state in (h11.IDLE, h11.SEND_BODY):
            self._wait(timed=True)
        elif self.cycle and self.cycle.response_complete:
            self._wait(timed=True)  # The rest of a request that has been refused already.
        else:
            self._stop_waiting()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.conn.their_state in (h11.IDLE, h11.SEND_BODY):
            self._wait(timed=self.conn.their_state is h11.SEND_BODY or any(self.conn.trailing_data))

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def _wait(self, *, timed: bool) -> None:
        if timed and self._deadline is None:
            self._deadline = self.loop.call_later(REQUEST_SECONDS, self.transport.abort)
        self._waiting.setdefault(self)
        open_files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = min(_MOST_WAITING, open_files // 4) if open_files > 0 else _MOST_WAITING
        while len(self._waiting) > most:
            oldest = next(iter(self._waiting))
            oldest._stop_waiting()
            oldest.transport.abort()

    def _stop_waiting(self) -> None:
        self._waiting.pop(self, None)
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None
