"""A new tournament takes an earlier one's entrants, with the versions that they had in play."""

from collections.abc import Mapping
from typing import Protocol

from thera.v1.error_pb2 import ERROR_REASON_TOURNAMENT_NOT_FOUND, ERROR_REASON_VERSION_NOT_FOUND
from thera_contests.events import Fielded
from thera_server.errors import BadRequest, Refused
from thera_server.store.submissions.versions import Version, VersionId
from thera_server.tournaments.cache import TournamentCache
from thera_server.tournaments.permissions import check_referee, wrong_status
from thera_server.tournaments.setup import TournamentSetup


class EarlierVersions(Protocol):
    async def get(self, version_id: VersionId) -> Version | None: ...

    async def carry_over(self, version: Version, tournament_id: str) -> Version: ...


async def read_earlier(
    tournaments: TournamentCache, versions: EarlierVersions, setup: TournamentSetup
) -> dict[str, Version | None]:
    """Those who stayed to its end, each with their version if they had one."""
    if not (earlier_id := setup.message.hand_in.versions_from):
        return {}
    try:
        async with tournaments.opened(earlier_id) as earlier:
            check_referee(setup.organiser, earlier)
            if not earlier.setup.has_hand_ins:
                raise BadRequest("The earlier tournament has no handed-in bots to take.")
            if (game := earlier.setup.rules.game) != setup.rules.game:
                raise BadRequest(f"The earlier tournament's bots play {game}.")
            if earlier.hand_ins.pending:
                raise wrong_status("The earlier tournament still waits for verdicts: try later.")
            numbers = {name: e.version for name, e in earlier.entrants.items() if not e.withdrawn}
    except Refused as refusal:
        if refusal.reason != ERROR_REASON_TOURNAMENT_NOT_FOUND:
            raise
        raise Refused(refusal.reason, "There is no earlier tournament with that id.") from None
    found: dict[str, Version | None] = dict.fromkeys(numbers)
    for name in filter(numbers.get, numbers):
        found[name] = await versions.get(VersionId(earlier_id, name, numbers[name]))
        if found[name] is None:
            message = f"The bot that {name} had in the earlier tournament has been deleted."
            raise Refused(ERROR_REASON_VERSION_NOT_FOUND, message)
    return found


async def carry_over(
    versions: EarlierVersions, earlier: Mapping[str, Version | None], tournament_id: str
) -> list[Fielded]:
    copies = [await versions.carry_over(v, tournament_id) for v in earlier.values() if v]
    return [Fielded(each.player, each.number, each.digest) for each in copies]
