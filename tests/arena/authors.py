"""Bots that do what ordinary Python programs do."""

import atexit
import multiprocessing
import os
import random
import subprocess
import sys
from pathlib import Path

from thera_client import Bot

heard = []
atexit.register(lambda: heard and Path(os.environ["EVIDENCE"]).write_text("\n".join(heard)))


def worth(action_id):
    return action_id * 7919 % 101


class Busy(Bot):
    """Spawns, forks, starts a daemon, hears each outcome, and saves those as its program ends."""

    @classmethod
    def prepare(cls):
        cls.pool = multiprocessing.get_context("spawn").Pool(1)
        daemon = ["sh", "-c", 'sleep 600 >/dev/null 2>&1 & echo $! > "$EVIDENCE.daemon"']
        subprocess.run(daemon, start_new_session=True, check=True)

    def __init__(self, name):
        self.name, self.turns = name, 0

    def value(self, action_id):
        return worth(action_id)

    def choose(self, turn):
        self.turns += 1
        turn.note(f"{self.name} {self.turns}")
        turn.note("é\U0001f600" * 1000)
        ids = list(turn.legal_ids)
        if self.turns == 1:
            with multiprocessing.get_context("fork").Pool(2) as pool:
                worths = pool.map(worth, ids)
        else:
            worths = self.pool.map(self.value, ids)
        return max(zip(worths, ids, strict=True))[1]

    def match_ended(self, outcome, seat):
        heard.append(f"{seat} {outcome.ranks[seat]} {self.turns}")


class Unlucky(Bot):
    """Fails at its third turn, in a way that shows all the chance and memory that it has had."""

    how = "raise"

    def choose(self, turn):
        import numpy

        self.draws = [*getattr(self, "draws", []), random.random(), numpy.random.random()]
        print("noise")
        os.write(1, b"lower noise\n")
        if len(self.draws) < 6:
            return random.choice(turn.legal)
        turn.note("last thought")
        if self.how == "raise":
            raise ValueError(f"{sum(self.draws)} at {turn.version} in {turn.match_id}")
        if self.how == "illegal":
            return "a1"
        sys.stdout.flush()
        return os._exit(3)
