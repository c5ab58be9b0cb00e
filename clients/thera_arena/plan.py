"""What is to be played: the plan of an arena run, and what follows from it alone."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from random import Random

from thera.v1.match_pb2 import TimeControl
from thera_bot_host.loading.registry import EXEC, STDIO, is_house_bot
from thera_client.clocks import parse_clock
from thera_client.errors import TheraError
from thera_client.runner.turns import hang_seconds
from thera_contests.formats.cycles import Cycles
from thera_contests.shape import MOST_SEATS, Format
from thera_games.game import Deal, Game, Rules
from thera_games.registry import find_game

REMOTE = "@"
"""How the entry of a player who connects from elsewhere begins."""

_MODEL_TURN_MS = 15 * 60_000
_LABELLED = re.compile(r"([^=:(/@]+)=(.*)", re.DOTALL)


class ArenaError(TheraError):
    """The run cannot start, or cannot go on."""

    def __init__(self, sentence: str) -> None:
        super().__init__("ARENA", sentence)


def split_label(entry: str) -> tuple[str | None, str]:
    """The label of `LABEL=BOT`, and the bot. A file's path may have an equals sign of its own."""
    found = _LABELLED.fullmatch(entry)
    file, suffix, _ = entry.partition(".py")
    if not found or (suffix and Path(file + suffix).is_file()):
        return None, entry
    return found[1].strip(), found[2].strip()


def hang_clock(rules: Rules, think: float) -> TimeControl:
    """A clock that only catches a bot that has hung."""
    seconds = hang_seconds(think, find_game(rules.game).longest_turn)
    return TimeControl(per_turn_ms=math.ceil(1000 * seconds))


@dataclass(frozen=True)
class Plan:
    """All that two runs must share for their results to belong in the same standings."""

    rules: Rules
    bots: tuple[str, ...]
    """As they were typed, with any labels."""
    seed: int
    gauntlet: bool = False
    think: float | None = None
    """Seconds for each action. If None, the clock alone decides."""
    clock: str | None = None
    """As `format_clock` writes it. If None, there is only a limit that catches a hung bot."""
    format: Format = Format.ROUND_ROBIN
    rounds: int | None = None
    matches_per_pair: int | None = None
    fide: bool = True
    """False for a file whose Swiss was begun without FIDE's rules."""
    sandbox_memory: int | None = None
    """With `--sandbox`, the bytes that each bot may use."""

    def __post_init__(self) -> None:
        if len(self.bots) < 2:
            raise ArenaError("The arena needs two bots or more; the same one may be given twice.")
        if self.think is None and self.clock is None:
            raise ArenaError("A tournament needs a thinking time or a clock.")
        self._check_format()
        for bot, spec in zip(self.bots, self.specs, strict=True):
            if not spec.removeprefix(EXEC).removeprefix(STDIO).removeprefix(REMOTE).strip():
                raise ArenaError(
                    f"The entry {bot!r} names no bot: "
                    "write stdio:COMMAND, exec:COMMAND or @PLAYER as one word."
                )
        for player, entries in Counter(self.specs[bot].lower() for bot in self.remote).items():
            if entries > 1:
                raise ArenaError(
                    f"The player {player} is entered twice, but cannot play against itself."
                )
            if self.seats_per_bot > 1:
                raise ArenaError(
                    f"The player {player} can have only one seat in a match, so a contest needs "
                    "rules without teams and at least as many bots as seats."
                )

    def _check_format(self) -> None:
        sides = len(self.sides)
        if self.format is Format.LEAGUE:
            raise ArenaError("A league runs on a server: see `thera tournament create --help`.")
        if self.rounds and self.format is not Format.SWISS:
            raise ArenaError("The flag --rounds needs --format swiss.")
        if self.format is Format.ROUND_ROBIN:
            if self.matches_per_pair:
                raise ArenaError("In a round robin, set the number of matches with --matches.")
        elif self.format is Format.KNOCKOUT and sides != 2:
            raise ArenaError("A knockout is for two sides: choose a round robin or a Swiss.")
        elif not 2 <= sides <= min(MOST_SEATS, len(self.bots)):
            raise ArenaError(f"A Swiss needs 2 to {MOST_SEATS} sides, and a bot for each of them.")

    @cached_property
    def game(self) -> Game:
        return find_game(self.rules.game)

    @cached_property
    def sides(self) -> tuple[tuple[int, ...], ...]:
        """The seats, grouped by which of them one bot plays."""
        return self.game.teams(self.rules)

    @cached_property
    def cycles(self) -> Cycles:
        """Of a round robin. Other formats take only its sizes, which one table's bots give."""
        bots = len(self.bots) if self.format is Format.ROUND_ROBIN else len(self.sides)
        return Cycles(bots, len(self.sides), self.gauntlet)

    @property
    def seats_per_bot(self) -> int:
        """The most that one bot has in a match."""
        return self.cycles.sides_per_bot * max(map(len, self.sides))

    @cached_property
    def remote(self) -> frozenset[int]:
        """The entrants that connect from elsewhere. If there are any, this is a contest."""
        return frozenset(bot for bot, entry in enumerate(self.specs) if entry.startswith(REMOTE))

    @cached_property
    def sandboxed(self) -> frozenset[int]:
        """With `--sandbox`, the entrants that are neither remote nor house bots."""
        own = frozenset(bot for bot, entry in enumerate(self.specs) if not is_house_bot(entry))
        return own - self.remote if self.sandbox_memory else frozenset()

    @cached_property
    def specs(self) -> tuple[str, ...]:
        """The entries without their labels."""
        return tuple(split_label(entry)[1] for entry in self.bots)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each entry's label or, if it has none, the entry."""
        return tuple(split_label(entry)[0] or entry for entry in self.bots)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The names, numbered where one is given more than once."""
        names = self.names
        return tuple(
            f"{name} #{names[: bot + 1].count(name)}" if names.count(name) > 1 else name
            for bot, name in enumerate(names)
        )

    @cached_property
    def time_control(self) -> TimeControl | None:
        return parse_clock(self.clock) if self.clock else hang_clock(self.rules, self.think or 0)

    @cached_property
    def time_control_with_model(self) -> TimeControl | None:
        """A language model cannot be hurried, and must have the time to wait out a rate limit."""
        if self.clock or not self.time_control:
            return self.time_control
        return TimeControl(per_turn_ms=max(self.time_control.per_turn_ms, _MODEL_TURN_MS))

    def opening(self, round_number: int) -> Deal | None:
        """None in a contest: an entrant could remember a deal, or work it out from the seed."""
        return None if self.remote else _opening(self.rules, f"{self.seed} {round_number}")


@lru_cache(maxsize=16)
def _opening(rules: Rules, seed: str) -> Deal:
    """Cached, since the matches of a round share an opening and begin one after another."""
    return find_game(rules.game).opening(rules, Random(seed))
