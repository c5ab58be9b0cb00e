"""PlayerService."""

from dataclasses import dataclass

from thera.v1 import player_pb2 as pb
from thera.v1.error_pb2 import ERROR_REASON_BAD_TOKEN
from thera_server.api.gate import Call
from thera_server.errors import Refused
from thera_server.players.accounts import Accounts
from thera_server.players.app_tokens import AppTokens
from thera_server.players.rate_limits import RateLimits
from thera_server.store.players import Account


def player_message(account: Account) -> pb.Player:
    message = pb.Player(name=account.name, house=account.house, owner=account.owner)
    message.create_time.FromMilliseconds(account.created_ms)
    return message


@dataclass(frozen=True)
class PlayerService:
    accounts: Accounts
    app_tokens: AppTokens
    rate_limits: RateLimits

    async def Register(self, request: pb.RegisterRequest, call: Call) -> pb.RegisterResponse:
        self.rate_limits.registrations.spend(call.caller.address)
        account, token = await self.accounts.register(
            request.name,
            request.token,
            request.invitation_code,
            request.owner_token,
            request.throwaway,
        )
        return pb.RegisterResponse(player=player_message(account), token=token)

    async def GetPlayer(self, request: pb.GetPlayerRequest, call: Call) -> pb.GetPlayerResponse:
        account = await self.accounts.find(request.name or call.player)
        bots = await self.accounts.bots(account.name)
        return pb.GetPlayerResponse(player=player_message(account), bots=bots)

    async def ReplaceToken(
        self, request: pb.ReplaceTokenRequest, call: Call
    ) -> pb.ReplaceTokenResponse:
        old = call.caller.token or ""
        try:
            call.identity = await self.accounts.authenticate(old)
            self.rate_limits.new_tokens.spend(call.player)
            token = await self.accounts.replace_token(call.identity, request.token)
        except Refused as error:
            gone = error.reason == ERROR_REASON_BAD_TOKEN
            if not (gone and await self.accounts.repeats_replacement(old, request.token)):
                raise
            token = request.token
        return pb.ReplaceTokenResponse(token=token)

    async def CreateAppToken(
        self, request: pb.CreateAppTokenRequest, call: Call
    ) -> pb.CreateAppTokenResponse:
        self.rate_limits.new_tokens.spend(call.player)
        token = await self.app_tokens.create(call.signed_in, request.app, request.token)
        return pb.CreateAppTokenResponse(token=token)

    async def ListAppTokens(
        self, request: pb.ListAppTokensRequest, call: Call
    ) -> pb.ListAppTokensResponse:
        apps = (await self.accounts.find(call.player)).apps
        response = pb.ListAppTokensResponse()
        for name in sorted(apps, key=lambda name: (apps[name].created_ms, name)):
            response.app_tokens.add(app=name).create_time.FromMilliseconds(apps[name].created_ms)
        return response

    async def RevokeAppToken(
        self, request: pb.RevokeAppTokenRequest, call: Call
    ) -> pb.RevokeAppTokenResponse:
        await self.app_tokens.revoke(call.signed_in, request.app)
        return pb.RevokeAppTokenResponse()
