"""The queue of work for runners, and its leases. All of it follows from tournaments' logs."""

import asyncio
import json
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from thera_server.store import keys
from thera_server.store.connection.redis_client import RedisClient
from thera_server.store.fields import known_fields
from thera_server.store.scripts import Script
from thera_server.store.submissions.versions import VersionId

_ADD, _TAKE, _HOLD = Script("work_add"), Script("work_take"), Script("work_hold")
_RELEASE, _SWEEP = Script("work_release"), Script("work_sweep")

ATTEMPTS = 5
"""After so many failures of runners, a piece of work is given up."""


@dataclass(frozen=True, slots=True)
class Work:
    """A match to play or, if it names a player, a version to build and try."""

    tournament_id: str
    memory_bytes: int = 0
    match_id: str = ""
    setup: str = ""
    """The match's packed set-up, in hexadecimal."""
    player: str = ""
    number: int = 0

    @property
    def version_id(self) -> VersionId:
        return VersionId(self.tournament_id, self.player, self.number)

    @property
    def id(self) -> str:
        return self.match_id or str(self.version_id)

    @property
    def lane(self) -> str:
        """Each tournament has two. Those of versions sort first, so trials go before matches."""
        return f"{1 if self.match_id else 0}{self.tournament_id}"


class Lease(NamedTuple):
    id: str
    runner: str
    failures: int
    """How often runners have failed at its work before."""
    work: Work

    @classmethod
    def unpack(cls, reply: Sequence[Any]) -> "Lease":
        lease_id, runner, failures, work = reply
        fields = known_fields(Work, json.loads(work))
        return cls(lease_id.decode(), runner.decode(), failures, Work(**fields))


def trial_id(lease_id: str) -> str:
    """Each lease on a built version has a match of its own."""
    return keys.match_id(lease_id.encode())


class Runner(NamedTuple):
    name: str
    slots: int
    online_ms: int
    """For how long it counts as online after this call."""


class Census(NamedTuple):
    waiting: int = 0
    leased: int = 0
    runners: int = 0
    slots: int = 0


_NO_RUNNER = Runner("", 0, 0)


class WorkQueue:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis
        self.census = Census()
        """Of the whole store, at this node's last sweep."""
        self._idle: dict[asyncio.Future[None], None] = {}
        """The calls on this node that wait for work, oldest first."""

    async def add(self, work: Work) -> None:
        """Does nothing if the queue has it."""
        description = json.dumps(asdict(work))
        self.wake(await self._redis.call(*_ADD(keys.WORK, work.id, work.lane, description)))

    async def drop(self, work_id: str) -> str | None:
        """A runner that has it loses its lease, whose id is returned."""
        lease_id: bytes | None = await self._redis.call(*_RELEASE(keys.WORK, work_id, "", 0, 0))
        return lease_id.decode() if lease_id else None

    async def is_leased(self, work_id: str) -> bool:
        place = await self._redis.call("HGET", keys.WORK.places, work_id)
        return place is not None and "lease" in json.loads(place)

    async def has_runner(self) -> bool:
        return bool(await self._redis.call("EXISTS", keys.WORK.runners))

    async def take(self, runner: Runner, request: str, lease_ms: int) -> Lease | None:
        command = _TAKE(keys.WORK, *runner, request, secrets.token_hex(16), lease_ms)
        reply = await self._redis.call(*command)
        return Lease.unpack(reply) if reply else None

    async def held(
        self, lease_ids: Sequence[str], renew_ms: int = 0, runner: Runner = _NO_RUNNER
    ) -> list[Lease | None]:
        """None for each that has run out or ended."""
        replies = await self._redis.call(*_HOLD(keys.WORK, *runner, renew_ms, *lease_ids))
        return [Lease.unpack(each) if each else None for each in replies]

    async def finish(self, lease: Lease) -> None:
        await self._redis.call(*_RELEASE(keys.WORK, lease.work.id, lease.id, 0, 0))

    async def give_back(self, lease: Lease, *, failed: bool) -> None:
        await self._redis.call(*_RELEASE(keys.WORK, lease.work.id, lease.id, 1, int(failed)))
        self.wake(1)

    async def sweep(self, lease_ms: int) -> list[Lease]:
        """Call often. Returns the leases that have run out, to be finished or given back."""
        *counts, lapsed = await self._redis.call(*_SWEEP(keys.WORK, lease_ms))
        self.census = Census(*counts)
        self.wake(self.census.waiting)  # Other nodes may have added some.
        return list(map(Lease.unpack, lapsed))

    async def until_woken(self, seconds: float) -> bool:
        """Waits until there may be work. Each piece wakes one caller, however many wait."""
        self._idle[woken := asyncio.get_running_loop().create_future()] = None
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(woken, seconds)
            return not woken.cancelled()
        finally:
            self._idle.pop(woken, None)

    def wake(self, count: int | None = None) -> None:
        """So many of the callers that wait, or all."""
        for _ in range(len(self._idle) if count is None else min(count, len(self._idle))):
            del self._idle[woken := next(iter(self._idle))]
            if not woken.done():
                woken.set_result(None)
