"""`thera hint`."""

import asyncio
import inspect
import json
import math
import operator
import sys
from collections.abc import Awaitable
from typing import Annotated, Any

import typer

from thera_bots.registry import describe_failure, load_bot
from thera_bots.search import SearchBot
from thera_cli.commands import flags
from thera_cli.commands.records.record_input import (
    File,
    MaxFileSize,
    MaxNesting,
    MaxRecordSize,
    replay_file,
)
from thera_cli.errors import CommandError
from thera_client.bot import Bot, Choice, LocalTurn
from thera_client.errors import TheraError
from thera_client.text import printable
from thera_games.game import Action, GameError, State, View
from thera_games.record_files import DEFAULT_LIMITS
from thera_games.records import Record, RecordLimits
from thera_games.registry import find_game
from thera_games.text import with_stop

app = typer.Typer(add_completion=False)


@app.command()
def hint(
    file: File,
    bot: Annotated[
        str,
        typer.Option(
            "--bot", metavar="BOT", help="random, greedy, search or path/to/file.py:Class."
        ),
    ] = "search",
    think: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="The time for each record.")
    ] = 1.0,
    as_json: flags.Json = False,
    max_file_size: MaxFileSize = DEFAULT_LIMITS.max_file_size,
    max_record_size: MaxRecordSize = DEFAULT_LIMITS.max_record_size,
    max_nesting: MaxNesting = DEFAULT_LIMITS.max_depth,
) -> None:
    """Print a bot's next action for each record. It sees only what the seat to move may know."""
    if not math.isfinite(think):
        raise CommandError(f"The flag --think takes a number of seconds, not {think}.")
    adviser = _Adviser(load_bot(bot), think)
    failed = False
    for result in replay_file(file, RecordLimits(max_file_size, max_record_size, max_nesting)):
        advice = {"error": str(result)} if isinstance(result, GameError) else adviser.on(*result)
        failed |= "error" in advice
        # A failure takes its line too, so that the lines stay in step with the records.
        line = advice.get("action") or f"error: {printable(advice['error'])}"
        print(json.dumps(advice) if as_json else line, flush=True)
    if failed:
        raise typer.Exit(1)


class _Adviser:
    def __init__(self, bot: type[Bot], seconds: float) -> None:
        self._bot = bot
        self._seconds = seconds
        self._prepared = False

    def on(self, record: Record, state: State) -> dict[str, Any]:
        if state.to_move is None:
            return {"error": "The match is over."}
        if self._bot.games and record.rules.game not in self._bot.games:
            return {"error": f"The bot does not play {record.rules.game}."}
        self._prepare()
        try:
            return self._ask(record, state)
        except Exception as error:
            return {"error": with_stop(f"The bot failed with {self._describe(error)}")}

    def _prepare(self) -> None:
        if self._prepared:
            return
        try:
            self._bot.prepare()
        except TheraError:
            raise
        except Exception as error:
            raise CommandError(
                with_stop(f"The bot failed to prepare: {self._describe(error)}")
            ) from error
        self._prepared = True

    def _ask(self, record: Record, state: State) -> dict[str, Any]:
        bot, view = self._bot(), state.view(state.to_move)
        turn = LocalTurn(view, state.legal_actions(), self._seconds, version=len(record.actions))
        details: dict[str, Any] = {"evaluation": None}
        if isinstance(bot, SearchBot) and not bot.slips:
            analysis = bot.analyse(turn)
            action, line = analysis.action, analysis.line
            details = {
                "evaluation": round(analysis.value, 3),
                "wins_in": analysis.wins_in,
                "depth": analysis.depth,
                "nodes": analysis.nodes,
            }
        else:
            action = _action_of(bot.choose(turn), view)
            line = (action,)
        state.play(action)
        return {"action": str(action), "id": action.id, "line": list(map(str, line)), **details}

    def _describe(self, error: Exception) -> str:
        return describe_failure(error, getattr(sys.modules[self._bot.__module__], "__file__", None))


def _action_of(choice: Choice | Awaitable[Choice], view: View) -> Action:
    if inspect.isawaitable(choice):
        choice = asyncio.run(_awaited(choice))
    if isinstance(choice, str):
        return view.parse(choice)
    action_id: Any = getattr(choice, "id", choice)
    if not hasattr(action_id, "__index__"):
        raise TypeError(f"choose returned {choice!r}, not an action, its id or its notation")
    return find_game(view.rules.game).action(operator.index(action_id))


async def _awaited(choice: Awaitable[Choice]) -> Choice:
    return await choice
