"""Creating matches and following them to their records, all on one RunMatches stream."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import aclosing, suppress
from typing import TypeAlias

from grpc.aio import AioRpcError, StreamStreamCall

from thera.v1 import match_service_pb2 as service
from thera.v1.match_pb2 import EVENT_KIND_ACTED
from thera.v1.match_service_pb2 import CreateMatchRequest, CreationRefusal, MatchReport
from thera_client.calls import watching
from thera_client.connection.channels import Connection, bearer
from thera_client.errors import TheraError
from thera_client.messages import is_over, reason_name

_Call: TypeAlias = "StreamStreamCall[service.RunMatchesRequest, service.RunMatchesResponse]"
_Inbox: TypeAlias = asyncio.Queue[MatchReport | CreationRefusal | None]
"""None means that the stream has broken."""

_LARGEST_BATCH = 64
"""Even with chosen deals, so many creations fit in a server's usual max_message_kb."""


class ReportStream:
    """One stream for all matches. If it breaks, each of its matches goes on by its own calls.

    Those calls retry, resume and explain their errors, so the stream need not.
    """

    def __init__(self, connection: Connection, token: Callable[[], str | None]) -> None:
        self._connection = connection
        self._token = token
        self._inboxes: dict[str, _Inbox] = {}
        self._unsent: list[CreateMatchRequest] = []
        self._has_unsent = asyncio.Event()
        self._stream: asyncio.Task[None] | None = None

    async def run(self, request: CreateMatchRequest) -> AsyncGenerator[MatchReport, None]:
        """See `Client.run_match`."""
        heard = 0
        inbox = self._submit(request)
        try:
            while report := await inbox.get():
                if isinstance(report, CreationRefusal):
                    raise TheraError(reason_name(report.reason), report.message)
                if is_over(report.update) and not report.record:
                    break
                heard = report.update.version
                yield report
                if report.record:
                    return
        finally:
            self._inboxes.pop(request.request_id, None)
        async with aclosing(self._run_alone(request)) as reports:
            async for later in reports:
                if later.update.version > heard or later.record:
                    yield later

    async def close(self) -> None:
        if self._stream:
            self._stream.cancel()
            await asyncio.wait([self._stream])

    def _submit(self, request: CreateMatchRequest) -> _Inbox:
        if self._stream is None:
            call = self._connection.node.matches.RunMatches(metadata=bearer(self._token()))
            self._stream = asyncio.create_task(self._receive(call))
        self._inboxes[request.request_id] = inbox = _Inbox()
        self._unsent.append(request)
        self._has_unsent.set()
        return inbox

    async def _receive(self, call: _Call) -> None:
        sender = asyncio.create_task(self._send(call))
        try:
            with suppress(AioRpcError):
                async for response in call:
                    self._deliver(response.reports)
                    self._deliver(response.refusals)
        finally:
            call.cancel()
            sender.cancel()
            self._stream = None
            self._unsent.clear()
            while self._inboxes:
                self._inboxes.popitem()[1].put_nowait(None)

    def _deliver(self, everything: Iterable[MatchReport | CreationRefusal]) -> None:
        for report in everything:
            if inbox := self._inboxes.get(report.request_id):
                inbox.put_nowait(report)

    async def _send(self, call: _Call) -> None:
        with suppress(AioRpcError, asyncio.InvalidStateError):  # The reader learns of it too.
            while await self._has_unsent.wait():
                batch = self._unsent[:_LARGEST_BATCH]
                del self._unsent[:_LARGEST_BATCH]
                if not self._unsent:
                    self._has_unsent.clear()
                wanted = [each for each in batch if each.request_id in self._inboxes]
                await call.write(service.RunMatchesRequest(creations=wanted))

    async def _run_alone(self, request: CreateMatchRequest) -> AsyncGenerator[MatchReport, None]:
        connection, token = self._connection, self._token
        created = await connection.call(lambda node: node.matches.CreateMatch, request, token())
        watch = service.WatchMatchRequest(match_id=created.match.id)
        async with aclosing(watching.watch(connection, watch, token)) as updates:
            async for update in updates:
                if update.event.kind == EVENT_KIND_ACTED and not is_over(update):
                    continue
                report = MatchReport(update=update, request_id=request.request_id)
                if update.version == 1:
                    report.invitation_code = created.invitation_code
                if is_over(update):
                    export = service.ExportMatchRequest(match_id=update.match_id)
                    answer = await connection.call(lambda n: n.matches.ExportMatch, export, token())
                    report.record = answer.record
                yield report
