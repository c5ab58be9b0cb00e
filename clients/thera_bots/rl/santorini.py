"""A Santorini view as planes of 5 by 5, indexed [rank, file, plane]. docs/rl.md lists them."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from thera_games.santorini import SantoriniView
from thera_games.santorini.board import BOX, SIZE

LEVELS, DOMES, WORKERS, PLACING, TO_MOVE, PIECES_LEFT, PLANES = 0, 4, 5, 9, 10, 11, 15

# A square's kind is its level, plus this for a dome, twice this for an own worker, and so on.
_OCCUPANT = DOMES - LEVELS


def encode(view: SantoriniView) -> NDArray[np.float32]:
    """Each call of NumPy costs as much as a loop over the board, so one look-up does it all."""
    seat, sides, domes = view.seat or 0, view.sides, view.buildings.domes
    kinds = bytearray(view.buildings.levels)
    while domes:
        square = domes.bit_length() - 1
        kinds[square] += _OCCUPANT
        domes ^= 1 << square
    for number, side in enumerate(sides):
        for square in side.workers:
            kinds[square] += _OCCUPANT * (2 + (number - seat) % len(sides))
    by_kind = _planes_by_kind(view.placing, view.to_move == seat)
    planes = by_kind.take(np.ndarray((SIZE, SIZE), np.uint8, kinds), 0)
    if pieces_left := view.pieces_left:
        planes[:, :, PIECES_LEFT:] = np.divide(pieces_left, BOX)
    return planes


@cache
def _planes_by_kind(placing: bool, to_move: bool) -> NDArray[np.float32]:
    planes = np.zeros((1 + PLACING - DOMES, _OCCUPANT, PLANES), dtype=np.float32)
    planes[:, :, LEVELS:DOMES] = np.eye(_OCCUPANT)
    planes[1:, :, DOMES:PLACING] = np.eye(PLACING - DOMES)[:, np.newaxis]
    planes[:, :, PLACING] = placing
    planes[:, :, TO_MOVE] = to_move
    planes[:, :, PIECES_LEFT:] = 1
    return planes.reshape(-1, PLANES)
