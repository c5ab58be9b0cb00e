"""Asking a bot for its action in a record, as a worker would, but with no server."""

import asyncio
import inspect
import sys
from collections.abc import Awaitable, Iterator
from contextlib import AsyncExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any, Self, TypeGuard

from thera.v1 import game_pb2
from thera_bot_host import debugging
from thera_bot_host.loading.classes import describe_failure
from thera_bot_host.loading.registry import load_bot, strongest_bot
from thera_bot_host.seeding import TurnSeeds, entrant_seed, seed_loading
from thera_bot_host.stdio.bot import StdioBot, running
from thera_bots.mcts import MctsBot
from thera_bots.search import SearchBot
from thera_client.bot import Bot, Choice, LocalTurn, PastAction, action_id_of, prepare
from thera_client.thoughts import BotFault, withdrawn_seat
from thera_games import wire
from thera_games.game import State
from thera_games.generic.state import GenericState
from thera_games.records import Moment, Record
from thera_games.registry import find_game
from thera_games.text import as_clause, squeeze, with_stop


@dataclass
class Adviser:
    """Loads the bot when it is first needed, since its seed depends on the record."""

    spec: str | None
    """None for the strongest bot of each record's game."""
    seconds: float
    seed: int | None = None
    from_start: bool = False
    debug: bool = False

    def __enter__(self) -> Self:
        self._bots: dict[str, type[Bot]] = {}
        self._prepared: set[type[Bot]] = set()
        self._loop = asyncio.Runner()
        self._programs = AsyncExitStack()
        if self.spec is not None and self.seed is None:
            self._load(self.spec, None)
        return self

    def __exit__(self, *_: object) -> None:
        with self._loop:
            self._loop.run(self._programs.aclose())

    def on(self, moment: Moment, entrant: int) -> dict[str, Any]:
        """A seat must be to move. `entrant` is the number from which its bot's seed was made."""
        game = moment.record.rules.game
        seed = None if self.seed is None else entrant_seed(self.seed, entrant)
        spec = strongest_bot(game) if self.spec is None else self.spec
        bot = self._bots.get(spec) or self._load(spec, seed)
        if bot.games and game not in bot.games:
            return {"error": f"The bot does not play {game}."}
        if bot not in self._prepared:
            self._loop.run(self._programs.enter_async_context(running(bot)))
            prepare(bot)
            self._prepared.add(bot)
        try:
            return self._ask(bot, moment, seed)
        except BotFault as fault:
            return {"error": f"The bot failed: {as_clause(fault)}"}
        except (Exception, SystemExit) as error:
            file = getattr(sys.modules.get(bot.__module__), "__file__", None)
            return {"error": with_stop(f"The bot failed with {describe_failure(error, file)}")}

    def _load(self, spec: str, seed: str | None) -> type[Bot]:
        if seed is not None:
            seed_loading(seed)
        self._bots[spec] = load_bot(spec)
        return self._bots[spec]

    def _ask(self, kind: type[Bot], moment: Moment, seed: str | None) -> dict[str, Any]:
        bot: Bot | None = None
        seeds: TurnSeeds | None = None
        # Read now, so that no turn holds the record, which has every seat's secrets.
        history = list(_history(moment.record, moment.at, moment.state.to_move))
        earlier = _earlier_turns(moment) if seed or self.from_start else ()
        for at, state in [*earlier, (moment.at, moment.state)]:
            assert state.to_move is not None
            if seed:
                view = game_pb2.View.FromString(wire.pack_view(state.view(state.to_move)))
                seeds = seeds or TurnSeeds(seed, state.to_move, view)
                seeds.next_turn()
            bot = bot or kind()
            if self.from_start and at < moment.at:
                self._choose(bot, self._turn(moment, at, state, history))
        assert bot is not None
        turn = self._turn(moment, moment.at, moment.state, history)
        details: dict[str, Any] = {"evaluation": None}
        if _plays_its_analysis(bot) and not self.debug:
            analysis = bot.analyse(turn)
            action, line = analysis.action, analysis.line
            details = {
                "evaluation": round(analysis.value, 3),
                "wins_in": analysis.wins_in,
                "depth": analysis.depth,
                "nodes": analysis.nodes,
            }
        else:
            with self._debugger(bot, turn) if self.debug else nullcontext():
                choice = self._choose(bot, turn)
            action = find_game(turn.rules.game).action(action_id_of(choice, turn))
            line = (action,)
        moment.state.play(action)
        notation = find_game(turn.rules.game).notate(moment.state, action)
        advice = {"action": notation, "id": action.id, "line": [notation, *map(str, line[1:])]}
        return advice | details | {"note": turn.noted}

    def _turn(self, moment: Moment, at: int, state: State, history: list[PastAction]) -> LocalTurn:
        match moment.record.extra:
            case {"id": str(match_id), "first_version": int(first)}:
                pass
            case _:
                match_id, first = "local", 0
        view, legal = state.view(state.to_move), state.legal_actions()
        past = history[:at]
        return LocalTurn(
            view, legal, self.seconds, match_id=match_id, version=first + at, history=past.copy
        )

    def _choose(self, bot: Bot, turn: LocalTurn) -> Choice:
        choice = bot.choose(turn)
        return self._loop.run(_awaited(choice)) if inspect.isawaitable(choice) else choice

    @contextmanager
    def _debugger(self, bot: Bot, turn: LocalTurn) -> Iterator[None]:
        if isinstance(bot, StdioBot):
            self._loop.run(debugging.await_attachment(bot, turn))
            yield
        else:
            with debugging.in_pdb(bot, turn):
                yield


def _plays_its_analysis(bot: Bot) -> TypeGuard[SearchBot | MctsBot]:
    if isinstance(bot, MctsBot):
        return type(bot).choose is MctsBot.choose
    return isinstance(bot, SearchBot) and not bot.slips


def _earlier_turns(moment: Moment) -> Iterator[tuple[int, State]]:
    """The turns in which the seat that is now to move acted, each with its place."""
    record = moment.record
    for at, (action, state) in enumerate(
        zip(record.actions[: moment.at], record.states(), strict=False)
    ):
        if state.to_move == moment.state.to_move and withdrawn_seat(squeeze(action)) is None:
            yield at, state


def _history(record: Record, at: int, seat: int | None) -> Iterator[PastAction]:
    """The first actions of a record, as a server would have told them to the seat."""
    game = find_game(record.rules.game)
    for text, (before, after) in zip(
        record.actions, islice(pairwise(record.states()), at), strict=False
    ):
        if (out := withdrawn_seat(squeeze(text))) is not None:
            yield PastAction(out, squeeze(text))
        elif (mover := before.to_move) is not None:
            action = before.view(mover).parse(text)
            is_hidden = isinstance(after, GenericState) and after.is_secret(action.id, seat)
            yield PastAction(
                mover, None if is_hidden and mover != seat else game.notate(before, action)
            )


async def _awaited(choice: Awaitable[Choice]) -> Choice:
    return await choice
