"""LobbyService."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass

from thera.v1 import lobby_pb2 as pb
from thera_server.api.gate import Call
from thera_server.api.services import paging
from thera_server.api.services.player import player_message
from thera_server.errors import BadRequest
from thera_server.games.catalogue import Catalogue
from thera_server.lobby import ladders, streams
from thera_server.lobby.inbox import Inboxes
from thera_server.lobby.matchmaker import Matchmaker, read_seek
from thera_server.lobby.presence import Presence
from thera_server.matches.cache import Cache
from thera_server.matches.seating import Seating
from thera_server.matches.updates import Forms
from thera_server.players.accounts import is_name
from thera_server.players.rate_limits import RateLimits
from thera_server.players.streams import Stream
from thera_server.store import Store


@dataclass(frozen=True)
class LobbyService:
    seating: Seating
    matchmaker: Matchmaker
    presence: Presence
    store: Store
    rate_limits: RateLimits
    cache: Cache
    catalogue: Catalogue
    inboxes: Inboxes

    async def SeekMatch(
        self, request: pb.SeekMatchRequest, call: Call, stream: Stream
    ) -> AsyncGenerator[bytes]:
        self.rate_limits.creations.spend(call.player)
        wanted = await read_seek(self.catalogue, request.seek)
        seeking = streams.seek_match(
            self.seating, self.matchmaker, stream, call.player, wanted, request
        )
        async with aclosing(seeking):
            async for response in seeking:
                yield response

    def WatchLobby(
        self, request: pb.WatchLobbyRequest, call: Call, stream: Stream
    ) -> AsyncGenerator[bytes]:
        if request.updates:
            forms = Forms.of(request.legal_forms, request.text)
            return self.inboxes.watch(stream, call.player, request.cursor, forms)
        if request.cursor or request.text or request.HasField("legal_forms"):
            raise BadRequest("A cursor, text and legal_forms are for updates: set that too.")
        return streams.watch_lobby(self.presence, self.cache, stream, call.player, request.turns)

    async def ListOnlinePlayers(
        self, request: pb.ListOnlinePlayersRequest, call: Call
    ) -> pb.ListOnlinePlayersResponse:
        if request.page_token and not is_name(request.page_token):
            raise BadRequest("That page_token is not from this list: start again without one.")
        size = paging.page_size(request.page_size)
        online, more = await self.store.online.page(request.page_token, size)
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
        ladder = await ladders.find_ladder(self.store.directory, self.catalogue, request.rules)
        start, size = paging.offset(request.page_token), paging.page_size(request.page_size)
        directory = self.store.directory
        stored = await directory.ladder(ladder, start, size + 1)
        own = await ladders.rating_of(directory, ladder, request.player) if request.player else None
        return pb.ListRatingsResponse(
            ratings=[
                ladders.rating_message(rating, rank)
                for rank, rating in enumerate(stored[:size], start + 1)
            ],
            next_page_token=str(start + size) if len(stored) > size else "",
            player_rating=own,
            ladder_name=ladder,
        )

    async def ListLadders(
        self, request: pb.ListLaddersRequest, call: Call
    ) -> pb.ListLaddersResponse:
        start = paging.offset(request.page_token)
        end = start + paging.page_size(request.page_size)
        found = await ladders.list_ladders(self.store.directory, request.player)
        return pb.ListLaddersResponse(
            ladders=found[start:end], next_page_token=str(end) if len(found) > end else ""
        )
