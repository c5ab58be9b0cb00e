"""Deleting versions with their files and output. What was interrupted is finished by a repeat."""

from collections.abc import Collection
from dataclasses import dataclass

from thera_server.store import Store
from thera_server.store.backup import StoreContents
from thera_server.submissions.files import Files
from thera_server.submissions.outputs import Outputs
from thera_server.submissions.versions import Versions
from thera_server.tournaments.permissions import wrong_status


@dataclass(frozen=True)
class Deletion:
    _store: Store
    _files: Files
    _versions: Versions
    _outputs: Outputs

    async def of_tournament(self, tournament_id: str) -> None:
        """Pieces that another tournament's versions use are kept."""
        if entrants := await self._versions.entrants(tournament_id):
            await self._outputs.drop(tournament_id, await self._outputs.matches(tournament_id))
            for entrant in entrants:
                await self._versions.delete(tournament_id, entrant)
            await self._files.drop_unused()

    async def of_players(self, players: Collection[str]) -> None:
        """All that they and their bots have uploaded. Refused while a tournament needs some."""
        everyone = await StoreContents(self._store).accounts()
        accounts = [each for each in everyone if each.name in players or each.owner in players]
        names = {account.name.lower() for account in accounts}
        entered = {}
        for tournament_id in await self._store.tournaments.all_ids():
            if entrants := names.intersection(await self._versions.entrants(tournament_id)):
                entered[tournament_id] = entrants
        if unfinished := entered.keys() - await self._store.tournaments.ended():
            raise wrong_status(
                f"Bots that they handed in are in the tournament {min(unfinished)}, which is not "
                "over: let it finish, or cancel it."
            )
        authors = {account.author for account in accounts} | names
        for tournament_id, entrants in entered.items():
            await self._forget_output(tournament_id, entrants)
            for entrant in entrants:
                versions = await self._versions.of_entrant(tournament_id, entrant)
                authors.update(version.author for version in versions)
                await self._versions.delete(tournament_id, entrant)
        for author in authors:
            await self._files.release(author)
        await self._files.drop_unused()

    async def _forget_output(self, tournament_id: str, entrants: Collection[str]) -> None:
        """Their rivals keep theirs."""
        for match_id in await self._outputs.matches(tournament_id):
            outputs = await self._outputs.get(tournament_id, match_id)
            kept = [output for output in outputs if output.player.lower() not in entrants]
            if not kept:
                await self._outputs.drop(tournament_id, [match_id])
            elif kept != outputs:
                await self._outputs.put(tournament_id, match_id, kept)
