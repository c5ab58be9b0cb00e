"""Matches of the search against itself, kept as positions with what became of them."""

import math

import numpy as np
from numpy.typing import NDArray

from thera_bots.compiling import compiled
from thera_bots.santorini_search import duel
from thera_bots.santorini_search.board import (
    NO_MOVE,
    UNLIMITED,
    Position,
    legal_moves,
    play,
    winning_squares,
)
from thera_bots.santorini_search.features import DISTANCE
from thera_bots.santorini_search.intrinsics import Record, as_int64
from thera_bots.santorini_search.network import LOGIT
from thera_bots.santorini_search.workspace import FIELDS, MAX_PLY, NEVER, PROVEN, WIN, allocate

SAMPLE = np.dtype([("position", np.int32, 8), ("move", np.int32), ("chance", np.float32)])
"""A position, the move that the search chose, and the mover's chance of winning."""

_TD_LAMBDA = 0.7
"""The λ of TD(λ): how much of a position's label comes from the rest of the match."""
_RANDOM_MOVE_SHARE = 0.06
"""The share of random moves. The search must also judge positions that good play avoids."""


def opening(low_domes: int, rng: np.random.Generator) -> Position:
    """A random placement, more often near the centre, where good players start."""
    odds = float(rng.choice((1, 4, 12))) ** -DISTANCE[12].astype(float)
    squares = rng.permutation(rng.choice(25, 4, replace=False, p=odds / odds.sum()))
    a, b, c, d = (1 << int(square) for square in squares)
    return Position(0, 0, 0, 0, a | b, c | d, UNLIMITED, low_domes)


@compiled()
def _play_match(
    w: Record,
    network: Record,
    p: Position,
    randoms: NDArray[np.float64],
    samples: NDArray[np.void],
) -> int:
    """Write a sample for each turn, and return their number. `randoms` has two numbers a turn."""
    turns, result = 0, 0.0
    while legal_moves(p, w.moves[0]):
        duel.think(w, network, p, duel.MAX_DEPTH)
        chance = 1 / (1 + math.exp(-w.score / LOGIT))
        if WIN - abs(w.score) <= 3:
            result = chance
            break
        sample = samples[turns]
        for index in range(len(p)):
            sample.position[index] = p[index]
        sample.move, sample.chance = w.line[0], chance
        move = as_int64(w.line[0])
        if randoms[turns, 0] < _RANDOM_MOVE_SHARE:
            move = w.moves[0, int(randoms[turns, 1] * legal_moves(p, w.moves[0]))]
        if abs(w.score) >= PROVEN or move != w.line[0]:
            randoms[turns, 0] = -1  # What follows says nothing more about this position.
        if winning_squares(p, p.theirs):
            sample.move = NO_MOVE
        p = play(p, move)
        turns += 1

    for turn in range(turns - 1, -1, -1):
        td_lambda = 0 if randoms[turn, 0] < 0 else _TD_LAMBDA
        result = (1 - td_lambda) * samples[turn].chance + td_lambda * (1 - result)
        samples[turn].chance = result
    return turns


def generate(
    network: Record, low_domes: int, positions: int, nodes: int, rng: np.random.Generator
) -> NDArray[np.void]:
    """Play at `nodes` a move until there are enough positions."""
    w = allocate(FIELDS)
    w["deadline"], w["max_nodes"] = NEVER, nodes
    samples = np.zeros(positions + MAX_PLY, SAMPLE)
    total = 0
    while total < positions:
        w["salt"] = rng.integers(NEVER)
        randoms = rng.random((MAX_PLY, 2))
        randoms[: rng.choice((0, 0, 1, 2, 3, 4)), 0] = 0
        total += _play_match(w, network, opening(low_domes, rng), randoms, samples[total:])
    # The network is never asked about a position in which a threat must be answered.
    return samples.compress(samples["move"] != NO_MOVE)
