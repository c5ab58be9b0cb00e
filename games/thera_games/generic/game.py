"""The class that an author extends. It makes a whole `Game` of a few rules about a position."""

import copy
import inspect
import json
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import Any, ClassVar, Generic, TypeVar

from thera_games.game import (
    Action,
    BadRules,
    Deal,
    Game,
    GameFault,
    IllegalAction,
    Option,
    Outcome,
    Rules,
    State,
    UnreadableAction,
)
from thera_games.generic.agreement import check_legal, is_same_package, warn_of_other_code
from thera_games.generic.chance import Chance, new_seed
from thera_games.generic.picture import Picture, SeatLabel, coordinates
from thera_games.generic.state import GenericState, fault
from thera_games.generic.view import GenericAction, GenericView
from thera_games.text import as_clause, quote, squeeze

Position = TypeVar("Position")

_LONGEST_SEED = 64
_LONGEST_OPENING = 64
_OPENING_ACTIONS = 2


def ranked(merits: Iterable[Any], reason: str, scores: Iterable[int] | None = None) -> Outcome:
    """The outcome in which a seat of greater merit ranks higher: `ranked([True, False], "row")`."""
    merits = list(merits)
    best_first = sorted(set(merits), reverse=True)
    ranks = tuple(best_first.index(merit) + 1 for merit in merits)
    return Outcome(ranks, reason, None if scores is None else tuple(scores))


class GenericGame(Game, Generic[Position]):
    """A position is any value that the game likes. No method may change one.

    The class's docstring is the guide that players read.
    """

    summary: ClassVar[str] = ""
    seat_counts: ClassVar[tuple[int, ...]] = (2,)
    options: ClassVar[tuple[Option, ...]] = ()
    has_secrets: ClassVar[bool] = False
    """Whether `view` or `is_secret` keeps anything from anyone."""
    has_chance: ClassVar[bool] = False
    longest_turn: ClassVar[int] = 1
    seat_labels: ClassVar[Sequence[SeatLabel]] = ()
    """What the seats are called, in order."""
    starting_seat: ClassVar[int | None] = None
    deal_fields = ("deal",)
    is_generic = True

    all_actions: ClassVar[Sequence[Any]]
    """Every action that can ever be legal, as any hashable values. An action's id is its index."""

    # What every game says

    @abstractmethod
    def setup(self, rules: Rules, chance: Chance) -> Position:
        """The first position."""

    @abstractmethod
    def to_move(self, position: Position) -> int:
        """Asked only while there is no outcome."""

    @abstractmethod
    def legal(self, position: Position) -> Iterable[Any]:
        """At least one of `all_actions`, in an order that the position alone decides."""

    @abstractmethod
    def play(self, position: Position, action: Any, chance: Chance) -> Position:
        """A new position, after a legal action."""

    @abstractmethod
    def outcome(self, position: Position) -> Outcome | None:
        """None until the match is over."""

    # What a game may say

    def view(self, position: Position, seat: int | None) -> dict[str, Any]:
        """All that a seat may know, as JSON values. None is a spectator."""
        if self.has_secrets:
            raise GameFault("A game with secrets must have a `view` of its own.")
        return position  # type: ignore[return-value]

    def sample(self, view: GenericView, chance: Chance) -> Position:
        """A position that fits the view, with what is hidden drawn by chance. Bots search it."""
        if self.has_secrets:
            raise GameFault("A game with secrets must have a `sample` of its own.")
        return copy.deepcopy(view.data)  # type: ignore[return-value]

    def picture(self, view: GenericView) -> Picture:
        """The view, for people."""
        return Picture(text=plain_text(view))

    def cells(self, position: Position, action: Any) -> Iterable[str]:
        """The picture's cells that a person picks, in order. With none, the action is a button."""
        return ()

    def notation(self, position: Position, action: Any) -> str:
        return str(action)

    def other_notations(self, position: Position) -> Mapping[str, Any]:
        """What else a person may type here, and the legal action that each text means."""
        return {}

    def is_secret(self, position: Position, action: Any, seat: int | None) -> bool:
        """Whether another seat, or a spectator, is told only that some action was taken."""
        return False

    def without(self, position: Position, seat: int, chance: Chance) -> Position | None:
        """The position once a seat has resigned or run out of time, for a match that goes on.

        None ends it, with all but the seat's team tied first. Raise `IllegalAction` if it is out.
        """
        return None

    def features(self, view: GenericView) -> Sequence[float] | None:
        """For the learning environment: numbers from 0 to 1, as many for every view."""
        return None

    # What follows from those

    @property
    def title(self) -> str:  # type: ignore[override]
        return self.name.replace("_", " ").title()

    @property
    def guide(self) -> str:
        return inspect.cleandoc(type(self).__doc__ or self.summary)

    @property
    def secret_deal(self) -> bool:
        return self.has_chance or self.has_secrets

    @cached_property
    def actions(self) -> Sequence[GenericAction]:  # type: ignore[override]
        if len(self.ids) < len(self.all_actions):
            raise GameFault("An action is in all_actions twice.")
        return [GenericAction(n, str(action)) for n, action in enumerate(self.all_actions)]

    @cached_property
    def ids(self) -> dict[Hashable, int]:
        return {action: number for number, action in enumerate(self.all_actions)}

    @cached_property
    def fixed_notations(self) -> dict[str, GenericAction]:
        """Every action by its squeezed notation, unless that depends on the position."""
        if type(self).notation is not GenericGame.notation:
            return {}
        return {squeeze(action.notation): action for action in self.actions}

    def fixed_illegal_action(self, view: GenericView, text: str) -> GenericAction | None:
        """The action with that fixed notation, so that its refusal can say that it is not legal."""
        known = self.fixed_notations.get(squeeze(text))
        # If its id is legal, the server means another action by that id.
        return known if known not in view.legal and is_same_package(self, view.rules) else None

    def describe(
        self, position: Position, action_id: int, other_notations: tuple[str, ...] = ()
    ) -> GenericAction:
        """A legal action, with its notation and cells in that position."""
        action = self.all_actions[action_id]
        try:
            cells = tuple(map(str, self.cells(position, action)))
            notation = str(self.notation(position, action))
            return GenericAction(action_id, notation, cells, other_notations)
        except Exception as error:
            raise fault("notation` or `cells", error) from error

    def notate(self, state: State, action: Action) -> str:
        assert isinstance(state, GenericState)
        return self.describe(state.position, action.id).notation

    def draw(self, view: GenericView) -> Picture:
        try:
            picture = self.picture(view)
            picture = replace(
                picture,
                captions=picture.captions or coordinates(picture.cells),
                seat_labels=(picture.seat_labels or self.seat_labels)[: view.rules.seats],
            )
            picture.check()
        except Exception as error:
            raise fault("picture", error) from error
        return picture

    def deal(self, rules: Rules, rng: Random) -> Deal:
        return {"deal": {"seed": new_seed(rng)}} if self.has_chance else {}

    def opening(self, rules: Rules, rng: Random) -> Deal:
        """A fresh seed or, with no chance and no secrets, a few actions taken at random."""
        if self.has_chance or self.has_secrets:
            return self.deal(rules, rng)
        state = self.start(rules, {})
        played: list[str] = []
        while len(played) < _OPENING_ACTIONS and not state.outcome:
            action = rng.choice(state.legal_actions())
            if not (state := state.play(action)).outcome:
                played.append(action.notation)
        return {"deal": {"opening": played}}

    def start(self, rules: Rules, deal: Deal) -> GenericState:
        seed, opening = self._read_deal(deal.get("deal", {}))
        try:
            position = self.setup(rules, Chance(seed))
        except Exception as error:
            raise fault("setup", error) from error
        state = GenericState(self, rules, position, seed)
        for text in opening:
            try:
                state = state.play(state.view(state.to_move).parse(text))
            except (UnreadableAction, IllegalAction) as error:
                raise BadRules(f"The opening cannot be played: {as_clause(error)}") from None
        return state

    def resume(self, view: GenericView, rng: Random) -> GenericState:
        """A state around a `sample` of the view."""
        warn_of_other_code(self, view.rules)
        try:
            position = self.sample(view, Chance(new_seed(rng)))
        except Exception as error:
            raise fault("sample", error) from error
        state = GenericState(self, view.rules, position, new_seed(rng) if self.has_chance else None)
        if view.is_unchecked:
            check_legal(view, state)
        return state

    def _read_deal(self, deal: object) -> tuple[str | None, list[str]]:
        allowed = {"seed", "opening"} if self.has_chance else {"opening"}
        if not isinstance(deal, dict) or not deal.keys() <= allowed:
            fields = '"seed" and "opening"' if self.has_chance else '"opening"'
            raise BadRules(f"A deal of {self.title} is an object with no fields but {fields}.")
        seed, opening = deal.get("seed"), deal.get("opening", [])
        if self.has_chance and not (
            isinstance(seed, str) and 0 < len(seed) <= _LONGEST_SEED and seed.isascii()
        ):
            raise BadRules(
                f"A deal has a seed of 1 to {_LONGEST_SEED} ASCII characters, not {quote(seed)}."
            )
        if not (
            isinstance(opening, list)
            and len(opening) <= _LONGEST_OPENING
            and all(isinstance(text, str) for text in opening)
        ):
            raise BadRules(f"An opening is a list of at most {_LONGEST_OPENING} actions, as text.")
        return seed, opening


def plain_text(view: GenericView) -> str:
    """A view's data as lines. Text stands as it is, and a list of texts has a line for each."""
    lines = []
    for name, value in sorted(view.data.items()):
        if isinstance(value, list) and value and all(isinstance(row, str) for row in value):
            value = "\n".join(value)
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        lines.append(f"{name}:\n{text}" if "\n" in text else f"{name}: {text}")
    return "\n".join(lines)
