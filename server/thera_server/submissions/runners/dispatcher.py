"""Serves runners: gives them work, their files and their turns, and takes in their reports."""

import logging
import time

from thera.v1 import runner_pb2 as pb
from thera.v1.error_pb2 import ERROR_REASON_VERSION_NOT_FOUND
from thera_server import metrics
from thera_server.errors import BadRequest, Refused, StoreUnavailable
from thera_server.store.submissions.work import Lease
from thera_server.submissions.files import Files
from thera_server.submissions.runners.leased_work import Failure, LeasedWork
from thera_server.submissions.runners.leases import WAIT_SECONDS, Leases
from thera_server.submissions.runners.turns import Turns
from thera_server.submissions.versions import Versions, digests_of
from thera_server.tasks import Tasks
from thera_system.bot_folder import PIECE_BYTES

log = logging.getLogger(__name__)

INTERVAL = 0.1

_MOST_REMEMBERED = 256
_LONGEST_TROUBLE = 500


class Dispatcher:
    def __init__(
        self,
        tasks: Tasks,
        leases: Leases,
        files: Files,
        versions: Versions,
        turns: Turns,
        match_work: LeasedWork,
        version_work: LeasedWork,
    ) -> None:
        self._tasks = tasks
        self._leases = leases
        self._files = files
        self._versions = versions
        self._turns = turns
        self._match_work = match_work
        self._version_work = version_work
        self._pieces: dict[str, dict[str, str]] = {}
        """For the leases that have lately fetched one, the author of each piece that they open."""

    async def take(self, request: pb.TakeWorkRequest) -> pb.Lease | None:
        runner = self._leases.runner(request.runner, request.slots)
        until = time.monotonic() + WAIT_SECONDS
        while lease := await self._leases.take(runner, request.request_id, until):
            try:
                message = await self._work(lease).begin(lease)
            except StoreUnavailable:
                raise
            except Refused as refusal:
                await self._fail(lease, Failure(refusal.message))
                raise StoreUnavailable(f"Some work cannot be given out. {refusal}") from None
            if message:
                message.id, message.memory_bytes = lease.id, lease.work.memory_bytes
                message.renew_within_ms = self._leases.lease_ms
                return message
        return None

    async def renew(self, request: pb.RenewLeasesRequest) -> list[str]:
        runner = self._leases.runner(request.runner, request.slots)
        return await self._leases.renew(runner, request.lease_ids)

    async def fetch_piece(self, lease_id: str, digest: str) -> bytes:
        lease = await self._leases.held(lease_id)
        if (authors := self._pieces.get(lease_id)) is None:
            authors = {
                each: version.author
                for version in await self._work(lease).bots(lease)
                for each in digests_of(await self._versions.built_files(version))
            }
            if len(self._pieces) >= _MOST_REMEMBERED:
                del self._pieces[next(iter(self._pieces))]
            self._pieces[lease_id] = authors
        if digest not in authors:
            raise Refused(ERROR_REASON_VERSION_NOT_FOUND, "The lease's bots have no such piece.")
        return await self._files.get(authors[digest], digest)

    async def store_piece(self, lease_id: str, data: bytes) -> str:
        work = (await self._leases.held(lease_id)).work
        version = None if work.match_id else await self._versions.get(work.version_id)
        if version is None or version.built:
            raise BadRequest("Only the lease of a build stores pieces.")
        if len(data) > PIECE_BYTES:
            raise BadRequest(f"A piece has at most {PIECE_BYTES >> 10} KiB.")
        return await self._files.put(version.author, data)

    async def play_turn(self, request: pb.PlayTurnRequest) -> bytes:
        lease = await self._leases.held(request.lease_id)
        return await self._turns.play(await self._work(lease).match_id(lease), request)

    async def finish(self, report: pb.FinishWorkRequest) -> None:
        """A report that is late, or a repeat, is dropped."""
        trouble = "" if report.stopping else " ".join(report.trouble.split())[:_LONGEST_TROUBLE]
        if (lease := await self._leases.held_for_report(report.lease_id, trouble)) is None:
            return
        self._pieces.pop(lease.id, None)
        if report.stopping or trouble:
            await self._fail(lease, Failure(trouble or "It is stopping.", counts=bool(trouble)))
        elif failure := await self._work(lease).report(lease, report):
            await self._fail(lease, failure)

    async def sweep(self) -> None:
        for lease in await self._leases.sweep():
            self._tasks.spawn(self._fail(lease, Failure("Its runner fell silent.")))

    async def _fail(self, lease: Lease, failure: Failure) -> None:
        if failure.counts:
            metrics.WORK_LOST.inc()
            what = lease.work.id, lease.runner, failure.sentence
            log.warning("The work %s was not done by the runner %s: %r", *what)
        await self._work(lease).fail(lease, failure)

    def _work(self, lease: Lease) -> LeasedWork:
        return self._match_work if lease.work.match_id else self._version_work
