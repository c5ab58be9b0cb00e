"""The fitted weights, and the evaluation of a position with them.

The network has one hidden layer with a squared, clipped activation. The buildings' share of
that layer is kept up to date move by move; the workers' rows are added at each evaluation.
"""

from functools import cache
from pathlib import Path

import numpy as np

from thera_bots.compiling import compiled, inlined
from thera_bots.santorini_search import features, lanes
from thera_bots.santorini_search.board import Position, level
from thera_bots.santorini_search.intrinsics import Record
from thera_bots.santorini_search.ordering import TRAITS
from thera_bots.santorini_search.workspace import allocate

LOGIT = 200
"""The score at which the odds of winning are e to 1."""
MAX_EVALUATION = 20 * LOGIT
HEAD_ONE = 128
"""An output weight of 1."""
POLICY_ONE = 512
"""The difference in policy that makes a move e times as likely to be best."""

WEIGHTS = np.dtype(
    [
        ("rows", np.int16, (features.ROWS, lanes.WIDTH)),
        ("heads", np.int16, (features.HEADS, lanes.WIDTH)),
        ("offsets", np.int16, features.HEADS),
        ("policy", np.int16, TRAITS),
    ],
    align=True,
)


def shipped_path(domes: str) -> Path:
    return Path(__file__).with_name(f"{domes}.npz")


@cache
def shipped(domes: str) -> Record:
    """The weights for a dome rule. All threads share them, and none writes to them."""
    return read(shipped_path(domes))


def read(path: Path, fields: np.dtype[np.void] = WEIGHTS) -> Record:
    network = allocate(fields)
    with np.load(path) as arrays:
        for name in fields.names or ():
            network[name][...] = arrays[name]
    return network


def write(network: Record, path: Path) -> None:
    """Replace the file in one step, so that an interrupted fit leaves the last weights whole."""
    partial = path.with_suffix(".partial.npz")
    np.savez_compressed(partial, **{name: network[name] for name in network.dtype.names})
    partial.replace(path)


@inlined
def sum_buildings(w: Record, network: Record, p: Position, ply: int) -> None:
    total = lanes.load(network.rows, features.BIAS)
    for square in range(25):
        total = lanes.add(total, lanes.load(network.rows, square * 5 + level(p, square)))
    lanes.store(w.buildings, ply, total)


@inlined
def add_building(w: Record, network: Record, ply: int, site: int, old: int, new: int) -> None:
    """Derive the next ply's sum from this one's, for a site that goes from level `old` to `new`."""
    total = lanes.add(lanes.load(w.buildings, ply), lanes.load(network.rows, site * 5 + new))
    total = lanes.subtract(total, lanes.load(network.rows, site * 5 + old))
    lanes.store(w.buildings, ply + 1, total)


@compiled()
def evaluate(w: Record, network: Record, p: Position, ply: int) -> int:
    """The score for the side to move, given the sum of the buildings at this ply."""
    features.list_features(p, w.features)
    total = lanes.load(w.buildings, ply)
    for index in range(features.ACTIVE):
        total = lanes.add(total, lanes.load(network.rows, w.features[index]))
    head = features.head(p)
    output = lanes.activate(total, lanes.load(network.heads, head))
    score: int = output * LOGIT // (lanes.ONE * lanes.ONE * HEAD_ONE) + network.offsets[head]
    return max(-MAX_EVALUATION, min(score, MAX_EVALUATION))
