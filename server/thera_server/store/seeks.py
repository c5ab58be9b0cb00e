"""Pools of seeks, and pairings on their way to a bucket."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

from thera_server.store import keys
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.scripts import Script

_SEEK, _PAIR = Script("seek"), Script("pair")


@dataclass(frozen=True, slots=True)
class Seeker:
    player: str
    skill: float
    waited_ms: int
    remember_seconds: int
    """How long after its pairing the seek still leads to its match."""


class Seeks:
    def __init__(self, redis: RedisClient, node: str) -> None:
        self._redis = redis
        self._node = node

    async def visit(
        self, pool: str, ours: Mapping[str, Seeker | None]
    ) -> tuple[dict[str, str], dict[str, Seeker]]:
        """Keep our seeks in a pool, and withdraw those given as None.

        Returns the match of each of ours that has been paired, and everyone's that still wait.
        """
        arguments = []
        for seek, seeker in ours.items():
            arguments += [seek, json.dumps(asdict(seeker)) if seeker else ""]
        script_keys = [keys.seeks(pool), keys.NODES, *map(keys.paired, ours)]
        now, matches, stored = await self._redis.call(*_SEEK(script_keys, self._node, *arguments))
        waiting = {}
        for key, text in _pairs(stored):
            terms = json.loads(text)
            waiting[key.decode()] = Seeker(
                terms["player"], terms["skill"], now - terms["since_ms"], terms["remember_seconds"]
            )
        paired = {seek: match.decode() for seek, match in zip(ours, matches, strict=True) if match}
        return paired, waiting

    async def pair(self, pool: str, seeks: Sequence[str], match_id: str, setup: bytes) -> bool:
        script_keys = [keys.seeks(pool), keys.PAIRINGS, *map(keys.paired, seeks)]
        return bool(await self._redis.call(*_PAIR(script_keys, match_id, setup, *seeks)))

    async def pairings(self) -> dict[str, bytes]:
        found = await self._redis.call("HGETALL", keys.PAIRINGS)
        return {match_id.decode(): setup for match_id, setup in _pairs(found)}

    async def forget(self, match_id: str) -> None:
        await self._redis.call("HDEL", keys.PAIRINGS, match_id)


def _pairs(fields: Sequence[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """A hash, as Redis lists it."""
    return zip(fields[::2], fields[1::2], strict=True)
