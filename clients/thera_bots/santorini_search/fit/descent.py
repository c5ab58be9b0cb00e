"""Gradient descent on self-play samples, for either evaluation and for the move ordering."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from thera_bots.compiling import compiled
from thera_bots.santorini_search import lanes, ordering
from thera_bots.santorini_search.board import BOARD, MAX_MOVES, list_moves
from thera_bots.santorini_search.fit.selfplay import Samples, position_in
from thera_bots.santorini_search.intrinsics import Record
from thera_bots.santorini_search.network import HEAD_ONE, LOGIT, POLICY_ONE

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Backpropagate = Callable[[Samples, Floats, Floats], float]
"""Given samples, weights and a gradient, it adds the gradient of the cross-entropy to the last.
It returns the summed squared error."""

_BATCH = 4096
_DECAY = 0.3
"""Strong, because the positions of one match share their label, and invite learning by rote."""
_RATE = 0.007
_MAX_HEAD = 127 / HEAD_ONE
_MAX_ROW = 2.0  # So that no sum of rows overflows 16 bits.


def _to_floats(network: Record) -> tuple[Floats, list[tuple[str, int, Floats]]]:
    """All parameters as the rows of one matrix: the first layer, the heads, then any offsets.

    Also returns each of those parts: its field, its integer for a weight of 1, and its view.
    """
    rows, heads = len(network["rows"]), len(network["heads"])
    matrix = np.zeros((rows + heads + 1, lanes.WIDTH), np.float32)
    parts = [("rows", lanes.ONE, matrix[:rows]), ("heads", HEAD_ONE, matrix[rows:-1])]
    if "offsets" in network.dtype.names:
        parts.append(("offsets", LOGIT, matrix[-1, :heads]))
    for field, one, part in parts:
        part[:] = network[field] / one
    return matrix, parts


def error(network: Record, backpropagate: Backpropagate, samples: Samples) -> float:
    """The mean squared error of the network's chances of winning."""
    weights, _ = _to_floats(network)
    return backpropagate(samples, weights, np.zeros_like(weights)) / len(samples)


def fit_evaluation(
    network: Record,
    backpropagate: Backpropagate,
    samples: Samples,
    draws: int,
    rng: np.random.Generator,
) -> None:
    """Train the network, in place, on `draws` samples drawn at random."""
    weights, parts = _to_floats(network)
    heads = weights[len(network["rows"]) : -1]
    gradient, mean, square = (np.zeros_like(weights) for _ in range(3))
    steps = max(draws // _BATCH, 1)
    for step in range(steps):
        backpropagate(samples.take(rng.integers(len(samples), size=_BATCH)), weights, gradient)
        schedule = min((step + 1) / 30, 1) * (1 - step / steps)
        _adam(weights.ravel(), gradient.ravel(), mean.ravel(), square.ravel(), _RATE * schedule)
        heads.clip(-_MAX_HEAD, _MAX_HEAD, out=heads)
    for field, one, part in parts:
        network[field][:] = np.rint(part * one)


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
