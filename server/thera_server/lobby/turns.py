"""Whose turn it is in each of a player's matches, for one WatchLobby stream."""

from collections.abc import Iterable

from thera.v1.lobby_pb2 import MatchTurn
from thera.v1.match_pb2 import Match
from thera_server.errors import Refused
from thera_server.matches.cache import Cache, CachedMatch
from thera_server.matches.state import ACTIVE, MatchState
from thera_server.players.streams import Stream

MOST_FOLLOWED = 200


class TurnFollower:
    """A follower of matches. However many events come, a match is in the next response once."""

    def __init__(self, cache: Cache, stream: Stream) -> None:
        self._cache = cache
        self._stream = stream
        self._followed: dict[str, CachedMatch] = {}
        self._told: dict[str, tuple[int | None, bool]] = {}
        self.unread: set[str] = set()

    async def track(self, matches: Iterable[Match]) -> None:
        """Follow those of these that the player has under way, and let go of the others."""
        for match in matches:
            seated = any(seat.player == self._stream.player for seat in match.seats)
            if match.status != ACTIVE or not seated:
                self._drop(match.id)
            elif match.id not in self._followed and len(self._followed) < MOST_FOLLOWED:
                await self._follow(match.id)

    def take(self) -> list[MatchTurn]:
        changed = [self._followed[match_id] for match_id in self.unread]
        self.unread.clear()
        self._told.update({match.id: (match.to_move, match.begun) for match in changed})
        return [
            MatchTurn(
                match_id=match.id,
                version=match.version,
                to_move=match.to_move,
                left_ms=match.due_ms - self._cache.elapsed_ms(match),
            )
            for match in changed
            if match.to_move is not None
        ]

    def close(self) -> None:
        for match_id in list(self._followed):
            self._drop(match_id)

    def advanced(self, match: MatchState, shared: bytes) -> None:
        if (match.to_move, match.begun) != self._told.get(match.id):
            self.unread.add(match.id)
            self._stream.wake_after_others()

    def lost(self, error: Refused) -> None:
        self._stream.end(error)

    async def _follow(self, match_id: str) -> None:
        if match := await self._cache.find(match_id, listen=True):
            self._cache.follow(match, self)
            self._followed[match_id] = match
            self.unread.add(match_id)

    def _drop(self, match_id: str) -> None:
        if match := self._followed.pop(match_id, None):
            self._cache.unfollow(match, self)
        self._told.pop(match_id, None)
        self.unread.discard(match_id)
