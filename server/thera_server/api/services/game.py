"""GameService."""

from dataclasses import dataclass

from thera.v1 import game_pb2
from thera_games import wire
from thera_games.registry import GAMES
from thera_server.api.gate import Call
from thera_server.api.services import paging
from thera_server.limits import Limits
from thera_server.matches.offer import offered_games


@dataclass(frozen=True)
class GameService:
    limits: Limits

    async def ListGames(
        self, request: game_pb2.ListGamesRequest, call: Call
    ) -> game_pb2.ListGamesResponse:
        names = offered_games(self.limits)
        start = paging.offset(request.page_token)
        end = start + paging.page_size(request.page_size)
        return game_pb2.ListGamesResponse(
            games=[wire.game_to_proto(GAMES[name]) for name in names[start:end]],
            next_page_token=str(end) if end < len(names) else "",
        )
