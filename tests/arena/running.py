"""Runs `thera arena` in the test's own process, which saves starting an interpreter."""

import contextlib
import io
import json
import shlex
from dataclasses import dataclass
from pathlib import Path

from tests.rig import THERA
from thera_cli.main import main
from thera_games.records import Record, outcome_to_json


def misfit(name):
    return f"{Path(__file__).with_name('misfits.py')}:{name}"


def as_program(bot):
    return f"exec:{shlex.join([*THERA, 'bot', bot])}"


@dataclass
class Run:
    status: int
    output: str
    errors: str

    @property
    def standings(self):
        """By entrant."""
        assert self.status == 0, self.errors
        return sorted(json.loads(self.output)["standings"], key=lambda row: row["entrant"])


def arena(*arguments):
    return command("arena", *arguments)


def command(*arguments):
    output, errors = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
        try:
            main(list(map(str, arguments)))
        except SystemExit as ending:
            return Run(ending.code, output.getvalue(), errors.getvalue())


def records(path):
    """In the schedule's order. Each must replay to the outcome that it states."""
    found = [json.loads(line) for line in path.read_text().splitlines()]
    for each in found:
        outcome = Record.from_json(json.dumps(each)).replay().outcome
        assert outcome is not None
        assert outcome_to_json(outcome) == each["outcome"]
    return sorted(found, key=lambda each: each["arena"]["match"])
