"""What every call passes, on any transport: its token, the limits, and the count of refusals."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from google.protobuf.descriptor import MethodDescriptor
from grpc import StatusCode

from thera.v1 import error_pb2 as why
from thera.v1 import runner_pb2
from thera_games.game import GameError
from thera_server import metrics
from thera_server.api.caller import Caller
from thera_server.errors import Refused
from thera_server.players.accounts import Accounts, Identity, only_an_apps
from thera_server.players.rate_limits import RateLimit
from thera_server.players.streams import Streams, heartbeat_seconds

_OF_RUNNERS = frozenset(runner_pb2.DESCRIPTOR.services_by_name["RunnerService"].methods_by_name)
"""Others' refusals at a runner's address must not cost it its leases."""
_WITHOUT_TOKEN = frozenset({"Register", "ReplaceToken", "ListGames", *_OF_RUNNERS})
"""These ignore the caller's token, or judge it themselves."""
_NEVER_TURNED_AWAY = frozenset({"Act", "Resign", "Play", "WatchMatch"})
"""A player needs these to act, so they are served even past the limit on refusals."""
_OPEN_TO_APPS = frozenset(
    {
        *("CreateMatch", "JoinMatch", "LeaveMatch", "DeclineMatch", "Rematch", "SeekMatch"),
        *("Act", "Resign", "Play", "GetMatch", "WatchMatch", "ListMatches", "ExportMatch"),
        *("TakeBack", "GetHint"),
        *("WatchLobby", "GetPlayer", "ListOnlinePlayers", "ListRatings", "ListLadders"),
        *(
            "GetTournament",
            "WatchTournament",
            "ListTournaments",
            "ListPairings",
            "GetProgress",
            "ExportTournament",
        ),
    }
)
"""An app's token opens only these, so a new call is closed to it until it is listed."""
_BLAMELESS = frozenset({why.ERROR_REASON_STALE_VERSION, why.ERROR_REASON_RATE_LIMITED})
_FINAL = frozenset(
    {why.ERROR_REASON_STREAM_REPLACED, why.ERROR_REASON_BANNED, why.ERROR_REASON_BAD_TOKEN}
)
"""A stream that ends with one of these must never be told to try again instead."""


@dataclass(frozen=True, slots=True)
class Method:
    descriptor: MethodDescriptor
    handle: Callable[[Any, Caller], Any]
    """Takes the request (on a two-way stream, an async iterator of them). Returns the serialized
    response, as an awaitable or, for a stream, an async generator, which must be closed. Raises
    `Refused`."""


@dataclass(slots=True)
class Call:
    gate: "Gate"
    method: str
    caller: Caller
    identity: Identity | None = None

    @property
    def viewer(self) -> str | None:
        return self.identity.player if self.identity else None

    @property
    def player(self) -> str:
        return self.signed_in.player

    @property
    def signed_in(self) -> Identity:
        if self.identity is None:
            raise Refused(
                why.ERROR_REASON_BAD_TOKEN,
                "This call needs a token: send the metadata 'authorization: Bearer TOKEN'.",
            )
        return self.identity

    def count_refusal(self, error: Refused | GameError) -> Refused:
        """Count a refusal. Past the caller's limit, it becomes RATE_LIMITED."""
        refusal = Refused.by_rules(error) if isinstance(error, GameError) else error
        final = self.identity is not None and refusal.reason in _FINAL
        if not (final or refusal.code == StatusCode.UNAVAILABLE or refusal.reason in _BLAMELESS):
            try:
                self.gate.refusals.spend(self._key)
            except Refused as limited:
                refusal = limited
        metrics.REFUSALS.labels(refusal.reason_name).inc()
        return refusal

    async def admit(self) -> None:
        if self.caller.token is not None and self.method not in _WITHOUT_TOKEN:
            self.identity = await self.gate.accounts.authenticate(self.caller.token)
            if self.identity.app and self.method not in _OPEN_TO_APPS:
                raise only_an_apps()
        is_playing = self.identity and self.method in _NEVER_TURNED_AWAY
        if not (is_playing or self.method in _OF_RUNNERS):
            self.gate.refusals.check(self._key)

    @property
    def _key(self) -> tuple[str, str]:
        return self.viewer or f"@{self.caller.address}", self.method


@dataclass(frozen=True)
class Gate:
    accounts: Accounts
    streams: Streams
    refusals: RateLimit

    def guard(self, descriptor: MethodDescriptor, serve: Callable[..., Any]) -> Method:
        """`serve` takes the request, the `Call` and, if it streams, its `Stream`."""
        name = descriptor.name

        async def unary(request: Any, caller: Caller) -> bytes:
            call = Call(self, name, caller)
            try:
                await call.admit()
                response = await serve(request, call)
            except (Refused, GameError) as error:
                raise call.count_refusal(error) from None
            return response if isinstance(response, bytes) else bytes(response.SerializeToString())

        async def streaming(request: Any, caller: Caller) -> AsyncGenerator[bytes]:
            call = Call(self, name, caller)
            try:
                await call.admit()
                quiet = heartbeat_seconds(request)
                with self.streams.open(name, call.identity, caller.address, quiet) as stream:
                    async with aclosing(serve(request, call, stream)) as responses:
                        async for response in responses:
                            if call.identity and not self.accounts.is_current(call.identity):
                                await self.accounts.confirm(call.identity)
                            yield response
            except (Refused, GameError) as error:
                raise call.count_refusal(error) from None

        return Method(descriptor, streaming if descriptor.server_streaming else unary)
