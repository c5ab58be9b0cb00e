"""One bot in its sandbox, for one match."""

import asyncio
import json
import math
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from thera.v1 import game_pb2
from thera.v1.match_pb2 import Update
from thera_bot_host.loading.registry import STDIO
from thera_bot_host.sandbox.confinement import Confinement, OverLimit
from thera_bot_host.sandbox.limits import Limits, SandboxError
from thera_bot_host.sandbox.software import python_packages
from thera_bot_host.sandbox.turn import UpdateTurn
from thera_bot_host.stdio.bot import read_answer
from thera_bot_host.stdio.line import legal_notations, turn_line
from thera_client.thoughts import BotFault
from thera_contests.causes import Cause
from thera_games import wire
from thera_system.text import printable

ADAPTER = "thera_bot_host.sandbox.adapter"

_START_ADAPTER = f"""
from thera_system.importing import lasting_imports
with lasting_imports():
    from {ADAPTER} import main
main()
"""
_ENDING_SECONDS = 1.0
_LONGEST_FAULT = 4000


class Answer(NamedTuple):
    action_id: int
    note: str | None
    seconds: float
    """In which it computed or slept. Waiting for a core does not count."""


class WrongGame(BotFault):
    """A Python bot's `games` do not include the match's."""


def arguments_for(run: str) -> list[str]:
    if run.startswith(STDIO):
        return ["sh", "-c", run.removeprefix(STDIO)]
    # -P: a random.py in the bot's folder must not stand in for the standard library's.
    return [sys.executable, "-P", "-c", _START_ADAPTER, run]


class SandboxedBot:
    """Made by `Sandbox.start`. It runs only during these calls. A `BotFault` is the end of it."""

    def __init__(
        self,
        confinement: Confinement,
        run: str,
        rules: game_pb2.Rules,
        limits: Limits,
        seed: str | None,
    ) -> None:
        self._confinement = confinement
        self._program = confinement.program
        self._is_python = not run.startswith(STDIO)
        self._rules_message = rules
        self._rules = wire.sent_rules(rules)
        self._limits = limits
        self._seed = seed

    @property
    def output_is_cut(self) -> bool:
        return self._confinement.output.is_cut

    def take_output(self) -> str:
        """What it has printed since the last call."""
        return self._confinement.output.take()

    async def load(self) -> None:
        """Returns once it is ready for a turn."""
        seconds, program = self._limits.load_seconds, self._program
        async with self._running():
            loaded: asyncio.Future[object]
            if self._is_python:
                line = _line(rules=self._rules_message.SerializeToString().hex(), seed=self._seed)
                loaded = asyncio.ensure_future(self._adapters_answer(program.ask(line, math.inf)))
            else:
                loaded = asyncio.create_task(program.start_up(b"{", math.inf))
            try:
                in_time = await self._confinement.watch(loaded, seconds)
            finally:
                _drop(loaded)
            if program.child.exit.done():
                raise BotFault(Cause.CRASHED, f"It {self._ending()} before its first turn.")
            if not in_time:
                what = "load" if self._is_python else "begin to read its input"
                raise BotFault(Cause.SLOW, f"It did not {what} within {seconds:g} s.")
            loaded.result()

    async def answer(self, update: Update, budget: float, seconds: float) -> Answer:
        """A legal action. It is offered `budget` seconds, and loses if it uses over `seconds`."""
        turn, program = UpdateTurn(update, self._rules, budget), self._program
        notations = [] if self._is_python else legal_notations(turn)
        if self._is_python:
            line = _line(turn=update.SerializeToString().hex(), budget=budget)
        else:
            line = turn_line(turn, notations)
        began = self._confinement.meter.seconds
        async with self._running():
            lines = await self._ask(line, seconds)
            action_id = read_answer(lines, turn, notations, program)
        program.last_legal = notations
        # JSON can hold half of a surrogate pair, which the protocol cannot.
        note = turn.noted and turn.noted.encode(errors="replace").decode()
        return Answer(action_id, note, self._confinement.meter.seconds - began)

    async def end(self, update: Update) -> None:
        """Tells a Python bot how the match went."""
        if self._is_python and not self._program.child.ending:
            with suppress(BotFault, SandboxError):
                async with self._running():
                    await self._ask(_line(end=update.SerializeToString().hex()), _ENDING_SECONDS)

    @asynccontextmanager
    async def _running(self) -> AsyncIterator[None]:
        try:
            with self._confinement.running():
                yield
        except OverLimit as excess:
            await self._confinement.end()
            raise BotFault(Cause.CRASHED, f"It {excess}.") from None
        except BotFault as fault:
            await self._confinement.end()
            if self._confinement.output.last_line.startswith(b"ModuleNotFoundError"):
                raise BotFault(fault.cause, f"{fault} {_what_is_installed()}") from None
            raise
        except asyncio.CancelledError:
            self._program.discard()  # Its answer would be taken for that of its next turn.
            raise

    async def _ask(self, line: bytes, seconds: float) -> list[str]:
        program, watch = self._program, self._confinement.watch
        answer = program.ask(line, math.inf)
        try:
            if not await watch(answer, seconds, program.has_answered):
                late = f"It gave no answer in {seconds:.3g} s. Keep within the turn's budget."
                if self._is_python or answer.done():
                    raise BotFault(Cause.SLOW, late)
                program.overdue(seconds)
                await watch(answer, math.inf)
            return await (self._adapters_answer(answer) if self._is_python else answer)
        except BotFault as fault:
            if (
                fault.cause is Cause.CRASHED
                and program.child.exit.done()
                and program.child.exit.result()
            ):
                raise BotFault(
                    Cause.CRASHED, f"It {self._ending()} instead of answering."
                ) from None
            raise
        finally:
            _drop(answer)

    async def _adapters_answer(self, answer: asyncio.Future[list[str]]) -> list[str]:
        """The bot shares the adapter's process, so a failure's words are a stranger's too."""
        try:
            lines = await asyncio.shield(answer)
        finally:
            _drop(answer)
        with suppress(ValueError, RecursionError):
            match json.loads(lines[0]):
                case {"cause": cause, "message": str(message)}:
                    kind = WrongGame if cause == Cause.DECLINED else BotFault
                    cause = Cause.ILLEGAL if cause == Cause.ILLEGAL else Cause.CRASHED
                    raise kind(cause, printable(message[:_LONGEST_FAULT]))
        return lines

    def _ending(self) -> str:
        return self._confinement.describe_ending()


def _what_is_installed() -> str:
    return (
        "Nothing is installed for a bot, not even from a requirements.txt. Besides Python's own "
        f"modules, these are installed: {', '.join(python_packages())}."
    )


def _line(**fields: object) -> bytes:
    return json.dumps(fields).encode() + b"\n"


def _drop(awaited: asyncio.Future[object] | asyncio.Future[list[str]]) -> None:
    """Nobody needs its result any more, even if that is a failure."""
    if isinstance(awaited, asyncio.Task):
        awaited.cancel()
    awaited.add_done_callback(lambda done: done.cancelled() or done.exception())
