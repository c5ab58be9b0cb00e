"""The house `mcts`. It thinks about each added game in a process of that game's own.

So a game that loops, exits or crashes costs only the quality of play in its own matches.
"""

import asyncio
import itertools
import logging
import os
import pickle
import random
import sys
import threading
import time
from collections.abc import Awaitable
from contextlib import suppress

from thera_bots.mcts import MctsBot
from thera_client.bot import Bot, Choice, Turn
from thera_client.loop import in_daemon_thread
from thera_client.turns import LiveTurn, hang_seconds
from thera_games.parts import BUILT_IN
from thera_system.processes import STDOUT, Child, describe_exit

log = logging.getLogger(__name__)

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
        return self._ask_worker(turn)

    async def _ask_worker(self, turn: LiveTurn) -> int:
        game = turn.rules.game
        if game not in _WORKERS or _WORKERS[game].child.ending:
            _WORKERS[game] = _Worker(game)
        answer = _WORKERS[game].ask(turn)
        # Any action is better than running out of time.
        await asyncio.wait([answer], timeout=0.75 * turn.seconds_left)
        if answer.done():
            if (action := answer.result()) is not None:
                return action
            self._has_failed = True
        return random.choice(turn.legal_ids)


class _Worker:
    """A process of `thera_bots.mcts_worker`. It is killed if it hangs in any turn."""

    def __init__(self, game: str) -> None:
        self._game = game
        self._loop = asyncio.get_running_loop()
        self._numbers = itertools.count()
        self._answers: dict[int, asyncio.Future[int | None]] = {}
        self._idle: asyncio.TimerHandle | None = None
        self._writing = threading.Lock()
        theirs, ours = os.pipe()
        self._turns = os.fdopen(ours, "wb")
        command = [sys.executable, "-P", "-m", "thera_bots.mcts_worker"]
        with os.fdopen(theirs, "rb") as stdin:
            # It stays in this process's group, which the server ends as a whole.
            self.child = Child(command, on_line=self._hear, stdin=stdin, process_group=None)
        self.child.exit.add_done_callback(self._ended)

    def ask(self, turn: Turn) -> asyncio.Future[int | None]:
        """The id of an action, or None if the process ends first."""
        number, budget = next(self._numbers), turn.budget
        answer = self._answers[number] = self._loop.create_future()
        hang = self._loop.call_later(hang_seconds(budget), self.child.kill)
        answer.add_done_callback(lambda _: hang.cancel())
        if self._idle:
            self._idle.cancel()
        self._idle = self._loop.call_later(budget + _IDLE_SECONDS, self.child.kill)
        data = pickle.dumps((number, turn.match_id, turn.view, time.monotonic() + budget))
        in_daemon_thread(lambda: self._write(data))  # A process that hangs may not read.
        return answer

    def _write(self, data: bytes) -> None:
        with self._writing, suppress(OSError, ValueError):  # The process has ended.
            self._turns.write(data)
            self._turns.flush()

    def _close(self) -> None:
        with self._writing, suppress(OSError):
            self._turns.close()

    def _hear(self, stream: int, line: str) -> None:
        if stream == STDOUT:
            number, action = map(int, line.split())
            self._answers.pop(number).set_result(action)
        else:
            log.warning("%s", line)

    def _ended(self, status: asyncio.Future[int]) -> None:
        in_daemon_thread(self._close)
        if self._answers:
            log.warning(
                "The game %s hung or crashed as mcts looked ahead: its process %s. In the matches"
                " that were waiting for it, mcts chooses at random from now on.",
                self._game,
                describe_exit(status.result()),
            )
        for answer in self._answers.values():
            answer.set_result(None)


_WORKERS: dict[str, _Worker] = {}
