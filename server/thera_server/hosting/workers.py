"""Runs several workers on the same ports, and replaces one that dies."""

import asyncio
import contextlib
import functools
import logging
import os
import sys
from collections.abc import AsyncIterator
from pathlib import Path

from prometheus_client import multiprocess

from thera_server.errors import StartupError
from thera_server.hosting import worker
from thera_server.hosting.restarts import STOP_SECONDS, in_background, keep_running
from thera_system.processes import Supervisor

log = logging.getLogger(__name__)


@contextlib.asynccontextmanager
async def supervising(
    assignment: worker.Assignment, metrics_folder: Path | None
) -> AsyncIterator[None]:
    """Enters once every worker takes calls. The first worker keeps the house bots and runner."""
    count = assignment.settings.workers
    without_bots = assignment.model_copy(update={"house_bots": (), "runner_slots": 0})
    startup_lines: asyncio.Queue[str] = asyncio.Queue()
    started = False

    def hear(_stream: int, line: str) -> None:
        if not started:
            startup_lines.put_nowait(line)
        elif line != worker.READY:
            log.error("A worker cannot start: %s", line)

    async def run_worker(number: int) -> int:
        own = assignment if number == 1 else without_bots
        environment = {**os.environ, worker.ASSIGNMENT_VARIABLE: own.model_dump_json()}
        if metrics_folder:
            environment["PROMETHEUS_MULTIPROC_DIR"] = str(metrics_folder)
        child = supervisor.start(
            [sys.executable, "-P", "-m", worker.__name__],
            environment,
            hear,
            stderr=None,
            pass_fds=() if own.web_socket is None else (own.web_socket,),
        )
        try:
            log.info("Started worker %d", number, extra={"worker_pid": child.pid})
            status = await child.wait()
        finally:
            await child.stop(STOP_SECONDS)
        if metrics_folder:
            multiprocess.mark_process_dead(child.pid, metrics_folder)  # type: ignore[no-untyped-call]
        if not started:
            startup_lines.put_nowait(f"Worker {number} stopped at its start, with status {status}.")
            await asyncio.Future()  # until the failed start cancels it
        return status

    numbers = range(1, count + 1)
    jobs = (keep_running(f"Worker {n}", functools.partial(run_worker, n)) for n in numbers)
    async with Supervisor() as supervisor, in_background(*jobs):
        ready = 0
        while ready < count or not startup_lines.empty():
            if (line := await startup_lines.get()) != worker.READY:
                raise StartupError(line)
            ready += 1
        started = True
        yield
