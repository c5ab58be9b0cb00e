"""How many steps a second the learning environment takes."""

import sys
from functools import partial
from pathlib import Path

from bench.programs import Program
from bench.report import Result, Trial
from bench.trials import Contender, Run

_GAMES = ("santorini", "akrotiri")
_CHOOSERS = {"mask": "steps a second", "sample": "the same with Gymnasium's sample"}
_LEARNER = Path(__file__).parents[1] / "learner.py"


def learning(run: Run) -> Result:
    """The learning environment with random actions, beside the first release's."""
    learners = {
        name: run.site.start("learner", sys.executable, "-P", _LEARNER, env=env)
        for name, env in (("today", {}), ("first release", run.site.first_release))
    }
    result = run.compare(
        {
            f"{game}, {name}": Contender(partial(_trial, learner, game, run.sizes.seconds / 6))
            for game in _GAMES
            for name, learner in learners.items()
        }
    )
    for game in _GAMES:
        samples = result.ratios(_CHOOSERS["mask"], f"{game}, today", f"{game}, first release")
        result.mark(f"steps a second in {game}, today / first release", samples, "at least", 2)
    return result


def _trial(learner: Program, game: str, seconds: float) -> Trial:
    for chooser in _CHOOSERS:
        learner.write_line(f"{game} {chooser} {seconds}")
    return {figure: float(learner.read_line()) for figure in _CHOOSERS.values()}
