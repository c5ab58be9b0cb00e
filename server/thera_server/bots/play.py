"""The Play stream: all of one bot's actions come in on it, and all its updates go out."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from dataclasses import dataclass

from thera.v1 import match_pb2 as pb
from thera.v1.match_service_pb2 import ActRequest, PlayRequest, PlayResponse, Refusal
from thera.v1.match_service_pb2 import Terms as TermsMessage
from thera_games.game import GameError
from thera_server.bots.challenges import ChallengeResponder
from thera_server.bots.pace import Pace
from thera_server.bots.practice import Practice
from thera_server.bots.terms import Terms
from thera_server.errors import BadRequest, LimitReached, Refused, StoreUnavailable
from thera_server.games.catalogue import Catalogue
from thera_server.limits import Limits
from thera_server.lobby.presence import Presence, Subscription
from thera_server.matches import updates
from thera_server.matches.added.narrator import Narrator, UpdateSender
from thera_server.matches.cache import Cache, CachedMatch
from thera_server.matches.referee import Referee
from thera_server.matches.state import ACTIVE, FINISHED, MatchState
from thera_server.players.backlog import Backlog
from thera_server.players.streams import Stream
from thera_server.tasks import Tasks

_LONGEST_ECHO = 64
_LONGEST_HOLD_SECONDS = 0.025
"""Updates wait no longer for a commit, or a slow one would delay the bot's other matches."""
_MOST_HELD = 256
"""This many updates are sent without waiting, so that the bot has work during the next commit."""


@dataclass(frozen=True)
class PlayStreams:
    """Serves the Play streams of a node."""

    limits: Limits
    tasks: Tasks
    cache: Cache
    referee: Referee
    presence: Presence
    catalogue: Catalogue
    narrator: Narrator
    new_responder: Callable[
        [str, Terms, Callable[[pb.Match], None], Practice, bool], ChallengeResponder
    ]

    async def play(
        self,
        stream: Stream,
        player: str,
        requests: AsyncIterator[PlayRequest],
        count_refusal: Callable[[Refused], Refused],
    ) -> AsyncGenerator[bytes]:
        """`count_refusal` returns the refusal to send: RATE_LIMITED, if there were too many."""
        first = await _first_request(requests, stream)
        terms = await Terms.read(self.limits, self.catalogue, first.terms)
        session = _PlaySession(self, stream, player, terms, count_refusal)
        with stream.closing(session.close) as held:
            async with self.presence.keep_online(session.subscription):
                stream.check()
                session.start()
                held.callback(asyncio.create_task(session.read(first, requests)).cancel)
                yield session.take()
                while session.backlog.parts or not session.finished:
                    if session.ready:
                        stream.check()
                        yield session.take()
                    else:
                        await stream.wait()
                stream.check()


async def _first_request(requests: AsyncIterator[PlayRequest], stream: Stream) -> PlayRequest:
    """Waits on the stream, so that a node that stops does not wait for a silent client."""
    reading = asyncio.ensure_future(anext(requests, None))
    reading.add_done_callback(lambda _: stream.wake())
    with stream.closing(reading.cancel):
        await stream.wait()
        first = await reading
    if first is None or not first.HasField("terms"):
        raise BadRequest("The first request on a Play stream must have terms, even empty ones.")
    return first


class _PlaySession:
    """One Play stream: it passes actions to the referee, and gathers updates to send."""

    def __init__(
        self,
        node: PlayStreams,
        stream: Stream,
        player: str,
        terms: Terms,
        count_refusal: Callable[[Refused], Refused],
    ) -> None:
        self._node = node
        self._sender = UpdateSender(node.narrator)
        self._forms = terms.forms
        self._stream = stream
        self._player = player
        self._count_refusal = count_refusal
        self._house = house = bool(stream.identity and stream.identity.house)
        self._matches: dict[str, CachedMatch] = {}
        self._pace = Pace(house=house)
        self._practice = practice = Practice(
            node.cache, node.referee, node.tasks, player, self._matches, self._catch_up
        )
        offer = terms.offer(self._pace.conduct(terms.max_matches))
        self.subscription = subscription = Subscription(stream, player, self._changed, offer)
        self.responder = node.new_responder(player, terms, subscription.notice, practice, house)
        self.backlog = Backlog(stream, node.limits.max_backlog_kb)
        self.ready = False
        """Whether to send the backlog. A message costs more than many updates do, so while actions
        of this bot are being committed, it waits for the updates that they are about to make."""
        self.finished = False
        """The bot has closed its side, and all its actions have been answered."""
        self._committing: set[int] = set()
        """The batches of actions that are worth waiting for."""
        self._batches = self._unanswered = 0
        self._hold: asyncio.TimerHandle | None = None
        self._answered: asyncio.Future[None] | None = None
        self._started = self._closed = False

    def start(self) -> None:
        """Call once the subscription has heard of the matches that were under way already."""
        self._started = True
        self.responder.start()

    def take(self) -> bytes:
        """All that is ready, as one response."""
        response = self.backlog.take()
        if self._hold:
            self._hold.cancel()
            self._hold = None
        self.ready = bool(self.backlog.parts)
        return response

    def close(self) -> None:
        self._closed = True
        self.responder.stop()
        self._practice.close()
        self.backlog.clear()
        while self._matches:
            self._node.cache.unfollow(self._matches.popitem()[1], self)

    def advanced(self, match: MatchState, shared: bytes) -> None:
        seat = match.players.index(self._player)
        if match.summary_changed and match.id in self._matches:
            self._node.cache.unfollow(self._matches.pop(match.id), self)
        if match.id in self._practice.held:  # The bot may not have heard of this match yet.
            shared += updates.first_part(match, 0)
        self._tell(match, shared, seat)

    def lost(self, error: Refused) -> None:
        self._stream.end(error)

    async def read(self, first: PlayRequest, requests: AsyncIterator[PlayRequest]) -> None:
        try:
            self._submit(first.actions)
            async for request in requests:
                if self._pace.hear():
                    self._announce()
                if request.HasField("terms"):
                    await self._adopt(request.terms)
                self._submit(request.actions)
                if self._unanswered >= self._node.limits.max_batch:
                    await self._until_answered()
            await self._until_answered()
            await asyncio.gather(*map(asyncio.shield, self._sender.waiting.values()))
        except Refused as refusal:
            self.lost(refusal)
        except GameError as error:
            self.lost(Refused.by_rules(error))
        finally:
            self.finished = True
            self._stream.wake()

    async def _adopt(self, message: TermsMessage) -> None:
        terms = await Terms.read(self._node.limits, self._node.catalogue, message)
        self._forms = terms.forms
        self.responder.adopt(terms)
        self._announce()

    def _announce(self) -> None:
        terms = self.responder.terms
        offer = terms.offer(self._pace.conduct(terms.max_matches))
        if offer != self.subscription.offer:
            self._node.presence.change_offer(self.subscription, offer)

    def _submit(self, actions: Sequence[ActRequest]) -> None:
        self._stream.check()
        if len(actions) > (most := self._node.limits.max_batch):
            raise LimitReached(
                f"A request may have at most {most} actions (max_batch): send fewer."
            )
        if actions:
            self._unanswered += len(actions)
            self._batches += 1
            self._committing.add(self._batches)
            # As a list, since each pass over the field would wrap them anew.
            self._node.tasks.spawn(self._act(actions[:], self._batches))

    async def _act(self, actions: Sequence[ActRequest], batch: int) -> None:
        try:
            refusals = await self._node.referee.act(self._player, actions)
            for action, refusal in zip(actions, refusals, strict=True):
                if refusal:
                    self._refuse(action, refusal)
        except StoreUnavailable as error:
            self.lost(error)  # Its next stream tells the bot what became of its actions.
        finally:
            self._committing.discard(batch)
            if self.backlog.parts:
                self._release()
            self._unanswered -= len(actions)
            if not self._unanswered and self._answered and not self._answered.done():
                self._answered.set_result(None)

    async def _until_answered(self) -> None:
        if self._unanswered:
            self._answered = asyncio.get_running_loop().create_future()
            await self._answered

    def _refuse(self, action: ActRequest, refusal: Refused) -> None:
        refusal = self._count_refusal(refusal)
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
        called = match.tournament_id and any(s.reserved_for == self._player for s in match.seats)
        if called and not self._house:
            owner = self._stream.identity and self._stream.identity.owner
            self._practice.notice(match, is_own=match.creator in (self._player, owner))
        self.responder.notice(match)
        has_begun = not was_active and match.status in (ACTIVE, FINISHED)
        if has_begun and any(seat.player == self._player for seat in match.seats):
            # An earlier stream may have seen more of an older match than this node's copy has.
            if self._started and (followed := self._node.cache.followed(match.id, match.version)):
                self._follow(followed)
            else:
                self._node.tasks.spawn(self._read_and_follow(match.id))

    def _follow(self, match: CachedMatch) -> None:
        seat = match.seat_of(self._player)
        if self._closed or match.id in self._matches or match.state is None or seat is None:
            return
        if not match.over:
            self._node.cache.follow(match, self)
            self._matches[match.id] = match
        self._catch_up(match)

    def _catch_up(self, match: CachedMatch) -> None:
        elapsed_ms = self._node.cache.elapsed_ms(match)
        first = updates.shared_part(match) + updates.first_part(match, elapsed_ms)
        self._tell(match, first, match.players.index(self._player))

    def _tell(self, match: MatchState, shared: bytes, seat: int) -> None:
        if match.setup.tournament:
            if self._pace.observe(match, seat):
                self._announce()
        elif self._practice.on_hold and self._practice.hold(match, seat):
            return
        self._sender.tell(match, shared, seat, self._forms, self._send)

    async def _read_and_follow(self, match_id: str) -> None:
        try:
            if match := await self._node.cache.find(match_id, listen=True):
                self._follow(match)
        except StoreUnavailable as error:
            self.lost(error)

    def _release(self) -> None:
        self.ready = True
        self._stream.wake()

    def _stop_waiting(self) -> None:
        self._committing.clear()  # A slow game's action holds up other matches only once.
        self._release()

    def _send(self, part: bytes) -> None:
        if self._closed:
            return
        if not self.ready:
            if not self._committing or len(self.backlog.parts) >= _MOST_HELD:
                self._release()
            elif self._hold is None:
                loop = asyncio.get_running_loop()
                self._hold = loop.call_later(_LONGEST_HOLD_SECONDS, self._stop_waiting)
        self.backlog.add(part)
