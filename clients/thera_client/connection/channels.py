"""Channels to a server's nodes, and the one policy for trying again."""

import asyncio
import logging
import random
import re
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import grpc
from grpc import StatusCode
from grpc.aio import AioRpcError, UnaryStreamMultiCallable, UnaryUnaryMultiCallable

from thera.v1 import (
    game_pb2_grpc,
    lobby_pb2_grpc,
    match_service_pb2_grpc,
    player_pb2_grpc,
    runner_pb2_grpc,
    submission_pb2_grpc,
    tournament_pb2_grpc,
)
from thera_client.connection.addresses import Address
from thera_client.errors import TheraError
from thera_games.text import as_sentence
from thera_system.decoding import decode_unicode
from thera_system.text import printable

log = logging.getLogger("thera_client")

Request = TypeVar("Request")
Response = TypeVar("Response")
Metadata: TypeAlias = tuple[tuple[str, str], ...]

ATTEMPT_SECONDS = 10.0
FIRST_PAUSE_SECONDS = 0.05
LONGEST_PAUSE_SECONDS = 0.5
"""gRPC's own pause between connection attempts is as long again."""

CHANNEL_OPTIONS = {
    # Servers refuse pings under 2 s apart. A silent connection is given up in about 6 s, which
    # is well within the time for which a silent node stops the clocks.
    "grpc.keepalive_time_ms": 2500,
    "grpc.keepalive_timeout_ms": 3000,
    "grpc.http2.ping_timeout_ms": 3000,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 400,
    # Despite its name, this is how long one connection attempt may take.
    "grpc.min_reconnect_backoff_ms": 5000,
    "grpc.dns_min_time_between_resolutions_ms": 1000,
    # Otherwise all clients in a process share one connection, and its back-off.
    "grpc.use_local_subchannel_pool": 1,
    "grpc.max_receive_message_length": 64 * 2**20,
}

_BROKEN = (
    StatusCode.UNAVAILABLE,
    StatusCode.DEADLINE_EXCEEDED,
    StatusCode.CANCELLED,
    StatusCode.INTERNAL,
)


class Node:
    """The services at one address."""

    def __init__(self, address: Address, trusted: bytes | None) -> None:
        options = list(CHANNEL_OPTIONS.items())
        if address.is_local:
            options.append(("grpc.enable_http_proxy", 0))
        # Without a scheme, a host named "unix" would be taken for one.
        target = f"dns:///{address.target}"
        self.address = address
        self.channel = (
            grpc.aio.secure_channel(target, grpc.ssl_channel_credentials(trusted), options)
            if address.tls
            else grpc.aio.insecure_channel(target, options)
        )
        self.games = game_pb2_grpc.GameServiceStub(self.channel)
        self.lobby = lobby_pb2_grpc.LobbyServiceStub(self.channel)
        self.matches = match_service_pb2_grpc.MatchServiceStub(self.channel)
        self.players = player_pb2_grpc.PlayerServiceStub(self.channel)
        self.runners = runner_pb2_grpc.RunnerServiceStub(self.channel)
        self.submissions = submission_pb2_grpc.SubmissionServiceStub(self.channel)
        self.tournaments = tournament_pb2_grpc.TournamentServiceStub(self.channel)


class Connection:
    """Keeps to one node until it fails, then moves to the next."""

    def __init__(self, addresses: Sequence[Address], ca: Path | None, patience: float) -> None:
        self.addresses = addresses
        self.patience = patience
        self.has_answered = False
        self.connected = True
        self.reconnected_at = float("-inf")
        self._trusted = _read_certificates(ca) if ca and any(a.tls for a in addresses) else None
        self._nodes: dict[Address, Node] = {}
        self._current = 0
        self._closed = False

    @property
    def node(self) -> Node:
        if self._closed:
            raise RuntimeError("The client has been closed.")
        address = self.addresses[self._current]
        if address not in self._nodes:
            self._nodes[address] = Node(address, self._trusted)
        return self._nodes[address]

    def move_on(self, failed: Node) -> None:
        # Calls that fail together must not skip a node each.
        if self.addresses[self._current] == failed.address:
            self._current = (self._current + 1) % len(self.addresses)

    async def close(self) -> None:
        self._closed = True
        for node in self._nodes.values():
            await node.channel.close()

    async def call(
        self,
        method: "Callable[[Node], UnaryUnaryMultiCallable[Request, Response]]",
        request: Request,
        token: str | None = None,
        wait: float = 0,
    ) -> Response:
        """Make a call that is safe to repeat, until it is answered or patience runs out.

        `wait` is for how many seconds the server may hold the call on purpose.
        """
        retry = Retry(self, self.patience)
        while True:
            node = self.node
            try:
                response = await method(node)(
                    request, metadata=bearer(token), timeout=ATTEMPT_SECONDS + wait
                )
            except AioRpcError as error:
                await retry.after(error, node)
            else:
                retry.succeeded()
                return response

    async def stream(
        self,
        method: "Callable[[Node], UnaryStreamMultiCallable[Request, Response]]",
        request: Request,
        token: Callable[[], str | None],
        resume: Callable[[Node], Awaitable[None]] | None = None,
    ) -> AsyncGenerator[tuple[Response, bool], None]:
        """Yield each response, and whether it is the first since the stream was (re)opened.

        After a break `resume` is called, and the request is sent again as it then stands.
        """
        retry, call = Retry(self), None
        while True:
            node, first = self.node, True
            try:
                if resume and call:
                    await resume(node)
                call = method(node)(request, metadata=bearer(token()))
                async for response in call:
                    retry.succeeded()
                    yield response, first
                    first = False
            except AioRpcError as error:
                await retry.after(error, node)
            else:
                return
            finally:
                if call:
                    call.cancel()  # gRPC leaves an abandoned stream open


class Retry:
    """The failures of one call or stream."""

    def __init__(self, connection: Connection, patience: float = float("inf")) -> None:
        self._connection = connection
        self._patience = patience
        self._failures = 0
        self._failing_since = 0.0
        self._pause = FIRST_PAUSE_SECONDS

    def succeeded(self) -> None:
        self._failures, self._pause = 0, FIRST_PAUSE_SECONDS
        self._connection.has_answered = True
        if not self._connection.connected:
            self._connection.connected = True
            self._connection.reconnected_at = time.monotonic()
            log.warning("Connected again.")

    async def after(self, error: AioRpcError, node: Node) -> None:
        """Return when it is time to try again, or raise the error as a `TheraError`."""
        reason, details = _reason(error), error.details() or error.code().name
        if not _is_passing(error, reason):
            if reason:
                self.succeeded()
            raise TheraError(reason or error.code().name, as_sentence(details)) from None
        self._connection.has_answered |= bool(reason)
        await self.pause(node, reason, details)

    async def pause(self, node: Node, reason: str, details: str) -> None:
        connection = self._connection
        connection.move_on(node)
        if not self._failures:
            self._failing_since = time.monotonic()
        self._failures += 1
        tried_all = self._failures % len(connection.addresses) == 0
        if not connection.has_answered:
            if tried_all:
                raise TheraError("UNREACHABLE", _no_server(connection.addresses, details)) from None
            return
        if tried_all and time.monotonic() - self._failing_since >= self._patience:
            gone = f"The server at {node.address} has stopped answering."
            raise TheraError(
                reason or "UNREACHABLE", as_sentence(details) if reason else gone
            ) from None
        if connection.connected:
            connection.connected = False
            why = as_sentence(details) if reason else f"Lost touch with {node.address}."
            log.warning("%s Trying again.", printable(why))
        if tried_all:
            await asyncio.sleep(self._pause * random.uniform(0.5, 1))
            self._pause = min(2 * self._pause, LONGEST_PAUSE_SECONDS)


class StreamEnding:
    """How a two-way stream ended.

    If a write fails just as the server ends the stream, grpc.aio overwrites the server's status
    with INTERNAL. A bot that so missed STREAM_REPLACED would reconnect and oust its successor.
    Only a done callback is sure to run between the two.
    """

    def __init__(self, call: grpc.aio.Call) -> None:
        self._first: AioRpcError | None = None
        call.add_done_callback(self._note)

    def _note(self, call: grpc.aio.Call) -> None:
        self._first = AioRpcError(
            _at_once(call.code()),
            grpc.aio.Metadata(),
            _at_once(call.trailing_metadata()),
            _at_once(call.details()),
            None,
        )

    def explain(self, error: AioRpcError) -> AioRpcError:
        return self._first if self._first and _reason(self._first) else error


def _at_once(getter: Coroutine[Any, Any, Response]) -> Response:
    """The result of a coroutine that has nothing to wait for."""
    try:
        getter.send(None)
    except StopIteration as finished:
        return cast(Response, finished.value)
    raise RuntimeError("A call that has ended has no status.")


def bearer(token: str | None) -> Metadata:
    return (("authorization", f"Bearer {token}"),) if token else ()


def _reason(error: AioRpcError) -> str:
    pairs = cast(Metadata, tuple(error.trailing_metadata() or ()))
    return dict(pairs).get("thera-reason", "")


def _is_passing(error: AioRpcError, reason: str) -> bool:
    if reason:
        return error.code() is StatusCode.UNAVAILABLE or reason == "SLOW_READER"
    # gRPC reports some broken connections as UNKNOWN.
    return error.code() in _BROKEN or "Stream removed" in (error.details() or "")


def _no_server(addresses: Sequence[Address], details: str) -> str:
    where = ", ".join(map(str, addresses))
    if re.search("CERTIFICATE_VERIFY|certificate|verification", details):
        return (
            f"The certificate of {where} is not trusted, or is for another host: "
            "name its authority's file with --ca or THERA_CA."
        )
    if re.search("(?i)ssl|tls", details.replace(addresses[-1].host, "")):
        return f"The server at {where} does not speak TLS: leave out the address's scheme."
    if re.search("(?i)socket closed|reset by peer|http/?1|end of tcp|parsing", details):
        return (
            f"What answers at {where} does not speak plain gRPC: "
            "check the port, and write grpcs://HOST:PORT if the server uses TLS."
        )
    return (
        f"No server answers at {where}: start one with `thera serve --house-bots`, "
        "or name another with --server or THERA_SERVER."
    )


def _read_certificates(path: Path) -> bytes:
    try:
        text = decode_unicode(path.expanduser().read_bytes())
        return text[text.index("-----BEGIN CERTIFICATE-----") :].encode()
    except OSError as error:
        message = f"The CA file {path} cannot be read: {error.strerror}."
    except ValueError:
        message = f"The CA file {path} holds no PEM certificate."
    raise TheraError("BAD_SETTING", message)
