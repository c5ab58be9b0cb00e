"""The calls of `Client` that concern handed-in bots. `bot_folder` is imported only if needed."""

import asyncio
import hashlib
import os
import secrets
from collections.abc import AsyncGenerator, Callable
from pathlib import Path

from thera.v1 import submission_pb2 as pb
from thera_client.calls.base import BaseClient
from thera_client.errors import TheraError, bad_bot

_PIECES_AT_ONCE = 2
"""On a slow line, more would hold up the pings that tell whether the connection is alive."""
_UNPACKING_SECONDS = 120
_VERDICT_WAIT_SECONDS = 10


class SubmissionClient(BaseClient):
    async def submit(
        self,
        tournament_id: str,
        path: str | os.PathLike[str],
        *,
        run: str = "",
        build: str = "",
        progress: Callable[[int, int], None] = lambda sent, total: None,
    ) -> pb.Version:
        """Hand in a file, a folder or a zip. Returns before the verdict: see `watch_version`.

        Only what the server lacks is sent. `progress` gets the bytes sent so far, and of how many.
        """
        from thera_system.bot_folder import MOST_LEFT_OUT, BadBot, pieces_of, read_path

        try:
            bot = await asyncio.to_thread(read_path, Path(path), run, build)
        except BadBot as error:
            raise bad_bot(str(error)) from None
        request = pb.SubmitRequest(
            request_id=secrets.token_hex(16),
            tournament_id=tournament_id,
            run=bot.run,
            build=bot.build,
            left_out=bot.left_out[:MOST_LEFT_OUT],
        )
        pieces: dict[str, bytes] = {}
        for file in bot.files:
            own = [(hashlib.sha256(piece).hexdigest(), piece) for piece in pieces_of(file.data)]
            pieces.update(own)
            digests = [digest for digest, _ in own]
            request.files.add(path=file.path, pieces=digests, executable=file.executable)
        await self._send_missing(tournament_id, pieces, progress)
        response = await self._write(lambda n: n.submissions.Submit, request, _UNPACKING_SECONDS)
        return response.version

    async def get_version(self, tournament_id: str, number: int, *, player: str = "") -> pb.Version:
        """With its files and logs. Without `player`, your own or your team's."""
        request = pb.GetVersionRequest(tournament_id=tournament_id, player=player, number=number)
        return (await self._write(lambda n: n.submissions.GetVersion, request)).version

    async def watch_version(
        self, tournament_id: str, number: int, *, player: str = ""
    ) -> AsyncGenerator[pb.Version, None]:
        """The version at once, and again if what it waits for changes. The last has its verdict."""
        yield (last := await self.get_version(tournament_id, number, player=player))
        request = pb.GetVersionRequest(
            tournament_id=tournament_id, player=player, number=number, wait=True
        )
        while last.status == pb.VERSION_STATUS_PENDING:
            response = await self._connection.call(
                lambda n: n.submissions.GetVersion, request, self._token(), _VERDICT_WAIT_SECONDS
            )
            if response.version != last:
                yield (last := response.version)

    async def list_versions(
        self, tournament_id: str, *, player: str = ""
    ) -> AsyncGenerator[pb.Version, None]:
        """Your own or, for the organiser, everyone's: by entrant, and then newest first."""
        await self._identity.sign_in()
        request = pb.ListVersionsRequest(tournament_id=tournament_id, player=player)
        pages = self._list(lambda n: n.submissions.ListVersions, request, lambda p: p.versions)
        async for version in pages:
            yield version

    async def choose_version(self, tournament_id: str, number: int) -> pb.Version:
        """Put one of your accepted versions back in play."""
        request = pb.ChooseVersionRequest(tournament_id=tournament_id, number=number)
        return (await self._write(lambda n: n.submissions.ChooseVersion, request)).version

    async def download_version(
        self, tournament_id: str, number: int, folder: str | os.PathLike[str], *, player: str = ""
    ) -> None:
        """Write its files, as they were handed in, into a new or empty folder."""
        from thera_system.bot_folder import BadBot, BotFile, write_files

        async def fetch(digest: str) -> bytes:
            request = pb.GetPieceRequest(
                tournament_id=tournament_id, player=player, number=number, digest=digest
            )
            return (await self._read(lambda n: n.submissions.GetPiece, request)).data

        files = [
            BotFile(file.path, b"".join([await fetch(d) for d in file.pieces]), file.executable)
            for file in (await self.get_version(tournament_id, number, player=player)).files
        ]
        try:
            await asyncio.to_thread(write_files, files, Path(folder))
        except BadBot as error:
            raise bad_bot(str(error)) from None

    async def get_output(self, match_id: str) -> list[pb.BotOutput]:
        """What your bot printed and noted in a match that is over. The organiser gets all."""
        request = pb.GetOutputRequest(match_id=match_id)
        return list((await self._write(lambda n: n.submissions.GetOutput, request)).outputs)

    async def _send_missing(
        self, tournament_id: str, pieces: dict[str, bytes], progress: Callable[[int, int], None]
    ) -> None:
        question = pb.FindPiecesRequest(tournament_id=tournament_id, digests=list(pieces))
        missing = set((await self._write(lambda n: n.submissions.FindPieces, question)).missing)
        waiting = [piece for digest, piece in pieces.items() if digest in missing]
        sent, total = 0, sum(map(len, waiting))

        async def send() -> None:
            nonlocal sent
            while waiting:
                request = pb.PutPieceRequest(tournament_id=tournament_id, data=waiting.pop())
                await self._write(lambda n: n.submissions.PutPiece, request)
                sent += len(request.data)
                progress(sent, total)

        try:
            async with asyncio.TaskGroup() as senders:
                for _ in range(_PIECES_AT_ONCE):
                    senders.create_task(send())
        except* TheraError as errors:
            raise errors.exceptions[0] from None
