"""Matches among three or four sides, kept as positions with what became of them."""

import numpy as np
from numpy.typing import NDArray

from thera_bots.compiling import compiled, inlined
from thera_bots.santorini_search import multiplayer, selfplay
from thera_bots.santorini_search.board import (
    BOARD,
    DOME,
    NO_MOVE,
    UNLIMITED,
    Position,
    level,
    origin_of,
    target_of,
    winning_squares,
)
from thera_bots.santorini_search.features import DISTANCE
from thera_bots.santorini_search.intrinsics import Record, as_int64
from thera_bots.santorini_search.turns import (
    Sides,
    has_won,
    list_safe_moves,
    next_side,
    set_up,
    take_turn,
)
from thera_bots.santorini_search.workspace import FIELDS, MAX_PLY, MAX_SIDES, NEVER, allocate, draw

SAMPLE = np.dtype(
    [*selfplay.SAMPLE.descr, ("sides", np.int32, MAX_SIDES), ("chances", np.float32, MAX_SIDES)]
)
"""A sample for two sides, and each side's workers and chance of winning, the mover's first."""

_TD_LAMBDA = 0.7
_RANDOM_MOVE_PERCENT = 4
_CARELESS_SHARE = 0.3
"""The share of sides that only climb. The search must not count on good play from its rivals."""
_LOW_DOMES_SHARE = 0.7


@inlined
def _careless_move(w: Record, p: Position) -> int:
    """A safe move that gains as much height as any, and seldom builds a dome."""
    best = 0
    for index in range(list_safe_moves(w, p)):
        move = w.moves[0, index]
        gain = 2 + level(p, target_of(move)) - level(p, origin_of(move))
        best = max(best, (gain * 256 + draw(w, 240 if move & DOME else 256)) << 16 | move)
    return best & 0xFFFF


@compiled()
def _play_match(
    w: Record,
    network: Record,
    tree: multiplayer.Tree,
    p: Position,
    sides: Sides,
    careless: NDArray[np.bool_],
    samples: NDArray[np.void],
) -> int:
    """Write a sample for each turn, and return their number."""
    turns = mover = 0
    movers, strayed = w.played, w.killers
    while not has_won(p):
        multiplayer.think(w, network, tree, p, sides, as_int64(MAX_PLY))
        set_up(w, sides)
        sample, move = samples[turns], as_int64(w.line[0])
        for index in range(len(p)):
            sample.position[index] = p[index]
        for side in range(MAX_SIDES):
            sample.sides[side], sample.chances[side] = sides[side], w.chances[side]
        sample.move = NO_MOVE if winning_squares(p, w.sides[next_side(w)]) else move
        movers[turns], strayed[turns] = mover, w.score != 0
        choices = list_safe_moves(w, p)
        if choices:
            if careless[mover]:
                move = _careless_move(w, p)
            elif draw(w, 100) < _RANDOM_MOVE_PERCENT:
                move, strayed[turns] = w.moves[0, draw(w, choices)], True
        p = take_turn(w, p, move)
        s, turn = w.sides, w.turn
        sides = s[turn], s[turn + 1 & 3], s[turn + 2 & 3], s[turn + 3 & 3]
        mover, turns = (mover + turn) % MAX_SIDES, turns + 1

    for side in range(MAX_SIDES):
        w.chances[side] = side == mover
    for turn in range(turns - 1, -1, -1):
        sample, td_lambda = samples[turn], 0 if strayed[turn] else _TD_LAMBDA
        for later in range(MAX_SIDES):
            side = (movers[turn] + later) % MAX_SIDES
            w.chances[side] = (1 - td_lambda) * sample.chances[later] + td_lambda * w.chances[side]
            sample.chances[later] = w.chances[side]
        sample.chance = sample.chances[0]
    return turns


def generate(
    network: Record, positions: int, nodes: int, rng: np.random.Generator
) -> NDArray[np.void]:
    """Play under both dome rules, at `nodes` a move, until there are enough positions."""
    w, tree = allocate(FIELDS), np.empty(1 << 20, multiplayer.NODE)
    w["deadline"], w["max_nodes"], w["salt"] = NEVER, nodes, rng.integers(NEVER)
    samples = np.zeros(positions + MAX_PLY, SAMPLE)
    total = 0
    while total < positions:
        # Sides place in turn, more often near the centre, where good players start.
        order = DISTANCE[12] * rng.uniform(0, 4) + rng.gumbel(size=25)
        workers = (1 << np.argsort(order)[: 2 * rng.integers(3, 5)]).reshape(-1, 2).sum(axis=1)
        sides = (*rng.permutation(workers).tolist(), 0)[:MAX_SIDES]
        low_domes = BOARD if rng.random() < _LOW_DOMES_SHARE else 0
        p = Position(0, 0, 0, 0, sides[0], sum(sides[1:]), UNLIMITED, low_domes)
        careless = rng.random(MAX_SIDES) < _CARELESS_SHARE
        total += _play_match(w, network, tree, p, sides, careless, samples[total:])
    # The network is never asked about a position in which a threat must be answered.
    return samples.compress(samples["move"] != NO_MOVE)
