"""The weights for three or four sides, and each side's chances in a position by them.

Every side passes through the same hidden layer, and adds to the rating of every side, since one
side's threat costs most to the side that must stop it. The chances are the ratings' softmax.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np

from thera_bots.compiling import compiled, inlined
from thera_bots.santorini_search import lanes
from thera_bots.santorini_search.board import Position
from thera_bots.santorini_search.intrinsics import Record
from thera_bots.santorini_search.multi_features import (
    HEADS,
    ROWS,
    find_reach,
    list_features,
    seating,
)
from thera_bots.santorini_search.network import HEAD_ONE, LOGIT, read
from thera_bots.santorini_search.ordering import TRAITS
from thera_bots.santorini_search.workspace import MAX_SIDES, draw

WEIGHTS = np.dtype(
    [
        ("rows", np.int16, (ROWS, lanes.WIDTH)),
        ("heads", np.int16, (HEADS, lanes.WIDTH)),
        ("policy", np.int16, TRAITS),
    ],
    align=True,
)


@cache
def shipped() -> Record:
    """One set serves both dome rules. All threads share it, and none writes to it."""
    return read(Path(__file__).with_name("multiplayer.npz"), WEIGHTS)


@inlined
def rate_to_chances(w: Record) -> None:
    """Turn the ratings in `w.chances` into chances. A side that is out has none."""
    total = 0.0
    for side in range(MAX_SIDES):
        w.chances[side] = math.exp(w.chances[side]) if w.sides[side] else 0
        total += w.chances[side]
    for side in range(MAX_SIDES):
        w.chances[side] /= total


@compiled()
def evaluate(w: Record, network: Record, p: Position) -> None:
    """Set `w.chances`, for the workers in `w.sides` with side `w.turn` to move."""
    sides, rows = find_reach(w, p), w.side_features[0]
    for side in range(MAX_SIDES):
        w.chances[side] = draw(w, w.noise) / LOGIT
    for place in range(sides):
        active = list_features(w, p, sides, place, rows)
        total = lanes.load(network.rows, rows[0])
        for index in range(1, active):
            total = lanes.add(total, lanes.load(network.rows, rows[index]))
        for rated in range(sides):
            head = lanes.load(network.heads, seating(p, sides, place) * MAX_SIDES + rated)
            output = lanes.activate(total, head)
            w.chances[w.reach[rated].side] += output / (lanes.ONE * lanes.ONE * HEAD_ONE)
    rate_to_chances(w)
