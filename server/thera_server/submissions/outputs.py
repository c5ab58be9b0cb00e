"""What bots printed and noted in their matches: one compressed file for each match."""

import logging
import zlib
from collections.abc import Iterable

from google.protobuf.message import DecodeError

from thera.v1.submission_pb2 import BotOutput, GetOutputResponse
from thera_server.submissions.file_store import FileStore

log = logging.getLogger(__name__)


class Outputs:
    def __init__(self, file_store: FileStore) -> None:
        self._file_store = file_store

    async def put(self, tournament_id: str, match_id: str, outputs: Iterable[BotOutput]) -> None:
        data = GetOutputResponse(outputs=outputs).SerializeToString()
        await self._file_store.write(_path(tournament_id, match_id), zlib.compress(data))

    async def get(self, tournament_id: str, match_id: str) -> list[BotOutput]:
        """Empty if none is kept."""
        data = await self._file_store.read(_path(tournament_id, match_id))
        try:
            return list(GetOutputResponse.FromString(zlib.decompress(data)).outputs) if data else []
        except (zlib.error, DecodeError):
            log.error("The file of a match's output is damaged", extra={"match_id": match_id})
            return []

    async def matches(self, tournament_id: str) -> list[str]:
        """The ids of those whose output is kept."""
        names = await self._file_store.names(_path(tournament_id, ""))
        return sorted(name.rpartition("/")[2] for name in names)

    async def drop(self, tournament_id: str, match_ids: Iterable[str]) -> None:
        if names := [_path(tournament_id, match_id) for match_id in match_ids]:
            await self._file_store.delete(names)


def _path(tournament_id: str, match_id: str) -> str:
    return f"output/{tournament_id}/{match_id}"
