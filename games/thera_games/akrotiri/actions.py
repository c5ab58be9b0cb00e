"""The actions, and their fixed ids, which docs/akrotiri.md lists."""

from dataclasses import dataclass, field
from typing import TypeAlias

from thera_games.akrotiri.pieces import GOALS, ROTATIONS, Goal
from thera_games.akrotiri.squares import NAMES, SQUARES
from thera_games.game import UnreadableAction
from thera_games.text import quote

SWAP_PRICE = 2

DRAW_ID = 0
_GOAL_OR_NONE = 1 + len(GOALS)
_FIRST_TAKE = DRAW_ID + 1
_FIRST_SWAP = _FIRST_TAKE + _GOAL_OR_NONE
_FIRST_PLACE = _FIRST_SWAP + SWAP_PRICE + 1
_FIRST_EXPLORE = _FIRST_PLACE + len(SQUARES) * len(ROTATIONS)


def take_id(goal: Goal | None) -> int:
    return _FIRST_TAKE if goal is None else _FIRST_TAKE + 1 + goal.number


def place_id(square: int, rotation: int) -> int:
    return _FIRST_PLACE + 4 * square + rotation // 90


def explore_id(square: int | None, goal: Goal | None) -> int:
    walk = _FIRST_EXPLORE if square is None else _FIRST_EXPLORE + _GOAL_OR_NONE * (1 + square)
    return walk if goal is None else walk + 1 + goal.number


@dataclass(frozen=True, slots=True)
class Draw:
    """Draw the top tile."""

    id: int = field(default=DRAW_ID, init=False, repr=False)

    def __str__(self) -> str:
        return "tile"


@dataclass(frozen=True, slots=True)
class Take:
    """Take a card from the row or, with no goal, from the top of the deck."""

    goal: Goal | None = None
    id: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", take_id(self.goal))

    def __str__(self) -> str:
        return "card" if self.goal is None else f"card:{self.goal}"


@dataclass(frozen=True, slots=True)
class Swap:
    """Pay to discard the drawn tile and draw the next."""

    fish: int
    gold: int
    id: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if min(self.fish, self.gold) < 0 or self.fish + self.gold != SWAP_PRICE:
            raise UnreadableAction("A swap costs two resources, as in swap:fish,gold.")
        object.__setattr__(self, "id", _FIRST_SWAP + self.gold)

    def __str__(self) -> str:
        return "swap:" + ",".join(["fish"] * self.fish + ["gold"] * self.gold)


@dataclass(frozen=True, slots=True)
class Place:
    """Lay the drawn tile, turned clockwise by so many degrees."""

    square: int
    rotation: int
    id: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        _check_square(self.square)
        if self.rotation not in ROTATIONS:
            raise UnreadableAction(f"A rotation is 0, 90, 180 or 270, not {quote(self.rotation)}.")
        object.__setattr__(self, "id", place_id(self.square, self.rotation))

    def __str__(self) -> str:
        return f"{NAMES[self.square]}/{self.rotation}"


@dataclass(frozen=True, slots=True)
class Explore:
    """Go to a square or, with none, stay; then score the goal, if there is one."""

    square: int | None = None
    goal: Goal | None = None
    id: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.square is not None:
            _check_square(self.square)
        object.__setattr__(self, "id", explore_id(self.square, self.goal))

    def __str__(self) -> str:
        walk = "stay" if self.square is None else f"go:{NAMES[self.square]}"
        return walk if self.goal is None else f"{walk}+{self.goal}"


AkrotiriAction: TypeAlias = Draw | Take | Swap | Place | Explore


def _check_square(square: int) -> None:
    if square not in SQUARES:
        raise UnreadableAction(f"The squares are 0 to {SQUARES[-1]}, not {quote(square)}.")


SWAPS = tuple(Swap(SWAP_PRICE - gold, gold) for gold in range(SWAP_PRICE + 1))

ACTIONS: tuple[AkrotiriAction, ...] = (
    Draw(),
    *(Take(goal) for goal in (None, *GOALS)),
    *SWAPS,
    *(Place(square, rotation) for square in SQUARES for rotation in ROTATIONS),
    *(Explore(square, goal) for square in (None, *SQUARES) for goal in (None, *GOALS)),
)
