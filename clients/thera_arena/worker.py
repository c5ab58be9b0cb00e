"""The process in which the arena runs one Python bot: `python -m` this, with a `Job` as JSON.

Like any entrant it takes THERA_SERVER and THERA_TOKEN. Unlike `thera bot` it thinks about one turn
at a time, gives each its whole budget, and seeds the bot's chance. Standard output is for
the arena: whatever the bot prints goes to standard error.
"""

import inspect
import json
import logging
import math
import os
import random
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import cast

from thera_bots.registry import load_bot
from thera_client import Bot, Choice, Client, Runner, Terms, TheraError, Turn
from thera_client.loop import run
from thera_client.turns import LiveTurn

BAD_BOT_STATUS = 78
"""The exit status for a bot that cannot be entered. The last line of output says why."""

QUICK, SLOW = "quick", "slow"
_QUICK_SECONDS = 0.01
_CHOICES_TO_JUDGE = 10


@dataclass(frozen=True, slots=True)
class Job:
    bot: str
    game: str
    organiser: str
    think: float | None
    seed: str | None

    def command(self) -> list[str]:
        # -P: a random.py in the user's folder must not stand in for the standard library's.
        return [sys.executable, "-P", "-u", "-m", __name__, json.dumps(asdict(self))]


class Pace:
    """Tells the arena, with a line of QUICK or SLOW, whether the bot answers at once."""

    def __init__(self, think: float | None, tell: Callable[[str], object]) -> None:
        self._limit = min(_QUICK_SECONDS, (think or 0) / 10)
        self._tell = tell
        self._choices = 0
        self._seconds = 0.0
        self._quick = False

    def add(self, seconds: float) -> None:
        self._choices += 1
        self._seconds += seconds
        quick = self._choices >= _CHOICES_TO_JUDGE and self._seconds / self._choices < self._limit
        if quick != self._quick:
            self._quick = quick
            self._tell(QUICK if quick else SLOW)


def entered(bot: type[Bot], seed: str | None, pace: Pace) -> type[Bot]:
    """The bot, timed, and with chance that depends on the seed and its own match alone."""
    one_at_a_time = threading.Lock()

    class Entered(Bot):
        _bot: Bot | None = None

        @classmethod
        def prepare(cls) -> None:
            bot.prepare()

        def choose(self, turn: Turn) -> Choice | Awaitable[Choice]:
            with one_at_a_time, self._thinking(turn) as instance:
                return instance.choose(turn)

        @contextmanager
        def _thinking(self, turn: Turn) -> Iterator[Bot]:
            assert isinstance(turn, LiveTurn)
            if self._bot is None:
                first_view = turn.update.view.SerializeToString(deterministic=True)
                self._chance = random.Random(seed and f"{seed} {turn.seat} {first_view.hex()}")
            _seed_everything(self._chance)
            if self._bot is None:
                self._bot = bot()
            turn.began = time.monotonic()
            yield self._bot
            pace.add(time.monotonic() - turn.began)

    class EnteredOnLoop(Entered):
        async def choose(self, turn: Turn) -> Choice:
            with self._thinking(turn) as instance:
                return await cast("Awaitable[Choice]", instance.choose(turn))

    wrapper = EnteredOnLoop if inspect.iscoroutinefunction(bot.choose) else Entered
    wrapper.__name__ = bot.__name__
    return wrapper


def _seed_everything(source: random.Random) -> None:
    random.seed(source.getrandbits(64))
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(source.getrandbits(32))


async def _play(job: Job, bot: type[Bot]) -> None:
    terms = Terms(games=[job.game], challengers=[job.organiser], max_matches=1000)
    think = math.inf if job.think is None else job.think
    async with Client() as client:
        await Runner(client, bot, terms=terms, think=think).run()


def main() -> None:
    job = Job(**json.loads(sys.argv.pop()))
    to_arena = os.dup(1)
    os.dup2(2, 1)
    pace = Pace(job.think, lambda word: os.write(to_arena, f"{word}\n".encode()))
    logging.basicConfig(format="%(message)s")
    try:
        _seed_everything(random.Random(job.seed))
        bot = load_bot(job.bot)
        if bot.games and job.game not in bot.games:
            raise TheraError("BAD_BOT", f"{job.bot} does not play {job.game}.")
        run(_play(job, entered(bot, job.seed, pace)))
    except TheraError as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_BOT_STATUS if error.reason == "BAD_BOT" else 1)


if __name__ == "__main__":
    main()
