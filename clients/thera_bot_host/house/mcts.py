"""The house `mcts`. It thinks about each added game in a process of that game's own.

So a game that loops, exits or crashes costs only the quality of play in its own matches.
"""

import asyncio
import base64
import logging
import pickle
import random
import sys
from collections import defaultdict
from collections.abc import Awaitable

from thera_bot_host.stdio.program import Program
from thera_bots.mcts import MctsBot
from thera_client.bot import Bot, Choice, Turn
from thera_client.runner.turns import LiveTurn, hang_seconds
from thera_client.thoughts import BotFault
from thera_games.parts import BUILT_IN

log = logging.getLogger(__name__)

_COMMAND = [sys.executable, "-P", "-m", "thera_bot_host.house.mcts_program"]
_FAILURE = "The game %s hung or crashed as mcts looked ahead, so it plays match %s at random. %s"
_IDLE_SECONDS = 60
"""A process that has had no turn for so long ends, which frees its trees and any leak."""


class HouseMctsBot(Bot):
    def __init__(self) -> None:
        self._in_this_process = MctsBot()
        self._has_failed = False

    def choose(self, turn: Turn) -> Choice | Awaitable[Choice]:
        if turn.rules.game in BUILT_IN:
            return self._in_this_process.choose(turn)
        if self._has_failed or len(turn.legal_ids) == 1:
            return random.choice(turn.legal_ids)
        assert isinstance(turn, LiveTurn)
        return self._ask_in_time(turn)

    async def _ask_in_time(self, turn: LiveTurn) -> int:
        answer = _THINKERS[turn.rules.game].ask(turn)
        # Any action is better than running out of time.
        await asyncio.wait([answer], timeout=0.75 * turn.seconds_left)
        if answer.done():
            if (action := answer.result()) is not None:
                return action
            self._has_failed = True
        return random.choice(turn.legal_ids)


class _Thinker:
    """Keeps a `mcts_program` for one game. The turns that wait for it share its time."""

    def __init__(self) -> None:
        self._program: Program | None = None
        self._asking: set[asyncio.Task[int | None]] = set()
        self._one_turn = asyncio.Lock()
        self._idle: asyncio.TimerHandle | None = None

    def ask(self, turn: Turn) -> asyncio.Task[int | None]:
        """The id of an action, or None if the game hangs or crashes in this turn."""
        self._asking.add(task := asyncio.create_task(self._ask(turn)))
        task.add_done_callback(self._asking.discard)
        return task

    async def _ask(self, turn: Turn) -> int | None:
        async with self._one_turn:
            if self._idle:
                self._idle.cancel()
            if self._program is None or self._program.child.ending:
                # It stays in this process's group, which the server ends as a whole.
                self._program = Program(_COMMAND, process_group=None)
            budget = turn.budget / len(self._asking)
            line = base64.b64encode(pickle.dumps((turn.match_id, turn.view, budget)))
            try:
                (answer,) = await self._program.ask(line + b"\n", hang_seconds(budget))
            except BotFault as fault:
                log.warning(_FAILURE, turn.rules.game, turn.match_id, fault)
                return None
            except asyncio.CancelledError:  # The house is closing, and a game that hangs would not.
                self._program.discard()
                raise
            self._idle = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._program.discard)
            return int(answer)


_THINKERS: defaultdict[str, _Thinker] = defaultdict(_Thinker)
