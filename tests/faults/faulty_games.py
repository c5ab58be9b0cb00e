"""A card game, and copies of it that each have one mistake. Most fail when `TRAP` is taken.

Each failure ends by itself, so that none can harm the machine even if the server's limits do not
hold. The action is then played, and the checker sees a match that should have been aborted.
"""

import ctypes
import os
import random
import resource
import time

from thera_games.generic import GenericGame, ranked

CARDS = tuple(f"c{number}" for number in range(1, 9))
TRAP = "c8"
LENGTH = 6

_LONGEST_HANG_SECONDS = 30
_LEAKED_MB = 150


class Cards(GenericGame):
    """Take three cards each. The higher total wins."""

    name = "cards"
    all_actions = CARDS

    def setup(self, rules, chance):
        return {"taken": [], "totals": [0, 0]}

    def to_move(self, position):
        return len(position["taken"]) % 2

    def legal(self, position):
        return [card for card in CARDS if card not in position["taken"]]

    def play(self, position, action, chance):
        if action == TRAP:
            self.fail()
        totals = list(position["totals"])
        totals[self.to_move(position)] += self.worth(action)
        return {"taken": [*position["taken"], action], "totals": totals}

    def outcome(self, position):
        if len(position["taken"]) < LENGTH:
            return None
        return ranked(position["totals"], "total", position["totals"])

    def worth(self, card):
        return int(card[1])

    def fail(self):
        pass


class FromASet(Cards):
    name = "from_a_set"
    all_actions = tuple(set(CARDS))


class GlobalRandom(Cards):
    name = "global_random"

    def worth(self, card):
        return random.randrange(1000)


class Looping(Cards):
    name = "looping"

    def fail(self):
        end = time.monotonic() + _LONGEST_HANG_SECONDS
        while time.monotonic() < end:
            pass


class Sleeping(Cards):
    name = "sleeping"

    def fail(self):
        time.sleep(_LONGEST_HANG_SECONDS)


class Exiting(Cards):
    name = "exiting"

    def fail(self):
        os._exit(3)


class Crashing(Cards):
    name = "crashing"

    def fail(self):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.string_at(0)


class Leaking(Cards):
    name = "leaking"

    def fail(self):
        leaked = b"x" * (_LEAKED_MB << 20)
        time.sleep(_LONGEST_HANG_SECONDS)  # A node that is paused must still find it there.
        del leaked


class Raising(Cards):
    name = "raising"

    def fail(self):
        raise KeyError("winner")


FAILING = (Looping, Sleeping, Exiting, Crashing, Leaking, Raising)
GAMES = (*FAILING, Cards, FromASet, GlobalRandom)
