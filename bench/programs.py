"""The processes of a run: starting them, talking to them, metering them and ending them."""

import contextlib
import json
import os
import resource
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import psutil

JS = Path(__file__).parent / "js"
PATIENCE_SECONDS = 240
_STOP_SECONDS = 20


class BenchError(Exception):
    """A measurement could not be taken. The message says why."""


class Program:
    """Runs in `folder`, which keeps its standard error, until the end of a `with` block.

    `env` adds to its environment.
    """

    def __init__(self, folder: Path, *command: object, env: Mapping[str, str] = {}) -> None:
        self.folder = folder
        self._unread = b""
        environment = {k: v for k, v in os.environ.items() if not k.startswith("THERA_")}
        environment |= {"NODE_ENV": "production", "PYTHONPATH": str(JS.parents[1]), **env}
        with (folder / "log").open("wb") as log:
            self._process = subprocess.Popen(
                [str(word) for word in command],
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self.pid = self._process.pid

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def write_line(self, line: str) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # Reading the reply will say why.
            os.write(self._process.stdin.fileno(), f"{line}\n".encode())

    def has_output(self, within: float) -> bool:
        """Whether there is output to read, or its end."""
        assert self._process.stdout
        return bool(select.select([self._process.stdout], [], [], within)[0])

    def read_line(self) -> str:
        assert self._process.stdout
        output, deadline = self._process.stdout.fileno(), time.monotonic() + PATIENCE_SECONDS
        while b"\n" not in self._unread:
            if not self.has_output(max(0, deadline - time.monotonic())):
                raise self.failure(f"was silent for {PATIENCE_SECONDS} s")
            if not (more := os.read(output, 1 << 16)):
                raise self.failure("stopped")
            self._unread += more
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode()

    def failure(self, what: str) -> BenchError:
        log = (self.folder / "log").read_text(errors="replace")
        return BenchError(f"{self.folder.name} {what}. Its log ends:\n{log[-2000:]}")

    def family(self) -> list[psutil.Process]:
        """It and all its descendants."""
        if self._process.poll() is not None:
            raise self.failure("stopped")
        process = psutil.Process(self.pid)
        return [process, *process.children(recursive=True)]

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        family = self.family() if self._process.poll() is None else []
        self._process.send_signal(how)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_STOP_SECONDS)
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.__exit__(None, None, None)


class Generator(Program):
    """A load generator: see js/generator.js."""

    def __init__(self, folder: Path, role: str, settings: dict[str, object]) -> None:
        super().__init__(folder, "node", JS / "generator.js", role, json.dumps(settings))

    def ask(self, command: str, **options: object) -> dict[str, Any]:
        self.write_line(json.dumps([command, options]))
        reply: dict[str, Any] = json.loads(self.read_line())
        return reply


def cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    """User and system time of all threads, and of children that have ended."""
    total = 0.0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):  # Its parent has its time now.
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def children_seconds() -> float:
    """The CPU time of this process's children that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def install_packages() -> None:
    """Runs npm, unless the pinned versions are there already."""

    def installed(name: str) -> str | None:
        path = JS / "node_modules" / name / "package.json"
        return json.loads(path.read_text())["version"] if path.exists() else None

    if all(installed(name) == version for name, version in pinned_packages().items()):
        return
    command = ["npm", "install", "--no-audit", "--no-fund"]
    done = subprocess.run(command, cwd=JS, capture_output=True, text=True)
    if done.returncode:
        raise BenchError(f"npm could not install the peers:\n{done.stderr}")


def pinned_packages() -> dict[str, str]:
    return dict(json.loads((JS / "package.json").read_text())["dependencies"])
