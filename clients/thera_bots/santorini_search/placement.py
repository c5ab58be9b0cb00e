"""Where to put a worker before the first turn."""

import random
import time
from functools import cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from thera_bots.compiling import compiled
from thera_bots.santorini_search import multi_network
from thera_bots.santorini_search.board import BOARD, UNLIMITED, Position
from thera_bots.santorini_search.features import DISTANCE, SYMMETRIES
from thera_bots.santorini_search.intrinsics import Record, as_int64, count
from thera_bots.santorini_search.network import LOGIT, evaluate, shipped, sum_buildings
from thera_bots.santorini_search.workspace import FIELDS, MAX_SIDES, allocate
from thera_games.grid import mask_of

_TOLERANCE = LOGIT // 40
"""Placements this near the best are chosen among, for variety."""
_CHANCE_TOLERANCE = 0.005
"""The same, among three or four sides."""
_GUESSES = 24


@compiled()
def _evaluate_all(w: Record, network: Record, out: NDArray[np.float32]) -> None:
    ply = as_int64(0)
    sum_buildings(w, network, Position(0, 0, 0, 0, 0, 0, UNLIMITED, 0), ply)
    for a in range(25):
        for b in range(a):
            for c in range(25):
                for d in range(c):
                    p = Position(0, 0, 0, 0, 1 << a | 1 << b, 1 << c | 1 << d, UNLIMITED, 0)
                    if count(p.mine | p.theirs) == 4:
                        score = evaluate(w, network, p, ply)
                        out[a, b, c, d] = out[a, b, d, c] = score
                        out[b, a, c, d] = out[b, a, d, c] = score


@cache
def minimax(domes: str, teams: bool) -> list[NDArray[np.float32]]:
    """The first side's score after one to four placements, by the squares in order of placing.

    It is NaN where a square is used twice.
    """
    scores = np.full((25,) * 4, np.nan, np.float32)
    _evaluate_all(allocate(FIELDS), shipped(domes), scores)
    scores = np.mean([scores[np.ix_(*[image] * 4)] for image in SYMMETRIES], axis=0)
    tables = [scores.transpose(0, 2, 1, 3) if teams else scores]
    for placed in (3, 2, 1):
        best = np.fmax if _is_first_side(placed, teams) else np.fmin
        tables.insert(0, best.reduce(tables[0], axis=-1))
    return tables


def _is_first_side(placed: int, teams: bool) -> bool:
    return placed % 2 == 0 if teams else placed < 2


def for_two_sides(
    domes: str, teams: bool, placed: list[int], rng: random.Random
) -> tuple[int, int]:
    """The square to take after those `placed`, in order, and its score for the taker."""
    sign = 1 if _is_first_side(len(placed), teams) else -1
    scores = sign * minimax(domes, teams)[len(placed)][tuple(placed)]
    square = rng.choice(np.flatnonzero(scores >= np.nanmax(scores) - _TOLERANCE).tolist())
    return square, int(scores[square])


def for_many_sides(
    w: Record, domes: str, placed: list[tuple[int, ...]], mover: int, rng: random.Random
) -> tuple[int, list[float]]:
    """The square for side `mover`, and each side's chances after it. `placed` has their workers.

    Each free square is judged in the same few guesses at where the other workers will go.
    """
    free = [square for square in range(25) if all(square not in side for side in placed)]
    low_domes = BOARD if domes == "any-level" else 0
    totals = np.zeros((len(free), MAX_SIDES))
    guesses = w["turn"] = w["noise"] = 0
    while not guesses or (guesses < _GUESSES and time.monotonic_ns() < w["deadline"]):
        central_first = sorted(free, key=lambda square: DISTANCE[12, square] + 2 * rng.random())
        for total, square in zip(totals, free, strict=True):
            guess = (other for other in central_first if other != square)
            sides = [0] * MAX_SIDES
            for side, workers in enumerate(placed):
                known = (*workers, square) if side == mover else workers
                sides[side] = mask_of([*known, *islice(guess, 2 - len(known))])
            w["sides"] = sides
            p = Position(0, 0, 0, 0, sides[0], sum(sides[1:]), UNLIMITED, low_domes)
            multi_network.evaluate(w, multi_network.shipped(), p)
            total += w["chances"]
        guesses += 1
    chances = totals / guesses
    good = np.flatnonzero(chances[:, mover] >= chances[:, mover].max() - _CHANCE_TOLERANCE)
    choice = rng.choice(good.tolist())
    return free[choice], chances[choice].tolist()
