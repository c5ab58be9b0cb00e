"""Who is online, and at which node."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from thera_server.store import keys
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.scripts import Script

_ANNOUNCE, _HEARTBEAT = Script("announce"), Script("heartbeat")
_KEYS = [keys.NODES, keys.ONLINE, keys.BOTS, keys.TERMS]


class Offer(NamedTuple):
    """What a bot's Play stream accepts."""

    games: Sequence[str]
    packed_terms: bytes


class Announcement(NamedTuple):
    """What one player has at this node."""

    player: str
    online: bool
    offer: Offer | None
    new_stream: bool


class OnlinePlayers:
    def __init__(self, redis: RedisClient, node: str) -> None:
        self._redis = redis
        self._node = node

    async def announce(self, players: Sequence[Announcement]) -> list[bool]:
        """For each, whether the player's newest Play stream is at another node."""
        entries = [" ".join([self._node, *e.offer.games]) if e.offer else "" for e in players]
        standing = await self._redis.pipeline(
            [
                _ANNOUNCE(
                    _KEYS,
                    *(self._node, keys.NOTICES, each.player.lower(), int(each.online)),
                    *(entry, int(each.new_stream), each.offer.packed_terms if each.offer else b""),
                )
                for each, entry in zip(players, entries, strict=True)
            ]
        )
        return [ours != theirs.decode() for ours, theirs in zip(entries, standing, strict=True)]

    async def heartbeat(
        self, state: Literal["busy", "idle", "gone"], editions: Sequence[str] = ()
    ) -> bool:
        """Whether this node had been given up for dead."""
        command = _HEARTBEAT([*_KEYS, keys.EDITIONS], self._node, state, " ".join(editions))
        return bool(await self._redis.call(*command))

    async def page(self, after: str, size: int) -> tuple[dict[str, list[str] | None], bool]:
        """Players by name, each with their Play stream's games; and whether there may be more."""
        entries = await self._redis.call(
            "ZRANGEBYLEX", keys.ONLINE, f"({after}!", "+", "LIMIT", 0, size
        )
        players = list(dict.fromkeys(entry.split()[0].decode() for entry in entries))
        bots = await self._redis.call("HMGET", keys.BOTS, *players) if players else []
        games = [bot and bot.decode().split()[1:] for bot in bots]
        return dict(zip(players, games, strict=True)), len(entries) == size
