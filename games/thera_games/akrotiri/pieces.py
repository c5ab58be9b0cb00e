"""What is in the box. Each tile and each card is one object, so compare them with `is`."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any


class Terrain(StrEnum):
    FOREST = auto()
    MOUNTAIN = auto()
    FARM = auto()
    WETLAND = auto()


class Colour(StrEnum):
    RED = auto()
    BLUE = auto()
    GREEN = auto()
    YELLOW = auto()


class Resource(StrEnum):
    FISH = auto()
    GOLD = auto()


class Shape(StrEnum):
    CORNER = auto()
    LINE = auto()


_TILE_MIX = """
    mountain-red-farm       mountain-red-wetland        farm-red-wetland
    forest-blue-farm        forest-blue-wetland         farm-blue-wetland
    forest-green-mountain   forest-green-wetland        mountain-green-wetland
    forest-yellow-mountain  forest-yellow-farm          mountain-yellow-farm

    forest-fish-mountain    forest-fish-farm            forest-fish-wetland
    mountain-fish-farm      mountain-fish-wetland       farm-fish-wetland
    forest-gold-mountain    forest-gold-farm            forest-gold-wetland
    mountain-gold-farm      mountain-gold-wetland       farm-gold-wetland

    forest-forest-forest    mountain-mountain-mountain  farm-farm-farm  wetland-wetland-wetland
    forest-mountain-farm    mountain-farm-forest        forest-mountain-wetland
    mountain-wetland-forest forest-farm-wetland         farm-wetland-forest
    mountain-farm-wetland   farm-wetland-mountain
"""

_GOAL_TERRAINS = {
    Colour.RED: (Terrain.MOUNTAIN, Terrain.FARM, Terrain.WETLAND),
    Colour.BLUE: (Terrain.FOREST, Terrain.FARM, Terrain.WETLAND),
    Colour.GREEN: (Terrain.FOREST, Terrain.MOUNTAIN, Terrain.WETLAND),
    Colour.YELLOW: (Terrain.FOREST, Terrain.MOUNTAIN, Terrain.FARM),
}

_POINTS = {Shape.CORNER: 3, Shape.LINE: 5}

ROTATIONS = (0, 90, 180, 270)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Tile:
    """Two halves and a centre, which is one of a temple, a resource and a terrain."""

    number: int
    """Its place in `TILES`."""
    name: str
    first: Terrain
    second: Terrain
    temple: Colour | None
    resource: Resource | None
    terrain: Terrain | None
    shows: frozenset[Terrain]

    @property
    def rotations(self) -> tuple[int, ...]:
        return (0,) if self.first is self.second else ROTATIONS

    def edges(self, rotation: int) -> tuple[Terrain, ...]:
        """The terrain of its north, east, south and west edges."""
        unturned = (self.first, self.second, self.second, self.first)
        return tuple(unturned[(edge - rotation // 90) % 4] for edge in range(4))

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return _tile_numbered, (self.number,)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Goal:
    number: int
    """Its place in `GOALS`."""
    name: str
    colour: Colour
    terrain: Terrain
    shape: Shape
    points: int

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return _goal_numbered, (self.number,)


def _make_tile(number: int, name: str) -> Tile:
    first, centre, second = name.split("-")
    return Tile(
        number,
        name,
        Terrain(first),
        Terrain(second),
        temple=Colour.__members__.get(centre.upper()),
        resource=Resource.__members__.get(centre.upper()),
        terrain=Terrain.__members__.get(centre.upper()),
        shows=frozenset(terrain for terrain in Terrain if terrain in (first, centre, second)),
    )


TILES = tuple(_make_tile(number, name) for number, name in enumerate(_TILE_MIX.split()))
GOALS = tuple(
    Goal(number, f"{colour}-{terrain}-{shape}", colour, terrain, shape, _POINTS[shape])
    for number, (colour, terrain, shape) in enumerate(
        (colour, terrain, shape)
        for colour, terrains in _GOAL_TERRAINS.items()
        for terrain in terrains
        for shape in Shape
    )
)
TILE_NAMED = {tile.name: tile for tile in TILES}
GOAL_NAMED = {goal.name: goal for goal in GOALS}
START_TILE = TILE_NAMED["mountain-red-farm"]


def _tile_numbered(number: int) -> Tile:
    return TILES[number]


def _goal_numbered(number: int) -> Goal:
    return GOALS[number]
