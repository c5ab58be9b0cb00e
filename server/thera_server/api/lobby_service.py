"""LobbyService."""

from collections.abc import AsyncGenerator
from dataclasses import asdict, dataclass

from thera.v1 import lobby_pb2 as pb
from thera_games import wire
from thera_server.api import paging
from thera_server.api.gate import Call
from thera_server.api.player_service import player_message
from thera_server.errors import BadRequest
from thera_server.lobby import following
from thera_server.lobby.matchmaker import Wish
from thera_server.lobby.play import Club
from thera_server.matches.ratings import Rating
from thera_server.matches.setup import ladder_name
from thera_server.players.accounts import is_name
from thera_server.players.streams import Stream
from thera_server.store import Store


@dataclass(frozen=True)
class LobbyService:
    club: Club
    store: Store

    def SeekMatch(
        self, request: pb.SeekMatchRequest, call: Call, stream: Stream
    ) -> AsyncGenerator[bytes]:
        call.gate.creations.spend(call.player)
        wish = Wish.read(request.seek)
        return following.seek_match(self.club, stream, call.player, wish, request.request_id)

    def WatchLobby(
        self, request: pb.WatchLobbyRequest, call: Call, stream: Stream
    ) -> AsyncGenerator[bytes]:
        return following.watch_lobby(self.club.attendance, stream, call.player)

    async def ListOnlinePlayers(
        self, request: pb.ListOnlinePlayersRequest, call: Call
    ) -> pb.ListOnlinePlayersResponse:
        if request.page_token and not is_name(request.page_token):
            raise BadRequest("that page_token is not from this list")
        size = paging.page_size(request.page_size)
        online, more = await self.store.presence.page(request.page_token, size)
        accounts = await self.store.players.by_name(list(online))
        return pb.ListOnlinePlayersResponse(
            players=[
                pb.OnlinePlayer(player=player_message(account), bot=games is not None, games=games)
                for account, games in zip(accounts, online.values(), strict=True)
                if account
            ],
            next_page_token=max(online) if more else "",
        )

    async def ListRatings(
        self, request: pb.ListRatingsRequest, call: Call
    ) -> pb.ListRatingsResponse:
        ladder = ladder_name(wire.rules_from_proto(request.rules))
        start, size = paging.offset(request.page_token), paging.page_size(request.page_size)
        ratings = list(
            map(Rating.unpack, await self.store.directory.ladder(ladder, start, size + 1))
        )
        return pb.ListRatingsResponse(
            ratings=[
                pb.Rating(rank=rank, rating=rating.score, **asdict(rating))
                for rank, rating in enumerate(ratings[:size], start + 1)
            ],
            next_page_token=str(start + size) if len(ratings) > size else "",
        )
