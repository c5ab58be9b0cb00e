"""`stdio:COMMAND`: a bot that is a program, which reads a turn a line and answers with a line."""

import asyncio
import json
import math
import sys
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, ClassVar

from thera_bot_host.stdio.line import legal_notations, turn_line
from thera_bot_host.stdio.pool import ProgramPool
from thera_bot_host.stdio.program import Program
from thera_client.bot import Bot, Turn
from thera_client.errors import bad_bot
from thera_client.runner.turns import LiveTurn, hang_seconds
from thera_client.thoughts import BotFault
from thera_contests.causes import Cause
from thera_games.game import GameError
from thera_games.text import quote

_DEADLINE_SLACK_SECONDS = 0.25
"""By how much the server's deadline may seem to come before ours."""


class StdioBot(Bot):
    """Passes each turn to a copy of the program that is free."""

    pool: ClassVar[ProgramPool]
    patient = False
    """Whether a turn may take for ever, as under a debugger."""

    async def choose(self, turn: Turn) -> int:
        program = await self.pool.take()
        try:
            return await self._ask(program, turn)
        except BotFault:
            self.pool.replace(program)
            raise

    async def _ask(self, program: Program, turn: Turn) -> int:
        notations = legal_notations(turn)
        seconds = math.inf if self.patient else seconds_allowed(turn)
        deadline = time.monotonic() + seconds
        answer = program.ask(turn_line(turn, notations), seconds)
        try:
            lines = await asyncio.shield(answer)
        except asyncio.CancelledError:
            if time.monotonic() < deadline - _DEADLINE_SLACK_SECONDS:
                # The match has ended in another way. Nobody needs the answer.
                answer.add_done_callback(partial(self._free_if_sound, program))
                raise
            lines = await answer  # It ran out of time, so this raises a fault that says why.
        action_id = read_answer(lines, turn, notations, program)
        program.last_legal = notations
        self.pool.free(program)
        return action_id

    def _free_if_sound(self, program: Program, answer: asyncio.Future[list[str]]) -> None:
        if not answer.exception():
            self.pool.free(program)


def stdio_bot(command: str) -> type[StdioBot]:
    if not command.strip():
        raise bad_bot("The bot stdio: names no program: write stdio:COMMAND.")
    if sys.platform == "win32":
        raise bad_bot("A stdio: bot needs Linux or macOS. On Windows, use WSL.")
    return type(f"stdio:{command}", (StdioBot,), {"pool": ProgramPool(command)})


@asynccontextmanager
async def running(bot: type[Bot], *, spare: bool = False) -> AsyncIterator[None]:
    """Starts a `stdio:` bot's program before its first turn, and ends it. Others need nothing.

    A `spare` copy plays on while one that has failed is replaced.
    """
    if not issubclass(bot, StdioBot):
        yield
        return
    try:
        await bot.pool.start(2 if spare else 1)
        yield
    finally:
        await bot.pool.close()


def seconds_allowed(turn: Turn) -> float:
    patience = hang_seconds(2 * turn.budget)
    if not isinstance(turn, LiveTurn):
        return patience
    return turn.seconds_left if turn.update.clocks_ms else min(turn.seconds_left, patience)


def read_answer(
    lines: Sequence[str], turn: Turn, notations: Sequence[str], program: Program
) -> int:
    """The legal action that the one line names, or `BotFault`."""
    line = lines[0]
    if len(lines) == 1 and line in notations:
        return turn.legal_ids[notations.index(line)]
    answers = [_fields(each) for each in lines]
    ids = [
        _action_id(each, answer, turn, notations, program)
        for each, answer in zip(lines, answers, strict=True)
    ]
    if len(lines) > 1:
        raise _illegal(f"It answered twice, with {quote(line)} and {quote(lines[1])}.")
    if ids[0] not in turn.legal_ids:
        action = quote(answers[0]["action"])
        raise _illegal(f"It chose {action}, which is not one of the turn's legal actions.")
    if (note := answers[0].get("note")) is not None:
        turn.note(note if isinstance(note, str) else json.dumps(note))
    return ids[0]


def _fields(line: str) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return {"action": line}
    return value if isinstance(value, dict) else {"action": value}


def _action_id(
    line: str, answer: dict[str, Any], turn: Turn, notations: Sequence[str], program: Program
) -> int:
    """The action that a line names, legal or not."""
    action = answer.get("action")
    if isinstance(action, float) and action.is_integer():
        action = int(action)
    if type(action) is int and (action in turn.legal_ids or line.startswith("{")):
        return action
    if isinstance(action, str):
        if action in notations:
            return turn.legal_ids[notations.index(action)]
        if action in program.last_legal:
            raise _illegal(f"It answered twice: {quote(action)} belongs to the turn before.")
        try:
            return turn.view.parse(action).id
        except GameError:
            pass
    if line.startswith("{") and action != line:
        raise _illegal(
            f'It printed {quote(line)}, whose "action" is no action\'s notation or id. '
            "If that was debugging, print it to standard error."
        )
    raise _illegal(
        f"It printed {quote(line)}, which is no action. "
        "Standard output is for answers alone: print debugging to standard error."
    )


def _illegal(sentence: str) -> BotFault:
    return BotFault(Cause.ILLEGAL, sentence)
