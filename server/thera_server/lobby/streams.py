"""The lobby's streams for people: their own matches, and one seek."""

from collections.abc import AsyncGenerator

from thera.v1.error_pb2 import ERROR_REASON_MATCH_NOT_FOUND, ERROR_REASON_SLOW_READER
from thera.v1.lobby_pb2 import SeekMatchResponse, WatchLobbyResponse
from thera.v1.match_pb2 import Match
from thera_games.match_request import MatchRequest
from thera_server.errors import Refused
from thera_server.lobby.matchmaker import Matchmaker, Seek
from thera_server.lobby.presence import Presence, Subscription
from thera_server.matches.listings import engaged
from thera_server.matches.seating import Seating
from thera_server.players.streams import Stream

# These keep a response below the 4 MiB that gRPC clients accept by default.
_MOST_UNREAD = 5000
_MOST_CHALLENGES = 2000


async def watch_lobby(presence: Presence, stream: Stream, player: str) -> AsyncGenerator[bytes]:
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
        while True:
            response = WatchLobbyResponse(matches=unread.values()).SerializeToString()
            unread.clear()
            yield response
            while await stream.wait() and not unread:
                pass


async def seek_match(
    seating: Seating,
    matchmaker: Matchmaker,
    stream: Stream,
    player: str,
    wanted: MatchRequest,
    request_id: str,
) -> AsyncGenerator[bytes]:
    no_room = await seating.room_for(player)
    # With no room it is only looked up, since a repeat must still lead to its match.
    seek = Seek(player, wanted, stream.wake, request_id, withdrawn=no_room is not None)
    matchmaker.enter(seek)
    try:
        await matchmaker.visit(wanted)
        if no_room and seek.match is None:
            raise no_room
        yield b""
        while not seek.settled:
            if not await stream.wait():
                yield b""
    finally:
        matchmaker.withdraw(seek)
    if seek.match is None:
        raise Refused(
            ERROR_REASON_MATCH_NOT_FOUND, "The match of that seek has been deleted: seek again."
        )
    yield SeekMatchResponse(match=seek.match).SerializeToString()
