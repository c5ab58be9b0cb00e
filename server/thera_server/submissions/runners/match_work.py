"""A tournament's match as work for a runner. It is created when it is leased."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from thera.v1 import runner_pb2 as pb
from thera.v1.error_pb2 import ERROR_REASON_VERSION_NOT_FOUND
from thera.v1.match_pb2 import ABORT_REASON_CANCELLED, ABORT_REASON_RUNNER_LOST
from thera_server.errors import Refused
from thera_server.matches.setup import Setup
from thera_server.store.submissions.work import Lease, WorkQueue
from thera_server.submissions.runners.leased_work import Failure, RunnersMatches
from thera_server.submissions.versions import Version, VersionId, Versions
from thera_server.tournaments.driver import Agenda


@dataclass(frozen=True)
class MatchWork:
    """A match is never taken up halfway. It is aborted, and its tournament's driver calls anew."""

    _queue: WorkQueue
    _versions: Versions
    _matches: RunnersMatches
    _agenda: Agenda

    async def begin(self, lease: Lease) -> pb.Lease | None:
        setup = replace(_setup(lease), request=lease.id)
        match = await self._matches.referee.create(lease.work.match_id, setup)
        if match.over or match.setup.request != lease.id:
            await self.fail(lease, Failure("The match is another lease's.", counts=False))
            return None
        return await self._matches.describe(match, await self._by_seat(setup))

    async def bots(self, lease: Lease) -> Sequence[Version]:
        return list((await self._by_seat(_setup(lease))).values())

    async def match_id(self, lease: Lease) -> str:
        return lease.work.match_id

    async def report(self, lease: Lease, report: pb.FinishWorkRequest) -> Failure | None:
        match = await self._matches.cache.find(lease.work.match_id)
        if match is None or not match.over:
            return Failure("The runner reported on a match that was not over.")
        await self._matches.keep_outputs(match, report.outputs)
        await self._finish(lease)
        return None

    async def fail(self, lease: Lease, failure: Failure) -> None:
        reason = ABORT_REASON_RUNNER_LOST if failure.counts else ABORT_REASON_CANCELLED
        if await self._matches.abort(lease.work.match_id, reason):
            await self._finish(lease)
        else:
            await self._queue.give_back(lease, failed=failure.counts)

    async def _finish(self, lease: Lease) -> None:
        await self._queue.finish(lease)
        self._agenda.hurry(lease.work.tournament_id)

    async def _by_seat(self, setup: Setup) -> dict[int, Version]:
        found = {}
        for seat, (player, seated) in enumerate(zip(setup.reserved, setup.versions, strict=True)):
            if seated is None:
                continue
            version = await self._versions.get(VersionId(setup.tournament, player, seated.number))
            if version is None:
                message = f"The server no longer has version {seated.number} of {player}."
                raise Refused(ERROR_REASON_VERSION_NOT_FOUND, message)
            found[seat] = version
        return found


def _setup(lease: Lease) -> Setup:
    return Setup.unpack(bytes.fromhex(lease.work.setup))
