"""A bot's whole life on one stream."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from functools import partial

from thera.v1 import match_pb2 as pb
from thera.v1.error_pb2 import ERROR_REASON_MATCH_NOT_FOUND, ERROR_REASON_SLOW_READER
from thera.v1.match_service_pb2 import ActRequest, PlayRequest, PlayResponse, Refusal
from thera_games.game import GameError
from thera_server.errors import BadRequest, LimitReached, Refused, StoreUnavailable
from thera_server.limits import Limits
from thera_server.lobby.attendance import Agenda, Attendance
from thera_server.lobby.matchmaker import Matchmaker
from thera_server.lobby.steward import Steward
from thera_server.lobby.terms import Terms
from thera_server.matches import updates
from thera_server.matches.cache import Cache, Live
from thera_server.matches.referee import Offer, Referee, all_taken
from thera_server.matches.seating import Seating
from thera_server.matches.table import ACTIVE, FINISHED, Table
from thera_server.matches.watching import Watching
from thera_server.players.streams import Stream
from thera_server.tasks import Tasks

_LARGEST_RESPONSE = 1 << 20
"""Well below the 4 MiB that gRPC clients accept by default."""
_LONGEST_ECHO = 64
_LONGEST_HOLD_SECONDS = 0.025
"""So that a slow commit does not keep a bot from its turns in other matches."""


@dataclass(frozen=True, slots=True)
class Club:
    """The parts of a node that a Play stream uses."""

    limits: Limits
    tasks: Tasks
    cache: Cache
    referee: Referee
    watching: Watching
    seating: Seating
    attendance: Attendance
    matchmaker: Matchmaker


async def play(
    club: Club,
    stream: Stream,
    player: str,
    requests: AsyncIterator[PlayRequest],
    account_for: Callable[[Refused], Refused],
) -> AsyncGenerator[bytes]:
    """`account_for` counts a refusal, and returns the one to send."""
    opening = asyncio.create_task(_first_request(requests, stream))
    reader: asyncio.Task[object] = opening
    session = None
    try:
        await stream.wait()
        first = await opening
        session = _Session(club, stream, player, Terms.read(first.terms, club.limits), account_for)
        async with club.attendance.attend(session.agenda):
            stream.check()
            session.steward.start()
            reader = asyncio.create_task(session.read(first, requests))
            yield session.take()
            while session.backlog or not session.finished:
                if session.ready:
                    stream.check()
                    yield session.take()
                else:
                    await stream.wait()
            stream.check()
    finally:
        reader.cancel()
        if session:
            session.close()


async def _first_request(requests: AsyncIterator[PlayRequest], stream: Stream) -> PlayRequest:
    try:
        first = await anext(requests, None)
    finally:
        stream.wake()
    if first is None or not first.HasField("terms"):
        raise BadRequest("the first request on a Play stream must have terms, even empty ones")
    return first


class _Session:
    def __init__(
        self,
        club: Club,
        stream: Stream,
        player: str,
        terms: Terms,
        account_for: Callable[[Refused], Refused],
    ) -> None:
        self._club = club
        self._stream = stream
        self._player = player
        self._account_for = account_for
        self.agenda = Agenda(stream, player, self._changed)
        self.steward = Steward(
            player, terms, club.seating, club.matchmaker, club.tasks, self.agenda.notice
        )
        self.backlog: deque[bytes] = deque()
        self.ready = False
        """Whether to send the backlog. A message costs more than many updates do, so while actions
        of this bot are being committed, it waits for the updates that they are about to make."""
        self.finished = False
        """The bot has closed its side, and all its actions have been answered."""
        self._room = 1024 * club.limits.max_backlog_kb
        self._tables: dict[str, Live] = {}
        self._offers = self._unanswered = 0
        self._hold: asyncio.TimerHandle | None = None
        self._answered: asyncio.Future[None] | None = None
        self._closed = False
        self._adopt(terms)
        stream.on_end = self.close

    def take(self) -> bytes:
        """All that is ready, as one response."""
        parts, size = [], 0
        while self.backlog and size < _LARGEST_RESPONSE:
            parts.append(part := self.backlog.popleft())
            size += len(part)
        self._room += size
        if self._hold:
            self._hold.cancel()
            self._hold = None
        self.ready = bool(self.backlog)
        return b"".join(parts)

    def close(self) -> None:
        self._closed, self._stream.on_end = True, None
        self.steward.stop()
        self.backlog.clear()
        while self._tables:
            self._club.cache.unfollow(self._tables.popitem()[1], self)

    def advanced(self, table: Table, shared: bytes) -> None:
        seat = table.players.index(self._player)
        if table.reshaped and table.id in self._tables:
            self._club.cache.unfollow(self._tables.pop(table.id), self)
        self._send(updates.framed(shared + updates.own_part(table, seat, self._forms)))

    def lost(self, error: Refused) -> None:
        self._stream.end(error)

    async def read(self, first: PlayRequest, requests: AsyncIterator[PlayRequest]) -> None:
        try:
            self._submit(first.actions)
            async for request in requests:
                if request.HasField("terms"):
                    self._adopt(Terms.read(request.terms, self._club.limits))
                    self._club.attendance.announce(self._player)
                    self.steward.review()
                self._submit(request.actions)
                if self._unanswered >= self._club.limits.max_batch:
                    await self._until_answered()
            await self._until_answered()
        except Refused as refusal:
            self.lost(refusal)
        except GameError as error:
            self.lost(Refused.by_rules(error))
        finally:
            self.finished = True
            self._stream.wake()

    def _adopt(self, terms: Terms) -> None:
        self._forms = terms.forms
        self.steward.terms = terms
        self.agenda.games = () if terms.ignore_challenges else terms.games

    def _submit(self, actions: Sequence[ActRequest]) -> None:
        self._stream.check()
        if len(actions) > (most := self._club.limits.max_batch):
            raise LimitReached(f"a request may have at most {most} actions (max_batch)")
        if actions:
            self._unanswered += len(actions)
            self._offers += 1
            requests = actions[:]  # A list, since each pass over the field would wrap them anew.
            offer = self._club.referee.offer(self._player, requests)
            offer.add_done_callback(partial(self._offered, requests))

    def _offered(self, actions: Sequence[ActRequest], offer: Offer) -> None:
        self._offers -= 1
        if self.backlog:
            self._release()
        if all_taken(offer):
            self._count_answered(len(actions))
        else:
            self._club.tasks.spawn(self._answer(actions, offer))

    async def _until_answered(self) -> None:
        if self._unanswered:
            self._answered = asyncio.get_running_loop().create_future()
            await self._answered

    async def _answer(self, actions: Sequence[ActRequest], offer: Offer) -> None:
        try:
            refusals = await self._club.referee.conclude(self._player, actions, offer)
            for action, refusal in zip(actions, refusals, strict=True):
                if refusal:
                    self._refuse(action, refusal)
        except StoreUnavailable as error:
            self.lost(error)  # Its next stream tells the bot what became of its actions.
        finally:
            self._count_answered(len(actions))

    def _count_answered(self, actions: int) -> None:
        self._unanswered -= actions
        if not self._unanswered and self._answered and not self._answered.done():
            self._answered.set_result(None)

    def _refuse(self, action: ActRequest, refusal: Refused) -> None:
        refusal = self._account_for(refusal)
        message = Refusal(
            match_id=action.match_id[:_LONGEST_ECHO],
            version=action.version,
            reason=refusal.reason,
            message=refusal.message,
        )
        self._send(PlayResponse(refusals=[message]).SerializeToString())

    def _changed(self, match: pb.Match, was_active: bool) -> None:
        if self._closed:
            return
        self.steward.notice(match)
        seated = any(seat.player == self._player for seat in match.seats)
        if seated and not was_active and match.status in (ACTIVE, FINISHED):
            self._club.tasks.spawn(self._sit(match.id))

    async def _sit(self, match_id: str) -> None:
        cache = self._club.cache
        try:
            table = await cache.fresh(match_id, listen=True)
            seat = table.seat_of(self._player)
            if self._closed or match_id in self._tables or table.state is None or seat is None:
                return
            if not table.over:
                cache.follow(table, self)
                self._tables[match_id] = table
            self._send(self._club.watching.newest(table, seat, self._forms))
        except Refused as error:
            if error.reason != ERROR_REASON_MATCH_NOT_FOUND:
                self.lost(error)

    def _release(self) -> None:
        self.ready = True
        self._stream.wake()

    def _send(self, part: bytes) -> None:
        if self._closed:
            return
        self.backlog.append(part)
        if not self.ready:
            if not self._offers:
                self._release()
            elif self._hold is None:
                loop = asyncio.get_running_loop()
                self._hold = loop.call_later(_LONGEST_HOLD_SECONDS, self._release)
        self._room -= len(part)
        if self._room < 0:
            most = self._club.limits.max_backlog_kb
            message = f"over {most} KiB of updates went unread (max_backlog_kb); reconnect"
            self.lost(Refused(ERROR_REASON_SLOW_READER, message))
