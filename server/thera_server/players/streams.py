"""The open streams of a node: how many each caller may have, and how they are ended."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from thera.v1.error_pb2 import ERROR_REASON_NODE_DRAINING
from thera_server import metrics
from thera_server.errors import BadRequest, LimitReached, Refused, StoreUnavailable
from thera_server.limits import Limits
from thera_server.players.accounts import Accounts, Identity

HEARTBEAT_SECONDS = 15.0
_LOBBY_KINDS = ("SeekMatch", "WatchLobby")
"""These cost work while they are quiet, so each has a lower limit of its own."""


def heartbeat_seconds(request: object) -> float | None:
    """The quiet time after which a stream's request wants a heartbeat, if it wants any."""
    ms: int = getattr(request, "heartbeat_ms", 0)
    if ms and not 1000 <= ms <= 15_000:
        raise BadRequest("The heartbeat_ms must be from 1000 to 15000, or zero.")
    return (ms / 1000 or HEARTBEAT_SECONDS) if getattr(request, "heartbeats", False) else None


class Stream:
    """One open streaming call. The call waits on it, and others wake it or end it."""

    __slots__ = ("_heartbeat", "_held", "_waiter", "_woken", "error", "identity", "kind")

    def __init__(self, kind: str, identity: Identity | None, heartbeat: float | None) -> None:
        self.kind = kind
        self.identity = identity
        self.error: Refused | None = None
        self._held = ExitStack()
        self._heartbeat = heartbeat
        self._woken = False
        self._waiter: asyncio.Future[None] | None = None

    @property
    def player(self) -> str | None:
        return self.identity.player if self.identity else None

    def wake(self) -> None:
        self._woken = True
        self._release()

    def wake_after_others(self) -> None:
        """Wake it later, so that the stream of the seat whose clock is running is written first."""
        asyncio.get_running_loop().call_soon(self.wake)

    def end(self, error: Refused) -> None:
        self.error = self.error or error
        self._held.close()
        self.wake()

    def closing(self, close: Callable[[], object]) -> ExitStack:
        """Calls `close` after a block, or when the stream ends: a write in the block may hang."""
        self._held.callback(close)
        return self._held

    def check(self) -> None:
        if self.error:
            raise self.error

    async def wait(self) -> bool:
        """Sleep until woken, or until a heartbeat is due (False). Raises what ended the stream."""
        if not self._woken:
            loop = asyncio.get_running_loop()
            self._waiter = loop.create_future()
            timer = loop.call_later(self._heartbeat, self._release) if self._heartbeat else None
            try:
                await self._waiter
            finally:
                self._waiter = None
                if timer:
                    timer.cancel()
        woken, self._woken = self._woken, False
        self.check()
        return woken

    def _release(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)


def _draining() -> Refused:
    return Refused(ERROR_REASON_NODE_DRAINING, "This node is shutting down: reconnect.")


class Streams:
    def __init__(self, limits: Limits, accounts: Accounts) -> None:
        self._limits = limits
        self._accounts = accounts
        self._owners: Counter[str] = Counter()
        self.open_now: set[Stream] = set()
        self.draining = False

    @contextmanager
    def open(
        self, kind: str, identity: Identity | None, address: str, heartbeat: float | None = None
    ) -> Iterator[Stream]:
        if self.draining:
            raise _draining()
        owner = identity.player if identity else f"@{address}"
        setting = "max_streams" if identity else "max_anonymous_streams"
        if identity and kind in _LOBBY_KINDS:
            owner, setting = f"{owner} {kind}", "max_lobby_streams"
        if self._owners[owner] >= (most := getattr(self._limits, setting)):
            raise LimitReached(f"You may have {most} streams open at once ({setting}): close one.")
        stream, gauge = Stream(kind, identity, heartbeat), metrics.STREAMS.labels(kind)
        self._owners[owner] += 1
        self.open_now.add(stream)
        gauge.inc()
        try:
            yield stream
        finally:
            gauge.dec()
            self.open_now.discard(stream)
            self._owners[owner] -= 1
            if not self._owners[owner]:
                del self._owners[owner]

    def drain(self) -> None:
        self.draining = True
        for stream in self.open_now:
            stream.end(_draining())

    def distrust(self) -> None:
        """End the streams that remember what the store may have lost. Their clients reconnect.

        A WatchMatch remembers only a log and a token, and both are checked again.
        """
        for stream in list(self.open_now):
            if stream.kind != "WatchMatch":
                stream.end(StoreUnavailable("The store has restarted or failed over: reconnect."))

    async def end_revoked(self) -> None:
        """End the streams of banned players and replaced tokens."""

        async def confirm(stream: Stream, identity: Identity) -> None:
            try:
                await self._accounts.confirm(identity)
            except StoreUnavailable:
                pass
            except Refused as refusal:
                stream.end(refusal)

        await asyncio.gather(
            *(
                confirm(stream, stream.identity)
                for stream in self.open_now
                if stream.identity and not stream.error
                if not self._accounts.is_current(stream.identity)
            )
        )
