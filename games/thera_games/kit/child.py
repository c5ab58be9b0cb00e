"""A process that plays a game for the kit: `python -m thera_games.kit.child FOLDER`.

The folder has its `job`. It adds pickled events to `journal` as it goes, and if the game hangs,
exits or crashes, the stack goes to `stack`, in the format of `faulthandler`.
"""

import ctypes
import faulthandler
import os
import pickle
import pkgutil
import sys
import time
import traceback
from contextlib import suppress
from importlib.metadata import entry_points
from pathlib import Path
from typing import NoReturn

from thera_games.game import Game, GameError
from thera_games.kit.children import Job
from thera_games.kit.transcript import transcribe
from thera_games.kit.trials import Problem, Progress, find_problems
from thera_games.memory_limit import limit_memory
from thera_games.parts import BUILT_IN
from thera_games.registry import GROUP, check_description, find_game
from thera_games.text import tidy, with_stop

_MOST_BYTES = 4 << 30
_CLOCK_SHIFT = 90_061
"""A day, an hour, a minute and a second, so that a game that reads any of them differs."""

_exit = os._exit


class _Journal(Progress):
    """Gives each step its time. `faulthandler` keeps that even while native code runs."""

    def __init__(self, folder: Path, seconds: float) -> None:
        self.seconds = seconds
        self.stack = (folder / "stack").open("w", encoding="utf-8", errors="replace")
        self._events = (folder / "journal").open("ab", buffering=0)
        self._parent = os.getppid()

    def note(self, event: str, value: object = None) -> None:
        if os.getppid() != self._parent:
            _exit(1)
        self._events.write(pickle.dumps((event, value)))
        faulthandler.dump_traceback_later(self.seconds, exit=True, file=self.stack)

    def exited(self, frames: traceback.StackSummary) -> NoReturn:
        lines = (f'File "{f.filename}", line {f.lineno} in {f.name}' for f in reversed(frames))
        print("Exit", *lines, sep="\n", file=self.stack, flush=True)
        _exit(1)


def _trace_endings(journal: _Journal) -> None:
    """Have every way to end the process leave a stack."""
    faulthandler.enable(journal.stack, all_threads=False)
    os._exit = lambda status: journal.exited(traceback.extract_stack())
    with suppress(OSError, TypeError, AttributeError):  # Windows has no such library.
        libc = ctypes.CDLL(None)
        libc["__cxa_atexit"](libc.abort, None, None)  # C's `exit` then counts as a crash.


def _load(target: str) -> Game:
    if ":" in target:
        game: Game = pkgutil.resolve_name(target)()
        check_description(game)
        return game
    if tidy(target) not in BUILT_IN:
        for entry in entry_points(group=GROUP, name=tidy(target)):
            with suppress(Exception):  # The registry words an error, but would hide an exit's line.
                entry.load()
    return find_game(target)


def _play(job: Job, journal: _Journal) -> None:
    journal.note("step")
    try:
        game = _load(job.target)
    except Exception as error:
        journal.note("unloadable", str(error))
        return
    journal.seconds = job.seconds
    journal.note("loaded", game.version)
    if game.is_generic:
        for each in transcribe(game, job.matches, job.seed, journal, disturbed=job.run > 1):
            journal.note("transcript", each)
    if job.run == 0:
        for problem in find_problems(game, job.matches, job.seed, journal):
            journal.note("problem", problem)


def main(folder: Path) -> None:
    job: Job = pickle.loads((folder / "job").read_bytes())
    sys.path[:] = job.path
    journal, clock = _Journal(folder, job.import_seconds), time.time
    time.time = lambda: clock() + job.run * _CLOCK_SHIFT
    limit_memory(_MOST_BYTES)
    _trace_endings(journal)
    try:
        _play(job, journal)
    except Exception as error:
        kind = (
            "" if isinstance(error, GameError) else f"The game failed with {type(error).__name__}: "
        )
        journal.note("problem", Problem("fault", with_stop(f"{kind}{error}")))
    except BaseException as error:
        journal.exited(traceback.extract_tb(error.__traceback__))
    journal.note("done")
    _exit(0)  # Threads that the game has started must not keep the process.


if __name__ == "__main__":
    main(Path(sys.argv[1]))
