"""RunnerService."""

from dataclasses import dataclass

from thera.v1 import runner_pb2 as pb
from thera_server.api.gate import Call
from thera_server.limits import Limits
from thera_server.submissions.runners.dispatcher import Dispatcher
from thera_server.submissions.runners.tokens import RunnerTokens
from thera_server.tournaments.permissions import check_hand_ins_are_on


@dataclass(frozen=True)
class RunnerService:
    limits: Limits
    tokens: RunnerTokens
    dispatcher: Dispatcher

    async def TakeWork(self, request: pb.TakeWorkRequest, call: Call) -> pb.TakeWorkResponse:
        await self._admit(call)
        return pb.TakeWorkResponse(lease=await self.dispatcher.take(request))

    async def RenewLeases(
        self, request: pb.RenewLeasesRequest, call: Call
    ) -> pb.RenewLeasesResponse:
        await self._admit(call)
        return pb.RenewLeasesResponse(lost=await self.dispatcher.renew(request))

    async def FetchPiece(self, request: pb.FetchPieceRequest, call: Call) -> pb.FetchPieceResponse:
        await self._admit(call)
        data = await self.dispatcher.fetch_piece(request.lease_id, request.digest)
        return pb.FetchPieceResponse(data=data)

    async def StorePiece(self, request: pb.StorePieceRequest, call: Call) -> pb.StorePieceResponse:
        await self._admit(call)
        digest = await self.dispatcher.store_piece(request.lease_id, request.data)
        return pb.StorePieceResponse(digest=digest)

    async def PlayTurn(self, request: pb.PlayTurnRequest, call: Call) -> bytes:
        await self._admit(call)
        return await self.dispatcher.play_turn(request)

    async def FinishWork(self, request: pb.FinishWorkRequest, call: Call) -> pb.FinishWorkResponse:
        await self._admit(call)
        await self.dispatcher.finish(request)
        return pb.FinishWorkResponse()

    async def _admit(self, call: Call) -> None:
        await self.tokens.check(call.caller.token)
        check_hand_ins_are_on(self.limits)
