"""What `analyse` and `view` share: the flags that choose the bot, and a review as JSON."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from thera_bot_host.loading.registry import strongest_bot
from thera_bots import search
from thera_bots.analysis import Shares
from thera_bots.mcts import MctsBot
from thera_bots.review import Judge, Review, review
from thera_cli.errors import CommandError
from thera_games.game import GameError
from thera_games.records import Record
from thera_games.registry import find_game
from thera_games.text import quote, tidy

DEFAULT_SECONDS = 0.2

Think = Annotated[
    float,
    typer.Option(metavar="SECONDS", help="The time for each position. Likely mistakes get more."),
]
BotName = Annotated[
    str | None,
    typer.Option("--bot", metavar="BOT", help="search or mcts. [default: the game's strongest]"),
]

_BOTS: dict[str, Judge] = {"search": search.SearchBot, "mcts": MctsBot}


@dataclass(frozen=True)
class Analyst:
    bot: str | None
    seconds: float

    def __post_init__(self) -> None:
        if not 0 < self.seconds < math.inf:
            raise CommandError(f"The flag --think takes seconds above 0, not {self.seconds:g}.")
        if self.bot is not None and tidy(self.bot) not in _BOTS:
            raise CommandError(f"The bots that analyse are search and mcts, not {quote(self.bot)}.")
        if tidy(self.bot or "") == "search":
            search.require_installed()

    def bot_for(self, record: Record) -> str:
        return tidy(self.bot) if self.bot else strongest_bot(record.rules.game)

    def review(
        self, record: Record, only: int | None, progress: Callable[[float], object]
    ) -> Review:
        bot, game = _BOTS[self.bot_for(record)], find_game(record.rules.game)
        if bot.games and game.name not in bot.games:
            raise GameError(f"The bot search does not play {game.title}: leave out --bot.")
        if not record.actions:
            raise GameError("The record has no action to analyse.")
        if only == len(record.actions):
            raise GameError(f"No action follows position {only}: the last is --at -1.")
        return review(record, bot, self.seconds, only, progress)

    def to_json(self, record: Record, found: Review) -> dict[str, Any]:
        actions = [
            {
                "at": step.at,
                "seat": step.seat,
                "action": step.played,
                "best": step.best and str(step.best),
                "chances": _rounded(step.chances),
                "loss": round(float(step.loss), 3),
            }
            for step in found.steps
        ]
        return {
            "bot": self.bot_for(record),
            "think": self.seconds,
            "sides": find_game(record.rules.game).teams(record.rules),
            "actions": actions,
            "last_chances": _rounded(found.last_chances),
            "lost_at": [step.at for step in found.lost_at],
        }


def _rounded(chances: Shares) -> list[float]:
    return [round(chance, 3) for chance in chances]
