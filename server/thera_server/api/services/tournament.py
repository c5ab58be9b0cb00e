"""TournamentService."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Protocol

from thera.v1 import tournament_pb2 as pb
from thera_contests.events import Status
from thera_server.api.gate import Call
from thera_server.api.services import paging
from thera_server.players.accounts import Accounts
from thera_server.players.rate_limits import RateLimits
from thera_server.players.streams import Stream
from thera_server.tournaments.organising import Organising
from thera_server.tournaments.reader import TournamentReader
from thera_server.tournaments.rulings import Order, Rulings


class _RulingRequest(Protocol):
    tournament_id: str
    reason: str
    dry_run: bool


@dataclass(frozen=True)
class TournamentService:
    organising: Organising
    rulings: Rulings
    reader: TournamentReader
    accounts: Accounts
    rate_limits: RateLimits

    async def CreateTournament(
        self, request: pb.CreateTournamentRequest, call: Call
    ) -> pb.CreateTournamentResponse:
        tournament_id = await self.organising.create(self._changer(call), request)
        return pb.CreateTournamentResponse(tournament=await self.reader.get(tournament_id))

    async def JoinTournament(
        self, request: pb.JoinTournamentRequest, call: Call
    ) -> pb.JoinTournamentResponse:
        order = self._order(request, call)
        annulled = await self.organising.join(order, request.players, may_annul=request.may_annul)
        tournament = await self.reader.get(request.tournament_id)
        return pb.JoinTournamentResponse(tournament=tournament, annulled=annulled)

    async def LeaveTournament(
        self, request: pb.LeaveTournamentRequest, call: Call
    ) -> pb.LeaveTournamentResponse:
        await self.organising.leave(self._changer(call), request.tournament_id, request.player)
        return pb.LeaveTournamentResponse(tournament=await self.reader.get(request.tournament_id))

    async def StartTournament(
        self, request: pb.StartTournamentRequest, call: Call
    ) -> pb.StartTournamentResponse:
        await self.organising.start(self._changer(call), request.tournament_id)
        return pb.StartTournamentResponse(tournament=await self.reader.get(request.tournament_id))

    async def PauseTournament(
        self, request: pb.PauseTournamentRequest, call: Call
    ) -> pb.PauseTournamentResponse:
        await self.organising.set_status(self._changer(call), request.tournament_id, Status.PAUSED)
        return pb.PauseTournamentResponse(tournament=await self.reader.get(request.tournament_id))

    async def ResumeTournament(
        self, request: pb.ResumeTournamentRequest, call: Call
    ) -> pb.ResumeTournamentResponse:
        await self.organising.set_status(self._changer(call), request.tournament_id, Status.RUNNING)
        return pb.ResumeTournamentResponse(tournament=await self.reader.get(request.tournament_id))

    async def CancelTournament(
        self, request: pb.CancelTournamentRequest, call: Call
    ) -> pb.CancelTournamentResponse:
        await self.organising.set_status(
            self._changer(call), request.tournament_id, Status.CANCELLED
        )
        return pb.CancelTournamentResponse(tournament=await self.reader.get(request.tournament_id))

    async def RedoForfeits(
        self, request: pb.RedoForfeitsRequest, call: Call
    ) -> pb.RedoForfeitsResponse:
        since = request.since_time
        since_ms = 1000 * since.seconds + since.nanos // 1_000_000
        count, annulled = await self.rulings.redo_forfeits(
            self._order(request, call),
            request.player,
            since_ms if request.HasField("since_time") else None,
        )
        tournament = await self.reader.get(request.tournament_id)
        return pb.RedoForfeitsResponse(tournament=tournament, count=count, annulled=annulled)

    async def RedoMatch(self, request: pb.RedoMatchRequest, call: Call) -> pb.RedoMatchResponse:
        order = self._order(request, call)._replace(request_id=request.request_id)
        annulled = await self.rulings.redo_match(order, request.match)
        tournament = await self.reader.get(request.tournament_id)
        return pb.RedoMatchResponse(tournament=tournament, annulled=annulled)

    async def SetResult(self, request: pb.SetResultRequest, call: Call) -> pb.SetResultResponse:
        order = self._order(request, call)
        annulled = await self.rulings.set_result(order, request.match, request.ranks)
        tournament = await self.reader.get(request.tournament_id)
        return pb.SetResultResponse(tournament=tournament, annulled=annulled)

    async def DisqualifyEntrant(
        self, request: pb.DisqualifyEntrantRequest, call: Call
    ) -> pb.DisqualifyEntrantResponse:
        annulled = await self.rulings.disqualify(self._order(request, call), request.player)
        tournament = await self.reader.get(request.tournament_id)
        return pb.DisqualifyEntrantResponse(tournament=tournament, annulled=annulled)

    async def EditTournament(
        self, request: pb.EditTournamentRequest, call: Call
    ) -> pb.EditTournamentResponse:
        order = Order(self._changer(call), request.tournament_id, request.reason)
        await self.rulings.edit(order, request)
        return pb.EditTournamentResponse(tournament=await self.reader.get(request.tournament_id))

    async def GetTournament(
        self, request: pb.GetTournamentRequest, call: Call
    ) -> pb.GetTournamentResponse:
        return pb.GetTournamentResponse(tournament=await self.reader.get(request.tournament_id))

    async def ListTournaments(
        self, request: pb.ListTournamentsRequest, call: Call
    ) -> pb.ListTournamentsResponse:
        player = request.player and await self.accounts.spelling(request.player)
        found, token = await self.reader.page(
            player, request.page_token, paging.page_size(request.page_size)
        )
        return pb.ListTournamentsResponse(tournaments=found, next_page_token=token)

    async def ListPairings(
        self, request: pb.ListPairingsRequest, call: Call
    ) -> pb.ListPairingsResponse:
        found, token = await self.reader.pairings(
            request.tournament_id,
            request.player and await self.accounts.spelling(request.player),
            request.forfeited,
            paging.offset(request.page_token),
            paging.page_size(request.page_size),
            request.match_id,
        )
        return pb.ListPairingsResponse(pairings=found, next_page_token=token)

    def WatchTournament(
        self, request: pb.WatchTournamentRequest, call: Call, stream: Stream
    ) -> AsyncGenerator[bytes]:
        return self.reader.watch(stream, request.tournament_id, request.pairings)

    async def GetProgress(
        self, request: pb.GetProgressRequest, call: Call
    ) -> pb.GetProgressResponse:
        player = await self.accounts.spelling(request.player)
        return await self.reader.progress(request.tournament_id, player, request.version)

    async def ExportTournament(
        self, request: pb.ExportTournamentRequest, call: Call
    ) -> pb.ExportTournamentResponse:
        after, size = paging.offset(request.page_token), paging.page_size(request.page_size)
        records, token = await self.reader.export(request.tournament_id, after, size)
        return pb.ExportTournamentResponse(records=records, next_page_token=token)

    def _order(self, request: _RulingRequest, call: Call) -> Order:
        return Order(self._changer(call), request.tournament_id, request.reason, request.dry_run)

    def _changer(self, call: Call) -> str:
        """The caller of a method that adds to a log."""
        self.rate_limits.tournament_changes.spend(call.player)
        return call.player
