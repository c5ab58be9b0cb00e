"""Games that differ between processes, or stop the one that they run in."""

import ctypes
import os
import subprocess
import sys
import time

from tests.games.broken import Race
from thera_games.generic import ranked

CARDS = [f"c{number}" for number in range(1, 9)]


class Cards(Race):
    """Two seats take three cards each, and the higher total wins."""

    name = "cards"
    all_actions = CARDS

    def legal(self, position):
        return [card for card in CARDS if card not in position["steps"]]

    def outcome(self, position):
        totals = [sum(int(card[1]) for card in position["steps"][seat::2]) for seat in (0, 1)]
        return ranked(totals, "total") if len(position["steps"]) >= 6 else None


class ListsASet(Cards):
    all_actions = list(set(CARDS))  # noqa: RUF012


class AllowsASet(Cards):
    def legal(self, position):
        return set(CARDS) - set(position["steps"])


class ShowsASet(Cards):
    def view(self, position, seat):
        return {"steps": position["steps"], "left": list(set(self.legal(position)))}


class ShowsTheDay(Cards):
    def view(self, position, seat):
        return {"steps": position["steps"], "day": int(time.time()) // 86400}


class CountsOnItself(Cards):
    def setup(self, rules, chance):
        self.plays = 0
        return {"steps": [], "plays": 0}

    def play(self, position, action, chance):
        self.plays += 1
        return super().play(position, action, chance) | {"plays": self.plays}


class Loops(Cards):
    name = "loops"

    def play(self, position, action, chance):
        while len(position["steps"]) == 2:
            pass
        return super().play(position, action, chance)


class SleepsInItsPicture(Cards):
    def picture(self, view):
        time.sleep(1000)


class Exits(Cards):
    def outcome(self, position):
        sys.exit(0)


class ExitsAtOnce(Cards):
    def legal(self, position):
        os._exit(0)


class ExitsInC(Cards):
    def legal(self, position):
        ctypes.CDLL(None).exit(0)


class CrashesWhenSampled(Cards):
    name = "crashes"

    def sample(self, view, chance):
        ctypes.string_at(0)


class StartsAProgram(Cards):
    def setup(self, rules, chance):
        print(subprocess.Popen(["sleep", "1000"]).pid, file=sys.stderr)
        sys.exit()
