"""The searching bots. Each game's engine is the package `thera_bots.GAME_search`.

Engines need numba, so they are imported only when such a bot is prepared.
"""

import random
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from typing import ClassVar, Protocol, cast

from thera_bots.analysis import Analysis
from thera_client.bot import Bot, Turn
from thera_client.errors import TheraError
from thera_games.game import Action, View
from thera_games.parts import find_part, games_with_part

_PART = "thera_bots.{}_search"
_SHARE_OF_BUDGET = 0.95
"""The rest is for an engine to notice that its time is up."""


class Engine(Protocol):
    def warm_up(self) -> None:
        """Compile, or load what was compiled before."""

    def analyse(
        self,
        view: View,
        seconds: float,
        *,
        max_depth: int | None = None,
        rng: random.Random | None = None,
    ) -> Analysis:
        """The best action of the seat to move. It returns a legal one even with no time."""

    def appraise(self, view: View, action: Action, seconds: float) -> Analysis:
        """What one action is worth to the seat to move. Only for games with chance or secrets."""


def is_installed() -> bool:
    return find_spec("numba") is not None


def require_installed() -> None:
    if not is_installed():
        raise TheraError(
            "BAD_BOT",
            'The search bots need numba: run `pip install ".[search]"` in Thera\'s folder.',
        )


def is_compiled() -> bool:
    """Whether the engines can be loaded without the minute that compiling them takes."""
    from thera_bots.compiling import is_cached

    return is_cached(SearchBot.prepare)


def compile_engines() -> None:
    """Fill numba's cache from other processes, side by side.

    Compiling takes the interpreter for most of a minute, and memory that it never gives back.
    An engine that fails here fails again, with its reason, when its bot is prepared.
    """
    programs = (f"import {_PART.format(game)} as e; e.warm_up()" for game in SearchBot.games)
    children = [subprocess.Popen([sys.executable, "-P", "-c", each]) for each in programs]
    for child in children:
        child.wait()


@cache
def _engine(game: str) -> Engine:
    require_installed()
    engine = cast("Engine", find_part(_PART, game))
    engine.warm_up()
    return engine


class SearchBot(Bot):
    """Thinks for as long as its budget allows."""

    games = games_with_part(_PART)
    max_depth: ClassVar[int | None] = None
    slips: ClassVar[float] = 0.0
    """The chance that it plays a random action in place of the best, unless it can win at once."""

    @classmethod
    def prepare(cls) -> None:
        for game in cls.games:
            _engine(game)

    def analyse(self, turn: Turn) -> Analysis:
        return _engine(turn.rules.game).analyse(
            turn.view,
            turn.budget * _SHARE_OF_BUDGET,
            max_depth=self.max_depth,
            rng=random.Random(random.getrandbits(64)),
        )

    def appraise(self, turn: Turn, action: Action) -> Analysis:
        return _engine(turn.rules.game).appraise(turn.view, action, turn.budget * _SHARE_OF_BUDGET)

    def choose(self, turn: Turn) -> Action:
        if len(turn.legal) == 1:
            return turn.legal[0]
        analysis = self.analyse(turn)
        if analysis.wins_in != 1 and random.random() < self.slips:
            return random.choice(turn.legal)
        return analysis.action


class MediumSearchBot(SearchBot):
    """Sees as far as its own next turn, and sometimes plays at random."""

    max_depth = 3
    slips = 0.1


class EasySearchBot(SearchBot):
    """Sees only its own action, and often plays at random."""

    max_depth = 1
    slips = 0.4
