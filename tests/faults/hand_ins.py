"""A Swiss of handed-in bots, some of them broken, while runners, the server and its store die."""

import asyncio
import contextlib
import itertools
import json
import logging
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import psutil

from tests.rig import RunnerProcess, ServerProcess, runner_token, wait_until
from thera.v1.match_pb2 import MATCH_STATUS_ABORTED
from thera.v1.submission_pb2 import VERSION_STATUS_ACCEPTED, VERSION_STATUS_REFUSED
from thera.v1.tournament_pb2 import PAIRING_STATUS_BYE, PAIRING_STATUS_DECIDED
from thera_client import Client
from thera_games.records import Record

log = logging.getLogger(__name__)

_PYTHON = """\
import os, threading, time
from thera_client import Bot

class Entrant(Bot):
    def choose(self, turn):
        if turn.seat == 1:
            {}
        return turn.legal_ids[0]
"""
_SHELL = """\
while read -r turn; do
  case $turn in *'"seat":1'*) {};; esac
  legal=${{turn#*\\"legal\\":[\\"}}
  echo "${{legal%%\\"*}}"
done
"""


class Kind(NamedTuple):
    """A trial is played from seat 0, so a bot that fails only in seat 1 is accepted."""

    file: str
    source: str
    cause: str = ""
    """For which it loses from seat 1, or "no_version" if it is refused."""
    words: str = ""
    """That its author is told."""
    build: str = ""


def python(statement, cause="", words=""):
    return Kind("bot.py", _PYTHON.format(statement), cause, words)


def shell(command, cause="", words="", build=""):
    return Kind("bot.sh", _SHELL.format(command), cause, words, build)


SOUND = [shell(":"), shell(":"), shell("echo thinking >&2"), python("turn.note('second')")]
BROKEN = [
    python("1 / 0", "crashed", "ZeroDivisionError"),
    shell("sleep 600", "slow", "no answer"),
    shell("echo a1-a1+a1; continue", "illegal", "a1-a1+a1"),
    shell(":", "no_version", "status 2", build="exit 2"),
    python("self.hoard = b'x' * (300 << 20); time.sleep(600)", "crashed", "memory"),
    shell("while :; do :; done", "slow", "still computing"),
    shell("exit 3", "crashed", "status 3"),
    shell("echo debugging; continue", "illegal", "standard error"),
    python("os.abort()", "crashed", "SIGABRT"),
    python("return None", "illegal", "None"),
    shell("for n in $(seq 150); do sleep 600 & done; wait", "crashed", "processes"),
    shell("head -c 200m /dev/zero >/tmp/hoard; sleep 600", "crashed", "memory"),
    shell("head -c 70m /dev/zero >&2; sleep 600", "crashed", "printed more"),
    Kind("bot.py", "import no_such_package", "no_version", "no_such_package"),
    Kind("bot.py", "def choose(:", "no_version", "SyntaxError"),
]


@dataclass
class Report:
    matches: int = 0
    played_again: int = 0
    """Matches whose runner was killed or stopped."""
    causes: Counter = field(default_factory=Counter)
    faults: Counter = field(default_factory=Counter)
    unexplained: int = 0
    """Losses whose sentence died with a runner, just after the result."""
    findings: list = field(default_factory=list)


class HandInStorm:
    def __init__(self, folder, bots, broken, rounds, runners):
        """Faults befall only the last runner."""
        self._folder, self._rounds, self._runner_count = folder, rounds, runners
        kinds = [*itertools.islice(itertools.cycle(BROKEN), broken)]
        kinds += itertools.islice(itertools.cycle(SOUND), bots - broken)
        self._kinds = {f"author{number}": kind for number, kind in enumerate(kinds)}
        self.report = Report()

    async def run(self, in_trials, in_matches, patience):
        """Takes the faults to inflict while bots are tried, and those to spread over the Swiss."""
        flags = ["--runners", 0, "--lease-seconds", 4, "--registrations-per-minute", 10_000]
        with contextlib.ExitStack() as stack:
            self._server = stack.enter_context(ServerProcess(self._folder / "server", *flags))
            token = runner_token(self._server)
            self._runners = [
                stack.enter_context(RunnerProcess(self._folder / f"runner{n}", self._server, token))
                for n in range(self._runner_count)
            ]
            async with self._client("teacher") as self._teacher, asyncio.timeout(patience):
                await self._hold_contest(in_trials, in_matches)
                await self._check_verdicts()
                await self._check_results()
            self._check_runners()
        return self.report

    def _client(self, name):
        return Client(self._server.address, name=name, remember=False, patience=300)

    async def _hold_contest(self, in_trials, in_matches):
        terms = {"format": "swiss", "rounds": self._rounds, "clock": "2s/turn", "memory": 128 << 20}
        made = await self._teacher.create_tournament("santorini", hand_in=True, open=True, **terms)
        self._id = made.id
        for name, kind in self._kinds.items():
            (file := self._folder / name / kind.file).parent.mkdir()
            file.write_text(f"# {name}\n{kind.source}")
            run = "stdio:sh bot.sh" if kind.file == "bot.sh" else ""
            async with self._client(name) as author:
                await author.submit(self._id, file, run=run, build=kind.build)
        await self._teacher.start_tournament(self._id)
        for fault in in_trials:
            await self._inflict(fault)
        for number, fault in enumerate(in_matches):
            await self._until_decided(number / len(in_matches))
            await self._inflict(fault)
        async for _ in self._teacher.watch_tournament(self._id):
            pass

    async def _until_decided(self, share):
        """Returns once a match has been called, and that share of all has a result."""
        async with contextlib.aclosing(self._teacher.watch_tournament(self._id)) as news:
            async for now in news:
                if now.under_way and now.decided_count >= share * now.match_count:
                    return

    async def _inflict(self, fault):
        log.info("%s", fault.__name__.replace("_", " "))
        await asyncio.to_thread(fault, self._server, self._runners[-1])
        self.report.faults[fault.__name__.replace("_", " ")] += 1

    async def _check_verdicts(self):
        versions = [version async for version in self._teacher.list_versions(self._id)]
        if sorted(version.player for version in versions) != sorted(self._kinds):
            self.report.findings.append("lost: not every author has exactly one version")
        for version in versions:
            kind = self._kinds[version.player]
            status, words = VERSION_STATUS_ACCEPTED, ""
            if kind.cause == "no_version":
                status, words = VERSION_STATUS_REFUSED, kind.words
            if version.status != status or words not in version.verdict:
                self.report.findings.append(f"verdict: {version.player}: {version.verdict}")

    async def _check_results(self):
        report = self.report
        async for pairing in self._teacher.list_pairings(self._id):
            if pairing.status == PAIRING_STATUS_BYE:
                continue
            report.matches += 1
            kinds = [self._kinds[player] for player in pairing.players]
            absent = {n: kind.cause for n, kind in enumerate(kinds) if kind.cause == "no_version"}
            expected = absent or ({1: kinds[1].cause} if kinds[1].cause else {})
            found = {forfeit.seat: forfeit.cause for forfeit in pairing.forfeits}
            report.causes.update(found.values())
            lost = all(pairing.points[seat] == 0 for seat in found)
            if pairing.status != PAIRING_STATUS_DECIDED or found != expected or not lost:
                report.findings.append(f"cause: {expected} is due, but there is {pairing}")
            elif found and not absent:
                told = await self._teacher.get_output(pairing.match_id)
                fault = "".join(output.fault for output in told)
                report.unexplained += not fault
                if fault and kinds[1].words not in fault:
                    report.findings.append(f"sentence: {pairing.players[1]} is told {fault!r}")
        if report.unexplained > report.faults["kill runner"]:
            report.findings.append(f"sentence: {report.unexplained} losses have none")
        async for line in self._teacher.export_tournament(self._id):
            if json.loads(line).get("actions"):
                Record.from_json(line).replay()
        async for match in self._teacher.list_matches(status=MATCH_STATUS_ABORTED):
            report.played_again += match.tournament_id == self._id

    def _check_runners(self):
        for runner in self._runners:
            name = runner.folder.name
            if "Traceback" in runner.log or runner.stop() != 0:
                self.report.findings.append(f"runner: {name} logged {runner.log[-2000:]}")
            if left := [each.name for each in runner.temporary.iterdir()]:
                self.report.findings.append(f"left: {name} has the files {left}")


def _while_busy(runner):
    """Returns once the runner has a bot or, if it is given none, after a while."""
    until = time.monotonic() + 5
    wait_until(lambda: runner.has_process("bwrap") or time.monotonic() > until)


def _has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill_runner(server, runner):
    _while_busy(runner)
    processes = psutil.Process(runner.process.pid).children(recursive=True)
    runner.kill()
    wait_until(lambda: all(map(_has_ended, processes)), what="a killed runner's bots to end")
    runner.start()


def kill_runner_as_a_bot_hangs(server, runner):
    wait_until(lambda: runner.has_process("sleep"))
    kill_runner(server, runner)


def stop_runner(server, runner):
    _while_busy(runner)
    assert runner.stop() == 0, runner.log
    runner.start()


def kill_server(server, runner):
    _while_busy(runner)
    server.kill()
    server.start()


def kill_store(server, runner):
    _while_busy(runner)
    wait_until(lambda: server.redis_pid)
    server.kill_redis()


FAULTS = [kill_runner, kill_server, stop_runner, kill_store]
