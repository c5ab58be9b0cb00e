"""Matches of the search against itself, kept as positions with what became of them."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from thera_bots.compiling import compiled, inlined
from thera_bots.santorini_search import board, duel, multiplayer, turns
from thera_bots.santorini_search.board import BOARD, DOME, NO_MOVE, UNLIMITED, Position
from thera_bots.santorini_search.features import DISTANCE
from thera_bots.santorini_search.intrinsics import Record, as_int64
from thera_bots.santorini_search.network import LOGIT
from thera_bots.santorini_search.workspace import (
    FIELDS,
    MAX_PLY,
    MAX_SIDES,
    NEVER,
    PROVEN,
    WIN,
    allocate,
    draw,
)

Samples = NDArray[np.void]

_SAMPLE_OF_TWO = np.dtype([("position", np.int32, 8), ("move", np.int32), ("chance", np.float32)])
"""A position, the move that the search chose, and the mover's chance of winning."""
_SAMPLE_OF_MANY = np.dtype(
    [*_SAMPLE_OF_TWO.descr, ("sides", np.int32, MAX_SIDES), ("chances", np.float32, MAX_SIDES)]
)
"""It also has each side's workers and chance of winning, the mover's first."""

_TD_LAMBDA = 0.7
"""The λ of TD(λ): how much of a position's label comes from the rest of the match."""
_RANDOM_MOVE_SHARE = 0.06
"""The share of random moves with two sides. They reach positions that good play avoids."""
_RANDOM_MOVE_PERCENT_AMONG_MANY = 4
_CARELESS_SHARE = 0.3
"""The share of sides that only climb. The search must not count on good play from its rivals."""
_LOW_DOMES_SHARE = 0.7


@inlined
def position_in(sample: Record) -> Position:
    f = sample.position
    one, two, three, domes = as_int64(f[0]), as_int64(f[1]), as_int64(f[2]), as_int64(f[3])
    return Position(
        one, two, three, domes, as_int64(f[4]), as_int64(f[5]), as_int64(f[6]), as_int64(f[7])
    )


def _collect(positions: int, sample: np.dtype[np.void], play: Callable[[Samples], int]) -> Samples:
    """Call `play`, which writes one match's samples and counts them, until there are enough."""
    samples, total = np.zeros(positions + MAX_PLY, sample), 0
    while total < positions:
        total += play(samples[total:])
    # The network is never asked about a position in which a threat must be answered.
    return samples.compress(samples["move"] != NO_MOVE)


def _opening(low_domes: int, rng: np.random.Generator) -> Position:
    """A random placement, more often near the centre, where good players start."""
    odds = float(rng.choice((1, 4, 12))) ** -DISTANCE[12].astype(float)
    squares = rng.permutation(rng.choice(25, 4, replace=False, p=odds / odds.sum()))
    a, b, c, d = (1 << int(square) for square in squares)
    return Position(0, 0, 0, 0, a | b, c | d, UNLIMITED, low_domes)


@compiled()
def _play_two_sides(
    w: Record, network: Record, p: Position, randoms: NDArray[np.float64], samples: Samples
) -> int:
    """Write a sample for each turn, and return their number. `randoms` has two numbers a turn."""
    total, result = 0, 0.0
    while board.legal_moves(p, w.moves[0]):
        duel.think(w, network, p, duel.MAX_DEPTH)
        chance = 1 / (1 + math.exp(-w.score / LOGIT))
        if WIN - abs(w.score) <= 3:
            result = chance
            break
        sample = samples[total]
        for index in range(len(p)):
            sample.position[index] = p[index]
        sample.move, sample.chance = w.line[0], chance
        move = as_int64(w.line[0])
        if randoms[total, 0] < _RANDOM_MOVE_SHARE:
            move = w.moves[0, int(randoms[total, 1] * board.legal_moves(p, w.moves[0]))]
        if abs(w.score) >= PROVEN or move != w.line[0]:
            randoms[total, 0] = -1  # What follows says nothing more about this position.
        if board.winning_squares(p, p.theirs):
            sample.move = NO_MOVE
        p = board.play(p, move)
        total += 1

    for turn in range(total - 1, -1, -1):
        td_lambda = 0 if randoms[turn, 0] < 0 else _TD_LAMBDA
        result = (1 - td_lambda) * samples[turn].chance + td_lambda * (1 - result)
        samples[turn].chance = result
    return total


def two_sides(
    network: Record, positions: int, nodes: int, rng: np.random.Generator, low_domes: int
) -> Samples:
    """Play at `nodes` a move until there are enough positions."""
    w = allocate(FIELDS)
    w["deadline"], w["max_nodes"] = NEVER, nodes

    def play(samples: Samples) -> int:
        w["salt"] = rng.integers(NEVER)
        randoms = rng.random((MAX_PLY, 2))
        randoms[: rng.choice((0, 0, 1, 2, 3, 4)), 0] = 0
        return _play_two_sides(w, network, _opening(low_domes, rng), randoms, samples)

    return _collect(positions, _SAMPLE_OF_TWO, play)


@inlined
def _careless_move(w: Record, p: Position) -> int:
    """A safe move that gains as much height as any, and seldom builds a dome."""
    best = 0
    for index in range(turns.list_safe_moves(w, p)):
        move = w.moves[0, index]
        gain = 2 + board.level(p, board.target_of(move)) - board.level(p, board.origin_of(move))
        best = max(best, (gain * 256 + draw(w, 240 if move & DOME else 256)) << 16 | move)
    return best & 0xFFFF


@compiled()
def _play_many_sides(
    w: Record,
    network: Record,
    tree: multiplayer.Tree,
    p: Position,
    sides: turns.Sides,
    careless: NDArray[np.bool_],
    samples: Samples,
) -> int:
    """Write a sample for each turn, and return their number."""
    total = mover = 0
    movers, strayed = w.played, w.killers
    while not turns.has_won(p):
        multiplayer.think(w, network, tree, p, sides, as_int64(MAX_PLY))
        turns.set_up(w, sides)
        sample, move = samples[total], as_int64(w.line[0])
        for index in range(len(p)):
            sample.position[index] = p[index]
        for side in range(MAX_SIDES):
            sample.sides[side], sample.chances[side] = sides[side], w.chances[side]
        sample.move = NO_MOVE if board.winning_squares(p, w.sides[turns.next_side(w)]) else move
        movers[total], strayed[total] = mover, w.score != 0
        choices = turns.list_safe_moves(w, p)
        if choices:
            if careless[mover]:
                move = _careless_move(w, p)
            elif draw(w, 100) < _RANDOM_MOVE_PERCENT_AMONG_MANY:
                move, strayed[total] = w.moves[0, draw(w, choices)], True
        p = turns.take_turn(w, p, move)
        s, turn = w.sides, w.turn
        sides = s[turn], s[turn + 1 & 3], s[turn + 2 & 3], s[turn + 3 & 3]
        mover, total = (mover + turn) % MAX_SIDES, total + 1

    for side in range(MAX_SIDES):
        w.chances[side] = side == mover
    for turn in range(total - 1, -1, -1):
        sample, td_lambda = samples[turn], 0 if strayed[turn] else _TD_LAMBDA
        for later in range(MAX_SIDES):
            side = (movers[turn] + later) % MAX_SIDES
            w.chances[side] = (1 - td_lambda) * sample.chances[later] + td_lambda * w.chances[side]
            sample.chances[later] = w.chances[side]
        sample.chance = sample.chances[0]
    return total


def many_sides(network: Record, positions: int, nodes: int, rng: np.random.Generator) -> Samples:
    """Play under both dome rules, at `nodes` a move, until there are enough positions."""
    w, tree = allocate(FIELDS), np.empty(1 << 20, multiplayer.NODE)
    w["deadline"], w["max_nodes"], w["salt"] = NEVER, nodes, rng.integers(NEVER)

    def play(samples: Samples) -> int:
        # Sides place in turn, more often near the centre, where good players start.
        order = DISTANCE[12] * rng.uniform(0, 4) + rng.gumbel(size=25)
        workers = (1 << np.argsort(order)[: 2 * rng.integers(3, 5)]).reshape(-1, 2).sum(axis=1)
        sides = (*rng.permutation(workers).tolist(), 0)[:MAX_SIDES]
        low_domes = BOARD if rng.random() < _LOW_DOMES_SHARE else 0
        p = Position(0, 0, 0, 0, sides[0], sum(sides[1:]), UNLIMITED, low_domes)
        careless = rng.random(MAX_SIDES) < _CARELESS_SHARE
        return _play_many_sides(w, network, tree, p, sides, careless, samples)

    return _collect(positions, _SAMPLE_OF_MANY, play)
