"""What every game provides. Nothing here, or in a game's rules, does I/O or knows the wire."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar, Protocol, Self, TypeAlias

OptionValue: TypeAlias = str | int | bool

Deal: TypeAlias = Mapping[str, Any]
"""How a match begins, as the JSON fields that its record has for it: `start`, `deal`, or none."""


class GameError(ValueError):
    """Input that a game refuses. The message is one sentence for people."""


class BadRules(GameError):
    """The game, seat count, options or deal do not make a game that can be played."""


class UnreadableAction(GameError):
    """The text, id or message is no action of the game."""


class IllegalAction(GameError):
    """The rules do not allow the action now. The message names the rule."""


@dataclass(frozen=True, slots=True)
class Option:
    name: str
    description: str
    values: tuple[OptionValue, ...]
    default: OptionValue


@dataclass(frozen=True, slots=True)
class Rules:
    """A checked rule set, with every option filled in. `Game.rules` makes it."""

    game: str
    seats: int
    options: tuple[tuple[str, OptionValue], ...]


@dataclass(frozen=True, slots=True)
class Outcome:
    ranks: tuple[int, ...]
    """One for each seat: 1 is best, ties share a rank, and no rank is skipped."""
    reason: str
    scores: tuple[int, ...] | None = None


class Action(Protocol):
    """An immutable action. Its id and its notation, `str(action)`, depend on no state."""

    @property
    def id(self) -> int: ...


class View(Protocol):
    """All that one seat, or a spectator, may know."""

    @property
    def rules(self) -> Rules: ...

    @property
    def seat(self) -> int | None:
        """Whose view it is: None for a spectator's."""

    @property
    def to_move(self) -> int | None: ...

    def parse(self, text: str) -> Action:
        """Read an action as people type it, legal or not, or raise `UnreadableAction`."""

    def sample(self, rng: Random | None = None) -> "State":
        """A state that fits this view, with whatever is hidden drawn at random."""


class State(Protocol):
    """An immutable moment of a match, secrets included."""

    @property
    def to_move(self) -> int | None:
        """The seat to move: None exactly when there is an outcome."""

    @property
    def outcome(self) -> Outcome | None: ...

    def legal_ids(self) -> Sequence[int]: ...

    def legal_actions(self) -> Sequence[Action]:
        """The actions of `legal_ids`, in the same order."""

    def play(self, action: Action) -> Self:
        """The state after the action, or `IllegalAction`."""

    def withdraw(self, seat: int, reason: str) -> Self:
        """The state after a seat goes out by "resign" or "timeout", or `IllegalAction`."""

    def view(self, seat: int | None) -> View:
        """Built up from what the seat may know."""


class Game(ABC):
    """A game's description of itself, and the way to its first state."""

    name: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    seat_counts: ClassVar[tuple[int, ...]]
    options: ClassVar[tuple[Option, ...]]
    has_secrets: ClassVar[bool]
    """If false, all views of a state have the same wire form."""
    actions: ClassVar[Sequence[Action]]
    """The action space: `actions[i].id == i`."""

    @abstractmethod
    def rules(self, seats: int | None = None, options: Mapping[str, object] | None = None) -> Rules:
        """Check a rule set, or raise `BadRules`. Values may also be text as people type it."""

    @abstractmethod
    def deal(self, rules: Rules, rng: Random) -> Deal:
        """Draw all the chance of one match."""

    @abstractmethod
    def opening(self, rules: Rules, rng: Random) -> Deal:
        """A deal that varies even if the game has no chance, for comparing bots."""

    @abstractmethod
    def start(self, rules: Rules, deal: Deal) -> State:
        """The first state, or `BadRules` if the deal does not fit."""

    def teams(self, rules: Rules) -> tuple[tuple[int, ...], ...]:
        """The seats, grouped by who wins together."""
        return tuple((seat,) for seat in range(rules.seats))

    def action(self, action_id: int) -> Action:
        if not 0 <= action_id < len(self.actions):
            last = len(self.actions) - 1
            raise UnreadableAction(f"{self.title}'s action ids are 0 to {last}, not {action_id}")
        return self.actions[action_id]
