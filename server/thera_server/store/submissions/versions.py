"""The records of versions. Whatever is large is a piece, which a record names by its digest."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from enum import Enum
from typing import NamedTuple

from thera.v1.submission_pb2 import VERSION_STATUS_PENDING, VersionStatus
from thera_server.store import keys
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.fields import known_fields
from thera_server.store.scripts import Script
from thera_server.store.submissions.pieces import piece_keys

_WRITE = Script("version_write")


class VersionId(NamedTuple):
    tournament_id: str
    player: str
    number: int

    def __str__(self) -> str:
        return f"{self.tournament_id} {self.player} {self.number}"

    @classmethod
    def parse(cls, text: str) -> "VersionId":
        tournament_id, player, number = text.split()
        return cls(tournament_id, player, int(number))


@dataclass(frozen=True, slots=True)
class Version:
    tournament_id: str
    player: str
    number: int
    author: str
    """Whose pieces it is made of."""
    request: str
    """Recognises a repeat of the call that made it."""
    digest: str
    created_ms: int
    size: int
    run: str
    build: str
    details: str
    """The digest of a thera.v1.Version with its files, its logs and what was left out."""
    built: str = ""
    """The digest of a thera.v1.Version with the files that its build left. Empty until then."""
    status: VersionStatus.ValueType = VERSION_STATUS_PENDING
    verdict: str = ""
    trial_match_id: str = ""
    stored: bytes = field(default=b"", compare=False, repr=False)
    """The record as it was read, which a change expects to find."""

    @property
    def id(self) -> VersionId:
        return VersionId(self.tournament_id, self.player, self.number)

    @property
    def pending(self) -> bool:
        return self.status == VERSION_STATUS_PENDING

    def pack(self) -> bytes:
        return json.dumps({k: v for k, v in asdict(self).items() if k != "stored"}).encode()

    @classmethod
    def unpack(cls, stored: bytes) -> "Version":
        return cls(**known_fields(cls, json.loads(stored)), stored=stored)


class Written(Enum):
    YES = b"written"
    CONFLICT = b"conflict"
    MISSING_PIECE = b"missing"


class VersionRecords:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    async def get(self, version: VersionId) -> Version | None:
        key = keys.versions(version.tournament_id, version.player)
        stored = await self._redis.call("HGET", key, version.number)
        return Version.unpack(stored) if stored else None

    async def of_entrant(self, tournament_id: str, player: str) -> list[Version]:
        stored = await self._redis.call("HVALS", keys.versions(tournament_id, player))
        return sorted(map(Version.unpack, stored), key=lambda version: version.number)

    async def entrants(self, tournament_id: str) -> list[str]:
        found = await self._redis.call("ZRANGE", keys.submitters(tournament_id), 0, -1)
        return [each.decode() for each in found]

    async def pending(self) -> list[VersionId]:
        found = await self._redis.call("ZRANGE", keys.PENDING_VERSIONS, 0, -1)
        return [VersionId.parse(each.decode()) for each in found]

    async def write(
        self, version: Version, gained: Collection[str], lost: Collection[str] = ()
    ) -> Written:
        """Takes the digests of the pieces that the version begins and ceases to use."""
        return await self._replace(version, version.pack(), gained, lost)

    async def delete(self, version: Version, lost: Collection[str]) -> Written:
        return await self._replace(version, b"", (), lost)

    async def _replace(
        self, version: Version, after: bytes, gained: Collection[str], lost: Collection[str]
    ) -> Written:
        tournament_id, player, number = version.id
        own_keys = keys.versions(tournament_id, player), keys.submitters(tournament_id)
        command = _WRITE(
            [*piece_keys(version.author), *own_keys, keys.PENDING_VERSIONS],
            *(version.author.lower(), player.lower(), number, str(version.id)),
            *(version.stored, after, int(bool(after) and version.pending)),
            *(" ".join(gained), " ".join(lost)),
        )
        return Written(await self._redis.call(*command))
