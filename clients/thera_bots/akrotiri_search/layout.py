"""Akrotiri as arrays, for compiled code. Tiles, goals and squares go by their numbers.

A position is one record of the type `POSITION`, so that it is copied in one step.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from thera_games.akrotiri.actions import ACTIONS, AkrotiriAction, Draw, Explore, Place, Swap, Take
from thera_games.akrotiri.pieces import GOALS, ROTATIONS, TILES, Shape, Terrain, Tile
from thera_games.akrotiri.squares import ACROSS, CENTRE, PATTERNS, SIZE, SQUARES
from thera_games.grid import step

Position: TypeAlias = Any
Array: TypeAlias = NDArray[Any]

as_int64: Callable[[Any], int] = cast("Any", np.int64)
"""Widens a stored byte, so that the function that gets it is compiled for one type only."""

NONE = -1
OFF_BOARD = len(SQUARES)
"""A spare square that takes the place of all beyond the rim."""
FAR = 60
"""The distance to a tile that is not on the board."""
TILE_COUNT, GOAL_COUNT = len(TILES), len(GOALS)
CHOOSE, PLACE, EXPLORE, OVER = range(4)
DRAW, TAKE, SWAP, LAY, WALK = range(5)

POSITION = np.dtype(
    [
        # For each square, six bytes with a bit for each square around it: a byte for each terrain
        # that is shown there, one for having a tile or being off the board, one for a resource.
        ("ring", "i8", OFF_BOARD + 1),
        # For each square, the bits of `EDGE_BITS` that would meet a different terrain.
        ("clashes", "u2", OFF_BOARD + 1),
        ("tile_at", "i1", OFF_BOARD + 1),
        ("square_of", "i1", TILE_COUNT),
        ("distance", "i1", (TILE_COUNT, TILE_COUNT)),
        # The empty squares that are next to a tile.
        ("coast", "i1", OFF_BOARD),
        ("coast_size", "i8"),
        # The supply and the deck have their tops last.
        ("supply", "i1", TILE_COUNT),
        ("supply_size", "i8"),
        ("deck", "i1", GOAL_COUNT),
        ("deck_size", "i8"),
        ("row", "i1", 3),
        ("hand", "i1", (2, GOAL_COUNT)),
        ("hand_size", "i8", 2),
        ("explorer", "i8", 2),
        ("resources", "i8", 2),
        ("points", "i8", 2),
        ("scored", "i8", 2),
        ("seat", "i8"),
        ("phase", "i8"),
        ("drawn", "i8"),
        ("resources_per_point", "i8"),
        ("goals_to_end", "i8"),
    ],
    align=True,
)

_TERRAINS = list(Terrain)
_AROUND = [(east, north) for north in (-1, 0, 1) for east in (-1, 0, 1) if east or north]
LAND_BYTE = len(_TERRAINS)
_RESOURCE_BYTE = LAND_BYTE + 1
RESOURCE_BESIDE = sum(1 << 8 * _RESOURCE_BYTE + i for i, way in enumerate(_AROUND) if 0 in way)
"""The bits of a ring that show a resource to the north, east, south or west."""


def _or_off_board(square: int | None) -> int:
    return OFF_BOARD if square is None else square


NEIGHBOURS = np.array([[_or_off_board(square) for square in across] for across in ACROSS])
AROUND = np.array([[_or_off_board(step(SIZE, s, *way)) for way in _AROUND] for s in SQUARES])
"""The way back from `AROUND[square, i]` is `7 - i`."""
IS_AROUND = np.array([[other in row for other in range(OFF_BOARD)] for row in AROUND.tolist()])
BARE_RINGS = np.array(
    [sum(1 << 8 * LAND_BYTE + i for i in range(8) if row[i] == OFF_BOARD) for row in AROUND] + [0]
)


def _ring_bits(tile: Tile) -> int:
    resource = [_RESOURCE_BYTE] if tile.resource else []
    return sum(1 << 8 * byte for byte in (*map(_TERRAINS.index, tile.shows), LAND_BYTE, *resource))


RING_BITS = np.array([_ring_bits(tile) for tile in TILES])
EDGE_BITS = np.array(
    [
        [
            sum(1 << 4 * edge + _TERRAINS.index(land) for edge, land in enumerate(tile.edges(turn)))
            for turn in ROTATIONS
        ]
        for tile in TILES
    ]
)
"""For each tile and quarter turn: four bits an edge, of which its terrain's is set."""
IS_RESOURCE = np.array([tile.resource is not None for tile in TILES])
RESOURCE_TILES = np.flatnonzero(IS_RESOURCE)

GOAL_POINTS = np.array([goal.points for goal in GOALS])
GOAL_TERRAIN = np.array([_TERRAINS.index(goal.terrain) for goal in GOALS])
GOAL_SHAPE = np.array([list(Shape).index(goal.shape) for goal in GOALS])
GOAL_TEMPLES = np.array(
    [[t.number for t in TILES if t.temple is g.colour and g.terrain in t.shows] for g in GOALS]
)
"""The two temples on which each goal can ever be scored."""

DEAD, TWO_SHORT, ONE_SHORT, ONE_SHORT_TWO_WAYS, MET = range(5)


def _progress(shape: Shape) -> Array:
    showing, taken = np.ogrid[:256, :256]
    bit_of = {int(square): 1 << i for i, square in enumerate(AROUND[CENTRE])}
    pairs = [bit_of[one] | bit_of[other] for one, other in PATTERNS[shape][CENTRE]]

    def complete(mask: Array) -> Array:
        return np.asarray(np.any([mask & pair == pair for pair in pairs], axis=0))

    ways = sum(complete(showing | 1 << i) & (taken >> i & 1 == 0) for i in range(8))
    met, possible = complete(showing | 0 * taken), complete(showing | ~taken)
    stages = [MET, ONE_SHORT_TWO_WAYS, ONE_SHORT, TWO_SHORT]
    return np.select([met, ways > 1, ways == 1, possible], stages, DEAD).astype("i1")


PROGRESS = np.array([_progress(shape) for shape in Shape])
"""By shape, then by two bytes of a temple's ring: the goal's terrain, and the land."""


def _encoded(action: AkrotiriAction) -> tuple[int, int, int]:
    match action:
        case Draw():
            return DRAW, NONE, NONE
        case Take(goal):
            return TAKE, NONE, goal.number if goal else NONE
        case Swap():
            return SWAP, NONE, NONE
        case Place(square, rotation):
            return LAY, square, rotation // 90
        case Explore(square, goal):
            return WALK, NONE if square is None else square, goal.number if goal else NONE


ACTION_PARTS = np.array([_encoded(action) for action in ACTIONS], dtype="i1")
"""For each action id: its kind, its square, and its goal or quarter turns."""
