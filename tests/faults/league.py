"""A league of real handed-in bots: new versions, a killed server, the final and the grades."""

import asyncio
import contextlib
import csv
import io
import json
import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import combinations
from statistics import fmean

from tests.rig import RunnerProcess, ServerProcess, runner_token, thera
from thera.v1.submission_pb2 import VERSION_STATUS_ACCEPTED
from thera_client import Client
from thera_contests.league.ratings import Ratings

_BOT = """\
import json, random, sys
for line in sys.stdin:
    turn = json.loads(line)
    legal, levels = turn["legal"], turn["view"]["levels"]
    random.shuffle(legal)
    height = lambda a: levels[5 * int(a[4]) + ord(a[3]) - 102] if "-" in a else 0
    print(max(legal, key=height) if random.random() < {skill} else legal[0], flush=True)
"""
"""It climbs as high as it can in that share of its turns, and otherwise plays at random."""


@dataclass
class Report:
    shown: list = field(default_factory=list)
    """What the commands printed, as a student and the teacher saw it."""
    findings: list = field(default_factory=list)
    tau: float = 0.0
    """Kendall's, between the students' skills and their final ranks."""


class LeagueRun:
    def __init__(self, folder, students, ladder_matches, final_matches, baselines=(), runners=1):
        """The matches are for each student. Every third student improves halfway up the ladder."""
        self._folder, self._baselines, self._runners = folder, baselines, runners
        self._ladder, self._final = students * ladder_matches // 2, final_matches
        self._skills = {f"student{n}": n / students for n in range(students)}
        self.report = Report()

    async def run(self, patience):
        flags = ["--runners", 0, "--lease-seconds", 4, "--registrations-per-minute", 10_000]
        flags += ["--house-bots"] * bool(self._baselines)
        with contextlib.ExitStack() as stack:
            self._server = stack.enter_context(ServerProcess(self._folder / "server", *flags))
            token = runner_token(self._server)
            for number in range(self._runners):
                stack.enter_context(RunnerProcess(self._folder / str(number), self._server, token))
            async with self._client("teacher") as self._teacher, asyncio.timeout(patience):
                await self._hold_league()
                await self._check()
        if "Traceback" in self._server.log:
            self.report.findings.append(f"The server logged {self._server.log[-2000:]}")
        return self.report

    def _client(self, name, **more):
        return Client(self._server.address, name=name, remember=False, patience=300, **more)

    async def _thera(self, *words):
        where = ["--data", self._server.data] if words[0] == "admin" else []
        env = {"THERA_SERVER": self._server.address, "XDG_CONFIG_HOME": str(self._folder)}
        done = await asyncio.to_thread(thera, *words, *where, env=env)
        assert done.returncode == 0, done.stderr
        return done.stdout

    async def _hold_league(self):
        (roster := self._folder / "class.csv").write_text("\n".join(["Name", *self._skills]))
        codes = csv.DictReader(
            io.StringIO(await self._thera("admin", "invite", "--roster", roster))
        )
        now = datetime.now()
        terms = {"start": now, "deadline": now + timedelta(days=1), "final_matches": self._final}
        made = await self._teacher.create_tournament(
            "santorini", self._baselines, format="league", open=True, **terms
        )
        self._id = made.id
        async with contextlib.AsyncExitStack() as stack:
            students = {}
            for row in codes:
                client = self._client(row["Name"], invitation=row["code"])
                students[row["Name"]] = await stack.enter_async_context(client)
                await self._hand_in(client, row["Name"])
            await self._until_decided(self._ladder // 2)
            for name in list(students)[::3]:
                self._skills[name] = (1 + self._skills[name]) / 2
                await self._hand_in(students[name], name)
        before = await self._until_decided(3 * self._ladder // 4)
        self._server.kill()
        await asyncio.to_thread(self._server.start)
        if (await self._teacher.get_tournament(self._id)).decided_count < before.decided_count:
            self.report.findings.append("The restart lost results.")
        await self._until_decided(self._ladder)
        for words in (["show", self._id], ["progress", self._id, "student0"]):
            self.report.shown.append(await self._thera("tournament", *words))
        await self._teacher.edit_tournament(
            self._id, deadline=datetime.now() + timedelta(seconds=1)
        )
        await self._until_decided(math.inf)

    async def _hand_in(self, client, name):
        (file := self._folder / name / "bot.py").parent.mkdir(exist_ok=True)
        file.write_text(_BOT.format(skill=self._skills[name]))
        await client.submit(self._id, file, run="stdio:python3 -S bot.py")

    async def _until_decided(self, count):
        async with contextlib.aclosing(self._teacher.watch_tournament(self._id)) as news:
            async for now in news:
                if now.decided_count >= count:
                    break
        return now

    async def _check(self):
        findings = self.report.findings
        async for version in self._teacher.list_versions(self._id):
            if version.status != VERSION_STATUS_ACCEPTED and version.number == 2:
                findings.append(f"{version.player} was refused: {version.verdict}")
        for each in (await self._teacher.get_tournament(self._id)).standings:
            if each.player in self._baselines and each.played < self._final:
                findings.append(f"The baseline {each.player} has not had a whole final: {each}")
        async for each in self._teacher.list_pairings(self._id, forfeited=True):
            findings.append(f"A sound bot was blamed: {each}")
        grades = await self._thera("admin", "grades", self._id)
        self.report.shown.append(grades)
        rows = {row["Name"]: row for row in csv.DictReader(io.StringIO(grades))}
        ratings = await self._ratings_of_exported_final()
        for number, name in enumerate(self._skills):
            row = rows[name]
            if int(row["played"]) < self._final or row["causes"] or not row["score"]:
                findings.append(f"{name} has not had a whole final: {row}")
            if int(row["version"]) != (1 if number % 3 else 2):
                findings.append(f"{name} played the final with version {row['version']}.")
            if abs(float(row["rating"]) - ratings[name]) > 0.5:
                findings.append(f"{name} has {row['rating']}, and by the records {ratings[name]}.")
        pairs = combinations([(skill, ratings[name]) for name, skill in self._skills.items()], 2)
        self.report.tau = fmean(math.copysign(1, (a - b) * (x - y)) for (a, x), (b, y) in pairs)

    async def _ratings_of_exported_final(self):
        names, ratings = [*self._skills, *self._baselines], Ratings([[0], [1]])
        async for line in self._teacher.export_tournament(self._id):
            if (record := json.loads(line))["round"] == 2:
                ratings.add(list(map(names.index, record["players"])), record["outcome"]["ranks"])
        ratings.adopt(ratings.fitted())
        return {name: ratings.elo(index) for index, name in enumerate(names)}
