"""An Akrotiri view as one vector: planes of 9 by 9, then the rest. docs/rl.md lists the parts."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from thera_games.akrotiri.island import PlacedTile
from thera_games.akrotiri.pieces import GOALS, TILES, Colour, Goal, Resource, Terrain, Tile
from thera_games.akrotiri.rules import AkrotiriView, Phase
from thera_games.akrotiri.squares import SQUARES
from thera_games.memo import Memo

_EDGES, _SHOWS, _CENTRE, _EXPLORERS, PLANES = 0, 16, 20, 26, 28
_TERRAINS = list(Terrain)
_SYMBOLS = [*Colour, *Resource]
_PHASES = {phase: bytes(phase is each for each in Phase) for phase in (*Phase, None)}
_MOST_RESOURCES = len(TILES)
_MOST_SCORE = _MOST_RESOURCES + sum(goal.points for goal in GOALS)


def encode(view: AkrotiriView) -> NDArray[np.float32]:
    """It is put together in bytes, which is many times quicker than in small arrays."""
    seat = view.seat or 0
    flags = bytearray(len(SQUARES) * PLANES)
    for laid in view.board:
        place, planes = _PLANES_OF[laid]
        flags[place] = planes
    flags += _multi_hot(TILES, [view.drawn] if view.drawn else [])
    flags += _multi_hot(TILES, view.unseen_tiles())
    flags += _multi_hot(GOALS, view.hand)
    flags += _multi_hot(GOALS, view.row)
    fractions: dict[int, tuple[float, ...]] = {}

    def add_fractions(*values: float) -> None:
        fractions[len(flags)] = values
        flags.extend(bytes(len(values)))

    for number, player in enumerate((view.players[seat], view.players[1 - seat])):
        flags[player.explorer * PLANES + _EXPLORERS + number] = 1
        flags += _multi_hot(GOALS, player.scored)
        flags += _multi_hot(GOALS, player.seen_in_hand)
        add_fractions(
            player.fish / _MOST_RESOURCES,
            player.gold / _MOST_RESOURCES,
            player.hand_size / len(GOALS),
            player.score / _MOST_SCORE,
        )
    flags += _PHASES[view.phase] + bytes((view.swapped, view.to_move == seat))
    add_fractions(view.supply_size / len(TILES), view.deck_size / len(GOALS))
    vector = np.frombuffer(flags, np.uint8).astype(np.float32)
    for start, values in fractions.items():
        vector[start : start + len(values)] = values
    return vector


def _planes_of(laid: PlacedTile) -> tuple[slice, bytes]:
    """Where a tile's square is in the vector, and what stands there."""
    planes, tile = bytearray(PLANES), laid.tile
    for edge, terrain in enumerate(laid.edges):
        planes[_EDGES + 4 * edge + _TERRAINS.index(terrain)] = 1
    for terrain in tile.shows:
        planes[_SHOWS + _TERRAINS.index(terrain)] = 1
    if symbol := tile.temple or tile.resource:
        planes[_CENTRE + _SYMBOLS.index(symbol)] = 1
    return slice(laid.square * PLANES, (laid.square + 1) * PLANES), bytes(planes)


_PLANES_OF = Memo(_planes_of)


def _multi_hot(all_pieces: tuple[Tile | Goal, ...], pieces: Iterable[Tile | Goal]) -> bytearray:
    flags = bytearray(len(all_pieces))
    for piece in pieces:
        flags[piece.number] = 1
    return flags
