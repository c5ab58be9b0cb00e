"""Which moves to try first: a fitted guess, corrected by what has worked in this search."""

import numpy as np
from numpy.typing import NDArray

from thera_bots.compiling import compiled, inlined
from thera_bots.santorini_search.board import (
    NEIGHBOURS,
    Position,
    around,
    level,
    origin_of,
    site_of,
    steps,
    target_of,
    vacant,
)
from thera_bots.santorini_search.features import DISTANCE
from thera_bots.santorini_search.intrinsics import Record

# A move has three traits: how it climbs, where it goes, and what it builds.
_CLIMB = 0
_APPROACH = _CLIMB + 3 * 3 * 3 * 8 * 8
_BUILD = _APPROACH + 3 * 9 * 9 * 9
_SITES = 4 * 4 * 4 * 3
TRAITS = _BUILD + 3 * 2 * 4 * 2 * _SITES

# Added to the rank of this ply's last refutation, and of the transposition table's move.
_KILLER = 700
_FIRST_MOVE = 1 << 20

_RING = DISTANCE[12].copy()


@inlined
def _levels_near(p: Position, square: int) -> int:
    near: int = NEIGHBOURS[square] & vacant(p)
    code = (near & p.one & ~p.two != 0) * 2 + (near & p.two & ~p.three != 0)
    return code * 2 + (near & p.three != 0)


@inlined
def _highest_near(p: Position, square: int, squares: int) -> int:
    """0 if none of the squares is next to this one, else one more than the highest's level."""
    near: int = NEIGHBOURS[square] & squares
    return (near != 0) + (near & p.one != 0) + (near & p.two != 0)


@inlined
def _closeness(squares: int, origin: int, target: int) -> int:
    near = around(squares)
    far = around(near)
    before = (near >> origin & 1) + (far >> origin & 1)
    return before * 3 + (near >> target & 1) + (far >> target & 1)


@inlined
def describe_sites(p: Position, out: NDArray[np.int64]) -> None:
    """Write the part of a build's trait that is the same whoever builds there."""
    reached = steps(p, p.theirs)
    for square in range(25):
        code = (level(p, square) & 3) * 4 + _highest_near(p, square, p.theirs)
        out[square] = (code * 4 + _highest_near(p, square, reached)) * 3 + _RING[square]


@inlined
def step_traits(p: Position, move: int) -> tuple[int, int]:
    origin, target = origin_of(move), target_of(move)
    partner = p.mine ^ 1 << origin
    climb = (level(p, origin) * 3 + level(p, target)) * 3
    climb += (partner & p.one != 0) + (partner & p.two != 0)
    climb = (climb * 8 + _levels_near(p, origin)) * 8 + _levels_near(p, target)

    top = (p.theirs & p.one != 0) + (p.theirs & p.two != 0)
    leaders = p.theirs & (p.two if top == 2 else p.one if top == 1 else p.theirs)
    approach = (top * 3 + _RING[origin]) * 3 + _RING[target]
    approach = (approach * 9 + _closeness(leaders, origin, target)) * 9
    return _CLIMB + climb, _APPROACH + approach + _closeness(p.theirs ^ leaders, origin, target)


@inlined
def build_trait(p: Position, move: int, sites: NDArray[np.int64]) -> int:
    origin, target, site = origin_of(move), target_of(move), site_of(move)
    code = ((p.one >> target & 1) + (p.two >> target & 1)) * 2 + (site == origin)
    code = (code * 4 + _highest_near(p, site, p.mine ^ 1 << origin)) * 2 + (move >> 15 & 1)
    return int(_BUILD + code * _SITES + sites[site])


@compiled()
def rank_moves(
    w: Record, network: Record, p: Position, ply: int, total: int, first_move: int
) -> None:
    """Put a rank above the 16 bits of each move listed at this ply. `first_move` ranks highest."""
    describe_sites(p, w.sites)
    moves, side = w.moves[ply], ply & 1
    step = step_rank = -1
    for index in range(total):
        move = moves[index]
        if move & 1023 != step:
            step = move & 1023
            climb, approach = step_traits(p, move)
            step_rank = network.policy[climb] + network.policy[approach]
        learned = w.step_history[side, step] + w.move_history[side, move & 0xFFFF]
        learned += w.build_history[side, level(p, site_of(move)), move >> 10 & 63]
        rank = step_rank + network.policy[build_trait(p, move, w.sites)] + (learned * 5 >> 6)
        rank += _KILLER * (move == w.killers[ply]) + _FIRST_MOVE * (move == first_move)
        moves[index] = rank << 16 | move


@inlined
def pick(moves: NDArray[np.int64], tried: int, total: int) -> int:
    """Bring the best of the untried moves to `moves[tried]`, and return it without its rank."""
    best = moves[tried]
    for index in range(np.uint64(tried + 1), np.uint64(total)):
        other = moves[index]
        moves[index], best = min(best, other), max(best, other)
    moves[tried] = best
    return int(best & 0xFFFF)


@inlined
def _update_entry(history: NDArray[np.int16], index: int, bonus: int) -> None:
    """Move an entry towards ±8192, more slowly the nearer it is."""
    history[index] += bonus - (history[index] * abs(bonus) >> 13)


@compiled()
def update_history(w: Record, p: Position, ply: int, tried: int, depth: int) -> None:
    """Remember that the last move tried at this ply was a refutation, and the others were not."""
    side, bonus = ply & 1, min(150 * depth, 1200)
    best = w.moves[ply, tried - 1] & 0xFFFF
    w.killers[ply] = best
    for index in range(tried):
        move = w.moves[ply, index] & 0xFFFF
        change = bonus if move == best else -bonus // 2
        _update_entry(w.move_history[side], move, 2 * change)
        if move == best or move & 1023 != best & 1023:
            _update_entry(w.step_history[side], move & 1023, change)
        if move == best or move >> 10 != best >> 10:
            _update_entry(w.build_history[side, level(p, site_of(move))], move >> 10, change)
