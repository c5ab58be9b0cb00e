"""A generic game with trivial rules, as long as a random Santorini match, and variants of it."""

import time
from typing import Any

from thera_games.generic import Chance, GenericGame, Outcome, Rules, ranked

SLOW_SECONDS = 0.6


class Tally(GenericGame[dict[str, Any]]):
    """Take turns to add 1 to 9 to your score. After 34 actions the higher score wins."""

    name = "tally"
    all_actions = range(1, 10)
    longest_match = 34

    def setup(self, rules: Rules, chance: Chance) -> dict[str, Any]:
        return {"played": 0, "scores": [0, 0]}

    def to_move(self, position: dict[str, Any]) -> int:
        return int(position["played"] % 2)

    def legal(self, position: dict[str, Any]) -> range:
        return self.all_actions

    def play(self, position: dict[str, Any], action: int, chance: Chance) -> dict[str, Any]:
        scores = list(position["scores"])
        scores[self.to_move(position)] += action
        return {"played": position["played"] + 1, "scores": scores}

    def outcome(self, position: dict[str, Any]) -> Outcome | None:
        scores = position["scores"]
        return ranked(scores, "score", scores) if position["played"] == self.longest_match else None


class Sprint(Tally):
    """Tally, with two actions for each seat."""

    name = "sprint"
    longest_match = 4


class Sleeping(Tally):
    """Tally, in which listing the legal actions waits."""

    name = "sleeping"

    def legal(self, position: dict[str, Any]) -> range:
        time.sleep(SLOW_SECONDS)
        return self.all_actions


class Computing(Tally):
    """Tally, in which listing the legal actions keeps a core busy."""

    name = "computing"

    def legal(self, position: dict[str, Any]) -> range:
        end = time.monotonic() + SLOW_SECONDS
        while time.monotonic() < end:
            pass
        return self.all_actions
