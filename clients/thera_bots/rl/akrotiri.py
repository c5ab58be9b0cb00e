"""An Akrotiri view as one vector: planes of 9 by 9, then the rest. docs/rl.md lists the parts."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from thera_games.akrotiri import AkrotiriView, Colour, Goal, Phase, Resource, Terrain, Tile
from thera_games.akrotiri.pieces import GOALS, TILES
from thera_games.akrotiri.squares import SQUARES

_EDGES, _SHOWS, _CENTRE, _EXPLORERS, PLANES = 0, 16, 20, 26, 28
_TERRAINS = list(Terrain)
_SYMBOLS = [*Colour, *Resource]
_MOST_RESOURCES = len(TILES)
_MOST_SCORE = _MOST_RESOURCES + sum(goal.points for goal in GOALS)


def encode(view: AkrotiriView) -> NDArray[np.float32]:
    seat = view.seat or 0
    players = view.players[seat], view.players[1 - seat]
    planes = np.zeros((len(SQUARES), PLANES))
    for laid in view.board:
        square, tile = planes[laid.square], laid.tile
        square[[_EDGES + 4 * edge + _TERRAINS.index(t) for edge, t in enumerate(laid.edges)]] = 1
        square[[_SHOWS + _TERRAINS.index(terrain) for terrain in tile.shows]] = 1
        if symbol := tile.temple or tile.resource:
            square[_CENTRE + _SYMBOLS.index(symbol)] = 1
    parts = [
        planes.reshape(-1),
        _multi_hot(TILES, [view.drawn] if view.drawn else []),
        _multi_hot(TILES, view.unseen_tiles()),
        _multi_hot(GOALS, view.hand),
        _multi_hot(GOALS, view.row),
    ]
    for number, player in enumerate(players):
        planes[player.explorer, _EXPLORERS + number] = 1
        counts = player.fish, player.gold, player.hand_size, player.score
        parts += [
            _multi_hot(GOALS, player.scored),
            _multi_hot(GOALS, player.seen_in_hand),
            np.divide(counts, (_MOST_RESOURCES, _MOST_RESOURCES, len(GOALS), _MOST_SCORE)),
        ]
    flags = [*(view.phase is phase for phase in Phase), view.swapped, view.to_move == seat]
    parts.append(np.array([*flags, view.supply_size / len(TILES), view.deck_size / len(GOALS)]))
    return np.concatenate(parts, dtype=np.float32)


def _multi_hot(
    all_pieces: tuple[Tile | Goal, ...], pieces: Iterable[Tile | Goal]
) -> NDArray[np.float64]:
    flags = np.zeros(len(all_pieces))
    flags[[piece.number for piece in pieces]] = 1
    return flags
