"""What a runner does about each update, refusal and choice in its bot's matches."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from thera.v1.match_pb2 import (
    ABORT_REASON_NO_FIRST_ACTION,
    EVENT_KIND_TIMED_OUT,
    MATCH_STATUS_ACTIVE,
    Update,
)
from thera.v1.match_service_pb2 import Refusal
from thera_client.bot import Bot
from thera_client.client import Client
from thera_client.connection.channels import log
from thera_client.errors import OVERTAKEN, TheraError
from thera_client.messages import is_over, reason_name
from thera_client.runner.scheduler import TurnScheduler
from thera_client.runner.turns import BotMatch, LiveTurn
from thera_client.thoughts import NOTE_LENGTH, BotFault, Thought
from thera_contests.causes import Cause
from thera_games import wire
from thera_games.game import GameError
from thera_games.text import as_sentence
from thera_system.text import printable

_RESEND_SECONDS = 0.25
_CATCH_UP_SECONDS = 1.0
"""How long a new stream gets to bring the matches under way, before the rest are asked after."""
_LAST_WORDS_SECONDS = 10.0
"""How long a runner that is stopped waits for calls of `match_ended`."""

_GONE = {"MATCH_NOT_FOUND", "NOT_SEATED"}
_BOTS_FAULT = {"ILLEGAL_ACTION", "UNREADABLE_ACTION"}


class BotMatches:
    """Takes updates and refusals, has the bot choose, and gives its answers. See `Runner`."""

    def __init__(
        self,
        client: Client,
        bot: type[Bot],
        think: float,
        on_end: Callable[[Update], object] | None,
        on_thought: Callable[[Thought], object] | None,
        serial: bool,
    ) -> None:
        self.by_id: dict[str, BotMatch] = {}
        self._client = client
        self._bot = bot
        self._think = think
        self._on_end = on_end
        self._on_thought = on_thought
        self._scheduler = TurnScheduler(bot, self._chosen, serial)
        self._unheard: set[str] = set()
        """Matches that the present stream has not yet brought."""
        self._answers: list[LiveTurn] = []
        self._answered = asyncio.Event()
        self._owes_sign_of_life = False
        """After a time-out, any message tells a tournament that the bot was slow, not frozen."""
        self._tasks: set[asyncio.Task[None]] = set()
        self._endings: set[asyncio.Task[None]] = set()

    def expect_new_stream(self) -> None:
        self._answers.clear()
        self._unheard = set(self.by_id)

    async def take_answers(self, most: int) -> list[LiveTurn]:
        """Waits until there is at least one, or until the server needs a sign of life."""
        while not (self._answers or self._owes_sign_of_life):
            self._answered.clear()
            await self._answered.wait()
        self._owes_sign_of_life = False
        taken, self._answers = self._answers[:most], self._answers[most:]
        return taken

    async def close(self) -> None:
        for match_id in list(self.by_id):
            self._forget(match_id)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(self._scheduler.close(), *self._tasks, return_exceptions=True)
        if self._endings:
            await asyncio.wait(self._endings, timeout=_LAST_WORDS_SECONDS)

    def updated(self, update: Update, received: float) -> None:
        match_id = update.match_id
        if self._unheard:
            self._unheard.discard(match_id)
        match = self.by_id.get(match_id)
        if match and match.turn and _is_too_late(update):
            self._ran_out_of_time(match.turn)
        if update.status != MATCH_STATUS_ACTIVE:
            if match and is_over(update):
                self._ended(match, update)
            return
        match = match or self._seat(update)
        if match is None:
            return
        before = match.turn
        if not update.HasField("legal"):
            match.turn = None
        elif match.given_up:
            self.spawn(self._resign(match_id, match.given_up))
        elif before and before.version == update.version and before.update.view == update.view:
            self._submit(before)  # a new stream has brought the same turn again
        else:
            match.turn = LiveTurn(match, update, received)
            if not match.thinking:
                match.thinking = True
                self._scheduler.start(match.turn)

    def _seat(self, update: Update) -> BotMatch | None:
        if not update.HasField("match"):
            return None
        try:
            match = BotMatch(self._client, update.match, self._think)
        except GameError as error:
            log.error("Resigning match %s: %s", printable(update.match_id), error)
            self.spawn(self._resign(update.match_id, Cause.CRASHED))
            return None
        self.by_id[update.match_id] = match
        return match

    def _ran_out_of_time(self, turn: LiveTurn) -> None:
        self._owes_sign_of_life = True
        self._answered.set()
        match = turn.match
        if match.task:  # `_chosen` reports it once it stops, since a stdio: bot then says why.
            match.late = turn
            match.task.cancel()
            match.task = None
        else:
            self._tell(turn, Cause.SLOW)

    def _ended(self, match: BotMatch, update: Update) -> None:
        self._forget(match.match_id)
        if self._bot.match_ended is not Bot.match_ended:
            match.last = update
            if not match.thinking:
                self._tell_end(match)
        if self._on_end:
            self._on_end(update)

    def _tell_end(self, match: BotMatch) -> None:
        async def tell(update: Update) -> None:
            finished = update.HasField("outcome")
            outcome = wire.outcome_from_proto(update.outcome) if finished else None
            try:
                await self._scheduler.tell_end(match, outcome, update.seat)
            except (Exception, SystemExit):
                log.exception("%s.match_ended failed.", self._bot.__name__)

        if match.last:
            task = asyncio.create_task(tell(match.last))
            self._endings.add(task)
            task.add_done_callback(self._endings.discard)
            match.last = None

    def _tell(self, turn: LiveTurn, cause: Cause | None = None, message: str = "") -> None:
        if self._on_thought:
            self._on_thought(turn.thought(cause, message[:NOTE_LENGTH]))

    def _forget(self, match_id: str) -> None:
        if match := self.by_id.pop(match_id, None):
            match.turn = None
            if match.task:
                match.task.cancel()

    def _chosen(self, turn: LiveTurn, result: int | BaseException) -> None:
        match = turn.match
        match.thinking = False
        if match.last:
            self._tell_end(match)
        if match.late is turn:
            why = str(result) if isinstance(result, BotFault) else ""
            if why:
                self._complain(turn, "ran out of time in", why)
            self._tell(turn, Cause.SLOW, why)
        elif not isinstance(result, int):
            if match.match_id not in self.by_id:
                return
            if isinstance(result, BotFault):
                self._give_up(turn, result.cause, str(result))
            else:
                cause = Cause.CRASHED if turn.chose is None else Cause.ILLEGAL
                self._give_up(turn, cause, f"{type(result).__name__}: {result}", result)
        elif match.turn is turn:
            turn.answer = result
            self._tell(turn)
            self._submit(turn)
        elif match.turn:  # Another seat went out as the bot thought, so it has a new turn.
            match.thinking = True
            self._scheduler.start(match.turn)

    def _submit(self, turn: LiveTurn) -> None:
        if turn.answer is not None and turn.match.turn is turn:
            self._answers.append(turn)
            self._answered.set()

    def refused(self, refusal: Refusal) -> None:
        match = self.by_id.get(refusal.match_id)
        turn = match.turn if match else None
        reason = reason_name(refusal.reason)
        if turn is None or turn.version != refusal.version or reason in OVERTAKEN:
            return
        if reason in _GONE:
            self._forget(refusal.match_id)
        elif reason in _BOTS_FAULT:
            actions, answer = turn.match.actions, turn.answer or 0
            action = f"Action {answer}" if actions is None else actions[answer]
            why = f"{action} was refused. {as_sentence(refusal.message)}"
            self._give_up(turn, Cause.ILLEGAL, why)
        else:
            asyncio.get_running_loop().call_later(_RESEND_SECONDS, self._submit, turn)

    def _give_up(
        self, turn: LiveTurn, cause: Cause, why: str, error: BaseException | None = None
    ) -> None:
        self._complain(turn, "resigns", why, error)
        self._tell(turn, cause, why)
        turn.match.given_up = cause
        turn.match.turn = None
        self.spawn(self._resign(turn.match_id, cause))

    def _complain(
        self, turn: LiveTurn, verb: str, why: str, error: BaseException | None = None
    ) -> None:
        log.error(
            "%s %s match %s at version %d: %s",
            printable(self._bot.__name__),
            verb,
            printable(turn.match_id),
            turn.version,
            printable(why),
            exc_info=error,
            extra=None if error else {"is_explained": True},
        )

    async def _resign(self, match_id: str, cause: Cause) -> None:
        # If the server is away, the next stream brings the turn again, and with it another try.
        with suppress(TheraError):
            await self._client.resign(match_id, cause=cause)

    async def ask_after_unheard(self) -> None:
        """Forget the matches that ended while the bot was away: no stream will mention them."""
        while self._unheard:
            await asyncio.sleep(_CATCH_UP_SECONDS)
            for match_id in list(self._unheard):
                try:
                    update = await self._client.get_match(match_id)
                except TheraError as error:
                    if error.reason == "MATCH_NOT_FOUND":
                        self._unheard.discard(match_id)
                        self._forget(match_id)
                else:
                    if is_over(update):
                        self.updated(update, time.monotonic())

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


def _is_too_late(update: Update) -> bool:
    """Whether the update ends the bot's turn because its time is up."""
    if update.event.kind == EVENT_KIND_TIMED_OUT:
        return update.event.seat == update.seat
    return update.HasField("match") and update.match.abort_reason == ABORT_REASON_NO_FIRST_ACTION
