"""The servers that are measured, and a site that starts them and their load generators."""

import contextlib
import functools
import itertools
import os
import socket
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import redis

from bench.programs import JS, PATIENCE_SECONDS, BenchError, Generator, Program, cpu_seconds
from bench.release import FIRST_RELEASE, install_release
from thera_server.embedded.engine import find_program

MOST_MATCHES = 100_000
RAISED_LIMITS = {
    "--max-open-matches": MOST_MATCHES,
    "--max-streams": 100_000,
    "--creations-per-minute": 1_000_000,
    "--registrations-per-minute": 1_000_000,
}
_SLOTS = 16384
_MASTERS = 3


@functools.cache
def redis_program() -> Path:
    """The one that `thera serve` runs."""
    return Path(find_program().path)


@dataclass(frozen=True)
class Redis:
    program: Program
    port: int
    client: Any

    @property
    def url(self) -> str:
        return f"redis://127.0.0.1:{self.port}"


@dataclass(frozen=True)
class Server:
    """All that serves one load. Its parts are "node" and, for Thera, "redis" and "games"."""

    nodes: Sequence[Program]
    addresses: Sequence[str]
    stores: Sequence[Redis] = ()
    """Empty if the store is embedded, and so a child of the node."""
    python: bool = True

    def cpu_seconds(self) -> dict[str, float]:
        return {part: cpu_seconds(processes) for part, processes in self._parts().items()}

    def resident_kb(self, part: str) -> float:
        """Without a child that Redis has forked to rewrite its file, whose pages are shared."""
        processes = self._parts()[part][: 1 if part == "redis" else None]
        return sum(process.memory_info().rss for process in processes) / 1000

    def _parts(self) -> dict[str, list[psutil.Process]]:
        parts: dict[str, list[psutil.Process]] = {}
        for program in (*self.nodes, *(store.program for store in self.stores)):
            for process in program.family():
                with contextlib.suppress(psutil.NoSuchProcess):
                    parts.setdefault(_part_of(process), []).append(process)
        return parts


def _part_of(process: psutil.Process) -> str:
    if Path(process.exe()) == redis_program().resolve():
        return "redis"
    return "games" if "thera_server.games.child" in process.cmdline() else "node"


class Site(contextlib.ExitStack):
    """What it starts listens on loopback, and ends with its `with` block, the newest first."""

    _numbers = itertools.count(1)

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder

    @functools.cached_property
    def release(self) -> dict[str, str]:
        """The `env` with which a program imports the released Thera, which this installs."""
        return install_release(self._room("release"))

    @functools.cached_property
    def first_release(self) -> dict[str, str]:
        """The same for the first release, against which the marks for what users run are set."""
        return install_release(self._room("first-release"), FIRST_RELEASE)

    def thera(
        self,
        stores: Sequence[Redis] = (),
        nodes: int = 1,
        under: Sequence[object] = (),
        flags: Sequence[object] = (),
        games: Sequence[str] = (),
        env: Mapping[str, str] = {},
    ) -> Server:
        """`thera serve`, on its embedded store unless given one. `under` are flags for Python.

        `games` are entry points to offer besides, such as `tally = bench.tally:Tally`.
        """
        flags = [*flags, "--listen", "127.0.0.1:0", "--web", "127.0.0.1:0"]
        flags += [str(word) for pair in RAISED_LIMITS.items() for word in pair]
        flags += ["--redis", stores[0].url] if stores else ["--data", "data"]
        command = [sys.executable, *under, "-m", "thera_cli", "serve", *flags]
        env = self.with_games(games, env) if games else env
        rooms = [self._room("thera") for _ in range(nodes)]
        programs = [self.enter_context(Program(room, *command, env=env)) for room in rooms]
        return Server(programs, [_address(program) for program in programs], stores)

    def with_games(self, games: Sequence[str], env: Mapping[str, str] = {}) -> dict[str, str]:
        """The `env` with which a program has these entry points too."""
        (package := self._room("games") / "bench-1.dist-info").mkdir()
        (package / "entry_points.txt").write_text("\n".join(["[thera.games]", *games]))
        path = [env.get("PYTHONPATH", str(JS.parents[1])), str(package.parent)]
        return {**env, "PYTHONPATH": os.pathsep.join(path)}

    def peer(self, name: str) -> Server:
        program = self.start(name, "node", JS / "servers" / f"{name.replace('.', '')}.js")
        return Server([program], [_address(program)], python=False)

    def echo(self) -> Server:
        program = self.start("echo", sys.executable, "-m", "bench.echo")
        return Server([program], [_address(program)])

    def generator(self, role: str, server: Server, game: str = "santorini") -> Generator:
        settings = {"addresses": server.addresses, "game": game, "room": MOST_MATCHES}
        generator = self.enter_context(Generator(self._room(f"{role}-generator"), role, settings))
        generator.read_line()
        return generator

    def redis(self, *options: object) -> Redis:
        port = _free_port()
        durable = ("--appendonly", "yes", "--appendfsync", "always", "--save", "")
        place = ("--bind", "127.0.0.1", "--port", port, "--logfile", "log")
        program = self.start("redis", redis_program(), *place, *durable, *options)
        client = self.enter_context(redis.Redis("127.0.0.1", port))

        def answers() -> bool:
            program.family()
            with contextlib.suppress(redis.ConnectionError):
                return bool(client.ping())
            return False

        wait_until(answers, "Redis to start")
        return Redis(program, port, client)

    def redis_with_replica(self) -> list[Redis]:
        master = self.redis("--repl-diskless-sync-delay", 0)
        replica = self.redis("--replicaof", "127.0.0.1", master.port)
        wait_until(lambda: master.client.set("a", "") and master.client.wait(1, 100), "a replica")
        return [master, replica]

    def redis_cluster(self) -> list[Redis]:
        masters: list[Redis] = []
        bus_ports: list[int] = []
        for number in range(_MASTERS):
            bus_port = _free_port()
            master = self.redis("--cluster-enabled", "yes", "--cluster-port", bus_port)
            command = functools.partial(master.client.execute_command, "CLUSTER")
            first, last = number * _SLOTS // _MASTERS, (number + 1) * _SLOTS // _MASTERS - 1
            command("ADDSLOTSRANGE", first, last)
            command("SET-CONFIG-EPOCH", number + 1)
            for other, other_bus_port in zip(masters, bus_ports, strict=True):
                command("MEET", "127.0.0.1", other.port, other_bus_port)
            masters.append(master)
            bus_ports.append(bus_port)

        def is_whole() -> bool:
            states = (master.client.execute_command("CLUSTER INFO") for master in masters)
            return all(state["cluster_state"] == "ok" for state in states)

        wait_until(is_whole, "Redis Cluster to form")
        return masters

    def start(self, name: str, *command: object, env: Mapping[str, str] = {}) -> Program:
        return self.enter_context(Program(self._room(name), *command, env=env))

    def _room(self, name: str) -> Path:
        folder = self.folder / f"{name}-{next(self._numbers)}"
        folder.mkdir()
        return folder


def _address(program: Program) -> str:
    while not (line := program.read_line()).startswith("Listening on "):
        pass
    return line.removeprefix("Listening on ")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise BenchError(f"Waited {PATIENCE_SECONDS} s for {what}.")
        time.sleep(0.02)
