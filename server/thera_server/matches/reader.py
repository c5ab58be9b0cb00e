"""Following one match: its past by replay, then each update as it comes.

All who see a match alike share one feed, so an update is built once however many spectators it has.
"""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Iterable
from copy import copy
from dataclasses import dataclass, field
from functools import partial

from thera.v1.match_pb2 import Update
from thera.v1.match_service_pb2 import GetMatchResponse
from thera_games.records import Record
from thera_server.errors import BadRequest, Refused
from thera_server.matches import decisions, records, updates
from thera_server.matches.added.narrator import Narrator, UpdateSender
from thera_server.matches.cache import Cache, CachedMatch
from thera_server.matches.listings import Listings
from thera_server.matches.state import WAITING, MatchState
from thera_server.matches.updates import Forms
from thera_server.players.accounts import Accounts
from thera_server.players.streams import Stream
from thera_server.tasks import Tasks


@dataclass(slots=True, eq=False, repr=False)
class _FeedEntry:
    """A link of a feed. Each reader holds the last that it has sent, so older ones are freed."""

    response: bytes = b""
    """Empty while it waits for an added game's process."""
    next: "_FeedEntry | None" = None


class _Pacer:
    """Wakes one spectator in every other turn of the event loop, so that players go between them.

    grpc.aio gets a byte from its poller for each finished write, and reads one a turn. Any faster,
    and that socket fills, so that the players' calls queue behind the spectators'.
    """

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._queue: deque[Stream] = deque()

    def wake(self, streams: Iterable[Stream]) -> None:
        idle = not self._queue
        self._queue.extend(streams)
        if idle and self._queue:
            self._tasks.spawn(self._run())

    async def _run(self) -> None:
        while self._queue:
            await asyncio.sleep(0)
            await asyncio.sleep(0)
            self._queue.popleft().wake()


@dataclass(slots=True, eq=False)
class _Feed:
    seat: int | None
    forms: Forms
    pacer: _Pacer
    sender: UpdateSender
    last: _FeedEntry = field(default_factory=_FeedEntry)
    readers: set[Stream] = field(default_factory=set)
    waiting: set[Stream] = field(default_factory=set)

    def advanced(self, match: MatchState, shared: bytes) -> None:
        # The entry takes its place now, so that a reader who joins later does not get it twice.
        self.last.next = self.last = entry = _FeedEntry()
        fill = partial(self._fill, entry, match.to_move)
        self.sender.tell(match, shared, self.seat, self.forms, fill)

    def _fill(self, entry: _FeedEntry, to_move: int | None, response: bytes) -> None:
        entry.response = response
        waiting, self.waiting = self.waiting, set()
        if self.seat is None:
            self.pacer.wake(waiting)
            return
        for stream in waiting:
            (stream.wake if to_move == self.seat else stream.wake_after_others)()

    def lost(self, error: Refused) -> None:
        for stream in list(self.readers):
            stream.end(error)


class MatchReader:
    def __init__(
        self, cache: Cache, tasks: Tasks, narrator: Narrator, listings: Listings, accounts: Accounts
    ) -> None:
        self._accounts = accounts
        self._cache = cache
        self._listings = listings
        self._narrator = narrator
        self._pacer = _Pacer(tasks)

    async def get(self, player: str | None, match_id: str, code: str, forms: Forms) -> bytes:
        match = await self._cache.fresh(match_id)
        decisions.check_access(match, player, await self._code(match, player, code))
        await self._narrator.confirm(match, player)
        response = await self._newest(copy(match), match.seat_of(player), forms)
        setup = match.setup
        if player == setup.creator and match.status == WAITING and "" in setup.reserved:
            response += GetMatchResponse(invitation_code=setup.invitation_code).SerializeToString()
        return response

    async def export(self, player: str | None, match_id: str, code: str) -> Record:
        match = await self._cache.fresh(match_id)
        decisions.check_export(match, player, await self._code(match, player, code))
        return records.record(match)

    async def watch(
        self, stream: Stream, match_id: str, after: int, code: str, forms: Forms
    ) -> AsyncGenerator[bytes]:
        if after < 0:
            raise BadRequest("The after_version cannot be negative.")
        player, sent = stream.player, after
        match = await self._cache.fresh(match_id, listen=True)
        if match.added or match.setup.trial_of:
            code = await self._code(match, player, code)
            decisions.check_access(match, player, code)
            await self._narrator.confirm(match, player)
            match = await self._cache.fresh(match_id, listen=True)
        # One round for each seat that the watcher has: until the start, that can change.
        while True:
            decisions.check_access(match, player, code)
            decisions.check_version(match, sent)
            seat = match.seat_of(player)
            shared_forms = forms if seat is not None else Forms(text=forms.text)
            feed = self._join(match, seat, shared_forms, stream)
            try:
                entry, reached = feed.last, match.version
                async for response in self._past(copy(match), sent, seat, forms):
                    yield response
                    stream.check()
                sent = reached
                while sent < match.version or not match.over:
                    if entry.next is None or not entry.next.response:
                        feed.waiting.add(stream)
                        if not await stream.wait():
                            yield b""
                        continue
                    if match.seat_of(player) != seat or sent == after:
                        break
                    entry, sent = entry.next, sent + 1
                    if forms.text and match.over and sent == match.version:
                        yield entry.response + await self._ending(match)
                    else:
                        yield entry.response
                    stream.check()
                    if seat is None and entry.next is not None:
                        self._pacer.wake([stream])
                        await stream.wait()
                else:
                    return
            finally:
                self._leave(match, feed, stream)

    async def _code(self, match: MatchState, player: str | None, given: str) -> str:
        """The invitation code that a viewer has. A trial is open to its author's whole team."""
        if not (match.setup.trial_of and player):
            return given
        viewer, entrant = [await self._accounts.find(name) for name in (player, match.players[0])]
        return match.setup.invitation_code if viewer.author == entrant.author else given

    async def _past(
        self, match: MatchState, after: int, seat: int | None, forms: Forms
    ) -> AsyncGenerator[bytes]:
        """The updates from `after` to the match's version, each built when it is asked for."""
        why_not = ""
        for then in MatchState.replay(match.id, match.log) if after < match.version - 1 else ():
            if after < then.version < match.version:
                own, why_not = await self._narrator.own_part(then, seat, forms, why_not, match.over)
                first = updates.first_part(then, 0) if then.version == after + 1 else b""
                yield updates.framed(updates.shared_part(then) + own + first)
        if after < match.version:
            yield await self._newest(match, seat, forms)

    async def _newest(self, match: MatchState, seat: int | None, forms: Forms) -> bytes:
        """The match's newest update, with the fields that a receiver's first update has."""
        shared = updates.shared_part(match)
        own, _ = await self._narrator.own_part(match, seat, forms)
        first = updates.first_part(match, self._cache.elapsed_ms(match))
        ending = await self._ending(match) if forms.text and match.over else b""
        return updates.framed(shared + own + first) + ending

    async def _ending(self, match: MatchState) -> bytes:
        """To append to the response that has the match's last update, with which it merges."""
        ending = await self._listings.ending(updates.summary(match))
        return updates.framed(Update(ending=ending).SerializeToString())

    def _join(self, match: CachedMatch, seat: int | None, forms: Forms, stream: Stream) -> _Feed:
        for feed in match.followers:
            if isinstance(feed, _Feed) and (feed.seat, feed.forms) == (seat, forms):
                break
        else:
            feed = _Feed(seat, forms, self._pacer, UpdateSender(self._narrator))
            self._cache.follow(match, feed)
        feed.readers.add(stream)
        return feed

    def _leave(self, match: CachedMatch, feed: _Feed, stream: Stream) -> None:
        feed.readers.discard(stream)
        feed.waiting.discard(stream)
        if not feed.readers:
            self._cache.unfollow(match, feed)
