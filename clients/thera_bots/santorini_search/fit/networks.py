"""The two evaluations in floating point: their random first weights, and their gradients."""

import math

import numpy as np
from numpy.typing import NDArray

from thera_bots.compiling import compiled, inlined
from thera_bots.santorini_search import features, lanes, multi_network
from thera_bots.santorini_search.board import level
from thera_bots.santorini_search.fit.descent import Backpropagate, Floats, Integers
from thera_bots.santorini_search.fit.selfplay import Samples, position_in
from thera_bots.santorini_search.intrinsics import Record
from thera_bots.santorini_search.network import HEAD_ONE, WEIGHTS, shipped
from thera_bots.santorini_search.workspace import FIELDS, MAX_SIDES, allocate

Rows = NDArray[np.uint16]

# These are rows of the matrix that `descent` trains, which begins with the first layer.
_HEADS_OF_TWO = features.ROWS
_OFFSETS = _HEADS_OF_TWO + features.HEADS


@inlined
def _sum_rows(weights: Floats, rows: Rows, count: int, hidden: Floats, into: int) -> None:
    sums = lanes.load(weights, rows[0])
    for index in range(1, count):
        sums = lanes.add(sums, lanes.load(weights, rows[index]))
    lanes.store(hidden, into, sums)


@inlined
def _add_to_rows(gradient: Floats, rows: Rows, count: int, hidden: Floats, source: int) -> None:
    change = lanes.load(hidden, source)
    for index in range(count):
        lanes.store(gradient, rows[index], lanes.add(lanes.load(gradient, rows[index]), change))


def _symmetries() -> Integers:
    """For each way to turn or mirror the board, where each of the network's rows goes."""
    table = np.tile(np.arange(features.ROWS), (8, 1))
    for rows, image in zip(table, features.SYMMETRIES, strict=True):
        for first, kinds in ((features.BUILDINGS, 5), (features.WORKERS, 6)):
            moved = first + image[:, None] * kinds + np.arange(kinds)
            rows[first : first + 25 * kinds] = moved.ravel()
    return table


@compiled()
def _backpropagate_two(
    samples: Samples,
    weights: Floats,
    gradient: Floats,
    symmetries: Integers,
    active: Rows,
    hidden: Floats,
) -> float:
    """Each sample is turned or mirrored in one of eight ways, by its place in the batch."""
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

        _sum_rows(weights, active, total, hidden, 0)
        head = features.head(p)
        output, output_gradient = weights[_HEADS_OF_TWO + head], gradient[_HEADS_OF_TWO + head]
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
        _add_to_rows(gradient, active, total, hidden, 0)
    return squared_error


def gradient_for_two() -> Backpropagate:
    active, hidden = (
        np.zeros(features.ACTIVE + 26, np.uint16),
        np.zeros((1, lanes.WIDTH), np.float32),
    )
    symmetries = _symmetries()
    return lambda samples, weights, gradient: _backpropagate_two(
        samples, weights, gradient, symmetries, active, hidden
    )


def untrained_for_two(rng: np.random.Generator) -> Record:
    network = allocate(WEIGHTS)
    rows = network["rows"]
    rows[features.WORKERS :] = rng.normal(0, 0.002 * lanes.ONE, rows[features.WORKERS :].shape)
    rows[: features.BIAS] = rng.normal(0, 0.05 * lanes.ONE, rows[: features.BIAS].shape)
    rows[features.BUILDINGS : features.WORKERS : 5] = 0
    rows[features.BIAS] = 0.25 * lanes.ONE
    network["heads"][:] = rng.choice((-0.15, 0.15), lanes.WIDTH) * HEAD_ONE
    return network


@compiled()
def _backpropagate_many(
    samples: Samples, weights: Floats, gradient: Floats, w: Record, hidden: Floats
) -> float:
    zero, one = np.float32(0), np.float32(1)
    squared_error, slopes = 0.0, hidden[MAX_SIDES]
    for number in range(len(samples)):
        sample = samples[number]
        p, w.turn, active = position_in(sample), 0, 0
        for side in range(MAX_SIDES):
            w.sides[side], w.chances[side] = sample.sides[side], 0
        sides = multi_network.find_reach(w, p)
        for place in range(sides):
            rows, neurons = w.side_features[place], hidden[place]
            active = multi_network.list_features(w, p, sides, place, rows)
            _sum_rows(weights, rows, active, hidden, place)
            for lane in range(lanes.WIDTH):
                neurons[lane] = min(max(neurons[lane], zero), one)
            first_head = multi_network.ROWS + multi_network.seating(p, sides, place) * MAX_SIDES
            for rated in range(sides):
                output, rating = weights[first_head + rated], zero
                for lane in range(lanes.WIDTH):
                    rating += neurons[lane] * neurons[lane] * output[lane]
                w.chances[w.reach[rated].side] += rating
        multi_network.rate_to_chances(w)

        for place in range(sides):
            neurons = hidden[place]
            for lane in range(lanes.WIDTH):
                slopes[lane] = zero
            first_head = multi_network.ROWS + multi_network.seating(p, sides, place) * MAX_SIDES
            for rated in range(sides):
                side = w.reach[rated].side
                error = np.float32(w.chances[side] - sample.chances[side])
                squared_error += float(error * error) * (place == rated)
                output, output_gradient = weights[first_head + rated], gradient[first_head + rated]
                for lane in range(lanes.WIDTH):
                    output_gradient[lane] += error * neurons[lane] * neurons[lane]
                for lane in range(lanes.WIDTH):
                    slopes[lane] += error * output[lane]
            for lane in range(lanes.WIDTH):
                slopes[lane] *= neurons[lane] + neurons[lane] if neurons[lane] < one else zero
            _add_to_rows(gradient, w.side_features[place], active, hidden, MAX_SIDES)
    return squared_error


def gradient_for_many() -> Backpropagate:
    w, hidden = allocate(FIELDS), np.zeros((MAX_SIDES + 1, lanes.WIDTH), np.float32)
    return lambda samples, weights, gradient: _backpropagate_many(
        samples, weights, gradient, w, hidden
    )


def untrained_for_many(rng: np.random.Generator) -> Record:
    """A random evaluation, with the move ordering for two sides."""
    fresh = allocate(multi_network.WEIGHTS)
    fresh["rows"][:] = rng.normal(0, 0.02 * lanes.ONE, fresh["rows"].shape)
    fresh["rows"][multi_network.BIAS] = 0.25 * lanes.ONE
    # At first a side adds to its own rating alone, and in the same way in every seating.
    own = rng.choice((-0.15, 0.15), lanes.WIDTH) * HEAD_ONE
    places = [place for sides in range(2, MAX_SIDES + 1) for place in range(sides)]
    for number, place in enumerate(np.repeat(places, 2)):
        fresh["heads"][number * MAX_SIDES + place] = own
    fresh["policy"][:] = shipped("any-level")["policy"]
    return fresh
