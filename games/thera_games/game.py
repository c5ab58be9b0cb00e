"""What every game provides. Nothing here, or in a game's rules, does I/O or knows the wire."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar, Protocol, Self, TypeAlias

from thera_games.text import listed, quote, tidy

OptionValue: TypeAlias = str | int | bool

Deal: TypeAlias = Mapping[str, Any]
"""How a match begins, as the JSON fields that its record has for it: `start`, `deal`, or none."""


class GameError(ValueError):
    """Input that a game refuses. The message is one sentence for people.

    It does not begin with a proper name, since `as_clause` makes its first letter small.
    """


class BadRules(GameError):
    """The game, seat count, options or deal do not make a game that can be played."""


class UnreadableAction(GameError):
    """The text, id or message is no action of the game."""


class IllegalAction(GameError):
    """The rules do not allow the action now. The message names the rule."""


class GameFault(GameError):
    """The game's own code has raised, or has broken a promise. No player is to blame."""


@dataclass(frozen=True, slots=True)
class Option:
    name: str
    description: str
    values: tuple[OptionValue, ...]
    default: OptionValue
    formerly: OptionValue | None = None
    """Its value in matches that were stored before it existed, if that is not the default."""

    def read(self, given: object) -> OptionValue:
        """The value that is given, as itself or as text, or `BadRules`."""
        for value in self.values:
            # The types are compared because True == 1.
            if type(given) is type(value) and given == value:
                return value
            if isinstance(given, str) and tidy(given) == str(value).lower():
                return value
        allowed = listed((str(value).lower() for value in self.values), "or")
        raise BadRules(f"The option {self.name} is {allowed}, not {quote(given)}.")


@dataclass(frozen=True, slots=True)
class Rules:
    """A checked rule set, with every option filled in. `Game.rules` makes it."""

    game: str
    seats: int
    options: tuple[tuple[str, OptionValue], ...]
    version: int = field(default=0, compare=False, repr=False)
    """The game's version, where a server or a record has named it. Otherwise zero."""
    digest: str = field(default="", compare=False, repr=False)
    """The `code_digest` of the game on the server that sent these rules, if one did."""


@dataclass(frozen=True, slots=True)
class Outcome:
    ranks: tuple[int, ...]
    """One for each seat: 1 is best, ties share a rank, and no rank is skipped."""
    reason: str
    scores: tuple[int, ...] | None = None


class Action(Protocol):
    """An immutable action. Its id depends on no state.

    Its notation, `str(action)`, is that of the state which listed it as legal.
    """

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
        """A state that fits this view, with whatever is hidden drawn at random.

        Raises `GameError` if the match is over: there is nothing to look ahead to.
        """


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
    deal_fields: ClassVar[tuple[str, ...]]
    """The fields of a record that hold its deal."""
    actions: ClassVar[Sequence[Action]]
    """The action space: `actions[i].id == i`."""
    is_generic: ClassVar[bool] = False
    """Whether it is an added game, which has no protobuf messages of its own."""
    version: ClassVar[int] = 1
    """Raised when the rules change. Each version has ladders of its own."""
    longest_match: ClassVar[int] = 10_000
    """The most actions in a match, under any rule set."""
    longest_turn: ClassVar[int] = 4
    """The most actions that one seat takes in a row."""
    starting_seat: ClassVar[int | None] = 0
    """The seat that acts first. None if that varies, or is not known."""

    @property
    def secret_deal(self) -> bool:
        """Whether the record, which has the deal and every action, is secret until the end."""
        return True

    def rules(self, seats: int | None = None, options: Mapping[str, object] | None = None) -> Rules:
        """Check a rule set, or raise `BadRules`. Values may also be text as people type it."""
        known = {option.name: option for option in self.options}
        values = {option.name: option.default for option in self.options}
        for name, given in (options or {}).items():
            if name not in known:
                remedy = f"try {listed(known, 'or')}" if known else "it has no options"
                raise BadRules(f"There is no option {quote(name)} in {self.title}: {remedy}.")
            values[name] = known[name].read(given)
        if seats is None:
            seats = self.seat_counts[0]
        if type(seats) is not int or seats not in self.seat_counts:
            counts = listed(map(str, self.seat_counts), "or")
            raise BadRules(f"A match of {self.title} is for {counts} seats, not {quote(seats)}.")
        return Rules(self.name, seats, tuple(values.items()))

    def stored_rules(self, seats: int, options: Mapping[str, object]) -> Rules:
        """As `rules`, for a stored match or a record, which may be older than some options."""
        former = {each.name: each.formerly for each in self.options if each.formerly is not None}
        return self.rules(seats, {**former, **options})

    @abstractmethod
    def deal(self, rules: Rules, rng: Random) -> Deal:
        """Draw all the chance of one match."""

    def opening(self, rules: Rules, rng: Random) -> Deal:
        """A deal that varies, for comparing bots. A game without chance overrides this."""
        return self.deal(rules, rng)

    @abstractmethod
    def start(self, rules: Rules, deal: Deal) -> State:
        """The first state, or `BadRules` if the deal does not fit."""

    def teams(self, rules: Rules) -> tuple[tuple[int, ...], ...]:
        """The seats, grouped by who wins together."""
        return tuple((seat,) for seat in range(rules.seats))

    def notate(self, state: State, action: Action) -> str:
        """How an action that is legal in the state is written there."""
        return str(action)

    def action(self, action_id: int) -> Action:
        if not 0 <= action_id < len(self.actions):
            last = len(self.actions) - 1
            given = quote(action_id)
            raise UnreadableAction(f"In {self.title}, action ids are 0 to {last}, not {given}.")
        return self.actions[action_id]
