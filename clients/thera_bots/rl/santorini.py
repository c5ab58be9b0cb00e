"""A Santorini view as planes of 5 by 5, indexed [rank, file, plane]. docs/rl.md lists them."""

import numpy as np
from numpy.typing import NDArray

from thera_games.santorini import SantoriniView
from thera_games.santorini.board import BOX, SIZE, SQUARES

LEVELS, DOMES, WORKERS, PLACING, TO_MOVE, PIECES_LEFT, PLANES = 0, 4, 5, 9, 10, 11, 15


def encode(view: SantoriniView) -> NDArray[np.float32]:
    seat = view.seat or 0
    planes = np.zeros((len(SQUARES), PLANES), dtype=np.float32)
    planes[SQUARES, np.add(LEVELS, view.levels)] = 1
    planes[list(view.domes), DOMES] = 1
    for number, side in enumerate(view.sides):
        planes[list(side.workers), WORKERS + (number - seat) % len(view.sides)] = 1
    planes[:, PLACING] = view.placing
    planes[:, TO_MOVE] = view.to_move == seat
    planes[:, PIECES_LEFT:] = np.divide(view.pieces_left or BOX, BOX)
    return planes.reshape(SIZE, SIZE, PLANES)
