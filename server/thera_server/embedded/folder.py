"""The data folder: who is using it, which engine wrote it, and where its store listens.

owner.lock   locked by the `thera` process that runs the store; says which one that is
store.lock   locked by the store itself, which may outlive its owner; holds its process id
engine       the newest engine that has written here
program      where that engine was found, which a command with another cache or PATH may not know
socket       the path of the store's Unix socket
store.log    the store's own log
store/       the store's own files
"""

import contextlib
import fcntl
import os
import socket
import stat
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from thera_server.embedded.engine import Engine
from thera_server.errors import StartupError

_LONGEST_SOCKET_PATH = 100
_SOCKET_NAME = "store.sock"


def try_lock(path: Path) -> TextIO | None:
    """The file, locked until it is closed, or None if another process has locked it."""
    file = path.open("a+")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def sign(lock: TextIO, holder: object) -> None:
    lock.truncate(0)
    print(holder, file=lock, flush=True)


@dataclass(frozen=True)
class DataFolder:
    path: Path

    @property
    def owner_lock(self) -> Path:
        return self.path / "owner.lock"

    @property
    def store_lock(self) -> Path:
        return self.path / "store.lock"

    @property
    def files(self) -> Path:
        return self.path / "store"

    @property
    def log(self) -> Path:
        return self.path / "store.log"

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Secrets of matches under way are in here, and the folder above may be anyone's.
        self.files.mkdir(mode=0o700, exist_ok=True)

    def engine(self) -> Engine | None:
        if not (text := self._read("engine")):
            return None
        if engine := Engine.parse(text):
            return engine
        raise StartupError(
            f"The file {self.path / 'engine'} should name an engine, as in: Valkey 8.0."
        )

    def record_engine(self, engine: Engine) -> None:
        self._write("engine", str(engine))

    def program(self) -> Path | None:
        return Path(text) if (text := self._read("program")) else None

    def record_program(self, path: Path) -> None:
        self._write("program", str(path))

    def store_pid(self) -> int | None:
        """Of the store that runs here, or last did."""
        text = self._read(self.store_lock.name)
        return int(text) if text.isdigit() else None

    def socket(self) -> Path | None:
        """Where the store listens, or last did."""
        return Path(text) if (text := self._read("socket")) else None

    def choose_socket(self) -> Path:
        """A path in a private folder: beside the files where that works, else a temporary one."""
        self.forget_socket()
        path = self.files / _SOCKET_NAME
        for base in (None, "/tmp"):
            if _can_bind(path):
                break
            self._remove_if_temporary(path)
            path = Path(tempfile.mkdtemp(prefix="thera-", dir=base)) / _SOCKET_NAME
        self._write("socket", str(path))
        return path

    def forget_socket(self) -> None:
        if path := self.socket():
            self._remove_if_temporary(path)
        (self.path / "socket").unlink(missing_ok=True)

    def _remove_if_temporary(self, path: Path) -> None:
        # A copied data folder names the socket of the original, whose store may be running.
        if path.parent.name.startswith("thera-") and not _is_listening(path):
            with contextlib.suppress(OSError):
                if path.exists() and stat.S_ISSOCK(path.stat().st_mode):
                    path.unlink()
                path.parent.rmdir()

    def _read(self, name: str) -> str:
        try:
            return os.fsdecode((self.path / name).read_bytes()).strip()
        except FileNotFoundError:
            return ""

    def _write(self, name: str, text: str) -> None:
        draft = self.path / f"{name}.new"
        with draft.open("wb") as file:
            file.write(os.fsencode(text) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path / name)


def _is_listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        try:
            probe.connect(str(path))
        except OSError:
            return False
    return True


def _can_bind(path: Path) -> bool:
    """Some file systems, such as a virtual machine's shared folders, have no sockets."""
    if len(bytes(path)) > _LONGEST_SOCKET_PATH:
        return False
    with socket.socket(socket.AF_UNIX) as probe:
        try:
            path.unlink(missing_ok=True)
            probe.bind(str(path))
        except OSError:
            return False
    path.unlink()
    return True
