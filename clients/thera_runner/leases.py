"""The calls of `RunnerService`. Each is repeated for as long as the server is away."""

import asyncio
import hashlib
import secrets
from collections.abc import Awaitable, Callable, Sequence

from grpc.aio import UnaryUnaryMultiCallable

from thera.v1 import runner_pb2 as pb
from thera.v1.match_pb2 import Update
from thera_client.connection.channels import Connection, Node, Request, Response
from thera_client.errors import TheraError

_WAIT_SECONDS = 10
"""How long the server may hold a request for work, or for a turn."""
_RENEWALS = 4
"""In the time after which a lease would run out."""


class LeaseLost(Exception):
    """The lease has run out, so its work is another runner's."""


class DamagedPiece(Exception):
    """A piece does not have the digest by which it was asked for."""


class Leases:
    """A runner's leases from one server."""

    def __init__(self, connection: Connection, token: str, name: str, slots: int) -> None:
        self._connection = connection
        self._token = token
        self._name = name
        self._slots = slots
        self._held: dict[str, tuple[float, asyncio.Future[pb.FinishWorkRequest]]] = {}
        """By lease, the seconds between its renewals, and its work."""
        self._has_taken = asyncio.Event()

    async def renew(self) -> None:
        """Tells the server that this runner is there, and drops the work of leases that it lost."""
        request = pb.RenewLeasesRequest(
            lease_ids=list(self._held), runner=self._name, slots=self._slots
        )
        for lease_id in (await self._call(lambda node: node.runners.RenewLeases, request)).lost:
            if held := self._held.get(lease_id):
                held[1].cancel()

    async def keep_renewing(self) -> None:
        while True:
            await self._has_taken.wait()
            await asyncio.sleep(min((pause for pause, _ in self._held.values()), default=0))
            if self._held:
                await self.renew()
            else:
                self._has_taken.clear()

    async def take(self) -> pb.Lease:
        while True:
            request = pb.TakeWorkRequest(
                request_id=secrets.token_hex(16), runner=self._name, slots=self._slots
            )
            response = await self._call(lambda node: node.runners.TakeWork, request, _WAIT_SECONDS)
            if response.HasField("lease"):
                return response.lease

    async def holding(
        self, lease: pb.Lease, work: Awaitable[pb.FinishWorkRequest]
    ) -> pb.FinishWorkRequest:
        """Does the work while the lease is renewed. Raises `LeaseLost` if it runs out anyway."""
        task = asyncio.ensure_future(work)
        self._held[lease.id] = (lease.renew_within_ms / 1000 / _RENEWALS, task)
        self._has_taken.set()
        try:
            return await task
        except asyncio.CancelledError:
            if (caller := asyncio.current_task()) and caller.cancelling():
                raise
            raise LeaseLost from None
        finally:
            del self._held[lease.id]

    async def fetch_piece(self, lease: pb.Lease, digest: str) -> bytes:
        request = pb.FetchPieceRequest(lease_id=lease.id, digest=digest)
        data = (await self._call(lambda node: node.runners.FetchPiece, request)).data
        if hashlib.sha256(data).hexdigest() != digest:
            raise DamagedPiece(f"The piece {digest} came damaged.")
        return data

    async def store_piece(self, lease: pb.Lease, data: bytes) -> str:
        request = pb.StorePieceRequest(lease_id=lease.id, data=data)
        return (await self._call(lambda node: node.runners.StorePiece, request)).digest

    async def play_turn(self, request: pb.PlayTurnRequest) -> Sequence[Update]:
        """Returns once one of the lease's seats is to move, or the match is over."""
        while True:
            response = await self._call(lambda node: node.runners.PlayTurn, request, _WAIT_SECONDS)
            if response.updates:
                return response.updates
            request.ClearField("answer")

    async def finish(self, lease: pb.Lease, report: pb.FinishWorkRequest) -> None:
        report.lease_id = lease.id
        await self._call(lambda node: node.runners.FinishWork, report)

    async def _call(
        self,
        method: "Callable[[Node], UnaryUnaryMultiCallable[Request, Response]]",
        request: Request,
        wait: float = 0,
    ) -> Response:
        try:
            return await self._connection.call(method, request, self._token, wait)
        except TheraError as error:
            if error.reason == "LEASE_LOST":
                raise LeaseLost from None
            raise
