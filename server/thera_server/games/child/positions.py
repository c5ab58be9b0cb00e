"""The positions that a game's process holds, and how it reaches others by replaying a match."""

import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from thera_games.game import BadRules, GameFault, IllegalAction, UnreadableAction
from thera_games.generic import GenericGame
from thera_games.generic.digests import code_digest, first_check, packed_views, position_check
from thera_games.generic.state import GenericState
from thera_games.text import as_clause
from thera_server.games.child import fields
from thera_server.games.messages import (
    WITHDRAWALS,
    Origin,
    Place,
    PlaceUnknown,
    RulesChanged,
    Scene,
)

_LARGEST_UPDATE = 3 << 20
"""A gRPC client takes 4 MiB in a message, unless it is told otherwise."""
_LONGEST_NOTATION = 1000

_Key: TypeAlias = tuple[str, int, int]
"""A match's id, its number of moves, and the check of the last."""


@dataclass(slots=True)
class Position:
    state: GenericState
    action_id: int
    notation: str
    """The record's entry for the move that led here."""
    previous_check: int
    check: int
    scene: Scene
    parent: _Key | None = None
    played_on: bool = False
    used: float = 0.0


def first_position(game: GenericGame[Any], origin: Origin) -> Position:
    version, digest, seats, options, deal = origin
    if version != game.version:
        raise RulesChanged(
            f"The match began with version {version} of {game.name}, and this server has version"
            f" {game.version}."
        )
    if digest not in ("", code_digest(type(game))):
        raise RulesChanged(f"The code of {game.name} has changed since the match began.")
    try:
        state = game.start(game.stored_rules(seats, dict(options)), deal)
    except BadRules as error:
        raise RulesChanged(f"The game no longer starts this match: {as_clause(error)}") from None
    return _arrive(state, first_check(deal))


def next_position(before: Position, kind: int, seat: int, choice: int | str) -> Position:
    """After a withdrawal, or after an action that is given by its id or its notation."""
    state, game = before.state, before.state.game
    if reason := WITHDRAWALS.get(kind):
        before.played_on = True
        return _arrive(state.withdraw(seat, reason), before.check, f"{reason}:{seat}")
    if isinstance(choice, str):
        choice = state.view(seat).parse(choice).id
    if choice in state.legal_ids():
        action = game.describe(state.position, choice)
    else:
        action = game.actions[game.action(choice).id]  # `play` refuses it, and says why.
    if len(action.notation) > _LONGEST_NOTATION:
        raise GameFault(f"An action's notation has at most {_LONGEST_NOTATION:,} characters.")
    before.played_on = True
    after, hidden = state.play(action), 0
    if game.has_secrets:
        for viewer, other in enumerate((None, *range(state.rules.seats))):
            hidden |= (other != seat and after.is_secret(choice, other)) << viewer
    event = fields.action_fields(seat, choice, action.notation, action.cells)
    return _arrive(after, before.check, action.notation, choice, event, hidden)


def _arrive(
    state: GenericState,
    previous_check: int,
    notation: str = "",
    action_id: int = 0,
    event: bytes = b"",
    hidden: int = 0,
) -> Position:
    views, notations = packed_views(state), state.legal_notations()
    legal = fields.legal_fields(state.legal_ids(), notations)
    if max(map(len, views)) + len(legal) > _LARGEST_UPDATE:
        raise GameFault(f"A view and its legal actions may take {_LARGEST_UPDATE >> 20} MiB.")
    check = position_check(previous_check, notation, state, views, notations)
    scene = Scene(event, hidden, list(map(fields.view_field, views)), legal)
    return Position(state, action_id, notation, previous_check, check, scene)


class Positions:
    """Keeps the last two of each match. Any other is reached again from the match's start."""

    def __init__(self, tick: Callable[[], None], keep_seconds: float) -> None:
        """`tick` is called before each move that is replayed, which gets the whole time limit."""
        self._tick = tick
        self._keep_seconds = keep_seconds
        self._held: OrderedDict[_Key, Position] = OrderedDict()

    def reach(self, game: GenericGame[Any], place: Place) -> Position:
        match_id, count, moves, origin = place
        skipped = count - len(moves)
        for known in range(len(moves), 0, -1):
            if position := self._find((match_id, skipped + known, moves[known - 1][3])):
                break
        else:
            if origin is None:
                raise PlaceUnknown
            position, known = None, 0
        for number, (kind, seat, action_id, check) in enumerate(moves[known:], skipped + known + 1):
            self._tick()
            before = position
            try:
                if before is None:
                    assert origin is not None
                    position = first_position(game, origin)
                else:
                    position = next_position(before, kind, seat, action_id)
            except (IllegalAction, UnreadableAction):
                position = None
            if position is None or position.check != check:
                raise RulesChanged(f"The code of {game.name} no longer plays the match as it went.")
            self.hold(match_id, number, position, before)
        assert position is not None
        self._tick()
        return position

    def hold(self, match_id: str, count: int, position: Position, before: Position | None) -> None:
        held, now = self._held, time.monotonic()
        if before is not None:
            position.parent = match_id, count - 1, before.check
            if before.parent:
                held.pop(before.parent, None)
        position.used = now
        held[key := (match_id, count, position.check)] = position
        held.move_to_end(key)
        while next(iter(held.values())).used < now - self._keep_seconds:
            held.popitem(last=False)

    def drop(self, place: Place, position: Position) -> None:
        self._held.pop((place[0], place[1], position.check), None)
        if position.parent:
            self._held.pop(position.parent, None)

    def _find(self, key: _Key) -> Position | None:
        position = self._held.get(key)
        # A game that changes positions in place has spoilt one that it has played on.
        if position and position.played_on:
            again = _arrive(position.state, position.previous_check, position.notation)
            return position if again.check == position.check else None
        return position
