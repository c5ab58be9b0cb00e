"""Bots for the arena to cope with."""

import os
import random
import sys
import threading
import time
from pathlib import Path

from thera_client import Bot


class Dice(Bot):
    def choose(self, turn):
        print("quick")  # which is not for the arena to hear
        return random.choice(turn.legal_ids)


class Raises(Bot):
    def choose(self, turn):
        raise RuntimeError("out of \x1b[31mideas")


class Crashes(Bot):
    def choose(self, turn):
        print("my last words", file=sys.stderr, flush=True)
        os._exit(3)


class Hangs(Bot):
    def choose(self, turn):
        print("thinking for ever", file=sys.stderr, flush=True)
        threading.Event().wait()


class CrashesInCompany(Bot):
    """Sound in one match at a time. Leaves the file in $EVIDENCE when it crashes."""

    latest = None
    started = False

    @classmethod
    def prepare(cls):
        with Path(os.environ["EVIDENCE"]).with_suffix(".starts").open("a") as starts:
            print(os.getpid(), file=starts)

    async def choose(self, turn):
        if self.started and CrashesInCompany.latest is not self:
            self.crash()
        self.started, CrashesInCompany.latest = True, self
        return random.choice(turn.legal_ids)

    def crash(self):
        Path(os.environ["EVIDENCE"]).touch()
        os._exit(3)


class Thinker(Bot):
    """Uses its whole budget, and notes in $EVIDENCE its process, its match and that budget."""

    def choose(self, turn):
        budget = turn.budget
        with Path(os.environ["EVIDENCE"]).open("a") as evidence:
            print(os.getpid(), turn.match_id, budget, file=evidence)
        time.sleep(budget)
        return random.choice(turn.legal_ids)


class OnlyAkrotiri(Dice):
    games = ("akrotiri",)
