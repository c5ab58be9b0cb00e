"""The RunMatches stream: an organiser's creations come in, and reports of their matches go out."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from dataclasses import dataclass
from functools import partial

from thera.v1.match_service_pb2 import (
    CreateMatchRequest,
    CreationRefusal,
    MatchReport,
    RunMatchesRequest,
    RunMatchesResponse,
)
from thera_games.game import GameError
from thera_server.errors import BadRequest, LimitReached, Refused, StoreUnavailable
from thera_server.limits import Limits
from thera_server.matches import records, updates
from thera_server.matches.added.narrator import Narrator, UpdateSender
from thera_server.matches.cache import Cache, CachedMatch
from thera_server.matches.seating import LONGEST_REQUEST_ID, Seating
from thera_server.matches.state import ACTED, MatchState
from thera_server.players.backlog import Backlog
from thera_server.players.rate_limits import RateLimit
from thera_server.players.streams import Stream

_CREATED_AT_ONCE = 128
"""Matches are created in batches of this size, so that others' actions are served in between."""


@dataclass(frozen=True)
class RunMatchesStreams:
    """Serves the RunMatches streams of a node."""

    limits: Limits
    cache: Cache
    seating: Seating
    narrator: Narrator
    creations: RateLimit

    async def run(
        self,
        stream: Stream,
        player: str,
        requests: AsyncIterator[RunMatchesRequest],
        count_refusal: Callable[[Refused | GameError], Refused],
    ) -> AsyncGenerator[bytes]:
        session = _RunSession(self, stream, player, count_refusal)
        with stream.closing(session.close) as held:
            held.callback(asyncio.create_task(session.read(requests)).cancel)
            while session.is_reading or session.is_busy:
                await session.create_some()
                stream.check()
                if session.backlog.parts:
                    yield session.backlog.take()
                elif session.wanted.empty() and (session.is_reading or session.is_busy):
                    await stream.wait()
            stream.check()


@dataclass(eq=False)
class _RunSession:
    """One stream. It follows each of its matches in the cache, from its creation to its end."""

    _node: RunMatchesStreams
    _stream: Stream
    _player: str
    _count_refusal: Callable[[Refused | GameError], Refused]

    def __post_init__(self) -> None:
        self.is_reading = True
        self.wanted: asyncio.Queue[CreateMatchRequest] = asyncio.Queue(_CREATED_AT_ONCE)
        self.backlog = Backlog(self._stream, self._node.limits.max_backlog_kb)
        self._matches: dict[str, tuple[CachedMatch, str]] = {}
        """The matches under way, each with its request's id."""
        self._sender = UpdateSender(self._node.narrator)

    @property
    def is_busy(self) -> bool:
        return bool(
            self._matches or self._sender.waiting or self.backlog.parts or self.wanted.qsize()
        )

    async def read(self, requests: AsyncIterator[RunMatchesRequest]) -> None:
        try:
            async for request in requests:
                if len(request.creations) > (most := self._node.limits.max_batch):
                    raise LimitReached(
                        f"A request may have at most {most} creations (max_batch): send fewer."
                    )
                for creation in request.creations:
                    await self.wanted.put(creation)
                    self._stream.wake()
        except Refused as refusal:
            self.lost(refusal)
        finally:
            self.is_reading = False
            self._stream.wake()

    async def create_some(self) -> None:
        batch = [self.wanted.get_nowait() for _ in range(self.wanted.qsize())]
        await asyncio.gather(*(self._create(each, ahead) for ahead, each in enumerate(batch)))

    def close(self) -> None:
        self.backlog.clear()
        while self._matches:
            _, (match, _) = self._matches.popitem()
            self._node.cache.unfollow(match, self)

    def advanced(self, match: MatchState, shared: bytes) -> None:
        if _is_reported(match) and match.id in self._matches:
            followed, request_id = self._matches[match.id]
            if match.over:
                del self._matches[match.id]
                self._node.cache.unfollow(followed, self)
            self._report(match, shared, request_id)

    def lost(self, error: Refused) -> None:
        self._stream.end(error)

    async def _create(self, request: CreateMatchRequest, ahead: int) -> None:
        node = self._node
        try:
            if not request.request_id:
                raise BadRequest("A creation on this stream needs a request_id.")
            node.creations.spend(self._player)
            created = await node.seating.create(self._player, request, ahead=ahead)
            self._follow(await node.cache.fresh(created.id, listen=True), request.request_id)
        except StoreUnavailable as error:
            self.lost(error)
        except (Refused, GameError) as error:
            refused = self._count_refusal(error)
            refusal = CreationRefusal(
                request_id=request.request_id[:LONGEST_REQUEST_ID],
                reason=refused.reason,
                message=refused.message,
            )
            self._send(RunMatchesResponse(refusals=[refusal]).SerializeToString())

    def _follow(self, match: CachedMatch, request_id: str) -> None:
        if match.id in self._matches or self._stream.error:
            return
        if not match.over:
            self._node.cache.follow(match, self)
            self._matches[match.id] = match, request_id
        past = MatchState.replay(match.id, match.log) if match.version > 1 else [match]
        for then in filter(_is_reported, past):
            self._report(then, updates.shared_part(then), request_id)

    def _report(self, match: MatchState, shared: bytes, request_id: str) -> None:
        rest = MatchReport(request_id=request_id)
        if match.over:
            rest.record = records.record(match).to_json()
        elif match.version == 1:
            rest.invitation_code = match.setup.invitation_code
        self._sender.tell(match, shared, None, updates.Forms(), partial(self._send_report, rest))

    def _send_report(self, rest: MatchReport, update: bytes) -> None:
        self._send(updates.framed(update + rest.SerializeToString()))

    def _send(self, part: bytes) -> None:
        if not self._stream.error:
            self.backlog.add(part)
            self._stream.wake()


def _is_reported(match: MatchState) -> bool:
    return match.event.kind != ACTED or match.summary_changed
