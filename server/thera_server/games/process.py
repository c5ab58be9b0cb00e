"""A process for added games' code. A job that hangs, dies or overgrows in it fails alone."""

import asyncio
import logging
import marshal
import mmap
import os
import signal
import socket
import sys
import tempfile
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import psutil

from thera_games.game import GameFault
from thera_games.registry import IMPORT_SECONDS
from thera_server.games.messages import ERRORS, LONGEST_TRACEBACK, PROGRESS, SIZE, pack_message
from thera_server.limits import Limits
from thera_server.tasks import Tasks
from thera_system.processes import Child, describe_exit

log = logging.getLogger(__name__)

_WATCH_SECONDS = 0.05
_START_SECONDS = 60.0
_RETIRED = "was no longer needed"


@dataclass(frozen=True, slots=True)
class Role:
    """What a process is for."""

    keep_seconds: int
    """How long an unused position is kept, and the idle process itself."""
    niceness: int = 0
    hash_seed: int = 0
    """Fixed, so that a set of strings has the same order on every node and after every restart."""


@dataclass(slots=True, eq=False)
class _Job:
    message: tuple[Any, ...]
    answer: asyncio.Future[Any]
    match_id: str = ""
    suspected: bool = False
    """Whether a process has already died during this job, perhaps for another reason."""


@dataclass(slots=True, eq=False)
class _Run:
    """One run of the process."""

    child: Child
    progress: mmap.mmap
    answered: int = 0
    ended_for: str = ""
    """Why the node ended it, if it did."""
    timed_out: bool = False


@dataclass(eq=False)
class GameProcess:
    """Starts when it is first asked, and again after its end. Answers come in order."""

    _limits: Limits
    _tasks: Tasks
    _start_child: Callable[..., Child]
    _role: Role
    _game: str = ""
    """If one is named, each run begins by importing it, and gives `_loaded` its description."""
    _loaded: Callable[[Any], None] = field(default=lambda description: None)

    def __post_init__(self) -> None:
        self._jobs: deque[_Job] = deque()
        self._unsent: list[tuple[Any, ...]] = []
        self._loading: _Job | None = None
        self._writer: asyncio.StreamWriter | None = None
        self._asked = asyncio.Event()
        self._life: _Run | None = None
        self._running = False

    def ask(self, *message: Any, match_id: str = "") -> asyncio.Future[Any]:
        """The result of a job. Raises one of `messages.ERRORS`, or `GameFault`, which is logged."""
        loop = asyncio.get_running_loop()
        self._jobs.append(job := _Job(message, loop.create_future(), match_id))
        if self._writer:
            if not self._unsent:
                loop.call_soon(self._send)  # So all that is ready goes in one message.
            self._unsent.append(message)
        elif not self._running:
            self._running = True
            self._tasks.spawn(self._run())
        return job.answer

    def restart(self) -> None:
        """The next job imports the game anew."""
        if self._life and not self._life.ended_for:
            self._life.ended_for = _RETIRED
            self._life.child.kill()

    def _send(self) -> None:
        if self._writer and self._unsent and not self._writer.is_closing():
            self._writer.write(pack_message(self._unsent))
            self._asked.set()
        self._unsent = []

    async def _run(self) -> None:
        try:
            while self._jobs:
                try:
                    await self._live()
                except OSError as error:
                    self._fail_all(f"No process could be started for the game: {error}.", "")
        finally:
            self._running = False
            while self._jobs:
                self._jobs.popleft().answer.cancel()

    async def _live(self) -> None:
        if self._game and not (self._jobs and self._jobs[0] is self._loading):
            self._loading = _Job(("describe", self._game), asyncio.Future())
            self._loading.answer.cancel()  # Nobody waits for it.
            self._jobs.appendleft(self._loading)
        ours, theirs = socket.socketpair()
        with ours, tempfile.TemporaryFile(buffering=0) as file:
            file.write(bytes(PROGRESS.size))
            with theirs:
                child = self._start(theirs.fileno(), file.fileno())
            with mmap.mmap(file.fileno(), PROGRESS.size) as progress:
                self._life = life = _Run(child, progress)
                watching = asyncio.create_task(self._watch(life))
                try:
                    await self._converse(life, ours)
                    await asyncio.wait([child.exit], timeout=1)
                finally:
                    watching.cancel()
                    child.kill()
                status = await child.wait()
                where = os.pread(file.fileno(), LONGEST_TRACEBACK, PROGRESS.size)
                self._blame(life, status, where.decode(errors="replace"))

    def _start(self, connection: int, progress_file: int) -> Child:
        role = self._role
        arguments = map(str, (connection, progress_file, role.keep_seconds, role.niceness))
        # The server's own variables may hold the store's password.
        environment = {n: v for n, v in os.environ.items() if not n.startswith("THERA_")}
        return self._start_child(
            [sys.executable, "-u", "-P", "-m", "thera_server.games.child", *arguments],
            environment | {"PYTHONHASHSEED": str(role.hash_seed)},
            lambda _, line: log.info("%s printed: %s", self._game or "A game", line),
            pass_fds=(connection, progress_file),
        )

    async def _converse(self, life: _Run, connection: socket.socket) -> None:
        """Returns when the process has closed its end."""
        reader, self._writer = await asyncio.open_unix_connection(sock=connection.dup())
        self._unsent = [job.message for job in self._jobs]
        self._send()
        try:
            with suppress(asyncio.IncompleteReadError, ConnectionError):
                while True:
                    (size,) = SIZE.unpack(await reader.readexactly(SIZE.size))
                    for error, result in marshal.loads(await reader.readexactly(size)):
                        life.answered += 1
                        if not self._answer(self._jobs.popleft(), error, result):
                            self.restart()
                            return
        finally:
            self._writer.close()
            self._writer = None

    def _answer(self, job: _Job, error: str | None, result: Any) -> bool:
        """Returns whether the process is of any more use."""
        if job is self._loading:
            if error:
                self._fail_all(f"The game failed to load. {result[0]}", result[1])
                return False
            self._loaded(result)
        elif error and error not in ERRORS:
            self._fail(job, *result)
        elif job.answer.done():
            pass
        elif error:
            job.answer.set_exception(ERRORS[error](result[0]))
        else:
            job.answer.set_result(result)
        return True

    async def _watch(self, life: _Run) -> None:
        """Counts its rounds, not the time, so that a pause of the machine is no game's fault."""
        limits, seen, still = self._limits, None, 0.0
        with suppress(psutil.Error):
            process = psutil.Process(life.child.pid)
            while not life.ended_for:
                if not self._jobs:
                    await self._rest(life)
                await asyncio.sleep(_WATCH_SECONDS)
                progress = PROGRESS.unpack_from(life.progress)
                still = still + _WATCH_SECONDS if progress == seen and self._jobs else 0.0
                seen = progress
                if process.memory_info().rss > limits.game_memory_mb << 20:
                    life.ended_for = f"took more than {limits.game_memory_mb} MiB (game_memory_mb)"
                elif still > (seconds := self._time_limit(life)):
                    setting = " (game_seconds)" * (seconds == limits.game_seconds)
                    life.ended_for = f"took longer than {seconds:g} s{setting}"
                    life.timed_out = True
            process.send_signal(signal.SIGABRT)  # It writes its traceback, and dies.
            await asyncio.sleep(1)
        life.child.kill()

    async def _rest(self, life: _Run) -> None:
        self._asked.clear()
        try:
            await asyncio.wait_for(self._asked.wait(), self._role.keep_seconds)
        except TimeoutError:
            life.ended_for = _RETIRED

    def _time_limit(self, life: _Run) -> float:
        if not PROGRESS.unpack_from(life.progress)[0]:
            return _START_SECONDS
        if (job := self._job_in_hand(life)) and job.message[0] == "describe":
            return max(IMPORT_SECONDS, self._limits.game_seconds)
        return self._limits.game_seconds

    def _job_in_hand(self, life: _Run) -> _Job | None:
        """The job that the process is at. Earlier ones are done, but may not be answered yet."""
        place = PROGRESS.unpack_from(life.progress)[0] - life.answered - 1
        return self._jobs[place] if 0 <= place < len(self._jobs) else None

    def _blame(self, life: _Run, status: int, where: str) -> None:
        """Fail the job that ended the process. The next process does the others."""
        how = life.ended_for or describe_exit(status)
        in_hand = self._job_in_hand(life)
        if how == _RETIRED:
            return
        if not self._jobs:
            log.warning("The process of %s %s, and will be replaced", self._game or "a game", how)
            return
        # Earlier jobs may have filled the memory, and a SIGKILL comes from outside.
        certain = life.timed_out or not (life.ended_for or status == -signal.SIGKILL)
        job = in_hand or self._jobs[0]
        self._jobs.remove(job)
        if not (job.suspected or (in_hand and certain)):
            job.suspected = True
            self._jobs.appendleft(job)
        elif job is self._loading:
            self._fail_all(f"The game failed to load: its process {how}.", where)
        else:
            self._fail(job, f"The game's process {how}.", where)

    def _fail(self, job: _Job, message: str, where: str) -> None:
        self._log(job.message[1], message, where, job.match_id)
        if not job.answer.done():
            job.answer.set_exception(GameFault(message))

    def _fail_all(self, message: str, where: str) -> None:
        self._log(self._game, message, where, "")
        while self._jobs:
            if not (answer := self._jobs.popleft().answer).done():
                answer.set_exception(GameFault(message))

    @staticmethod
    def _log(game: str, message: str, where: str, match_id: str) -> None:
        fault = GameFault(message)
        fault.add_note(where.strip())
        extra = {"match_id": match_id} if match_id else {}
        log.error("The game %s has failed", game, exc_info=fault, extra=extra)
