"""All that a node can ask of an added game. Arguments and results are of built-in types."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import astuple
from functools import cache
from operator import index
from random import Random
from typing import Any

from thera_games import registry, wire
from thera_games.game import Deal, GameFault, IllegalAction, OptionValue, UnreadableAction
from thera_games.generic import GenericGame
from thera_games.generic.digests import code_digest
from thera_server.games.child import fields
from thera_server.games.child.positions import Position, Positions, first_position, next_position
from thera_server.games.messages import Origin, Place


@cache
def _load(name: str) -> GenericGame[Any]:
    game = registry.load_game(name)
    assert isinstance(game, GenericGame)
    return game


class Jobs:
    def __init__(self, tick: Callable[[], None], keep_seconds: float) -> None:
        self._tick = tick
        self._positions = Positions(tick, keep_seconds)

    def describe(self, name: str) -> tuple[bytes, str]:
        """A `thera.v1.Game`, and in JSON what that leaves out."""
        game = _load(name)
        kind = type(game)
        rest = {
            "digest": code_digest(kind),
            "has_chance": bool(game.has_chance),
            "options": [astuple(option) for option in game.options],
            "judges_rules": (kind.rules, kind.teams) != (GenericGame.rules, GenericGame.teams),
        }
        return wire.game_to_proto(game).SerializeToString(), json.dumps(rest)

    def rules(self, name: str, seats: int | None, options: dict[str, object]) -> str:
        """The seats, the options and the teams, in JSON."""
        game = _load(name)
        rules = game.rules(seats, options)
        teams = [list(map(index, team)) for team in game.teams(rules)]
        if (
            sorted(seat for team in teams for seat in team) != list(range(rules.seats))
            or [] in teams
        ):
            raise GameFault(f"The game's `teams` must have each seat once, not {teams}.")
        return json.dumps([rules.seats, rules.options, teams])

    def opening(self, name: str, seats: int, options: dict[str, OptionValue], seed: str) -> str:
        game = _load(name)
        return json.dumps(game.opening(game.rules(seats, options), Random(seed)))

    def check_deal(
        self, name: str, seats: int, options: dict[str, OptionValue], deal: Deal
    ) -> None:
        game = _load(name)
        game.start(game.rules(seats, options), deal)

    def step(self, name: str, place: Place, kind: int, seat: int, choice: int | str) -> object:
        """Makes a move, or starts a match that has none. Returns `_facts`, and the scene."""
        game, (match_id, count, _, origin) = _load(name), place
        if count:
            before = self._positions.reach(game, place)
            position = next_position(before, kind, seat, choice)
        else:
            assert origin is not None
            before, position = None, first_position(game, origin)
        self._positions.hold(match_id, count + 1, position, before)
        return _facts(position), tuple(position.scene)

    def show(self, name: str, place: Place, seats: Sequence[int | None], typed: bool) -> object:
        """The scene, a picture for each of these seats, and perhaps the typed legal actions."""
        position = self._positions.reach(_load(name), place)
        state = position.state
        pictures = [fields.picture_field(state, seat) for seat in seats]
        actions = fields.typed_actions_field(state) if typed else b""
        if state.outcome:
            self._positions.drop(place, position)
        return tuple(position.scene), pictures, actions

    def recall(self, name: str, origin: Origin, moves: Sequence[tuple[int, int, int]]) -> object:
        """The `_facts` of the start and of each move, as far as the rules allow them."""
        position = first_position(_load(name), origin)
        found = [_facts(position)]
        with suppress(IllegalAction, UnreadableAction):
            for move in moves:
                self._tick()
                found.append(_facts(position := next_position(position, *move)))
        return found


def _facts(position: Position) -> tuple[int, bytes, int | None, int, bytes]:
    """The action's id, its notation, the seat to move, the check, and any `thera.v1.Outcome`."""
    state = position.state
    outcome = wire.outcome_to_proto(state.outcome).SerializeToString() if state.outcome else b""
    notation = position.notation.encode(errors="replace")
    return position.action_id, notation, state.to_move, position.check, outcome
