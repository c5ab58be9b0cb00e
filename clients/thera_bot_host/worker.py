"""The process in which a Python or `stdio:` bot plays on a server: `python -m` this, with a `Job`.

It takes THERA_SERVER and THERA_TOKEN. Standard output is for its `BotProcess`, in lines of JSON.
Whatever the bot prints goes to standard error.
"""

import inspect
import json
import logging
import math
import os
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import cast

from thera_bot_host.loading.registry import load_bot
from thera_bot_host.processes import reserve_standard_output
from thera_bot_host.seeding import TurnSeeds, seed_loading
from thera_bot_host.stdio.bot import StdioBot, running
from thera_bots.llm import LlmBot
from thera_client import Bot, Client, Runner, Terms, TheraError, Turn, Update
from thera_client.bot import Choice
from thera_client.errors import bad_bot
from thera_client.loop import run_until_stopped
from thera_client.runner.turns import LiveTurn
from thera_client.thoughts import Thought
from thera_games.game import Outcome

BAD_BOT_STATUS = 78
"""The exit status for a bot that cannot be loaded. The last line of output says why."""
LONGEST_LINE = 2**16
"""In bytes, of what it tells its parent."""
TOP_SPEED = 256

_QUICK_SECONDS = 0.01
_ROUND_SECONDS = 0.1
_CHOICES_TO_JUDGE = 10
_THOUGHTS_IN_A_LINE = 100


@dataclass(frozen=True, slots=True)
class Job:
    bot: str
    game: str | None
    """With a game, the bot is seeded and has one turn at a time. With None, it plays all games."""
    challenger: str
    think: float | None
    seed: str | None

    def command(self) -> list[str]:
        # -P: a random.py in the user's folder must not stand in for the standard library's.
        return [sys.executable, "-P", "-u", "-m", __name__, json.dumps(asdict(self))]


class _Reports:
    """Tells the parent each turn's thought, and the bot's speed whenever that changes.

    The speed is 0 if the bot takes time to think. Otherwise it is how many choices the bot makes in
    `_ROUND_SECONDS`, as a power of two up to `TOP_SPEED`.
    """

    def __init__(self, descriptor: int, think: float | None) -> None:
        self._descriptor = descriptor
        self._untold: defaultdict[str, list[Thought]] = defaultdict(list)
        self._quick_seconds = min(_QUICK_SECONDS, (think or 0) / 10)
        self._choices = 0
        self._seconds = 0.0
        self._speed = 0

    def thought(self, thought: Thought) -> None:
        self._time(thought.seconds)
        untold = self._untold[thought.match_id]
        untold.append(thought)
        # Times are sent in batches, but a note is sent at once, in case the bot crashes.
        if thought.note is not None or thought.cause or len(untold) >= _THOUGHTS_IN_A_LINE:
            self._tell_thoughts(thought.match_id, ended=False)

    def is_model(self) -> None:
        self._tell({"model": True})

    def ended(self, update: Update) -> None:
        self._tell_thoughts(update.match_id, ended=True)

    def _time(self, seconds: float) -> None:
        self._choices += 1
        self._seconds += seconds
        mean = self._seconds / self._choices
        if self._choices < _CHOICES_TO_JUDGE or mean >= self._quick_seconds:
            speed = 0
        elif mean * TOP_SPEED <= _ROUND_SECONDS:
            speed = TOP_SPEED
        else:
            speed = 2 ** int(math.log2(_ROUND_SECONDS / mean))
        if speed != self._speed:
            self._speed = speed
            self._tell({"speed": speed})

    def _tell_thoughts(self, match_id: str, *, ended: bool) -> None:
        thoughts = [each[1:] for each in self._untold.pop(match_id, ())]
        self._tell({"match": match_id, "thoughts": thoughts, "ended": ended})

    def _tell(self, message: object) -> None:
        data = f"{json.dumps(message)}\n".encode()
        with suppress(BrokenPipeError):
            while data:
                data = data[os.write(self._descriptor, data) :]


def _seeded(bot: type[Bot], seed: str | None) -> type[Bot]:
    """The bot, with random numbers that depend only on the seed and its own match."""
    generators = threading.Lock()  # `match_ended` has a thread of its own, and seeds them too.

    class Seeded(Bot):
        _bot: Bot | None = None
        _seeds: TurnSeeds | None = None

        def choose(self, turn: Turn) -> Choice | Awaitable[Choice]:
            assert isinstance(turn, LiveTurn)
            with generators:
                self._seeds = self._seeds or TurnSeeds(seed, turn.seat, turn.update.view)
                self._seeds.next_turn()
                if self._bot is None:
                    self._bot = bot()
                turn.began = time.monotonic()
                return self._bot.choose(turn)

    async def choose_on_loop(self: Seeded, turn: Turn) -> Choice:
        return await cast("Awaitable[Choice]", Seeded.choose(self, turn))

    def match_ended(self: Seeded, outcome: Outcome | None, seat: int) -> Awaitable[None] | None:
        with generators:
            if self._seeds:
                self._seeds.next_turn()
            return (self._bot or bot()).match_ended(outcome, seat)

    members: dict[str, object] = {"prepare": bot.prepare}
    if inspect.iscoroutinefunction(bot.choose):
        members["choose"] = choose_on_loop
    if bot.match_ended is not Bot.match_ended:
        members["match_ended"] = match_ended
    return type(bot.__name__, (Seeded,), members)


async def _play(job: Job, bot: type[Bot], reports: _Reports) -> None:
    games = [job.game] if job.game else []
    async with running(bot), Client() as client:
        await Runner(
            client,
            _seeded(bot, job.seed) if job.game and not issubclass(bot, StdioBot) else bot,
            terms=Terms(games=games, challengers=[job.challenger], max_matches=1000),
            think=math.inf if job.think is None else job.think,
            on_end=reports.ended,
            on_thought=reports.thought,
            serial=bool(job.game),
        ).run()


def is_unexplained(line: logging.LogRecord) -> bool:
    """The arena words each failure from its thought, so only a traceback is worth logging."""
    return not hasattr(line, "is_explained")


def main() -> None:
    job = Job(**json.loads(sys.argv.pop()))
    reports = _Reports(reserve_standard_output(), job.think)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("thera_client").addFilter(is_unexplained)
    try:
        seed_loading(job.seed)
        bot = load_bot(job.bot)
        if bot.games and job.game and job.game not in bot.games:
            raise bad_bot(f"{job.bot} does not play {job.game}.")
        if issubclass(bot, LlmBot):
            reports.is_model()
        run_until_stopped(_play(job, bot, reports))
    except TheraError as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_BOT_STATUS if error.reason == "BAD_BOT" else 1)


if __name__ == "__main__":
    main()
