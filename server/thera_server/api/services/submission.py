"""SubmissionService."""

from dataclasses import dataclass

from thera.v1 import submission_pb2 as pb
from thera_server.api.gate import Call
from thera_server.api.services import paging
from thera_server.players.rate_limits import RateLimits
from thera_server.submissions.hand_ins import HandIns
from thera_server.submissions.reader import SubmissionReader
from thera_server.submissions.uploads import Uploads
from thera_server.submissions.versions import VersionId


@dataclass(frozen=True)
class SubmissionService:
    uploads: Uploads
    reader: SubmissionReader
    hand_ins: HandIns
    rate_limits: RateLimits

    async def FindPieces(self, request: pb.FindPiecesRequest, call: Call) -> pb.FindPiecesResponse:
        missing = await self.uploads.missing(call.player, request.tournament_id, request.digests)
        return pb.FindPiecesResponse(missing=missing)

    async def PutPiece(self, request: pb.PutPieceRequest, call: Call) -> pb.PutPieceResponse:
        digest = await self.uploads.put(call.player, request.tournament_id, request.data)
        return pb.PutPieceResponse(digest=digest)

    async def Submit(self, request: pb.SubmitRequest, call: Call) -> pb.SubmitResponse:
        self.rate_limits.tournament_changes.spend(call.player)
        version = await self.uploads.submit(call.player, request)
        return pb.SubmitResponse(version=await self.reader.get(call.player, version.id))

    async def GetVersion(self, request: pb.GetVersionRequest, call: Call) -> pb.GetVersionResponse:
        asked = VersionId(request.tournament_id, request.player, request.number)
        version = await self.reader.get(call.player, asked, wait=request.wait)
        return pb.GetVersionResponse(version=version)

    async def ListVersions(
        self, request: pb.ListVersionsRequest, call: Call
    ) -> pb.ListVersionsResponse:
        size = paging.page_size(request.page_size)
        found, token = await self.reader.page(
            call.player, request.tournament_id, request.player, request.page_token, size
        )
        return pb.ListVersionsResponse(versions=found, next_page_token=token)

    async def ChooseVersion(
        self, request: pb.ChooseVersionRequest, call: Call
    ) -> pb.ChooseVersionResponse:
        self.rate_limits.tournament_changes.spend(call.player)
        asked = VersionId(request.tournament_id, "", request.number)
        version = await self.reader.accepted(call.player, asked)
        await self.hand_ins.field(version)
        return pb.ChooseVersionResponse(version=await self.reader.get(call.player, version.id))

    async def GetPiece(self, request: pb.GetPieceRequest, call: Call) -> pb.GetPieceResponse:
        asked = VersionId(request.tournament_id, request.player, request.number)
        return pb.GetPieceResponse(data=await self.reader.piece(call.player, asked, request.digest))

    async def GetOutput(self, request: pb.GetOutputRequest, call: Call) -> pb.GetOutputResponse:
        return pb.GetOutputResponse(outputs=await self.reader.output(call.player, request.match_id))
