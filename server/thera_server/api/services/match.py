"""MatchService."""

from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass

from thera.v1 import match_pb2
from thera.v1 import match_service_pb2 as pb
from thera_server.api.gate import Call
from thera_server.api.services import paging
from thera_server.bots.hints import Hints
from thera_server.bots.play import PlayStreams
from thera_server.errors import BadRequest
from thera_server.games.catalogue import Catalogue
from thera_server.matches import decisions
from thera_server.matches.listings import Listings
from thera_server.matches.reader import MatchReader
from thera_server.matches.referee import Referee
from thera_server.matches.run_matches import RunMatchesStreams
from thera_server.matches.seating import Seating
from thera_server.matches.updates import Forms, summary
from thera_server.players.accounts import Accounts
from thera_server.players.rate_limits import RateLimits
from thera_server.players.streams import Stream


@dataclass(frozen=True)
class MatchService:
    seating: Seating
    referee: Referee
    reader: MatchReader
    listings: Listings
    play_streams: PlayStreams
    run_streams: RunMatchesStreams
    hints: Hints
    accounts: Accounts
    rate_limits: RateLimits
    catalogue: Catalogue

    async def CreateMatch(
        self, request: pb.CreateMatchRequest, call: Call
    ) -> pb.CreateMatchResponse:
        self.rate_limits.creations.spend(call.player)
        match = await self.seating.create(call.player, request)
        return pb.CreateMatchResponse(
            match=summary(match), invitation_code=match.setup.invitation_code
        )

    async def JoinMatch(self, request: pb.JoinMatchRequest, call: Call) -> pb.JoinMatchResponse:
        seat = request.seat if request.HasField("seat") else None
        match = await self.seating.join(
            call.player, request.match_id, seat, request.invitation_code
        )
        return pb.JoinMatchResponse(
            match=summary(match), seat=decisions.own_seat(match, call.player)
        )

    async def LeaveMatch(self, request: pb.LeaveMatchRequest, call: Call) -> pb.LeaveMatchResponse:
        await self.seating.leave(call.player, request.match_id)
        return pb.LeaveMatchResponse()

    async def DeclineMatch(
        self, request: pb.DeclineMatchRequest, call: Call
    ) -> pb.DeclineMatchResponse:
        await self.seating.decline(call.player, request.match_id)
        return pb.DeclineMatchResponse()

    async def Rematch(self, request: pb.RematchRequest, call: Call) -> pb.RematchResponse:
        self.rate_limits.creations.spend(call.player)
        match = await self.seating.rematch(call.player, request.match_id)
        return pb.RematchResponse(match=summary(match))

    async def GetMatch(self, request: pb.GetMatchRequest, call: Call) -> bytes:
        forms = Forms.of(request.legal_forms, request.text)
        found = await self.reader.get(call.viewer, request.match_id, request.invitation_code, forms)
        if not request.find_rematch:
            return found
        rematch_id = await self.seating.started_rematch(request.match_id)
        return found + pb.GetMatchResponse(rematch_id=rematch_id).SerializeToString()

    async def ListMatches(
        self, request: pb.ListMatchesRequest, call: Call
    ) -> pb.ListMatchesResponse:
        if request.status not in match_pb2.MatchStatus.values():
            raise BadRequest(f"There is no match status numbered {request.status}.")
        matches, token = await self.listings.page(
            call.viewer,
            request.player and await self.accounts.spelling(request.player),
            request.game and await self.catalogue.known_name(request.game),
            request.status,
            request.page_token,
            paging.page_size(request.page_size),
        )
        return pb.ListMatchesResponse(matches=matches, next_page_token=token)

    async def Act(self, request: pb.ActRequest, call: Call) -> pb.ActResponse:
        (refusal,) = await self.referee.act(call.player, [request])
        if refusal:
            raise refusal
        return pb.ActResponse(version=request.version + 1)

    async def Resign(self, request: pb.ResignRequest, call: Call) -> pb.ResignResponse:
        version = await self.referee.resign(call.player, request.match_id, request.cause)
        return pb.ResignResponse(version=version)

    async def TakeBack(self, request: pb.TakeBackRequest, call: Call) -> pb.TakeBackResponse:
        version = await self.referee.take_back(call.player, request.match_id, request.version)
        return pb.TakeBackResponse(version=version)

    async def GetHint(self, request: pb.GetHintRequest, call: Call) -> pb.GetHintResponse:
        return await self.hints.give(call.player, request.match_id)

    def WatchMatch(
        self, request: pb.WatchMatchRequest, call: Call, stream: Stream
    ) -> AsyncGenerator[bytes]:
        forms = Forms.of(request.legal_forms, request.text)
        return self.reader.watch(
            stream, request.match_id, request.after_version, request.invitation_code, forms
        )

    async def ExportMatch(
        self, request: pb.ExportMatchRequest, call: Call
    ) -> pb.ExportMatchResponse:
        record = await self.reader.export(call.viewer, request.match_id, request.invitation_code)
        return pb.ExportMatchResponse(record=record.to_json())

    def Play(
        self, requests: AsyncIterator[pb.PlayRequest], call: Call, stream: Stream
    ) -> AsyncGenerator[bytes]:
        return self.play_streams.play(stream, call.player, requests, call.count_refusal)

    def RunMatches(
        self, requests: AsyncIterator[pb.RunMatchesRequest], call: Call, stream: Stream
    ) -> AsyncGenerator[bytes]:
        return self.run_streams.run(stream, call.player, requests, call.count_refusal)
