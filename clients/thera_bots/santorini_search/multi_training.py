"""Gradient descent on self-play samples, for the evaluation of three or four sides."""

import numpy as np

from thera_bots.compiling import compiled
from thera_bots.santorini_search import lanes, network
from thera_bots.santorini_search.intrinsics import Record
from thera_bots.santorini_search.multi_network import (
    BIAS,
    ROWS,
    WEIGHTS,
    find_reach,
    list_features,
    rate_to_chances,
    seating,
)
from thera_bots.santorini_search.network import HEAD_ONE
from thera_bots.santorini_search.training import Floats, Samples, descend, position_in
from thera_bots.santorini_search.workspace import FIELDS, MAX_SIDES, allocate

# All parameters are rows of one matrix: the first layer, then the heads.
_HEADS = ROWS


@compiled()
def _backpropagate(
    w: Record, samples: Samples, weights: Floats, gradient: Floats, hidden: Floats
) -> float:
    """Add the gradient of the cross-entropy to `gradient`, and return the summed squared error."""
    zero, one = np.float32(0), np.float32(1)
    squared_error, slopes = 0.0, hidden[MAX_SIDES]
    for number in range(len(samples)):
        sample = samples[number]
        p, w.turn, active = position_in(sample), 0, 0
        for side in range(MAX_SIDES):
            w.sides[side], w.chances[side] = sample.sides[side], 0
        sides = find_reach(w, p)
        for place in range(sides):
            rows, neurons = w.side_features[place], hidden[place]
            active = list_features(w, p, sides, place, rows)
            sums = lanes.load(weights, rows[0])
            for index in range(1, active):
                sums = lanes.add(sums, lanes.load(weights, rows[index]))
            lanes.store(hidden, place, sums)
            for lane in range(lanes.WIDTH):
                neurons[lane] = min(max(neurons[lane], zero), one)
            for rated in range(sides):
                output, rating = (
                    weights[_HEADS + seating(p, sides, place) * MAX_SIDES + rated],
                    zero,
                )
                for lane in range(lanes.WIDTH):
                    rating += neurons[lane] * neurons[lane] * output[lane]
                w.chances[w.reach[rated].side] += rating
        rate_to_chances(w)

        for place in range(sides):
            neurons = hidden[place]
            for lane in range(lanes.WIDTH):
                slopes[lane] = zero
            for rated in range(sides):
                side = w.reach[rated].side
                error = np.float32(w.chances[side] - sample.chances[side])
                squared_error += float(error * error) * (place == rated)
                head = _HEADS + seating(p, sides, place) * MAX_SIDES + rated
                output, output_gradient = weights[head], gradient[head]
                for lane in range(lanes.WIDTH):
                    output_gradient[lane] += error * neurons[lane] * neurons[lane]
                for lane in range(lanes.WIDTH):
                    slopes[lane] += error * output[lane]
            for lane in range(lanes.WIDTH):
                slopes[lane] *= neurons[lane] + neurons[lane] if neurons[lane] < one else zero
            change = lanes.load(hidden, MAX_SIDES)
            for index in range(active):
                row = w.side_features[place, index]
                lanes.store(gradient, row, lanes.add(lanes.load(gradient, row), change))
    return squared_error


def untrained(rng: np.random.Generator) -> Record:
    """A random evaluation, with the move ordering for two sides."""
    fresh = allocate(WEIGHTS)
    fresh["rows"][:] = rng.normal(0, 0.02 * lanes.ONE, fresh["rows"].shape)
    fresh["rows"][BIAS] = 0.25 * lanes.ONE
    # At first a side adds to its own rating alone, and in the same way in every seating.
    own = rng.choice((-0.15, 0.15), lanes.WIDTH) * HEAD_ONE
    places = [place for sides in range(2, MAX_SIDES + 1) for place in range(sides)]
    for number, place in enumerate(np.repeat(places, 2)):
        fresh["heads"][number * MAX_SIDES + place] = own
    fresh["policy"][:] = network.shipped("any-level")["policy"]
    return fresh


def _to_floats(weights: Record) -> Floats:
    parts = weights["rows"] / lanes.ONE, weights["heads"] / HEAD_ONE
    return np.concatenate(parts, dtype=np.float32)


def _hidden() -> Floats:
    return np.zeros((MAX_SIDES + 1, lanes.WIDTH), np.float32)


def error(weights: Record, samples: Samples) -> float:
    """The mean, over the samples, of the sum of the squared errors in the sides' chances."""
    floats = _to_floats(weights)
    total = _backpropagate(allocate(FIELDS), samples, floats, np.zeros_like(floats), _hidden())
    return total / len(samples)


def fit_evaluation(weights: Record, samples: Samples, draws: int, rng: np.random.Generator) -> None:
    """Train the network, in place, on `draws` samples drawn at random."""
    floats, w, hidden = _to_floats(weights), allocate(FIELDS), _hidden()
    for batch, gradient in descend(floats, floats[_HEADS:], samples, draws, rng):
        _backpropagate(w, batch, floats, gradient, hidden)
    weights["rows"][:] = np.rint(floats[:_HEADS] * lanes.ONE)
    weights["heads"][:] = np.rint(floats[_HEADS:] * HEAD_ONE)
