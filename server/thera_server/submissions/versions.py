"""Versions of handed-in bots. A version exists only while all its pieces do."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from dataclasses import replace

from thera.v1 import submission_pb2 as pb
from thera_server.errors import BadRequest, LimitReached
from thera_server.store.submissions.versions import Version, VersionId, VersionRecords, Written
from thera_server.submissions.files import Files, MissingPiece
from thera_system.bot_folder import BadBot, check_paths

__all__ = ["Version", "VersionId", "Versions"]

_LONGEST_VERDICT = 2000
_MAX_BUILT_BYTES = 512 << 20


class Versions:
    """Every change is safe to repeat."""

    def __init__(self, records: VersionRecords, files: Files) -> None:
        self._records = records
        self._files = files

    async def get(self, version_id: VersionId) -> Version | None:
        return await self._records.get(version_id)

    async def of_entrant(self, tournament_id: str, player: str) -> list[Version]:
        """Oldest first."""
        return await self._records.of_entrant(tournament_id, player)

    async def entrants(self, tournament_id: str) -> list[str]:
        """Those who have versions, in lower case and in order."""
        return await self._records.entrants(tournament_id)

    async def pending(self) -> list[VersionId]:
        """All that have no verdict, oldest first. A version is among them from its first moment."""
        return await self._records.pending()

    async def details(self, version: Version) -> pb.Version:
        """Only its files, its logs and what was left out."""
        return pb.Version.FromString(await self._files.get(version.author, version.details))

    async def files(self, version: Version) -> list[pb.BotFile]:
        return list((await self.details(version)).files)

    async def built_files(self, version: Version) -> list[pb.BotFile]:
        """Until a build has been recorded, the files as they were handed in."""
        data = await self._files.get(version.author, version.built or version.details)
        return list(pb.Version.FromString(data).files)

    async def pieces(self, version: Version) -> set[str]:
        """The digests of all that it uses."""
        files = [*await self.files(version), *await self.built_files(version)]
        return {version.details, version.built or version.details, *digests_of(files)}

    async def add(self, version: Version, check: Callable[[list[Version]], None]) -> Version:
        """Gives it the entrant's next number, unless `check` refuses it for their earlier ones."""
        pieces = await self.pieces(version)
        while True:
            earlier = await self.of_entrant(version.tournament_id, version.player)
            if repeated := next((v for v in earlier if v.request == version.request), None):
                return repeated
            check(earlier)
            new = replace(version, number=earlier[-1].number + 1 if earlier else 1, stored=b"")
            if await self._write(new, pieces):
                return new

    async def carry_over(self, version: Version, tournament_id: str) -> Version:
        """The same version, with its number and its verdict, in a later tournament."""
        copy = replace(version, tournament_id=tournament_id, stored=b"")
        await self.restore(copy)
        return await self.get(copy.id) or copy

    async def restore(self, version: Version) -> None:
        """Does nothing if its entrant has a version of that number."""
        await self._write(replace(version, stored=b""), await self.pieces(version))

    async def record_build(
        self, version_id: VersionId, built: Sequence[pb.BotFile], log: str
    ) -> Version | None:
        """Refuses bad paths, too many bytes, and pieces that the version's author lacks."""
        try:
            check_paths([file.path for file in built])
        except BadBot as error:
            raise BadRequest(str(error)) from None

        async def change(version: Version) -> Version:
            found = await self._files.find(version.author, digests_of(built))
            listed = pb.Version(files=built)
            for file in listed.files:
                file.size = sum(found[each].size for each in file.pieces if each in found)
            if sum(file.size for file in listed.files) > _MAX_BUILT_BYTES:
                raise LimitReached(f"A built bot may have {_MAX_BUILT_BYTES >> 20} MiB.")
            return replace(
                version,
                built=await self._files.put(version.author, listed.SerializeToString()),
                details=await self._amended(version, pb.Version(build_log=log)),
            )

        return await self._change_pending(version_id, change)

    async def record_verdict(
        self,
        version_id: VersionId,
        status: pb.VersionStatus.ValueType,
        verdict: str,
        *,
        build_log: str = "",
        trial_output: str = "",
        trial_match_id: str = "",
    ) -> Version | None:
        """The first verdict stands. Returns the version as it then is, unless it was deleted."""
        logs = pb.Version(build_log=build_log, trial_output=trial_output)

        async def change(version: Version) -> Version:
            return replace(
                version,
                status=status,
                verdict=verdict[:_LONGEST_VERDICT],
                trial_match_id=trial_match_id,
                details=await self._amended(version, logs),
            )

        return await self._change_pending(version_id, change)

    async def delete(self, tournament_id: str, player: str) -> int:
        """All the entrant's versions. Returns how many. `Files.drop_unused` deletes their files."""
        deleted = 0
        while versions := await self.of_entrant(tournament_id, player):
            for version in versions:
                try:
                    pieces = await self.pieces(version)
                except MissingPiece:  # Another node has deleted it, or its list of files is lost.
                    pieces = {version.details, version.built or version.details}
                deleted += await self._records.delete(version, pieces) is Written.YES
        return deleted

    async def _amended(self, version: Version, news: pb.Version) -> str:
        details = await self.details(version)
        details.MergeFrom(news)
        return await self._files.put(version.author, details.SerializeToString())

    async def _change_pending(
        self, version_id: VersionId, change: Callable[[Version], Awaitable[Version]]
    ) -> Version | None:
        while (version := await self.get(version_id)) and version.pending:
            changed = await change(version)
            before, after = await self.pieces(version), await self.pieces(changed)
            if await self._write(changed, after - before, before - after):
                return changed
        return version

    async def _write(
        self, version: Version, gained: Collection[str], lost: Collection[str] = ()
    ) -> bool:
        """False if another call has written it first."""
        written = await self._records.write(version, gained, lost)
        if written is Written.MISSING_PIECE:
            raise MissingPiece("A piece of those files is not stored: send it, and try again.")
        return written is Written.YES


def digests_of(files: Iterable[pb.BotFile]) -> list[str]:
    return [digest for file in files for digest in file.pieces]
