"""Gradient descent on self-play samples, for the evaluation and for the move ordering."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from thera_bots.compiling import compiled, inlined
from thera_bots.santorini_search import features, lanes, ordering
from thera_bots.santorini_search.board import BOARD, MAX_MOVES, Position, level, list_moves
from thera_bots.santorini_search.intrinsics import Record, as_int64
from thera_bots.santorini_search.network import HEAD_ONE, LOGIT, POLICY_ONE, WEIGHTS
from thera_bots.santorini_search.workspace import allocate

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Samples = NDArray[np.void]

_BATCH = 4096
_DECAY = 0.3
"""Strong, because the positions of one match share their label, and invite learning by rote."""
_RATE = 0.007

# All parameters are rows of one matrix: the first layer, the heads, then the heads' offsets.
_HEADS = features.ROWS
_OFFSETS = _HEADS + features.HEADS
_MAX_HEAD = 127 / HEAD_ONE
_MAX_ROW = 2.0  # So that no sum of rows overflows 16 bits.


def _symmetries() -> Integers:
    """For each way to turn or mirror the board, where each of the network's rows goes."""
    table = np.tile(np.arange(features.ROWS), (8, 1))
    for rows, image in zip(table, features.SYMMETRIES, strict=True):
        for first, kinds in ((features.BUILDINGS, 5), (features.WORKERS, 6)):
            moved = first + image[:, None] * kinds + np.arange(kinds)
            rows[first : first + 25 * kinds] = moved.ravel()
    return table


@inlined
def position_in(sample: Record) -> Position:
    f = sample.position
    one, two, three, domes = as_int64(f[0]), as_int64(f[1]), as_int64(f[2]), as_int64(f[3])
    return Position(
        one, two, three, domes, as_int64(f[4]), as_int64(f[5]), as_int64(f[6]), as_int64(f[7])
    )


@compiled()
def _backpropagate(
    samples: Samples,
    symmetries: Integers,
    weights: Floats,
    gradient: Floats,
    active: NDArray[np.uint16],
    hidden: Floats,
) -> float:
    """Add the gradient of the cross-entropy to `gradient`, and return the summed squared error."""
    zero, one = np.float32(0), np.float32(1)
    squared_error = 0.0
    for number in range(len(samples)):
        p = position_in(samples[number])
        features.list_features(p, active)
        total = features.ACTIVE
        for square in range(25):
            active[total] = features.BUILDINGS + square * 5 + level(p, square)
            total += p.one >> square & 1
        active[total] = features.BIAS
        total += 1
        for index in range(total):
            active[index] = symmetries[number & 7, active[index]]

        sums = lanes.load(weights, active[0])
        for index in range(1, total):
            sums = lanes.add(sums, lanes.load(weights, active[index]))
        lanes.store(hidden, 0, sums)
        head = features.head(p)
        output, output_gradient = weights[_HEADS + head], gradient[_HEADS + head]
        logit = weights[_OFFSETS, head]
        for lane in range(lanes.WIDTH):
            clipped = min(max(hidden[0, lane], zero), one)
            logit += clipped * clipped * output[lane]
        error = np.float32(1 / (1 + math.exp(-logit)) - samples[number].chance)
        squared_error += float(error * error)

        gradient[_OFFSETS, head] += error
        for lane in range(lanes.WIDTH):
            clipped = min(max(hidden[0, lane], zero), one)
            output_gradient[lane] += error * clipped * clipped
            slope = clipped + clipped if clipped < one else zero
            hidden[0, lane] = error * output[lane] * slope
        for index in range(total):
            row = active[index]
            lanes.store(gradient, row, lanes.add(lanes.load(gradient, row), lanes.load(hidden, 0)))
    return squared_error


@compiled()
def _adam(weights: Floats, gradient: Floats, mean: Floats, square: Floats, rate: float) -> None:
    """Take one step of AdamW on flat arrays, and clear the gradient."""
    f = np.float32
    step, kept = f(rate), f(1 - rate * _DECAY)
    for index in range(len(weights)):
        # The small terms keep unused weights' moments out of the slow subnormal range.
        slope = gradient[index] + f(1e-12)
        mean[index] = f(0.9) * mean[index] + f(0.1) * slope
        square[index] = f(0.99) * square[index] + f(0.01) * slope * slope
        moved = weights[index] * kept - step * mean[index] / (np.sqrt(square[index]) + f(0.02))
        weights[index] = min(max(moved, f(-_MAX_ROW)), f(_MAX_ROW))
        gradient[index] = 0


@compiled()
def _policy_descent(
    samples: Samples, policy: Floats, rate: float, scratch: Integers, odds: Floats
) -> float:
    """One pass of softmax regression on the moves chosen. Returns their mean log-probability."""
    moves, sites, traits = scratch[0], scratch[1], scratch[2:]
    likelihood = 0.0
    for number in range(len(samples)):
        p = position_in(samples[number])
        total = list_moves(p, BOARD, BOARD, BOARD, moves)
        ordering.describe_sites(p, sites)
        all_odds = 0.0
        for index in range(total):
            climb, approach = ordering.step_traits(p, moves[index])
            build = ordering.build_trait(p, moves[index], sites)
            traits[0, index], traits[1, index], traits[2, index] = climb, approach, build
            odds[index] = math.exp(policy[climb] + policy[approach] + policy[build])
            all_odds += odds[index]
        for index in range(total):
            chosen = moves[index] == samples[number].move
            if chosen:
                likelihood += math.log(odds[index] / all_odds)
            for kind in range(3):
                policy[traits[kind, index]] += rate * (chosen - odds[index] / all_odds)
    return likelihood / max(len(samples), 1)


def untrained(rng: np.random.Generator) -> Record:
    network = allocate(WEIGHTS)
    rows = network["rows"]
    rows[features.WORKERS :] = rng.normal(0, 0.002 * lanes.ONE, rows[features.WORKERS :].shape)
    rows[: features.BIAS] = rng.normal(0, 0.05 * lanes.ONE, rows[: features.BIAS].shape)
    rows[features.BUILDINGS : features.WORKERS : 5] = 0
    rows[features.BIAS] = 0.25 * lanes.ONE
    network["heads"][:] = rng.choice((-0.15, 0.15), lanes.WIDTH) * HEAD_ONE
    return network


def _to_floats(network: Record) -> Floats:
    weights = np.zeros((_OFFSETS + 1, lanes.WIDTH), np.float32)
    weights[:_HEADS] = network["rows"] / lanes.ONE
    weights[_HEADS:_OFFSETS] = network["heads"] / HEAD_ONE
    weights[_OFFSETS, : features.HEADS] = network["offsets"] / LOGIT
    return weights


def _scratch() -> tuple[NDArray[np.uint16], Floats]:
    return np.zeros(features.ACTIVE + 26, np.uint16), np.zeros((1, lanes.WIDTH), np.float32)


def error(network: Record, samples: Samples) -> float:
    """The mean squared error of the network's chances of winning."""
    weights = _to_floats(network)
    total = _backpropagate(samples, _symmetries(), weights, np.zeros_like(weights), *_scratch())
    return total / len(samples)


def descend(
    weights: Floats, heads: Floats, samples: Samples, draws: int, rng: np.random.Generator
) -> Iterator[tuple[Samples, Floats]]:
    """Yield batches, each with a gradient for the caller to fill, and step against it.

    `heads` is the part of `weights` that must stay within the range of an output weight.
    """
    gradient, mean, square = (np.zeros_like(weights) for _ in range(3))
    steps = max(draws // _BATCH, 1)
    for step in range(steps):
        yield samples.take(rng.integers(len(samples), size=_BATCH)), gradient
        schedule = min((step + 1) / 30, 1) * (1 - step / steps)
        _adam(weights.ravel(), gradient.ravel(), mean.ravel(), square.ravel(), _RATE * schedule)
        heads.clip(-_MAX_HEAD, _MAX_HEAD, out=heads)


def fit_evaluation(network: Record, samples: Samples, draws: int, rng: np.random.Generator) -> None:
    """Train the network, in place, on `draws` samples drawn at random and turned at random."""
    weights = _to_floats(network)
    symmetries, scratch = _symmetries(), _scratch()
    for batch, gradient in descend(weights, weights[_HEADS:_OFFSETS], samples, draws, rng):
        _backpropagate(batch, symmetries, weights, gradient, *scratch)
    network["rows"][:] = np.rint(weights[:_HEADS] * lanes.ONE)
    network["heads"][:] = np.rint(weights[_HEADS:_OFFSETS] * HEAD_ONE)
    network["offsets"][:] = np.rint(weights[_OFFSETS, : features.HEADS] * LOGIT)


def fit_ordering(network: Record, samples: Samples, rng: np.random.Generator) -> float:
    """Train the move ordering, in place. Returns the mean log-probability of the moves chosen."""
    policy = (network["policy"] / POLICY_ONE).astype(np.float32)
    scratch, odds = np.zeros((5, MAX_MOVES), np.int64), np.zeros(MAX_MOVES, np.float32)
    # Where the result is settled, the move chosen says little.
    open_games = samples[np.abs(samples["chance"] - 0.5) < 0.49]
    shuffled = open_games.take(rng.permutation(len(open_games)))
    likelihood = 0.0
    for part, rate in zip(np.array_split(shuffled, 3), (0.03, 0.015, 0.005), strict=True):
        likelihood = _policy_descent(part, policy, rate, scratch, odds)
    network["policy"][:] = np.rint(policy.clip(-15, 15) * POLICY_ONE)
    return likelihood
