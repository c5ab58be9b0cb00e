"""Every update of all a player's matches on one stream, which a cursor resumes on any node.

Each match is read as WatchMatch reads it. The directory says which matches there are: those that
are open, and those that have ended since the cursor's mark. A match stays in the cursor until it
has been told to its end and the directory can name it no more, so none is told twice.
"""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial

from thera.v1.error_pb2 import ERROR_REASON_INVITATION_NEEDED, ERROR_REASON_UNSUPPORTED_MATCH
from thera.v1.lobby_pb2 import WatchLobbyResponse
from thera.v1.match_pb2 import Update
from thera.v1.match_service_pb2 import WatchMatchResponse
from thera_server.errors import Refused
from thera_server.lobby.cursor import Cursor
from thera_server.lobby.presence import Presence, Subscription
from thera_server.matches.cache import Cache
from thera_server.matches.listings import Listings, members
from thera_server.matches.reader import MatchReader
from thera_server.matches.state import MatchState
from thera_server.matches.updates import Forms
from thera_server.players.streams import Stream
from thera_server.store.directory import Directory

_MOST_WITH_CHALLENGES = 200
"""Others' challenges are taken up only below this many matches, which keeps the cursor short."""
_ENDED_AT_ONCE = 20
_AUDIT_EVERY_SECONDS = 5.0
"""The directory is read this often in any case, since a notice can be lost."""


@dataclass(frozen=True)
class Inboxes:
    directory: Directory
    cache: Cache
    listings: Listings
    reader: MatchReader
    presence: Presence

    def watch(
        self, stream: Stream, player: str, cursor: str, forms: Forms
    ) -> AsyncGenerator[bytes]:
        return _Inbox(self, stream, player, Cursor.read(cursor), forms).responses()


class _Inbox:
    def __init__(
        self, parts: Inboxes, stream: Stream, player: str, cursor: Cursor, forms: Forms
    ) -> None:
        self._parts = parts
        self._stream = stream
        self._player = player
        self._cursor = cursor
        self._forms = forms
        self._listed: set[str] = set()
        """The matches that the directory may name again."""
        self._has_backlog = False
        self._is_stale = False
        self._audit: asyncio.TimerHandle | None = None
        self._tellers: dict[str, asyncio.Task[bool]] = {}
        self._ready: deque[tuple[Update, asyncio.Event]] = deque()
        """At most one update of each match. Its teller waits for the event."""
        self._done: deque[str] = deque()

    async def responses(self) -> AsyncGenerator[bytes]:
        subscription = Subscription(self._stream, self._player, lambda *_: self._mark_stale())
        try:
            async with self._parts.presence.keep_online(subscription):
                yield self._response(gap=await self._read_directory())
                while True:
                    self._stream.check()
                    if self._done:
                        self._settle(self._done.popleft())
                    elif self._is_stale:
                        if await self._read_directory():
                            yield self._response(gap=True)
                    elif self._ready:
                        update, sent = self._ready.popleft()
                        self._cursor.versions[update.match_id] = update.version
                        yield self._response(update)
                        sent.set()
                    elif not await self._stream.wait():
                        yield b""
        finally:
            if self._audit:
                self._audit.cancel()
            for teller in self._tellers.values():
                teller.cancel()
            await asyncio.gather(*self._tellers.values(), return_exceptions=True)

    def _response(self, update: Update | None = None, *, gap: bool = False) -> bytes:
        response = WatchLobbyResponse(update=update, cursor=str(self._cursor), gap=gap)
        return response.SerializeToString()

    def _mark_stale(self) -> None:
        self._is_stale = True
        self._stream.wake()

    async def _read_directory(self) -> bool:
        """Take up the matches that are new. Returns whether some ends may have been missed."""
        self._is_stale = False
        if self._audit:
            self._audit.cancel()
        self._audit = asyncio.get_running_loop().call_later(_AUDIT_EVERY_SECONDS, self._mark_stale)
        cursor, asked = self._cursor, self._cursor.mark
        own = await self._parts.directory.own_matches(self._player, asked)
        room = max(0, _ENDED_AT_ONCE - len(self._tellers.keys() - own.open))
        ends, backlog = own.ends[:room], own.ends[room:]
        cursor.mark = ends[-1][0] if ends else own.mark
        self._listed = {*own.open, *(match_id for _, match_id in backlog)}
        self._has_backlog = bool(backlog)

        for match_id in [*(match_id for _, match_id in ends), *own.engaged]:
            cursor.versions.setdefault(match_id, 0)
        for match_id in own.open:
            if len(cursor.versions) < _MOST_WITH_CHALLENGES:
                cursor.versions.setdefault(match_id, 0)
        if not asked:
            for match in await asyncio.gather(*map(self._parts.cache.find, cursor.versions)):
                if match:
                    cursor.versions[match.id] = match.version - 1
        for match_id in cursor.versions:
            if match_id not in self._tellers:
                self._tellers[match_id] = teller = asyncio.create_task(self._tell(match_id))
                teller.add_done_callback(partial(self._note_done, match_id))
        return asked not in ("", own.mark)

    def _note_done(self, match_id: str, _teller: object) -> None:
        self._done.append(match_id)
        self._stream.wake()

    def _settle(self, match_id: str) -> None:
        """Raises what its teller did. A match that stays in the cursor gets a new teller later."""
        if self._tellers.pop(match_id).result() and match_id not in self._listed:
            del self._cursor.versions[match_id]
            self._is_stale |= self._has_backlog

    async def _tell(self, match_id: str) -> bool:
        """Send a match's updates. Returns whether the player will have no more of them."""
        if (match := await self._parts.cache.find(match_id, listen=True)) is None:
            return await self._tell_without_log(match_id)
        if not self._has_part(match):
            return True
        sent = self._cursor.versions[match_id]
        after = sent if sent <= match.version else match.version - 1
        stream = Stream(self._stream.kind, self._stream.identity, None)
        responses = self._parts.reader.watch(stream, match_id, after, "", self._forms)
        try:
            async with aclosing(responses):
                async for response in responses:
                    await self._send(WatchMatchResponse.FromString(response).update)
                    if not self._has_part(match):
                        break
        except Refused as refusal:
            if refusal.reason == ERROR_REASON_UNSUPPORTED_MATCH:
                return False  # One match must not keep the player from all their others.
            if refusal.reason != ERROR_REASON_INVITATION_NEEDED:  # They have left a private match.
                raise
        return True

    async def _tell_without_log(self, match_id: str) -> bool:
        """A match that was damaged has only its summary left, and one that was deleted nothing."""
        (match,) = await self._parts.listings.summaries([match_id])
        if match is None or self._player not in members(match):
            return True
        if not match.HasField("end_time"):
            return False
        if match.version != self._cursor.versions[match_id]:
            last = Update(
                match_id=match_id, version=match.version, status=match.status, match=match
            )
            if self._forms.text:
                last.ending.CopyFrom(await self._parts.listings.ending(match))
            await self._send(last)
        return True

    def _has_part(self, match: MatchState) -> bool:
        if self._player in match.players:  # Their handed-in bot may be playing in their place.
            return match.seat_of(self._player) is not None
        return self._player in (*match.players, *match.setup.reserved, match.setup.creator)

    async def _send(self, update: Update) -> None:
        self._ready.append((update, sent := asyncio.Event()))
        self._stream.wake()
        await sent.wait()
