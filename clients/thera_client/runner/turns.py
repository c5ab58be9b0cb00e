"""A bot's seat in one match, and its turns there. A turn decodes only what the bot asks for."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence

from thera.v1.match_pb2 import Match, Update
from thera_client.bot import Bot, Choice, action_id_of
from thera_client.client import Client
from thera_client.messages import read_rules, read_view
from thera_client.thoughts import Thought, with_note
from thera_contests.causes import Cause
from thera_games.game import Action, Rules, View
from thera_games.generic.wire import read_legal
from thera_games.registry import MOST_ACTIONS, find_game

MARGIN_SECONDS = 0.05
"""Kept back from every deadline, for the network."""
MARGIN_PER_THREAD_SECONDS = 0.03
"""Kept back for each busy thread: an answer waits its turn for the interpreter behind them."""
ACTIONS_TO_PLAN_FOR = 20

_HANG_SECONDS = 10

turns_in_threads: set["LiveTurn"] = set()
"""The turns that threads are working on, of all the runners that share this interpreter."""


def hang_seconds(think: float, actions: int = 1) -> float:
    """After how long a bot that has `think` seconds an action, and no clock, counts as hung."""
    return actions * think + _HANG_SECONDS


def share_of(left: float, base_ms: int, increment_ms: int) -> float:
    """The seconds for one action, out of those that are left on a clock."""
    # Never more than half, since a turn may take several actions.
    share = left / 2
    return min(share, left / ACTIONS_TO_PLAN_FOR + increment_ms / 2000) if base_ms else share


class BotMatch:
    """What a runner keeps of one match."""

    def __init__(self, client: Client, match: Match, think: float) -> None:
        self.client = client
        self.match_id = match.id
        self.rules = read_rules(match)
        generic = match.rules.HasField("generic")
        self.actions = None if generic else find_game(self.rules.game).actions
        """None in a generic game, whose legal actions come with their notation."""
        self.base_ms = match.time_control.base_ms
        self.increment_ms = match.time_control.increment_ms
        self.think = think
        self.bot: Bot | None = None
        self.usage: Counter[str] = Counter()
        """What a language model has used in it."""
        self.turn: LiveTurn | None = None
        """The turn that the match is waiting for, if it is the bot's."""
        self.thinking = False
        self.task: asyncio.Task[None] | None = None
        """The task that is inside an async `choose`."""
        self.given_up: Cause | None = None
        """Why it resigns, once it does."""
        self.late: LiveTurn | None = None
        """The turn on which its time ran out."""
        self.last: Update | None = None
        """The update that ended the match, until the bot has been told."""


class LiveTurn:
    """A `Turn` that came from a server."""

    __slots__ = (
        "_legal",
        "_received",
        "_view",
        "answer",
        "began",
        "chose",
        "match",
        "noted",
        "update",
        "version",
    )

    def __init__(self, match: BotMatch, update: Update, received: float) -> None:
        self.match = match
        self.update = update
        self.version = update.version
        self.answer: int | None = None
        self.began = self._received = received
        self.chose: float | None = None
        """When `choose` returned."""
        self.noted: str | None = None
        self._view: View | None = None
        self._legal: Sequence[Action] | None = None

    @property
    def view(self) -> View:
        if self._view is None:
            self._view = read_view(self.update, self.match.rules)
        return self._view

    @property
    def legal(self) -> Sequence[Action]:
        if self._legal is None:
            actions = self.match.actions
            if actions is None:
                self._legal = read_legal(self.update.legal)
            else:
                self._legal = [actions[each] for each in self.update.legal.ids[:]]
        return self._legal

    @property
    def legal_ids(self) -> Sequence[int]:
        return self.update.legal.ids

    @property
    def budget(self) -> float:
        match = self.match
        if match.turn is not self:
            return 0.0  # the match has moved on
        left = (self.update.due_ms - self.update.elapsed_ms) / 1000
        left -= MARGIN_SECONDS + MARGIN_PER_THREAD_SECONDS * len(turns_in_threads)
        share = share_of(left, match.base_ms, match.increment_ms)
        return max(0.0, min(self._received + share, self.began + match.think) - time.monotonic())

    @property
    def rules(self) -> Rules:
        return self.match.rules

    @property
    def seat(self) -> int:
        return self.update.seat

    @property
    def match_id(self) -> str:
        return self.match.match_id

    @property
    def seconds_left(self) -> float:
        """Until the server's deadline."""
        due = (self.update.due_ms - self.update.elapsed_ms) / 1000
        return self._received + due - time.monotonic()

    def note(self, text: str) -> None:
        self.noted = with_note(self.noted, text)

    def thought(self, cause: Cause | None = None, message: str = "") -> Thought:
        seconds = round((self.chose or time.monotonic()) - self.began, 4)
        usage = dict(self.match.usage) or None
        return Thought(
            self.match_id, self.version, self.seat, seconds, self.noted, cause, message, usage
        )

    def id_of(self, choice: Choice) -> int:
        """The id of what a bot returned. The server judges whether it is legal."""
        self.chose = time.monotonic()
        action_id = choice if type(choice) is int else action_id_of(choice, self)
        actions = self.match.actions
        if not 0 <= action_id < (MOST_ACTIONS if actions is None else len(actions)):
            raise ValueError(f"choose returned {action_id}, which is no action's id")
        return action_id
