"""A Santorini view as planes of 5 by 5, indexed [rank, file, plane]. docs/rl.md lists them."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from thera_games.grid import squares_in
from thera_games.memo import Memo
from thera_games.santorini.actions import ACTIONS, step_tables
from thera_games.santorini.board import BOX, SIZE
from thera_games.santorini.rules import SantoriniState, SantoriniView

LEVELS, DOMES, WORKERS, PLACING, TO_MOVE, PIECES_LEFT, PLANES = 0, 4, 5, 9, 10, 11, 15

# A square's kind is its level, plus this for a dome, twice this for an own worker, and so on.
_OCCUPANT = DOMES - LEVELS
_KIND = np.dtype(np.uint8)
_LOW_HALF = (1 << SIZE * SIZE // 2) - 1
_SQUARES_IN = Memo(squares_in)
_INDEX = np.dtype(np.intp)
_STEPS = step_tables(lambda ids: np.array(ids, _INDEX).tobytes())


def legal_mask(state: SantoriniState) -> NDArray[np.int8]:
    """For the seat to move. The ids come as an array's bytes, so Python never loops over them."""
    mask = np.zeros(len(ACTIONS), np.int8)
    if state.placing:
        mask.put(state.legal_ids(), 1)
    else:
        runs: list[bytes] = []
        state.list_moves(_STEPS, runs.append)
        mask[np.frombuffer(b"".join(runs), _INDEX)] = 1
    return mask


def encode(view: SantoriniView) -> NDArray[np.float32]:
    """Each call of NumPy costs as much as a loop over the board, so one look-up does it all."""
    seat, sides, (levels, _, domes) = view.seat or 0, view.sides, view.buildings
    kinds = bytearray(levels)
    for square in _SQUARES_IN[domes & _LOW_HALF] + _SQUARES_IN[domes & ~_LOW_HALF]:
        kinds[square] += _OCCUPANT
    for number, side in enumerate(sides):
        worker = _OCCUPANT * (2 + (number - seat) % len(sides))
        for square in side.workers:
            kinds[square] += worker
    by_kind = _planes_by_kind(view.placing, view.to_move == seat)
    planes = by_kind.take(np.ndarray((SIZE, SIZE), _KIND, kinds), 0)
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
