"""What the two kinds of work have in common: a version to try, and a match to play."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

from thera.v1 import runner_pb2 as pb
from thera.v1.submission_pb2 import BotOutput
from thera_server.errors import Refused, StoreUnavailable
from thera_server.matches import decisions
from thera_server.matches.cache import Cache
from thera_server.matches.referee import Referee
from thera_server.matches.state import MatchState
from thera_server.store.submissions.work import Lease
from thera_server.submissions.outputs import Outputs
from thera_server.submissions.versions import Version, Versions


class Failure(NamedTuple):
    """Why work was not done. It is no bot's fault."""

    sentence: str
    counts: bool = True
    """False if the runner only gave it back."""


class LeasedWork(Protocol):
    async def begin(self, lease: Lease) -> pb.Lease | None:
        """What the runner is to do. None if there is nothing left, and the lease has ended."""

    async def bots(self, lease: Lease) -> Sequence[Version]:
        """The versions whose files the lease opens."""

    async def match_id(self, lease: Lease) -> str: ...

    async def report(self, lease: Lease, report: pb.FinishWorkRequest) -> Failure | None:
        """Takes in what was done, and ends the lease. With a failure, it has not ended."""

    async def fail(self, lease: Lease, failure: Failure) -> None:
        """Ends the lease, so that the work is given out again."""


@dataclass(frozen=True)
class RunnersMatches:
    """The matches that runners play, trials included."""

    cache: Cache
    referee: Referee
    _versions: Versions
    _outputs: Outputs

    async def describe(self, match: MatchState, bots: Mapping[int, Version]) -> pb.Lease:
        setup = match.setup
        leased = pb.LeasedMatch(
            match_id=match.id,
            rules=setup.rule_set.message,
            time_control=setup.clock.to_proto(),
            random_seats=[n for n, each in enumerate(setup.versions) if each and not each.number],
        )
        for seat, version in bots.items():
            leased.bots[seat].CopyFrom(await self.bot(version))
        return pb.Lease(match=leased)

    async def bot(self, version: Version) -> pb.LeasedBot:
        return pb.LeasedBot(
            digest=version.built or version.digest,
            files=await self._versions.built_files(version),
            run=version.run,
            build=version.build,
        )

    async def keep_outputs(self, match: MatchState, outputs: Sequence[BotOutput]) -> None:
        setup, kept = match.setup, []
        by_seat = {output.seat: output for output in outputs}
        for seat, version in enumerate(setup.versions):
            if version and version.number and (output := by_seat.get(seat)):
                output.player, output.version = setup.reserved[seat], version.number
                if output.start_up or output.turns or output.fault:
                    kept.append(output)
        if kept:
            await self._outputs.put(setup.tournament or setup.trial_of, match.id, kept)

    async def abort(self, match_id: str, reason: int) -> MatchState | None:
        """The match as it then is, if there is one. A result that it has stands."""
        try:
            decide = partial(decisions.abort, reason=reason)
            return await self.referee.change(match_id, decide, any_time=True)
        except StoreUnavailable:
            raise
        except Refused:
            return await self.cache.find(match_id)
