"""GameService."""

from dataclasses import dataclass

from thera.v1 import game_pb2
from thera_server.api.gate import Call
from thera_server.api.services import paging
from thera_server.games.catalogue import Catalogue


@dataclass(frozen=True)
class GameService:
    catalogue: Catalogue

    async def ListGames(
        self, request: game_pb2.ListGamesRequest, call: Call
    ) -> game_pb2.ListGamesResponse:
        names = self.catalogue.offered
        start = paging.offset(request.page_token)
        end = start + paging.page_size(request.page_size)
        return game_pb2.ListGamesResponse(
            games=map(self.catalogue.message, names[start:end]),
            next_page_token=str(end) if end < len(names) else "",
        )
