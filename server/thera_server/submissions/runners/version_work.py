"""A version as work for runners: one lease builds it, and the next plays its trial."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace

from thera.v1 import error_pb2 as why
from thera.v1 import match_pb2
from thera.v1 import runner_pb2 as pb
from thera.v1.submission_pb2 import VERSION_STATUS_ACCEPTED, VERSION_STATUS_REFUSED, BotOutput
from thera_contests.causes import Cause
from thera_contests.pairings import Pairing
from thera_games.game import GameError
from thera_games.text import with_stop
from thera_server.errors import Refused, StoreUnavailable
from thera_server.games.catalogue import Catalogue
from thera_server.limits import Limits
from thera_server.matches import updates
from thera_server.matches.setup import SeatVersion, Setup
from thera_server.matches.state import FINISHED
from thera_server.store.submissions.work import ATTEMPTS, Lease, WorkQueue, trial_id
from thera_server.submissions.files import Files, past_quota
from thera_server.submissions.hand_ins import HandIns
from thera_server.submissions.runners.leased_work import Failure, RunnersMatches
from thera_server.submissions.versions import Version, Versions
from thera_server.tournaments.cache import TournamentCache
from thera_server.tournaments.setup import TournamentSetup

TRIAL_SEAT = 0

_ACCEPTED = "It was built, and played its trial to the end."


@dataclass(frozen=True)
class VersionWork:
    _queue: WorkQueue
    _limits: Limits
    _catalogue: Catalogue
    _tournaments: TournamentCache
    _files: Files
    _versions: Versions
    _hand_ins: HandIns
    _matches: RunnersMatches

    async def begin(self, lease: Lease) -> pb.Lease | None:
        try:
            async with self._tournaments.opened(lease.work.tournament_id) as tournament:
                terms = tournament.setup
                was_fielded = lease.work.version_id[1:] in tournament.digests
        except Refused as refusal:
            if refusal.reason != why.ERROR_REASON_TOURNAMENT_NOT_FOUND:
                raise
            await self._queue.finish(lease)
            return None
        # A node may have died between the verdict's two writes, and a backup may fall there.
        version = await self._versions.get(lease.work.version_id)
        if version and (was_fielded or version.status == VERSION_STATUS_ACCEPTED):
            await self._accept(lease, version)
        elif version is None or not version.pending:
            await self._refuse(lease, "")
        elif not version.built:
            # A build may go past the quota, since its size is known only afterwards.
            if not await self._files.is_past(
                version.author, quota_mb := self._limits.max_stored_mb
            ):
                return pb.Lease(build=await self._matches.bot(version))
            await self._refuse(lease, past_quota(quota_mb))
        else:
            setup = await self._trial(terms, version)
            match = await self._matches.referee.create(await self.match_id(lease), setup)
            return await self._matches.describe(match, {TRIAL_SEAT: version})
        return None

    async def bots(self, lease: Lease) -> Sequence[Version]:
        version = await self._versions.get(lease.work.version_id)
        return [version] if version else []

    async def match_id(self, lease: Lease) -> str:
        return trial_id(lease.id)

    async def report(self, lease: Lease, report: pb.FinishWorkRequest) -> Failure | None:
        version = await self._versions.get(lease.work.version_id)
        trial = await self._matches.cache.find(await self.match_id(lease))
        if version is None or trial is None:
            return await self._report_build(lease, report)
        if trial.status != FINISHED:
            how = updates.abort_reason(trial).replace("_", " ") if trial.over else "not over"
            return Failure(f"Its trial has no result: {how}.")
        await self._matches.keep_outputs(trial, report.outputs)
        output = next((each for each in report.outputs if each.seat == TRIAL_SEAT), BotOutput())
        printed = output.start_up + "".join(turn.printed for turn in output.turns)
        logs = {"trial_output": printed, "trial_match_id": trial.id}
        if (cause := dict(trial.causes).get(TRIAL_SEAT, Cause.RESIGNED)) is Cause.RESIGNED:
            await self._accept(lease, version, **logs)
        else:
            action = max(n for n, event in enumerate(trial.events()) if event.seat == TRIAL_SEAT)
            verdict = f"It {cause.description} at action {action} of its trial. {output.fault}"
            await self._refuse(lease, verdict.rstrip(), **logs)
        return None

    async def fail(self, lease: Lease, failure: Failure) -> None:
        await self._matches.abort(await self.match_id(lease), match_pb2.ABORT_REASON_RUNNER_LOST)
        if failure.counts and lease.failures + 1 >= ATTEMPTS:
            await self._refuse(
                lease,
                f"It could not be tried in {ATTEMPTS} attempts, which may be no fault of the bot's:"
                f" tell the host, and hand it in again. {with_stop(failure.sentence)}",
            )
        else:
            await self._queue.give_back(lease, failed=failure.counts)

    async def _trial(self, terms: TournamentSetup, version: Version) -> Setup:
        """As a match of the tournament, but private, unrated, and with an opening of no round."""
        others = terms.rules.seats - 1
        pairing = Pairing(0, 0, 0, (version.player, *["random"] * others))
        try:
            rule_set = await terms.rules_today(self._catalogue)
            deal = await terms.deal(self._catalogue, rule_set, pairing)
        except GameError:
            message = "The server cannot start a match of this game."
            raise Refused(why.ERROR_REASON_BAD_RULES, message) from None
        return replace(
            terms.of_match("", pairing, rule_set, deal, self._limits),
            rated=False,
            invitation_code=secrets.token_hex(10),
            versions=(SeatVersion(version.number, version.digest), *[SeatVersion(0, "")] * others),
            trial_of=version.tournament_id,
        )

    async def _report_build(self, lease: Lease, report: pb.FinishWorkRequest) -> Failure | None:
        if report.build_fault:
            await self._refuse(lease, report.build_fault, build_log=report.build_log)
            return None
        if not report.built:
            return Failure("The runner reported a build with no files and no fault.")
        try:
            await self._versions.record_build(lease.work.version_id, report.built, report.build_log)
        except StoreUnavailable:
            raise
        except Refused as refusal:
            if refusal.reason == why.ERROR_REASON_VERSION_NOT_FOUND:
                return Failure("The runner did not store all the files of its build.")
            verdict = f"What its build left cannot be kept. {refusal.message}"
            await self._refuse(lease, verdict, build_log=report.build_log)
            return None
        await self._queue.give_back(lease, failed=False)
        return None

    async def _accept(self, lease: Lease, version: Version, **logs: str) -> None:
        """It is in play before its author hears that it is accepted."""
        await self._hand_ins.settle(version.id, accepted=version)
        await self._versions.record_verdict(version.id, VERSION_STATUS_ACCEPTED, _ACCEPTED, **logs)
        await self._queue.finish(lease)

    async def _refuse(self, lease: Lease, verdict: str, **logs: str) -> None:
        """A verdict that the version has already stands."""
        version_id = lease.work.version_id
        await self._versions.record_verdict(version_id, VERSION_STATUS_REFUSED, verdict, **logs)
        await self._hand_ins.settle(version_id)
        await self._queue.finish(lease)
