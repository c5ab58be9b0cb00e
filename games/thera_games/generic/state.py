"""An author's position, as a `State`. Whatever the author's code raises becomes a `GameFault`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import index
from typing import TYPE_CHECKING, Any

from thera_games.game import Action, GameFault, IllegalAction, Outcome, Rules
from thera_games.generic.chance import Chance
from thera_games.generic.view import GenericAction, GenericView
from thera_games.text import quote, with_stop

if TYPE_CHECKING:
    from thera_games.generic.game import GenericGame


def fault(method: str, error: Exception) -> GameFault:
    if isinstance(error, GameFault):
        return error
    return GameFault(
        with_stop(f"The game's `{method}` failed with {type(error).__name__}: {error}")
    )


class GenericState:
    __slots__ = (
        *("_legal", "before", "game", "outcome", "played", "position", "rules", "seed", "steps"),
        *("packed", "to_move"),
    )

    def __init__(
        self,
        game: "GenericGame[Any]",
        rules: Rules,
        position: Any,
        seed: str | None,
        steps: int = 0,
        played: int = 0,
        outcome: Outcome | None = None,
    ) -> None:
        self.game = game
        self.rules = rules
        self.position = position
        self.seed = seed
        self.steps = steps
        """Actions and withdrawals so far. Each has chance of its own."""
        self.played = played
        self.before: Any = None
        """The position in which the last action was taken."""
        self.packed: dict[object, bytes] = {}
        """For a server to keep what it has serialized of this state."""
        self._legal: tuple[int, ...] | None = None
        self.outcome: Outcome | None = outcome or self._judge()
        self.to_move: int | None = None if self.outcome else self._mover()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GenericState) and all(
            getattr(self, name) == getattr(other, name)
            for name in ("rules", "position", "seed", "steps", "outcome")
        )

    def legal_ids(self) -> Sequence[int]:
        if self._legal is None:
            self._legal = () if self.outcome else self._list_legal()
        return self._legal

    def legal_actions(self) -> Sequence[GenericAction]:
        describe, position, others = self.game.describe, self.position, self._other_notations()
        return [describe(position, number, others.get(number, ())) for number in self.legal_ids()]

    def legal_notations(self) -> list[str]:
        """The notations of `legal_actions`, without the cost of working out their cells."""
        game, position = self.game, self.position
        notation, actions = game.notation, game.all_actions
        try:
            return [str(notation(position, actions[number])) for number in self.legal_ids()]
        except Exception as error:
            raise fault("notation", error) from error

    def play(self, action: Action) -> "GenericState":
        game, steps = self.game, self.steps + 1
        if self.outcome:
            raise IllegalAction("The match is over.")
        if not isinstance(action, GenericAction) or action.id not in self.legal_ids():
            raise IllegalAction(f"The rules do not allow {quote(str(action))} now.")
        try:
            position = game.play(
                self.position, game.all_actions[action.id], Chance(self.seed, steps)
            )
        except Exception as error:
            raise fault("play", error) from error
        after = GenericState(game, self.rules, position, self.seed, steps, self.played + 1)
        if after.played >= game.longest_match and not after.outcome:
            raise GameFault(
                f"The match has not ended after {after.played} actions, the game's longest_match."
            )
        after.before = self.position
        return after

    def withdraw(self, seat: int, reason: str) -> "GenericState":
        game, rules, steps = self.game, self.rules, self.steps + 1
        if self.outcome:
            raise IllegalAction("The match is over.")
        if seat not in range(rules.seats):
            raise IllegalAction(f"There is no seat {seat}.")
        try:
            position = game.without(self.position, seat, Chance(self.seed, steps))
        except IllegalAction:
            raise
        except Exception as error:
            raise fault("without", error) from error
        outcome = None
        if position is None:
            (team,) = (team for team in game.teams(rules) if seat in team)
            position = self.position
            outcome = Outcome(tuple(1 + (each in team) for each in range(rules.seats)), reason)
        after = GenericState(game, rules, position, self.seed, steps, self.played, outcome)
        if after.outcome:
            after.outcome = replace(after.outcome, reason=reason)
        return after

    def data(self, seat: int | None) -> Mapping[str, Any]:
        """What the game's `view` returns. It may be the position itself: do not change it."""
        try:
            data = self.game.view(self.position, seat if self.game.has_secrets else None)
        except Exception as error:
            raise fault("view", error) from error
        if not isinstance(data, dict):
            raise GameFault(f"The game's `view` must return a dict, not {quote(data)}.")
        return data

    def view(self, seat: int | None) -> GenericView:
        try:
            data = json.loads(json.dumps(self.data(seat), allow_nan=False))
        except (TypeError, ValueError) as error:
            raise fault("view", error) from error
        legal = self.legal_actions() if seat == self.to_move else ()
        return GenericView(self.rules, seat, self.to_move, data, legal)

    def is_secret(self, action_id: int, seat: int | None) -> bool:
        """Whether the action that led here is kept from a seat other than its own."""
        game = self.game
        try:
            return bool(game.is_secret(self.before, game.all_actions[action_id], seat))
        except Exception as error:
            raise fault("is_secret", error) from error

    def _other_notations(self) -> dict[int, tuple[str, ...]]:
        """By action id."""
        game = self.game
        found: dict[int, tuple[str, ...]] = {}
        try:
            for text, action in (
                {} if self.outcome else game.other_notations(self.position)
            ).items():
                number = game.ids[action]
                found[number] = (*found.get(number, ()), str(text))
        except Exception as error:
            raise fault("other_notations", error) from error
        return found

    def _judge(self) -> Outcome | None:
        try:
            if (outcome := self.game.outcome(self.position)) is None:
                return None
            ranks = tuple(map(index, outcome.ranks))
            scores = None if outcome.scores is None else tuple(map(index, outcome.scores))
        except Exception as error:
            raise fault("outcome", error) from error
        seats = self.rules.seats
        if len(ranks) != seats or set(ranks) != set(range(1, len(set(ranks)) + 1)):
            raise GameFault(
                f"An outcome has a rank for each seat, from 1 with no gap, not {ranks}."
            )
        if scores is not None and (len(scores) != seats or max(map(abs, scores)) >= 1 << 31):
            raise GameFault("An outcome's scores are one for each seat, and fit in 32 bits.")
        return Outcome(ranks, str(outcome.reason), scores)

    def _mover(self) -> int:
        try:
            seat = index(self.game.to_move(self.position))
        except Exception as error:
            raise fault("to_move", error) from error
        if not 0 <= seat < self.rules.seats:
            raise GameFault(f"The game's `to_move` returned {seat}, which is no seat.")
        return seat

    def _list_legal(self) -> tuple[int, ...]:
        ids = self.game.ids
        try:
            found = {action: ids.get(action) for action in self.game.legal(self.position)}
        except Exception as error:
            raise fault("legal", error) from error
        if not found:
            raise GameFault("The match has no outcome, but the game's `legal` lists no action.")
        if None in found.values():
            stray = next(action for action in found if action not in ids)
            raise GameFault(f"The game's `legal` lists {stray!r}, which is not in all_actions.")
        return tuple(found.values())  # type: ignore[arg-type]
