"""Playing a game in child processes, to find what differs between them and what stops them."""

import os
import pickle
import re
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from thera_games.game import BadRules
from thera_games.kit.transcript import Transcript, first_difference
from thera_games.kit.trials import Problem
from thera_games.records import Record
from thera_games.registry import IMPORT_SECONDS
from thera_system.processes import describe_exit
from thera_system.watchdog import kill_family

GAME_SECONDS = 5.0
"""The time for one action, as on a server."""

_RUNS = 4
"""Each has its number as its PYTHONHASHSEED. A small set often has the same order in two."""
_SPOIL_COMPARISON = {"mutation", "replay", "endless", "fault", "hang", "crash"}
_FRAME = re.compile(r'File "(.*)", line (\d+) in (.*)')
_NOT_THE_GAMES = ("<", f"{Path(__file__).parents[1]}{os.sep}")


@dataclass(frozen=True, slots=True)
class Job:
    target: str
    matches: int
    seed: int
    seconds: float
    path: list[str]
    run: int = 0
    """Run 0 makes all the kit's checks. The others only play, to be compared with it."""

    @property
    def import_seconds(self) -> float:
        return max(IMPORT_SECONDS, self.seconds)


def check_in_children(target: str, matches: int, seed: int, seconds: float) -> list[Problem]:
    """`target` is an installed game's name, or `MODULE:CLASS`. This process does not import it.

    Raises `BadRules` if it cannot be loaded.
    """
    job = Job(target, matches, seed, seconds, sys.path)
    version, problems, first = _run(job)
    if not problems:
        problems = [Problem("fault", each.fault, each.record()) for each in first if each.fault][:1]
    if first and _SPOIL_COMPARISON.isdisjoint(problem.kind for problem in problems):
        for run in range(1, _RUNS):
            _, more, other = _run(replace(job, run=run))
            difference = first_difference(first, other)
            if found := [difference] if difference else more:
                problems += found
                break
    return [_with_version(problem, version) for problem in problems]


def _with_version(problem: Problem, version: int) -> Problem:
    """A record that knows its version can be written without importing its game."""
    if not (record := problem.record):
        return problem
    return replace(problem, record=replace(record, rules=replace(record.rules, version=version)))


def _run(job: Job) -> tuple[int, list[Problem], list[Transcript]]:
    """The game's version, and what one child found and played."""
    with tempfile.TemporaryDirectory(prefix="thera-kit-") as name:
        folder = Path(name)
        (folder / "job").write_bytes(pickle.dumps(job))
        (folder / "journal").touch()
        (folder / "stack").touch()
        status = _wait_for_child(job, folder)
        events = list(_events(folder / "journal"))
        stack = (folder / "stack").read_text("utf-8", "replace")
    last = dict(events)
    if "unloadable" in last:
        raise BadRules(last["unloadable"])
    problems = [value for event, value in events if event == "problem"]
    if "done" not in last:
        seconds = job.seconds if "loaded" in last else job.import_seconds
        problems.append(replace(_ending(stack, status, seconds), record=_last_record(events)))
    transcripts = [value for event, value in events if event == "transcript"]
    return last.get("loaded", 0), problems, transcripts


def _wait_for_child(job: Job, folder: Path) -> int | None:
    """Its status, or None if it fell silent and even its own time limit did not end it."""
    output = subprocess.DEVNULL if job.run else 2
    child = subprocess.Popen(
        [sys.executable, "-P", "-u", "-m", "thera_games.kit.child", folder],
        env=os.environ | {"PYTHONHASHSEED": str(job.run)},
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
    )
    try:
        written = -1
        while written < (written := (folder / "journal").stat().st_size):
            with suppress(subprocess.TimeoutExpired):
                return child.wait(job.import_seconds + IMPORT_SECONDS)
        return None
    finally:
        kill_family(child.pid)
        child.wait()


def _events(journal: Path) -> Iterator[tuple[str, Any]]:
    with journal.open("rb") as file, suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(file)


def _last_record(events: list[tuple[str, Any]]) -> Record | None:
    """The match up to the position that the child was last at."""
    start, actions, at = None, list[str](), None
    for event, value in events:
        if event == "begin":
            start, actions, at = value, [], None
        elif event == "act":
            actions.append(value)
        elif event == "examine":
            at = value
    return start and replace(start, actions=tuple(actions[:at]))


def _ending(stack: str, status: int | None, seconds: float) -> Problem:
    # A stack has its innermost call first, and the main thread's stack is the last.
    frames = _FRAME.findall(stack.rpartition("most recent call first")[2])
    subject, place = "The game", ""
    if own := [frame for frame in frames if _is_the_games(frame[0])]:
        method = own[-1][2]
        subject = "Importing the game" if method == "<module>" else f"The game's `{method}`"
        place = f", at line {own[0][1]} of {own[0][0]}"
    if status is None or stack.startswith("Timeout"):
        return Problem("hang", f"{subject} was still running after {seconds:g} s{place}.")
    if stack.startswith("Exit"):
        return Problem("crash", f"{subject} ended the process{place}: raise an error instead.")
    how = f"crashed or exited in native code{place}" if stack else "stopped"
    return Problem("crash", f"{subject} {how}: the process {describe_exit(status)}.")


def _is_the_games(file: str) -> bool:
    standard = file.startswith(sysconfig.get_path("stdlib")) and "site-packages" not in file
    return not standard and not file.startswith(_NOT_THE_GAMES)
