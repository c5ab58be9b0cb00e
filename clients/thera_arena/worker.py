"""The process in which the arena runs a Python or `stdio:` bot: `python -m` this, with a `Job`.

Like any entrant it takes THERA_SERVER and THERA_TOKEN. Unlike `thera bot` it thinks about one turn
at a time, gives each its whole budget, and seeds the bot's chance. Standard output is for
the arena, in lines of JSON: whatever the bot prints goes to standard error.
"""

import asyncio
import inspect
import json
import logging
import math
import os
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import cast

from thera_bots.registry import load_bot
from thera_bots.seeding import Chance, seed_loading
from thera_client import Bot, Choice, Client, Runner, Terms, TheraError, Turn, Update
from thera_client.bot import hears_the_end
from thera_client.loop import run_until_stopped
from thera_client.stdio import StdioBot, running
from thera_client.thoughts import Thought
from thera_client.turns import LiveTurn
from thera_games.game import Outcome

BAD_BOT_STATUS = 78
"""The exit status for a bot that cannot be entered. The last line of output says why."""
LONGEST_LINE = 2**16
"""In bytes, of what it tells the arena."""
TOP_SPEED = 256

_QUICK_SECONDS = 0.01
_ROUND_SECONDS = 0.1
_CHOICES_TO_JUDGE = 10
_THOUGHTS_IN_A_LINE = 100


@dataclass(frozen=True, slots=True)
class Job:
    bot: str
    game: str | None
    """If None, it plays all the games that it can, and as `thera bot` would."""
    organiser: str
    think: float | None
    seed: str | None

    def command(self) -> list[str]:
        # -P: a random.py in the user's folder must not stand in for the standard library's.
        return [sys.executable, "-P", "-u", "-m", __name__, json.dumps(asdict(self))]


class Messenger:
    """Tells the arena. A bare time can wait for others, but a note must outlive a crash."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._lock = threading.Lock()
        self._untold: defaultdict[str, list[Thought]] = defaultdict(list)

    def pace(self, speed: int) -> None:
        self._tell({"speed": speed})

    def thought(self, thought: Thought) -> None:
        untold = self._untold[thought.match_id]
        untold.append(thought)
        if thought.note is not None or thought.cause or len(untold) >= _THOUGHTS_IN_A_LINE:
            self._tell_thoughts(thought.match_id, ended=False)

    def ended(self, update: Update) -> None:
        self._tell_thoughts(update.match_id, ended=True)

    def _tell_thoughts(self, match_id: str, *, ended: bool) -> None:
        thoughts = [each[1:] for each in self._untold.pop(match_id, ())]
        self._tell({"match": match_id, "thoughts": thoughts, "ended": ended})

    def _tell(self, message: object) -> None:
        data = f"{json.dumps(message)}\n".encode()
        with self._lock, suppress(BrokenPipeError):
            while data:
                data = data[os.write(self._descriptor, data) :]


class Pace:
    """Tells the bot's speed, whenever that changes.

    That is 0 if it takes time to think. Otherwise it is how many choices it makes in a moment, as a
    power of two up to `TOP_SPEED`.
    """

    def __init__(self, think: float | None, tell: Callable[[int], object]) -> None:
        self._limit = min(_QUICK_SECONDS, (think or 0) / 10)
        self._tell = tell
        self._choices = 0
        self._seconds = 0.0
        self._speed = 0

    def add(self, seconds: float) -> None:
        self._choices += 1
        self._seconds += seconds
        mean = self._seconds / self._choices
        if self._choices < _CHOICES_TO_JUDGE or mean >= self._limit:
            speed = 0
        elif mean * TOP_SPEED <= _ROUND_SECONDS:
            speed = TOP_SPEED
        else:
            speed = 2 ** int(math.log2(_ROUND_SECONDS / mean))
        if speed != self._speed:
            self._speed = speed
            self._tell(speed)


def entered(bot: type[Bot], seed: str | None, pace: Pace) -> type[Bot]:
    """The bot, timed, and with chance that depends on the seed and its own match alone."""
    one_thread, one_task = threading.Lock(), asyncio.Lock()
    is_python = not issubclass(bot, StdioBot)

    class Entered(Bot):
        _bot: Bot | None = None
        _chance: Chance | None = None

        @classmethod
        def prepare(cls) -> None:
            bot.prepare()

        def choose(self, turn: Turn) -> Choice | Awaitable[Choice]:
            assert isinstance(turn, LiveTurn)
            with one_thread:
                choice = self._begin(turn).choose(turn)
                pace.add(time.monotonic() - turn.began)
                return choice

        def _begin(self, turn: LiveTurn) -> Bot:
            if is_python:
                self._chance = self._chance or Chance(seed, turn.seat, turn.update.view)
                self._chance.next_turn()
            if self._bot is None:
                self._bot = bot()
            turn.began = time.monotonic()
            return self._bot

    class EnteredOnLoop(Entered):
        async def choose(self, turn: Turn) -> Choice:
            assert isinstance(turn, LiveTurn)
            async with one_task:
                choice = await cast("Awaitable[Choice]", self._begin(turn).choose(turn))
                pace.add(time.monotonic() - turn.began)
                return choice

    def match_ended(self: Entered, outcome: Outcome | None, seat: int) -> Awaitable[None] | None:
        with one_thread:
            if self._chance:
                self._chance.next_turn()
            return (self._bot or bot()).match_ended(outcome, seat)

    base = EnteredOnLoop if inspect.iscoroutinefunction(bot.choose) else Entered
    return type(bot.__name__, (base,), {"match_ended": match_ended} if hears_the_end(bot) else {})


async def _play(job: Job, bot: type[Bot], messenger: Messenger) -> None:
    terms = Terms(games=[job.game] if job.game else [], challengers=[job.organiser])
    terms.max_matches = 1000
    async with running(bot), Client() as client:
        await Runner(
            client,
            entered(bot, job.seed, Pace(job.think, messenger.pace)) if job.game else bot,
            terms=terms,
            think=math.inf if job.think is None else job.think,
            on_end=messenger.ended,
            on_thought=messenger.thought,
        ).run()


def main() -> None:
    job = Job(**json.loads(sys.argv.pop()))
    messenger = Messenger(os.dup(1))
    os.dup2(2, 1)
    logging.basicConfig(format="%(message)s")
    # The arena says those itself. Only a traceback adds anything.
    logging.getLogger("thera_client").addFilter(lambda line: not hasattr(line, "is_explained"))
    try:
        seed_loading(job.seed)
        bot = load_bot(job.bot)
        if bot.games and job.game and job.game not in bot.games:
            raise TheraError("BAD_BOT", f"{job.bot} does not play {job.game}.")
        run_until_stopped(_play(job, bot, messenger))
    except TheraError as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_BOT_STATUS if error.reason == "BAD_BOT" else 1)


if __name__ == "__main__":
    main()
