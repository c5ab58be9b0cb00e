"""What is to be played: the plan of an arena run, and what follows from them alone."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from random import Random

from thera.v1.match_pb2 import TimeControl
from thera_client.clocks import parse_clock
from thera_client.errors import TheraError
from thera_contests.schedule import Schedule
from thera_games.game import Deal, Game, Rules
from thera_games.registry import find_game

EXEC, REMOTE = "exec:", "@"
"""How a program's and a player's entries begin. Any other entry is a Python bot."""

HANG_SECONDS = 10
"""With no clock, how far a turn may run over its thinking time before the bot has hung."""

_MOST_ACTIONS_IN_A_TURN = 4


class ArenaError(TheraError):
    """The run cannot start, or cannot go on."""

    def __init__(self, sentence: str) -> None:
        super().__init__("ARENA", sentence)


@dataclass(frozen=True)
class Plan:
    """All that two runs must share for their results to belong in the same standings."""

    rules: Rules
    bots: tuple[str, ...]
    seed: int
    gauntlet: bool = False
    think: float | None = None
    """Seconds for each action. If None, the clock alone decides."""
    clock: str | None = None
    """As `format_clock` writes it. If None, there is only a limit that catches a hung bot."""

    def __post_init__(self) -> None:
        if len(self.bots) < 2:
            raise ArenaError("The arena needs two bots or more; the same one may be given twice.")
        if self.think is None and self.clock is None:
            raise ArenaError("A tournament needs a thinking time or a clock.")
        for bot in self.bots:
            if not bot.removeprefix(EXEC).removeprefix(REMOTE).strip():
                raise ArenaError(
                    f"The entry {bot!r} names no bot: write exec:COMMAND or @PLAYER as one word."
                )
        for player, entries in Counter(self.bots[bot].lower() for bot in self.remote).items():
            if entries > 1:
                raise ArenaError(
                    f"The player {player} is entered twice, but cannot play against itself."
                )
            if self.schedule.seats_per_bot > 1:
                raise ArenaError(
                    f"The player {player} can have only one seat in a match, so a contest needs "
                    "rules without teams and at least as many bots as seats."
                )

    @cached_property
    def game(self) -> Game:
        return find_game(self.rules.game)

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(len(self.bots), self.game.teams(self.rules), self.gauntlet)

    @cached_property
    def remote(self) -> frozenset[int]:
        """The entrants that connect from elsewhere. If there are any, this is a contest."""
        return frozenset(bot for bot, entry in enumerate(self.bots) if entry.startswith(REMOTE))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The entries, numbered where one is given more than once."""
        return tuple(
            f"{entry} #{self.bots[: bot + 1].count(entry)}" if self.bots.count(entry) > 1 else entry
            for bot, entry in enumerate(self.bots)
        )

    @cached_property
    def time_control(self) -> TimeControl | None:
        if self.clock:
            return parse_clock(self.clock)
        seconds = _MOST_ACTIONS_IN_A_TURN * (self.think or 0) + HANG_SECONDS
        return TimeControl(per_turn_ms=math.ceil(1000 * seconds))

    def opening(self, round_number: int) -> Deal | None:
        """None in a contest: an entrant could remember a deal, or work it out from the seed."""
        if self.remote:
            return None
        return self.game.opening(self.rules, Random(f"{self.seed} {round_number}"))
