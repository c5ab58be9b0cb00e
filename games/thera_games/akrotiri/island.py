"""The tiles on the board: where another fits, and which goals they meet.

Fitting is done for all squares at once, in masks of 81 bits. `Island.clashes` holds 16 of them, one
for each edge and terrain: the squares where such an edge would meet a different terrain.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from thera_games.akrotiri.actions import ACTIONS, Place, place_id
from thera_games.akrotiri.pieces import START_TILE, TILES, Goal, Terrain, Tile
from thera_games.akrotiri.squares import ACROSS, BESIDE, CENTRE, PATTERNS, SQUARES
from thera_games.grid import mask_of


@dataclass(frozen=True, slots=True, eq=False)
class PlacedTile:
    """A tile on the board. `placed` makes these, once each."""

    tile: Tile
    placement: Place
    clashes: int
    """What it adds to `Island.clashes`."""

    @property
    def square(self) -> int:
        return self.placement.square

    @property
    def rotation(self) -> int:
        return self.placement.rotation

    @property
    def edges(self) -> tuple[Terrain, ...]:
        """North, east, south and west."""
        return self.tile.edges(self.rotation)

    def __repr__(self) -> str:
        return f"{self.tile} on {self.placement}"

    def __reduce__(self) -> tuple[Any, ...]:
        return placed, (self.tile, self.square, self.rotation)


_OFFSET_OF = {way: len(SQUARES) * number for number, way in enumerate(product(range(4), Terrain))}


@cache
def placed(tile: Tile, square: int, rotation: int) -> PlacedTile:
    placement = ACTIONS[Place(square, rotation).id]
    assert isinstance(placement, Place)
    clashes = mask_of(
        _OFFSET_OF[(edge + 2) % 4, other] + across
        for edge, terrain in enumerate(tile.edges(rotation))
        if (across := ACROSS[square][edge]) is not None
        for other in Terrain
        if other is not terrain
    )
    return PlacedTile(tile, placement, clashes)


# For each tile and rotation, the offsets in `Island.clashes` of its four edges.
_OFFSETS = tuple(
    {
        rotation: tuple(_OFFSET_OF[edge] for edge in enumerate(tile.edges(rotation)))
        for rotation in tile.rotations
    }
    for tile in TILES
)
_BESIDE = tuple(map(mask_of, BESIDE))
_TILE_OR_NONE = (None, *TILES)


class Island(NamedTuple):
    tiles: tuple[PlacedTile, ...]
    """In the order of their placing."""
    grid: bytes
    """For each square, 1 + the number of its tile, or 0."""
    land: int
    """The squares that have a tile."""
    coast: int
    """The empty squares beside them."""
    clashes: int

    @staticmethod
    def of(tiles: Iterable[PlacedTile]) -> "Island":
        island = Island((), bytes(len(SQUARES)), 0, 0, 0)
        for tile in tiles:
            island = island.with_tile(tile)
        return island

    def with_tile(self, new: PlacedTile) -> "Island":
        square = new.placement.square
        grid = bytearray(self.grid)
        grid[square] = 1 + new.tile.number
        land = self.land | 1 << square
        coast = (self.coast | _BESIDE[square]) & ~land
        return Island((*self.tiles, new), bytes(grid), land, coast, self.clashes | new.clashes)

    def tile_at(self, square: int) -> Tile | None:
        return _TILE_OR_NONE[self.grid[square]]

    def room_for(self, tile: Tile, rotation: int) -> int:
        """The squares where the tile fits, so turned."""
        north, east, south, west = _OFFSETS[tile.number][rotation]
        coast, clashes = self.coast, self.clashes
        return coast & ~(clashes >> north | clashes >> east | clashes >> south | clashes >> west)

    def has_room_for(self, tile: Tile) -> bool:
        return any(self.room_for(tile, rotation) for rotation in tile.rotations)

    def placement_ids(self, tile: Tile) -> list[int]:
        ids = []
        for rotation in tile.rotations:
            room = self.room_for(tile, rotation)
            while room:
                square = room.bit_length() - 1
                room ^= 1 << square
                ids.append(place_id(square, rotation))
        ids.sort()
        return ids

    def meets(self, goal: Goal, square: int) -> bool:
        """Whether an explorer on the square can score the goal."""
        temple = _TILE_OR_NONE[self.grid[square]]
        if temple is None or temple.temple is not goal.colour or goal.terrain not in temple.shows:
            return False
        shows, grid = _SHOWS[goal.terrain], self.grid
        return any(shows[grid[a]] and shows[grid[b]] for a, b in PATTERNS[goal.shape][square])


_SHOWS = {terrain: (False, *(terrain in tile.shows for tile in TILES)) for terrain in Terrain}

START_ISLAND = Island.of([placed(START_TILE, CENTRE, 0)])
