"""PlayerService and GameService."""

from dataclasses import dataclass

from thera.v1 import game_pb2
from thera.v1 import player_pb2 as pb
from thera.v1.error_pb2 import ERROR_REASON_BAD_TOKEN
from thera_games import wire
from thera_games.registry import GAMES
from thera_server.api import paging
from thera_server.api.gate import Call
from thera_server.errors import Refused
from thera_server.players.accounts import Accounts
from thera_server.store.players import Account


def player_message(account: Account) -> pb.Player:
    message = pb.Player(name=account.name, house=account.house)
    message.create_time.FromMilliseconds(account.created_ms)
    return message


@dataclass(frozen=True)
class PlayerService:
    accounts: Accounts

    async def Register(self, request: pb.RegisterRequest, call: Call) -> pb.RegisterResponse:
        call.gate.registrations.spend(call.caller.address)
        account, token = await self.accounts.register(
            request.name, request.token, request.invitation_code
        )
        return pb.RegisterResponse(player=player_message(account), token=token)

    async def GetPlayer(self, request: pb.GetPlayerRequest, call: Call) -> pb.GetPlayerResponse:
        account = await self.accounts.find(request.name or call.player)
        return pb.GetPlayerResponse(player=player_message(account))

    async def ReplaceToken(
        self, request: pb.ReplaceTokenRequest, call: Call
    ) -> pb.ReplaceTokenResponse:
        old = call.caller.token or ""
        try:
            call.identity = await self.accounts.authenticate(old)
            call.gate.new_tokens.spend(call.player)
            token = await self.accounts.replace_token(call.identity, request.token)
        except Refused as error:
            gone = error.reason == ERROR_REASON_BAD_TOKEN
            if not (gone and await self.accounts.repeats_replacement(old, request.token)):
                raise
            token = request.token
        return pb.ReplaceTokenResponse(token=token)


class GameService:
    async def ListGames(
        self, request: game_pb2.ListGamesRequest, call: Call
    ) -> game_pb2.ListGamesResponse:
        start = paging.offset(request.page_token)
        end = start + paging.page_size(request.page_size)
        return game_pb2.ListGamesResponse(
            games=[wire.game_to_proto(GAMES[name]) for name in sorted(GAMES)[start:end]],
            next_page_token=str(end) if end < len(GAMES) else "",
        )
