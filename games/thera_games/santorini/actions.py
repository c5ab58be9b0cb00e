"""The actions, and their fixed ids.

Ids 0 to 24 place a worker on that square. The moves follow, by origin and then by target. Each has
one id for the win, then one for a block on each neighbour of the target, then one for each dome.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

from thera_games.game import UnreadableAction
from thera_games.grid import squares_in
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


Ids = TypeVar("Ids")

Step: TypeAlias = tuple[int, int, Ids, Memo[int, Ids], Memo[int, Ids]]
"""All that can follow one worker's step, so that listing the legal ids is a matter of look-ups.

The parts are the target as a mask; the squares around it; the id of the win; and, by a mask of
squares around, the ids of the blocks on them and the ids of the domes.
"""


def step_tables(form: Callable[[list[int]], Ids]) -> tuple[tuple[Step[Ids], ...], ...]:
    """By origin, with each run of ids in that form."""

    def builds(origin: int, target: int, dome: bool) -> Memo[int, Ids]:
        return Memo(
            lambda mask: form([_MOVE_IDS[origin, target, b, dome] for b in squares_in(mask)])
        )

    def step(origin: int, target: int) -> Step[Ids]:
        win = form([_MOVE_IDS[origin, target, None, False]])
        blocks, domes = builds(origin, target, False), builds(origin, target, True)
        return 1 << target, NEXT_TO[target], win, blocks, domes

    return tuple(tuple(step(origin, target) for target in NEIGHBOURS[origin]) for origin in SQUARES)
