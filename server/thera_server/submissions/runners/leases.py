"""Hands out leases on work, and keeps them while their runners are heard from."""

import asyncio
import hashlib
import secrets
import time
from collections.abc import Sequence
from typing import NamedTuple

from thera.v1.error_pb2 import ERROR_REASON_LEASE_LOST
from thera_server import metrics
from thera_server.errors import BadRequest, Refused
from thera_server.limits import Limits
from thera_server.players.streams import Streams
from thera_server.store.submissions.work import Lease, Runner, WorkQueue

WAIT_SECONDS = 10
"""For how long a runner's call may be held."""

_MOST_SLOTS, _LONGEST_NAME = 1024, 200
_FIRST_REST_SECONDS, _LONGEST_REST_SECONDS = 0.5, 30


class _Rest(NamedTuple):
    seconds: float
    until: float


class Leases:
    def __init__(self, queue: WorkQueue, limits: Limits, streams: Streams) -> None:
        self._queue = queue
        self._streams = streams
        self.lease_ms = round(1000 * limits.lease_seconds)
        self._rests: dict[str, _Rest] = {}
        """Of the runners whose last report was of trouble."""

    def runner(self, name: str, slots: int) -> Runner:
        if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
            raise BadRequest(f"A runner's name is 1 to {_LONGEST_NAME} printable characters.")
        if not 0 < slots <= _MOST_SLOTS:
            raise BadRequest(f"A runner has 1 to {_MOST_SLOTS} slots.")
        return Runner(name, slots, 1000 * WAIT_SECONDS + self.lease_ms // 3)

    async def take(self, runner: Runner, request_id: str, until: float) -> Lease | None:
        """Waits for work until that time, by `time.monotonic`."""
        request = f"{runner.name} {request_id or secrets.token_hex()}"
        request = hashlib.sha256(request.encode()).hexdigest()
        if rest := self._rests.get(runner.name):
            await self._queue.held([], 0, runner)
            await asyncio.sleep(min(rest.until, until) - time.monotonic())
            if rest.until > until:
                return None
        while not self._streams.draining:
            if lease := await self._queue.take(runner, request, self.lease_ms):
                return lease
            if not await self._queue.until_woken(until - time.monotonic()):
                break
        return None

    async def renew(self, runner: Runner, lease_ids: Sequence[str]) -> list[str]:
        """Returns those that were lost."""
        if len(lease_ids) > _MOST_SLOTS:
            raise BadRequest(f"A runner holds at most {_MOST_SLOTS} leases.")
        runner = runner._replace(online_ms=max(runner.online_ms, self.lease_ms))
        found = await self._queue.held(lease_ids, self.lease_ms, runner)
        return [lease_id for lease_id, lease in zip(lease_ids, found, strict=True) if not lease]

    async def held(self, lease_id: str) -> Lease:
        if lease := (await self._queue.held([lease_id]))[0]:
            return lease
        raise Refused(ERROR_REASON_LEASE_LOST, "That lease has run out or ended: drop its work.")

    async def held_for_report(self, lease_id: str, trouble: str) -> Lease | None:
        """It is renewed, so that it does not run out while the report is taken in.

        A runner that reports trouble again and again rests ever longer. Failing is quick, so one
        broken machine would otherwise get most of the work, and use up its attempts.
        """
        (lease,) = await self._queue.held([lease_id], self.lease_ms)
        earlier = self._rests.pop(lease.runner, None) if lease else None
        if lease and trouble:
            seconds = min(
                2 * earlier.seconds if earlier else _FIRST_REST_SECONDS, _LONGEST_REST_SECONDS
            )
            self._rests[lease.runner] = _Rest(seconds, time.monotonic() + seconds)
        return lease

    async def sweep(self) -> list[Lease]:
        """Returns the leases that have run out. A node that is stopping lets none do so."""
        if self._streams.draining:
            self._queue.wake()
            return []
        lapsed, census = await self._queue.sweep(self.lease_ms), self._queue.census
        metrics.WORK_WAITING.set(census.waiting)
        metrics.WORK_LEASED.set(census.leased)
        metrics.RUNNERS.set(census.runners)
        metrics.RUNNER_SLOTS.set(census.slots)
        return lapsed
