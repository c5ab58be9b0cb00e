"""How many matches a second `thera arena` plays, by the kind of bot."""

import json
import shlex
import subprocess
import sys
from datetime import datetime
from functools import partial
from pathlib import Path

from bench.programs import PATIENCE_SECONDS, BenchError, children_seconds
from bench.report import Result, Trial
from bench.trials import Contender, Run

RATE = "matches a second"

_FOLDER = Path(__file__).parents[1]
_PROGRAM = shlex.join([sys.executable, "-S", "-E", str(_FOLDER / "instant_program.py")])
_BOTS = {
    "Python": f"{_FOLDER / 'instant_bots.py'}:Plain",
    "Python, async": f"{_FOLDER / 'instant_bots.py'}:OnLoop",
    "stdio:": f"stdio:{_PROGRAM}",
}


def stdio(run: Run) -> Result:
    """The arena, with an instant bot in both seats: in Python, and on standard input and output.

    A plain Python bot, an async one and a `stdio:` program in Python all choose alike.
    """
    contenders = {name: Contender(partial(_trial, run, bot)) for name, bot in _BOTS.items()}
    result = run.compare(contenders, warm_up=False)
    for other in ("Python", "Python, async"):
        samples = result.ratios(RATE, "stdio:", other)
        result.mark(f"{RATE}, stdio: / {other}", samples, "at least", 0.5)
    return result


def _trial(run: Run, bot: str) -> Trial:
    """The rate leaves out the first quarter of the matches, during which processes start."""
    out, count = run.site.folder / "arena.jsonl", 4 * run.sizes.matches
    command = [sys.executable, "-m", "thera_cli", "arena", "santorini", bot, bot, "--seed", "1"]
    command += ["--matches", str(count), "--out", str(out), "--overwrite"]
    before = children_seconds()
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    if done.returncode:
        raise BenchError(f"The arena failed:\n{done.stderr[-2000:]}")
    records = [json.loads(line) for line in out.read_text().splitlines()]
    if len(records) != count or any(record["faults"] for record in records):
        raise BenchError(f"The bot {bot} did not finish its matches:\n{done.stderr[-2000:]}")
    ends = sorted(
        datetime.fromisoformat(record["created"]).timestamp() + record["times_ms"][-1] / 1000
        for record in records
    )[count // 4 :]
    return {
        RATE: (len(ends) - 1) / max(ends[-1] - ends[0], 0.001),
        "CPU for a match, with start-up, ms": 1000 * (children_seconds() - before) / count,
        "actions in a match": sum(len(record["actions"]) for record in records) / count,
    }
