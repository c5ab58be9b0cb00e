"""The actions, and their fixed ids.

Ids 0 to 24 place a worker on that square. The moves follow, by origin and then by target. Each has
one id for the win, then one for a block on each neighbour of the target, then one for each dome.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from thera_games.game import UnreadableAction
from thera_games.memo import Memo
from thera_games.santorini.board import NAMES, NEIGHBOURS, NEXT_TO, SQUARES
from thera_games.text import quote


@dataclass(frozen=True, slots=True)
class Place:
    square: int
    id: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        _check_square(self.square)
        object.__setattr__(self, "id", self.square)

    def __str__(self) -> str:
        return NAMES[self.square]


@dataclass(frozen=True, slots=True)
class Move:
    origin: int
    target: int
    build: int | None = None
    """None for a winning move."""
    dome: bool = False
    id: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        action_id = _MOVE_IDS.get((self.origin, self.target, self.build, self.dome))
        if action_id is None:
            _check_neighbours(self.origin, self.target, "a worker moves to a square next to it")
            if self.build is not None:
                _check_neighbours(self.target, self.build, "a worker builds on a square next to it")
            raise UnreadableAction("A dome needs a square to be built on.")
        object.__setattr__(self, "id", action_id)

    def __str__(self) -> str:
        ending = "#" if self.build is None else ("^" if self.dome else "+") + NAMES[self.build]
        return f"{NAMES[self.origin]}-{NAMES[self.target]}{ending}"


SantoriniAction: TypeAlias = Place | Move


def _check_square(square: int) -> None:
    if square not in SQUARES:
        raise UnreadableAction(f"The squares are 0 to {SQUARES[-1]}, not {quote(square)}.")


def _check_neighbours(square: int, other: int, rule: str) -> None:
    _check_square(square)
    _check_square(other)
    if other not in NEIGHBOURS[square]:
        raise UnreadableAction(f"The square {NAMES[other]} is not next to {NAMES[square]}: {rule}.")


def _moves_in_order() -> Iterator[tuple[int, int, int | None, bool]]:
    for origin in SQUARES:
        for target in NEIGHBOURS[origin]:
            yield origin, target, None, False
            for dome in (False, True):
                for build in NEIGHBOURS[target]:
                    yield origin, target, build, dome


_MOVE_IDS = {move: number for number, move in enumerate(_moves_in_order(), len(SQUARES))}

ACTIONS: tuple[SantoriniAction, ...] = (*map(Place, SQUARES), *(Move(*move) for move in _MOVE_IDS))


Step: TypeAlias = tuple[int, int, int, tuple[int, ...], Memo[int, bytes]]
"""All that can follow one worker's step, so that listing the legal ids is a matter of look-ups.

The parts are the target as a mask; the squares around it; the id of the win; the ids of the blocks
and then the domes; and, by a mask of squares around, a byte for each that is 1 if the mask has it.
Those bytes pick the ids, since tables of the ids themselves would not fit a processor's cache.
"""


def _picks(target: int) -> Memo[int, bytes]:
    return Memo(lambda mask: bytes(mask >> square & 1 for square in NEIGHBOURS[target]))


_PICKS = tuple(map(_picks, SQUARES))


def _step(origin: int, target: int) -> Step:
    win = _MOVE_IDS[origin, target, None, False]
    builds = tuple(
        _MOVE_IDS[origin, target, build, dome]
        for dome in (False, True)
        for build in NEIGHBOURS[target]
    )
    return 1 << target, NEXT_TO[target], win, builds, _PICKS[target]


STEPS = tuple(tuple(_step(origin, target) for target in NEIGHBOURS[origin]) for origin in SQUARES)
"""By origin."""
