"""Showing versions, code and output: to their author or team, and to the organiser."""

import asyncio
import time
from bisect import bisect_right
from dataclasses import dataclass

from thera.v1 import error_pb2 as why
from thera.v1 import submission_pb2 as pb
from thera.v1.match_pb2 import EVENT_KIND_ACTED
from thera_server.errors import BadRequest, Refused
from thera_server.matches.cache import Cache
from thera_server.players.accounts import Accounts
from thera_server.submissions.files import Files, MissingPiece
from thera_server.submissions.hand_ins import HandIns, Roles
from thera_server.submissions.outputs import Outputs
from thera_server.submissions.versions import Version, VersionId, Versions, digests_of
from thera_server.tournaments.permissions import not_allowed, wrong_status

_LONGEST_WAIT_SECONDS = 10.0
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.02, 0.5


@dataclass(frozen=True)
class SubmissionReader:
    _accounts: Accounts
    _matches: Cache
    _files: Files
    _versions: Versions
    _outputs: Outputs
    _hand_ins: HandIns

    async def get(self, viewer: str, asked: VersionId, *, wait: bool = False) -> pb.Version:
        version = await self._find(viewer, asked)
        if wait and version.pending:
            await self._wait_for_verdict(version.id)
            version = await self._find(viewer, asked)
        message = await self._summary(
            version, await self._hand_ins.roles(asked.tournament_id, viewer)
        )
        message.MergeFrom(await self._versions.details(version))
        return message

    async def page(
        self, viewer: str, tournament_id: str, player: str, token: str, size: int
    ) -> tuple[list[pb.Version], str]:
        """The token is the entrant and the number of the last version shown."""
        roles = await self._hand_ins.roles(tournament_id, viewer)
        if roles.is_organiser and not player:
            entrants = await self._versions.entrants(tournament_id)
        else:
            entrants = [(await self._entrant(viewer, roles, player)).lower()]
        last_entrant, _, last_number = token.partition(" ")
        if token and not (last_number.isascii() and last_number.isdigit() and len(token) < 50):
            raise BadRequest("That page_token is not from this list: start again without one.")
        found: list[Version] = []
        for entrant in entrants:
            if entrant >= last_entrant and len(found) <= size:
                newest_first = reversed(await self._versions.of_entrant(tournament_id, entrant))
                found += (
                    each
                    for each in newest_first
                    if entrant != last_entrant or each.number < int(last_number)
                )
        last = found[size - 1] if found[size:] else None
        shown = [await self._summary(version, roles) for version in found[:size]]
        return shown, f"{last.player.lower()} {last.number}" if last else ""

    async def piece(self, viewer: str, asked: VersionId, digest: str) -> bytes:
        """Only of that version: its author's other pieces are not this organiser's to read."""
        version = await self._find(viewer, asked)
        if digest not in digests_of(await self._versions.files(version)):
            raise MissingPiece("That version has no such piece.")
        return await self._files.get(version.author, digest)

    async def accepted(self, viewer: str, asked: VersionId) -> Version:
        version = await self._find(viewer, asked)
        if version.status != pb.VERSION_STATUS_ACCEPTED:
            raise wrong_status(
                f"Version {version.number} has not been accepted, so it cannot play."
            )
        return version

    async def output(self, viewer: str, match_id: str) -> list[pb.BotOutput]:
        match = await self._matches.fresh(match_id)
        setup = match.setup
        seats = [seat for seat, version in enumerate(setup.versions) if version and version.number]
        if not seats:
            raise BadRequest("No handed-in bot plays in that match.")
        own = [
            seat
            for seat in seats
            if viewer == setup.creator or await self._is_own(viewer, setup.reserved[seat])
        ]
        if not own:
            raise not_allowed("Only a bot's author and the organiser can see what it printed.")
        if not match.over:
            raise Refused(
                why.ERROR_REASON_MATCH_NOT_OVER, "A bot's output is shown once its match is over."
            )
        outputs = await self._outputs.get(setup.tournament or setup.trial_of, match_id)
        acted = [n for n, event in enumerate(match.events(), 1) if event.kind == EVENT_KIND_ACTED]
        for turn in (turn for output in outputs for turn in output.turns):
            turn.action_count = bisect_right(acted, turn.match_version)
        return [output for output in outputs if output.seat in own]

    async def _find(self, viewer: str, asked: VersionId) -> Version:
        """The player that is asked for may be empty, or in any letter case."""
        roles = await self._hand_ins.roles(asked.tournament_id, viewer)
        entrant = await self._entrant(viewer, roles, asked.player)
        if version := await self._versions.get(asked._replace(player=entrant)):
            return version
        raise Refused(
            why.ERROR_REASON_VERSION_NOT_FOUND,
            f"The entrant {entrant} has no version {asked.number} in that tournament.",
        )

    async def _entrant(self, viewer: str, roles: Roles, asked: str) -> str:
        if not asked:
            return roles.entrant or viewer
        entrant = await self._accounts.spelling(asked)
        if not (roles.is_organiser or await self._is_own(viewer, entrant)):
            raise not_allowed("Only a bot's author and the organiser can see its versions.")
        return entrant

    async def _is_own(self, viewer: str, entrant: str) -> bool:
        if viewer == entrant:
            return True
        one, other = await asyncio.gather(*map(self._accounts.find, (viewer, entrant)))
        return one.author == other.author

    async def _summary(self, version: Version, roles: Roles) -> pb.Version:
        verdict = await self._hand_ins.waiting_for(version) if version.pending else ""
        message = pb.Version(
            player=version.player,
            number=version.number,
            digest=version.digest,
            status=version.status,
            verdict=verdict or version.verdict,
            in_play=roles.in_play.get(version.player) == version.number,
            run=version.run,
            build=version.build,
            trial_match_id=version.trial_match_id,
            size=version.size,
        )
        message.create_time.FromMilliseconds(version.created_ms)
        return message

    async def _wait_for_verdict(self, version_id: VersionId) -> None:
        """Any node may record it, so this asks Redis, and less often the longer it has waited."""
        start = time.monotonic()
        while (waited := time.monotonic() - start) < _LONGEST_WAIT_SECONDS:
            await asyncio.sleep(min(max(_SHORTEST_PAUSE, waited / 10), _LONGEST_PAUSE))
            if not (version := await self._versions.get(version_id)) or not version.pending:
                return
