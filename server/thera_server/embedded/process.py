"""Runs the embedded store: starts it, takes over one that was left running, and stops it."""

import asyncio
import contextlib
import errno
import logging
import os
import shlex
import shutil
import time
from pathlib import Path
from typing import Self
from urllib.parse import quote

import redis.asyncio
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from thera_games.text import with_stop
from thera_server.embedded.append_file import AppendFile
from thera_server.embedded.engine import Program, find_program
from thera_server.embedded.folder import DataFolder, sign, try_lock
from thera_server.errors import StartupError
from thera_system.processes import Child
from thera_system.watchdog import ask_to_end, kill_family

log = logging.getLogger(__name__)

_CONFIGURATION = {
    "port": "0",
    "unixsocketperm": "600",
    "appendonly": "yes",
    "appendfsync": "always",
    "save": "",
    "maxmemory-policy": "noeviction",
}
_LONGEST_WAIT_SECONDS = 30
_LONGEST_LOG_BYTES = 1 << 20
_FULL_BYTES = 1 << 20


class FolderInUse(StartupError):
    def __init__(self, folder: Path, holder: str) -> None:
        super().__init__(
            f"The data folder {folder} is in use by {holder or 'another process'}: stop that, or "
            "choose another folder with --data."
        )
        self.holder = holder


def _url(path: Path) -> str:
    return f"unix://{quote(str(path))}"


def _client(socket: Path) -> redis.asyncio.Redis:
    return redis.asyncio.Redis(
        unix_socket_path=str(socket), socket_timeout=5, retry=Retry(NoBackoff(), 0)
    )


async def _serving_pid(socket: Path) -> int | None:
    """The process that answers on the socket, once it has loaded its data."""
    client = _client(socket)
    try:
        info = await client.info()
    except (redis.RedisError, OSError):
        return None
    finally:
        await client.aclose()
    return None if info["loading"] else int(info["process_id"])


async def running_url(folder: DataFolder) -> str | None:
    """The URL of the folder's own store, if it answers. A copied folder names another's socket."""
    socket = folder.socket()
    if socket and (pid := await _serving_pid(socket)) and pid == folder.store_pid():
        return _url(socket)
    return None


class EmbeddedRedis:
    """Owns a data folder and its store during an `async with` block. Raises StartupError."""

    def __init__(
        self, path: Path, *, download: bool = True, owner: str = "thera serve", memory: int = 0
    ) -> None:
        """`memory` is the store's limit in bytes, or 0 for none."""
        self._memory = memory
        self._folder = DataFolder(path.absolute())
        self._download = download
        self._owner = owner
        self._child: Child | None = None

    @property
    def url(self) -> str:
        return _url(self._socket)

    async def __aenter__(self) -> Self:
        folder = self._folder
        try:
            async with contextlib.AsyncExitStack() as stack:
                folder.create()
                if (lock := try_lock(folder.owner_lock)) is None:
                    raise FolderInUse(folder.path, folder.owner_lock.read_text().strip())
                stack.enter_context(lock)
                sign(lock, f"{self._owner} (process {os.getpid()})")
                stack.callback(lock.truncate, 0)
                stack.callback(folder.forget_socket)
                stack.push_async_callback(self._stop)
                if not await self._take_over():
                    self._socket = folder.choose_socket()
                    await self._start()
                self._cleanup = stack.pop_all()
        except OSError as error:
            raise StartupError(self._describe(error)) from None
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._cleanup.aclose()

    async def run(self) -> int | str:
        """Starts the store if it is not running, and returns its exit status when it stops."""
        if not self._running():
            try:
                await self._start()
            except OSError as error:
                raise StartupError(self._describe(error)) from None
            log.info("The embedded store is back")
        while self._running():  # noqa: ASYNC110 (a store that we took over is not our child)
            await asyncio.sleep(0.2)
        status = await self._child.wait() if self._child else "unknown"
        return f"{status}: {full}" if (full := self._disk_full()) else status

    def _describe(self, error: OSError) -> str:
        cause = "disk full" if error.errno == errno.ENOSPC else error.strerror
        return f"Cannot use the data folder {self._folder.path}: {cause}."

    def _running(self) -> bool:
        if self._child and not self._child.ending:
            return True
        if lock := try_lock(self._folder.store_lock):
            lock.close()
        return lock is None

    async def _take_over(self) -> bool:
        """Keeps the store of a killed owner if it answers, and otherwise sees it gone."""
        if not self._running():
            return False
        if (socket := self._folder.socket()) and await running_url(self._folder):
            log.info("Took over the embedded store that was left running")
            self._socket = socket
            async with _client(socket) as client:
                await client.config_set("maxmemory", self._memory)
            return True
        await self._stop()
        return False

    async def _start(self) -> None:
        folder = self._folder
        writer = folder.engine()
        program = find_program(writer, download=self._download, last_used=folder.program())
        if program.engine != writer:
            folder.record_engine(program.engine)
        if program.path != folder.program():
            folder.record_program(program.path)
        self._socket.parent.mkdir(mode=0o700, exist_ok=True)
        options = {
            **_CONFIGURATION,
            "unixsocket": str(self._socket),
            "maxmemory": str(self._memory),
        }
        arguments = [word for name, value in options.items() for word in (f"--{name}", value)]
        if (lock := try_lock(folder.store_lock)) is None:
            raise StartupError(f"A store is still running in {folder.path}: see store.lock there.")
        with lock, folder.log.open("ab") as output:
            if output.tell() > _LONGEST_LOG_BYTES:
                output.truncate(0)
            append_file = AppendFile(folder.files)
            # It inherits the lock, which so lasts exactly as long as it does. No supervisor ends it
            # with the server: it commits what is under way, and the next server takes it over.
            self._child = Child(
                [str(program.path), *arguments],
                {**os.environ, "LC_ALL": "C"},  # Redis 8 dies under a locale that is not installed.
                cwd=folder.files,
                stdout=output,
                stderr=output,
                pass_fds=[lock.fileno()],
            )
            sign(lock, self._child.pid)
        try:
            while await _serving_pid(self._socket) is None:
                if self._child.ending:
                    raise StartupError(self._why_not_started(program, append_file))
                await asyncio.sleep(0.01)
        finally:
            append_file.report()

    def _why_not_started(self, program: Program, append_file: AppendFile) -> str:
        log_path, start = self._folder.log, f"The embedded {program.engine} did not start"
        said = log_path.read_text(errors="replace").strip().rpartition("\n")[2]
        if full := self._disk_full():
            return f"{start}: {full}."
        said, advice, _ = said.partition(": make a backup")  # That advice names the wrong file.
        sentence = with_stop(f"{start}, and {log_path} ends: {said}")
        if not advice:
            return sentence
        checker = program.path.resolve().with_name(f"{program.engine.name.lower()}-check-aof")
        command = shlex.join([str(checker), "--fix", str(append_file.path)])
        return (
            f"{sentence} Its file is damaged before its end. Restore a backup, or copy the data "
            f"folder and run `{command}`, which drops all that follows the damage."
        )

    def _disk_full(self) -> str | None:
        """The store cannot say so itself: its log is on the same disk."""
        if shutil.disk_usage(self._folder.files).free < _FULL_BYTES:
            return f"disk full, free some space for {self._folder.path}"
        return None

    async def _stop(self) -> None:
        # Every write is on disk already, so even SIGKILL loses nothing.
        for end in (ask_to_end, kill_family):
            if self._running() and (pid := self._folder.store_pid()):
                end(pid)
            deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
            while self._running() and time.monotonic() < deadline:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
