"""Makes a `stdio:` program of a Python bot, for one match. The program's argument names it.

Its lines have the protocol's own messages, in hexadecimal, so that the bot gets the very view that
it would get online. The first has the rules, and is answered once the bot is loaded. An answer that
has a "cause" is a failure. Whatever the bot prints goes to standard error.
"""

import inspect
import json
import os
import sys
import traceback
from collections.abc import Awaitable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import thera_client
from thera.v1 import game_pb2
from thera.v1.match_pb2 import Update
from thera_bot_host.loading.classes import describe_failure, load_class, split_class
from thera_bot_host.loading.parameters import split_parameters, with_parameters
from thera_bot_host.sandbox.turn import UpdateTurn
from thera_bot_host.seeding import TurnSeeds, seed_loading
from thera_client.bot import action_id_of, prepare
from thera_client.errors import TheraError
from thera_client.thoughts import BotFault
from thera_contests.causes import Cause
from thera_games import wire
from thera_games.game import GameError
from thera_games.parts import BUILT_IN
from thera_games.registry import find_game, is_installed
from thera_games.text import with_stop

if TYPE_CHECKING:
    import asyncio

_FOLDER = f"{Path.cwd()}/"
_LONGEST_FAULT = 4000
"""A much longer line would be taken for a flood."""


class _Seat:
    def __init__(self, spec: str, rules: game_pb2.Rules, seed: str | None) -> None:
        self._rules = wire.sent_rules(rules)
        if rules.game in BUILT_IN or is_installed(rules.game):
            find_game(rules.game)  # Or the first turn would pay for importing it.
        self._seed = seed
        self._seeds: TurnSeeds | None = None
        if seed:
            seed_loading(seed)
        name, parameters = split_parameters(spec)
        kind = load_class(*split_class(name))
        if parameters:
            kind = with_parameters(kind, parameters)
        if kind.games and rules.game not in kind.games:
            raise BotFault(Cause.DECLINED, f"It does not play {rules.game}.")
        prepare(kind)
        self._kind = kind

    @cached_property
    def _bot(self) -> Any:
        return self._kind()

    @cached_property
    def _loop(self) -> "asyncio.Runner":
        import asyncio  # Late, since few bots need it and every match pays for start-up.

        return asyncio.Runner()

    def choose(self, update: Update, budget: float) -> dict[str, object]:
        turn = UpdateTurn(update, self._rules, budget)
        if self._seed:
            self._seeds = self._seeds or TurnSeeds(self._seed, update.seat, update.view)
            self._seeds.next_turn()
        choice = self._settled(self._bot.choose(turn))
        try:
            return {"action": action_id_of(choice, turn), "note": turn.noted}
        except (TypeError, GameError) as error:
            raise BotFault(Cause.ILLEGAL, with_stop(f"{type(error).__name__}: {error}")) from None

    def end(self, update: Update) -> None:
        outcome = wire.outcome_from_proto(update.outcome) if update.HasField("outcome") else None
        self._settled(self._bot.match_ended(outcome, update.seat))

    def _settled(self, result: Any) -> Any:
        async def awaited(pending: Awaitable[Any]) -> Any:
            return await pending

        return self._loop.run(awaited(result)) if inspect.isawaitable(result) else result


def _failure(error: BaseException, advice: str) -> dict[str, object]:
    """Also prints the traceback of the bot's own code."""
    if isinstance(error, BotFault):
        return {"cause": error.cause, "message": str(error)[:_LONGEST_FAULT]}
    origin = error.__cause__ if isinstance(error, TheraError) else error
    frames = traceback.extract_tb(origin.__traceback__) if origin else []
    own = [frame.filename for frame in frames if frame.filename.startswith(_FOLDER)]
    if origin:
        trace = origin.__traceback__
        while trace and not trace.tb_frame.f_code.co_filename.startswith(_FOLDER):
            trace = trace.tb_next
        traceback.print_exception(type(origin), origin, trace)
    message = str(error)
    if origin is error:
        message = with_stop(f"It raised {describe_failure(error, own[-1] if own else None)}")
    if not isinstance(origin, ModuleNotFoundError):
        message += advice
    return {"cause": Cause.CRASHED, "message": message[:_LONGEST_FAULT]}


def _advice(spec: str) -> str:
    """For a file that fails to load, and may not be meant as a `Bot` at all."""
    file = Path(spec)
    if not file.is_file() or b"thera_client" in file.read_bytes():
        return ""
    return (
        f' If it reads turns from its input, it needs run = "stdio:python {spec}".'
        " A bot that connects to a server by itself cannot play in a sandbox."
    )


def main() -> None:
    spec = sys.argv.pop()
    # A file may end in a call of run_bot, whose work is the runner's here. It would load gRPC too.
    vars(thera_client)["run_bot"] = lambda *_, **__: None
    seat = None
    lines, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    for line in lines:
        answer: dict[str, object] = {}
        try:
            match json.loads(line):
                case {"rules": rules, "seed": seed}:
                    seat = _Seat(spec, game_pb2.Rules.FromString(bytes.fromhex(rules)), seed)
                case {"turn": update, "budget": budget} if seat:
                    answer = seat.choose(Update.FromString(bytes.fromhex(update)), budget)
                case {"end": update} if seat:
                    seat.end(Update.FromString(bytes.fromhex(update)))
        except (Exception, SystemExit) as error:
            answer = _failure(error, "" if seat else _advice(spec))
        print(json.dumps(answer), file=answers, flush=True)
