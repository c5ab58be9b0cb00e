"""The process in which the arena runs one Python bot: `python -m` this, with a `Job` as JSON.

Like any entrant it takes THERA_SERVER and THERA_TOKEN. Unlike `thera bot` it thinks about one turn
at a time, gives each its whole budget, and seeds the bot's chance.
"""

import inspect
import json
import logging
import math
import random
import sys
import threading
import time
from collections.abc import Awaitable
from dataclasses import asdict, dataclass
from typing import cast

from thera_bots.registry import load_bot
from thera_client import Bot, Choice, Client, Runner, Terms, TheraError, Turn
from thera_client.loop import run
from thera_client.turns import LiveTurn

BAD_BOT_STATUS = 78
"""The exit status for a bot that cannot be entered. The last line of output says why."""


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


def seeded(bot: type[Bot], seed: str | None) -> type[Bot]:
    """The bot, with chance that depends on the seed and the opening, not on other matches."""
    one_at_a_time = threading.Lock()

    class Seeded(Bot):
        _bot: Bot | None = None

        @classmethod
        def prepare(cls) -> None:
            _seed_everything(random.Random(seed))
            bot.prepare()

        def choose(self, turn: Turn) -> Choice | Awaitable[Choice]:
            assert isinstance(turn, LiveTurn)
            with one_at_a_time:
                turn.began = time.monotonic()
                if self._bot is None:
                    first_view = turn.update.view.SerializeToString(deterministic=True)
                    self._chance = random.Random(seed and f"{seed} {turn.seat} {first_view.hex()}")
                _seed_everything(self._chance)
                if self._bot is None:
                    self._bot = bot()
                return self._bot.choose(turn)

    class SeededOnLoop(Seeded):
        async def choose(self, turn: Turn) -> Choice:
            return await cast("Awaitable[Choice]", super().choose(turn))

    wrapper = SeededOnLoop if inspect.iscoroutinefunction(bot.choose) else Seeded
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
        await Runner(client, seeded(bot, job.seed), terms=terms, think=think).run()


def main() -> None:
    job = Job(**json.loads(sys.argv.pop()))
    logging.basicConfig(format="%(message)s")
    try:
        _seed_everything(random.Random(job.seed))
        bot = load_bot(job.bot)
        if bot.games and job.game not in bot.games:
            raise TheraError("BAD_BOT", f"{job.bot} does not play {job.game}.")
        run(_play(job, bot))
    except TheraError as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_BOT_STATUS if error.reason == "BAD_BOT" else 1)


if __name__ == "__main__":
    main()
