"""What sandboxes and runners cost, and how they scale."""

import asyncio
import json
import subprocess
import time
from functools import partial
from pathlib import Path

import psutil

from bench.hand_in_site import THERA, HandInSite
from bench.programs import PATIENCE_SECONDS, BenchError, Program, children_seconds, cpu_seconds
from bench.report import Result, Trial, ratios
from bench.trials import Contender, Run

_THINKING = Path(__file__).parents[1] / "thinking_bot.py"
_FIRST_ACTION = Path(__file__).parents[1] / "first_action.sh"
_RUN_FIRST_ACTION = f"stdio:sh {_FIRST_ACTION.name}"

_EFFICIENCY, _PACE = "actions for a CPU-second", "actions a second, a match at a time"
_MATCH, _VERDICT = "a match, s", "from handing in to the verdict, s"
_RATE, _SERVER_CPU = "matches a second", "the server's CPU for a match, ms"
_EARLY, _LATE = "memory after a fifth of the matches, MB", "memory at the end, MB"
_SIMULATED_ENTRANTS = 5


def hand_in(run: Run) -> Result:
    """Two Python bots that think 50 ms an action: on a runner, and in the arena with no sandbox.

    CPU time covers the bots, the server, Redis, and the runner or the arena. Rates are in actions,
    since the arena's matches have random openings. Its start-up is left out, by taking away the
    figures of a run of two matches.
    """
    site = HandInSite(run.site)
    runner, count = site.runner(), run.sizes.thinking_matches
    contenders = {
        "runner": Contender(lambda: asyncio.run(_on_runner(site, runner, count))),
        "arena": Contender(partial(_in_arena, run, count)),
    }
    result = run.compare(contenders, warm_up=False)
    for figure in (_EFFICIENCY, _PACE):
        samples = result.ratios(figure, "runner", "arena")
        result.mark(f"{figure}, runner / arena", samples, "at least", 0.75)
    waits = ratios(result.figures["runner"][_VERDICT], result.figures["runner"][_MATCH])
    result.mark("time to a verdict / time of a match", waits, "at most", 3)
    return result


async def _on_runner(site: HandInSite, runner: Program, count: int) -> Trial:
    def spent() -> float:
        return sum(site.server.cpu_seconds().values()) + cpu_seconds(runner.family())

    async with site.contest("santorini", count) as contest:
        await contest.hand_in(_THINKING)  # The runner may still be starting.
        verdict = await contest.hand_in(_THINKING)
        before = spent()
        seconds = await contest.finish()
        cpu = sum(map(float, await contest.last_words())) + spent() - before
        actions = sum(await contest.lengths())
    return _rates(count, actions, cpu, seconds) | {_VERDICT: verdict}


def _in_arena(run: Run, count: int) -> Trial:
    def play(matches: int) -> tuple[int, float, float]:
        out, before, began = run.site.folder / "arena.jsonl", children_seconds(), time.monotonic()
        command = [*THERA, "arena", "santorini", str(_THINKING), str(_THINKING), "--overwrite"]
        command += ["--matches", str(matches), "--concurrency", "1", "--out", str(out)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        if done.returncode:
            raise BenchError(f"The arena failed:\n{done.stderr[-2000:]}")
        records = map(json.loads, out.read_text().splitlines())
        actions = sum(ms is not None for record in records for ms in record["think_ms"])
        return actions, children_seconds() - before, time.monotonic() - began

    actions, cpu, seconds = (a - b for a, b in zip(play(count + 2), play(2), strict=True))
    return _rates(count, actions, cpu, seconds)


def _rates(matches: int, actions: float, cpu: float, seconds: float) -> Trial:
    return {
        _EFFICIENCY: actions / cpu,
        _PACE: actions / seconds,
        _MATCH: seconds / matches,
        "actions in a match": actions / matches,
    }


def two_runners(run: Run) -> Result:
    """One runner and two, each with one slot, and bots that sleep for 50 ms an action."""

    async def trial(site: HandInSite, count: int) -> Trial:
        async with site.contest("santorini", count) as contest:
            run_bot = f"{_RUN_FIRST_ACTION} 0.05"
            await asyncio.gather(*(contest.hand_in(_FIRST_ACTION, run_bot) for _ in range(2)))
            return {_RATE: count / await contest.finish()}

    def contender(runners: int) -> Contender:
        site = HandInSite(run.site)
        for _ in range(runners):
            site.runner()
        return Contender(lambda: asyncio.run(trial(site, runners * run.sizes.thinking_matches)))

    result = run.compare({"one": contender(1), "two": contender(2)}, warm_up=False)
    result.mark(f"{_RATE}, two runners / one", result.ratios(_RATE, "two", "one"), "at least", 1.8)
    return result


def many_runners(run: Run) -> Result:
    """The server's cost for a match, with 200 simulated runners and with 20.

    A match ends after ten actions, so that handing out work weighs more than it really would.
    """
    many, pairs = run.sizes.runners, _SIMULATED_ENTRANTS * (_SIMULATED_ENTRANTS - 1) // 2
    per_pair = 4 * many // pairs

    async def trial(site: HandInSite, runners: int) -> Trial:
        async with site.simulated_runners(runners), site.contest("santorini", per_pair) as contest:
            for _ in range(_SIMULATED_ENTRANTS):
                await contest.hand_in(_FIRST_ACTION, _RUN_FIRST_ACTION)
            before = sum(site.server.cpu_seconds().values())
            most = max([len(now.under_way) async for now in contest.play()])
            cpu = sum(site.server.cpu_seconds().values()) - before
        return {_SERVER_CPU: 1000 * cpu / (pairs * per_pair), "most matches called at once": most}

    def contender(runners: int) -> Contender:
        site = HandInSite(run.site)
        return Contender(lambda: asyncio.run(trial(site, runners)), site.server)

    large, small = f"{many} runners", f"{many // 10} runners"
    result = run.compare({small: contender(many // 10), large: contender(many)}, warm_up=False)
    costs = result.ratios(_SERVER_CPU, large, small)
    result.mark(f"{_SERVER_CPU}, {large} / {small}", costs, "at most", 1.25)
    return result


def runner_memory(run: Run) -> Result:
    """A runner's memory over 2,000 matches of four actions, between shell scripts. It runs once."""
    site = HandInSite(run.site, run.site.with_games(["sprint = bench.tally:Sprint"]))
    runner, count = site.runner(), run.sizes.runner_matches
    process = psutil.Process(runner.pid)

    async def trial() -> Trial:
        async with site.contest("sprint", count // 10) as contest:
            for _ in range(5):
                await contest.hand_in(_FIRST_ACTION, _RUN_FIRST_ACTION)
            before = cpu_seconds(runner.family())
            sizes = [(now.decided_count, process.memory_info().rss) async for now in contest.play()]
        return {
            _EARLY: next(size for decided, size in sizes if 5 * decided >= count) / 1e6,
            _LATE: sizes[-1][1] / 1e6,
            "matches": sizes[-1][0],
            "open files at the end": process.num_fds(),
            "its CPU for a match, ms": 1000 * (cpu_seconds(runner.family()) - before) / count,
        }

    result = Result()
    result.add("runner", figures := asyncio.run(trial()))
    growth = figures[_LATE] / figures[_EARLY]
    result.mark("memory at the end / after a fifth", [growth], "at most", 1.05)
    return result
