"""A turn as it is on both sides of a sandbox's wall. It needs no connection, and so no gRPC."""

import time
from collections.abc import Sequence
from functools import cached_property

from thera.v1.match_pb2 import Update
from thera_client.messages import read_view
from thera_client.thoughts import with_note
from thera_games.game import Action, Rules, View
from thera_games.generic.wire import read_legal
from thera_games.parts import BUILT_IN
from thera_games.registry import find_game


class UpdateTurn:
    """The `Turn` in an update. Its budget runs from now."""

    def __init__(self, update: Update, rules: Rules, budget: float) -> None:
        self.update = update
        self.rules = rules
        self.legal_ids: Sequence[int] = update.legal.ids
        self.seat = update.seat
        self.match_id = update.match_id
        self.version = update.version
        self.noted: str | None = None
        self._deadline = time.monotonic() + budget

    @cached_property
    def view(self) -> View:
        return read_view(self.update, self.rules)

    @cached_property
    def legal(self) -> Sequence[Action]:
        if self.rules.game not in BUILT_IN:
            return read_legal(self.update.legal)
        actions = find_game(self.rules.game).actions
        return [actions[each] for each in self.legal_ids[:]]

    @property
    def budget(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def note(self, text: str) -> None:
        self.noted = with_note(self.noted, text)
