"""A runner's life: each of its slots takes a lease, does the work and reports, until it stops."""

import asyncio
import contextlib
import logging
import os
import secrets
import socket
import tempfile
from collections.abc import Callable
from pathlib import Path

from thera.v1.runner_pb2 import FinishWorkRequest, Lease
from thera_bot_host.sandbox.sandbox import Sandbox
from thera_client.connection.channels import Connection
from thera_client.errors import TheraError
from thera_runner.builds import build
from thera_runner.folders import Folders
from thera_runner.leases import DamagedPiece, LeaseLost, Leases
from thera_runner.matches import play
from thera_runner.reports import clip
from thera_system.processes import Supervisor
from thera_system.text import printable

log = logging.getLogger(__name__)

_GIVE_BACK_SECONDS = 3
_TROUBLE_BYTES = 1000


async def run_slots(
    connection: Connection,
    token: str,
    sandbox: Sandbox,
    slots: int,
    cache_bytes: int,
    on_start: Callable[[], None],
) -> None:
    """Works until it is cancelled, and then gives its work back. Raises `TheraError`."""
    # Containers can have the same host name and process id.
    name = f"{socket.gethostname()[:32]}-{os.getpid()}-{secrets.token_hex(2)}"
    leases = Leases(connection, token, name, slots)
    await leases.renew()
    async with Supervisor() as supervisor:
        supervisor.remove_at_exit(root := tempfile.mkdtemp(prefix="thera-runner-"))
        folders = Folders(Path(root), cache_bytes)
        on_start()
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(leases.keep_renewing())
                for _ in range(slots):
                    tasks.create_task(_Slot(leases, folders, sandbox).run())
        except* TheraError as errors:
            raise errors.exceptions[0] from None


class _Slot:
    def __init__(self, leases: Leases, folders: Folders, sandbox: Sandbox) -> None:
        self._leases = leases
        self._folders = folders
        self._sandbox = sandbox

    async def run(self) -> None:
        while True:
            lease = await self._leases.take()
            report = FinishWorkRequest(stopping=True)
            try:
                report = await self._leases.holding(lease, self._work(lease))
                await self._send(lease, report)
            except LeaseLost:
                log.warning("Dropped %s, whose lease ran out.", _title(lease))
            except asyncio.CancelledError:
                with contextlib.suppress(TimeoutError, TheraError):
                    await asyncio.wait_for(self._leases.finish(lease, report), _GIVE_BACK_SECONDS)
                raise

    async def _work(self, lease: Lease) -> FinishWorkRequest:
        work = build if lease.HasField("build") else play
        try:
            return await work(lease, self._leases, self._folders, self._sandbox)
        except LeaseLost:
            raise
        except Exception as error:
            return _trouble(lease, error)

    async def _send(self, lease: Lease, report: FinishWorkRequest) -> None:
        try:
            await self._leases.finish(lease, report)
        except TheraError as refusal:
            await self._leases.finish(lease, _trouble(lease, refusal))
        else:
            if not report.trouble:
                log.info("Finished %s.", _title(lease))


def _trouble(lease: Lease, error: Exception) -> FinishWorkRequest:
    """Logs the error, and makes a report of it."""
    expected = isinstance(error, TheraError | OSError | DamagedPiece)
    trouble = clip(printable(str(error) if expected else repr(error)), _TROUBLE_BYTES)
    log.error("Giving %s back: %s", _title(lease), trouble, exc_info=not expected)
    return FinishWorkRequest(trouble=trouble)


def _title(lease: Lease) -> str:
    if lease.HasField("build"):
        return f"the build {printable(lease.build.digest[:12])}"
    return f"the match {printable(lease.match.match_id)}"
