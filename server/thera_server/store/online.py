"""Who is online, and at which node."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from thera_server.store import keys
from thera_server.store.redis_client import RedisClient
from thera_server.store.scripts import Script

_ANNOUNCE, _HEARTBEAT = Script("announce"), Script("heartbeat")
_KEYS = [keys.NODES, keys.ONLINE, keys.BOTS, keys.TERMS]


@dataclass(frozen=True, slots=True)
class Entry:
    """What one player has at this node."""

    player: str
    online: bool
    games: Sequence[str] | None
    """What their Play stream accepts. None if they have no such stream here."""
    new_stream: bool
    terms: bytes = b""
    """Of that stream, for tournaments."""


class OnlinePlayers:
    def __init__(self, redis: RedisClient, node: str) -> None:
        self._redis = redis
        self._node = node

    async def announce(self, players: Sequence[Entry]) -> list[bool]:
        """For each, whether the player's newest Play stream is at another node."""
        entries = [
            "" if each.games is None else " ".join([self._node, *each.games]) for each in players
        ]
        standing = await self._redis.pipeline(
            [
                _ANNOUNCE(
                    _KEYS,
                    *(self._node, keys.NOTICES, each.player.lower(), int(each.online)),
                    *(entry, int(each.new_stream), each.terms),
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
