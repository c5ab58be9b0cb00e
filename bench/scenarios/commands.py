"""What an organiser waits for, from a command to its table, beside the first release."""

import asyncio
import contextlib
import json
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import psutil

from bench.programs import PATIENCE_SECONDS, BenchError, Program, cpu_seconds
from bench.report import Result, Trial
from bench.scenarios.speed import racing
from bench.trials import CPU, Contender, Run
from thera_client import Client

_RATE, _SECONDS = "matches a second, from start to table", "from start to table, s"
_THERA = (sys.executable, "-m", "thera_cli")
_BOTS = [f"bot{number}" for number in range(1, 6)]
_PAIRS = len(_BOTS) * (len(_BOTS) - 1) // 2
_POLL_SECONDS = 0.05


def arena_table(run: Run) -> Result:
    """`thera arena santorini random random`, beside the first release's and beside plain Play.

    The time runs from the command's start to its table. The mark is three times the first release's
    rate, and the aim is five times.
    """
    contenders = {
        "today": Contender(partial(_arena, run, {})),
        "first release": Contender(partial(_arena, run, run.site.first_release)),
        "plain Play": racing(run, run.site.thera(), "bots"),
    }
    result = run.compare(contenders)
    result.mark(
        f"{_RATE}, today / first release",
        result.ratios(_RATE, "today", "first release"),
        "at least",
        3,
    )
    costs = result.ratios(CPU, "today", "plain Play")
    result.mark(f"the server's {CPU}, arena / plain Play", costs, "at most", 1.25)
    return result


def _arena(run: Run, env: Mapping[str, str]) -> Trial:
    count = 10 * run.sizes.matches
    words = ["arena", "santorini", "random", "random", "--matches", count, "--json", "--out", "out"]
    began = time.monotonic()
    with run.site.start("arena", *_THERA, *words, env=env) as arena:
        server_seconds = _watch_server(arena)
        table = json.loads(arena.read_line())
        seconds = time.monotonic() - began
    _check_played(table, "matches", count)
    with (arena.folder / "out").open() as records:
        actions = sum(len(json.loads(line)["actions"]) for line in records)
    return {_RATE: count / seconds, _SECONDS: seconds, CPU: 1e6 * server_seconds / actions}


def _watch_server(arena: Program) -> float:
    """The CPU time of the arena's server and its Redis, from the first bot's start to the table."""
    server: list[psutil.Process] = []
    first = last = 0.0
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not arena.has_output(_POLL_SECONDS):
        if time.monotonic() > deadline:
            raise arena.failure(f"gave no table in {PATIENCE_SECONDS} s")
        if server:
            last = max(last, cpu_seconds(server))
            continue
        with contextlib.suppress(psutil.Error):
            commands = {each: each.cmdline() for each in arena.family()}
            if any(word.endswith(".worker") for words in commands.values() for word in words):
                (node,) = (each for each, words in commands.items() if "serve" in words)
                server = [node, *node.children(recursive=True)]
                first = last = cpu_seconds(server)
    return last - first


def tournament_table(run: Run) -> Result:
    """A round robin of online bots: `thera tournament`, and the first release's `arena`.

    Five `thera bot random` play, and the time runs from the first command to the table.
    """
    per_pair = max(2, run.sizes.matches // 20 * 2)
    entrants = [word for name in _BOTS for word in ("--entrant", name)]
    today, release = _Club(run, {}), _Club(run, run.site.first_release)

    def tournament() -> Any:
        flags = ["--matches-per-pair", per_pair, "--start", "now", *entrants]
        with today.run("tournament", "create", "santorini", *flags) as create:
            tournament_id = create.read_line()
        with today.run("tournament", "show", tournament_id, "--watch", "--json") as show:
            while (table := json.loads(show.read_line()))["status"] != "finished":
                pass
        return table

    def arena() -> Any:
        names = (f"@{name}" for name in _BOTS)
        flags = ["--matches", per_pair * _PAIRS, "--json"]
        with release.run("arena", "santorini", *names, *flags) as command:
            return json.loads(command.read_line())

    def timed(play: Callable[[], Any], column: str) -> Trial:
        began = time.monotonic()
        table = play()
        seconds = time.monotonic() - began
        _check_played(table, column, per_pair * (len(_BOTS) - 1))
        return {_RATE: per_pair * _PAIRS / seconds, _SECONDS: seconds}

    result = run.compare(
        {
            "today": Contender(partial(timed, tournament, "played")),
            "first release": Contender(partial(timed, arena, "matches")),
        }
    )
    result.mark(
        f"{_RATE}, today / first release",
        result.ratios(_RATE, "today", "first release"),
        "at least",
        1,
    )
    return result


class _Club:
    """A server, with `thera bot random` online under each name."""

    def __init__(self, run: Run, env: Mapping[str, str]) -> None:
        self._site = run.site
        (address,) = (server := run.site.thera(env=env)).addresses
        home = str(server.nodes[0].folder / "home")
        self._env = {**env, "THERA_SERVER": address, "XDG_CONFIG_HOME": home}
        for name in _BOTS:
            run.site.start(name, *_THERA, "bot", "random", "--quiet", "--name", name, env=self._env)
        asyncio.run(asyncio.wait_for(_until_online(address), PATIENCE_SECONDS))

    def run(self, *words: object) -> Program:
        """A command of the organiser's."""
        return self._site.start("organiser", *_THERA, *words, "--name", "host", env=self._env)


async def _until_online(address: str) -> None:
    async with Client(address, remember=False) as client:
        missing = set(_BOTS)
        while missing:
            await asyncio.sleep(0.1)
            missing -= {each.player.name async for each in client.list_online_players()}


def _check_played(table: Any, column: str, matches: int) -> None:
    if any(row[column] != matches or row["forfeits"] for row in table["standings"]):
        raise BenchError(f"Not every bot played its {matches} matches to the end: {table}")
