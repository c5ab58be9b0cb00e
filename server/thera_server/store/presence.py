"""Who is online, and at which node."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from thera_server.store import keys
from thera_server.store.link import Link, Script

_ATTEND, _ROLL_CALL = Script("attend"), Script("roll_call")
_KEYS = [keys.NODES, keys.ONLINE, keys.BOTS]


@dataclass(frozen=True, slots=True)
class Attendance:
    """What one player has at this node."""

    player: str
    online: bool
    games: Sequence[str] | None
    """What their Play stream accepts. None if they have no such stream here."""
    new_stream: bool


class Presence:
    def __init__(self, link: Link, node: str) -> None:
        self._link = link
        self._node = node

    async def announce(self, attendances: Sequence[Attendance]) -> list[bool]:
        """For each, whether the player's newest Play stream is at another node."""
        entries = [
            "" if each.games is None else " ".join([self._node, *each.games])
            for each in attendances
        ]
        standing = await self._link.pipeline(
            [
                _ATTEND(
                    _KEYS,
                    *(self._node, keys.NOTICES, each.player.lower(), int(each.online)),
                    *(entry, int(each.new_stream)),
                )
                for each, entry in zip(attendances, entries, strict=True)
            ]
        )
        return [ours != theirs.decode() for ours, theirs in zip(entries, standing, strict=True)]

    async def roll_call(self, state: Literal["busy", "idle", "gone"]) -> bool:
        """Whether this node had been given up for dead."""
        return bool(await self._link.call(*_ROLL_CALL(_KEYS, self._node, state)))

    async def page(self, after: str, size: int) -> tuple[dict[str, list[str] | None], bool]:
        """Players by name, each with their Play stream's games; and whether there may be more."""
        entries = await self._link.call(
            "ZRANGEBYLEX", keys.ONLINE, f"({after}!", "+", "LIMIT", 0, size
        )
        players = list(dict.fromkeys(entry.split()[0].decode() for entry in entries))
        bots = await self._link.call("HMGET", keys.BOTS, *players) if players else []
        games = [bot and bot.decode().split()[1:] for bot in bots]
        return dict(zip(players, games, strict=True)), len(entries) == size
