"""Which tournament each player is playing for, and which is next in line."""

from collections.abc import Collection, Sequence

from thera_server.store import keys
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.scripts import Script

_BOOK, _REBOOK = Script("book"), Script("rebook")
_BOOKING_MS = 10_000
"""Long enough for another node to take over from a driver that has died."""
_IN_LINE_MS = 1500


class PlayerBookings:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    async def book(
        self, tournament_id: str, waiting_since_ms: int, matches: Sequence[Sequence[str]]
    ) -> set[str]:
        """Books each match whose players are all free. Returns the players who are not."""
        players = [player for match in matches for player in match]
        script_keys = [key for p in players for key in (keys.booking(p), keys.next_booking(p))]
        rank = f"{waiting_since_ms:015d}{tournament_id}"
        busy = await self._redis.call(
            *_BOOK(script_keys, tournament_id, rank, _BOOKING_MS, _IN_LINE_MS, *map(len, matches))
        )
        return {player for player, is_busy in zip(players, busy, strict=True) if is_busy}

    async def rebook(
        self, tournament_id: str, kept: Collection[str], freed: Collection[str]
    ) -> None:
        script_keys = list(map(keys.booking, (*kept, *freed)))
        await self._redis.call(*_REBOOK(script_keys, tournament_id, _BOOKING_MS, len(kept)))

    async def elsewhere(self, tournament_id: str, players: Sequence[str]) -> set[str]:
        """Those of the players whom another tournament has."""
        found = await self._redis.call("MGET", *map(keys.booking, players)) if players else []
        ours = (None, tournament_id.encode())
        return {player for player, each in zip(players, found, strict=True) if each not in ours}
