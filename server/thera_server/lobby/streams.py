"""The lobby's streams for people: their own matches, and one seek."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import closing

from thera.v1.error_pb2 import ERROR_REASON_MATCH_NOT_FOUND, ERROR_REASON_SLOW_READER
from thera.v1.lobby_pb2 import SeekMatchRequest, SeekMatchResponse, WatchLobbyResponse
from thera.v1.match_pb2 import Match
from thera_server.errors import BadRequest, Refused
from thera_server.lobby.matchmaker import MatchKind, Matchmaker, Seek
from thera_server.lobby.presence import Presence, Subscription
from thera_server.lobby.turns import TurnFollower
from thera_server.matches.cache import Cache
from thera_server.matches.listings import engaged
from thera_server.matches.seating import Seating
from thera_server.players.streams import Stream

# These keep a response below the 4 MiB that gRPC clients accept by default.
_MOST_UNREAD = 5000
_MOST_CHALLENGES = 2000


async def watch_lobby(
    presence: Presence, cache: Cache, stream: Stream, player: str, with_turns: bool
) -> AsyncGenerator[bytes]:
    unread: dict[str, Match] = {}

    def changed(match: Match, _was_active: bool) -> None:
        if len(unread) >= _MOST_CHALLENGES and player not in engaged(match):
            return  # Others must not be able to end this stream by their challenges.
        if len(unread) < _MOST_UNREAD:
            unread[match.id] = match
            stream.wake()
        else:
            stream.end(Refused(ERROR_REASON_SLOW_READER, "Too much news went unread: reconnect."))

    async with presence.keep_online(Subscription(stream, player, changed)):
        with closing(TurnFollower(cache, stream)) as turns:
            while True:
                matches = list(unread.values())
                unread.clear()
                if with_turns:
                    await turns.track(matches)
                yield WatchLobbyResponse(matches=matches, turns=turns.take()).SerializeToString()
                while await stream.wait() and not unread and not turns.unread:
                    pass


async def seek_match(
    seating: Seating,
    matchmaker: Matchmaker,
    stream: Stream,
    player: str,
    wanted: MatchKind,
    request: SeekMatchRequest,
) -> AsyncGenerator[bytes]:
    if request.waited_ms < 0 or (request.lease_ms and request.lease_ms < 1000):
        raise BadRequest("A lease_ms must be at least 1000, and a waited_ms cannot be negative.")
    no_room = await seating.room_for_new(player)
    # With no room it is only looked up, since a repeat must still lead to its match.
    seek = Seek(player, wanted, stream.wake, request.request_id, withdrawn=no_room is not None)
    seek.since -= request.waited_ms / 1000
    matchmaker.enter(seek)
    loop, seconds = asyncio.get_running_loop(), request.lease_ms / 1000
    lease = loop.call_later(seconds, matchmaker.withdraw, seek) if seconds else None
    try:
        await matchmaker.visit(wanted)
        if no_room and seek.match is None:
            raise no_room
        yield b""
        while not seek.settled:
            if not await stream.wait():
                yield b""
        if seek.withdrawn and seek.match is None:
            return
    finally:
        if lease:
            lease.cancel()
        matchmaker.withdraw(seek)
    if seek.match is None:
        raise Refused(
            ERROR_REASON_MATCH_NOT_FOUND, "The match of that seek has been deleted: seek again."
        )
    yield SeekMatchResponse(match=seek.match).SerializeToString()
