"""What the network sees: each fact about a position selects one row of its first layer.

Self-play on a small machine yields millions of positions, not billions. So besides what
stands where, the network is told what it would be slow to work out: the levels around each
worker, which of them the other side can spoil, and who gets where first.
"""

import numpy as np
from numpy.typing import NDArray

from thera_bots.compiling import inlined
from thera_bots.santorini_search.board import (
    BOARD,
    NEIGHBOURS,
    TWICE,
    Position,
    around,
    steps,
    vacant,
)
from thera_bots.santorini_search.intrinsics import as_int64, count, lowest

# The first row of each family. A worker is of six kinds: two sides by three levels.
BUILDINGS = 0  # Five rows a square. Those for level 0 stay zero.
WORKERS = BUILDINGS + 25 * 5
BIAS = WORKERS + 25 * 6
_NEAR = BIAS + 1
_SAFE = _NEAR + 6 * 4 * 4 * 4 * 3
_PATHS = _SAFE + 6 * 54
_RIVALS = _PATHS + 6 * 2 * 3 * 3 * 3 * 3
_PARTNERS = _RIVALS + 6 * 12 * 12
_TERRITORY = _PARTNERS + 2 * 5 * 15
_UNCONTESTED = _TERRITORY + 2 * 8 * 5 * 4
_PROSPECTS = _UNCONTESTED + 6 * 54
ROWS = _PROSPECTS + 6 * 4 * 4 * 4 * 3

ACTIVE = 4 * 5 + 2 * 4
"""How many rows `list_features` selects."""

HEADS = 9
"""Output layers: one for each pair of the two sides' highest levels."""

_GAPS = [[sorted((abs(a % 5 - b % 5), abs(a // 5 - b // 5))) for b in range(25)] for a in range(25)]
OFFSET = np.array([[far * (far + 1) // 2 + near for near, far in row] for row in _GAPS], np.uint8)
DISTANCE = np.array([[far for _, far in row] for row in _GAPS], np.uint8)

_GRID = np.arange(25).reshape(5, 5)
SYMMETRIES = [np.rot90(side, turns).ravel() for side in (_GRID, _GRID.T) for turns in range(4)]

# A look-up, because LLVM turns `min` in a loop into a branch that is hard to predict.
_CAPPED = np.minimum.outer(np.arange(8), np.arange(32)).astype(np.uint8)


@inlined
def height(p: Position, workers: int) -> int:
    return (workers & p.one != 0) + (workers & p.two != 0)


@inlined
def up_to(limit: int, squares: int) -> int:
    return as_int64(_CAPPED[limit, count(squares)])


@inlined
def level_counts(p: Position, squares: int) -> int:
    """How many of the squares are at each level, roughly, as a number below 54."""
    code = up_to(2, squares & ~p.one) * 3 + up_to(2, squares & p.one & ~p.two)
    return (code * 3 + up_to(2, squares & p.two & ~p.three)) * 2 + (squares & p.three != 0)


@inlined
def rival_code(p: Position, square: int, rival: int) -> int:
    return (as_int64(DISTANCE[square, rival]) - 1) * 3 + height(p, 1 << rival)


@inlined
def _swapped(both: int) -> int:
    return both >> 32 | (both & BOARD) << 32


@inlined
def head(p: Position) -> int:
    return height(p, p.mine) * 3 + height(p, p.theirs)


@inlined
def list_features(p: Position, out: NDArray[np.uint16]) -> None:
    """Write the `ACTIVE` rows that depend on the workers. Each side must have two."""
    free = vacant(p)
    level_0, level_1, level_2 = ~p.one, p.one & ~p.two, p.two & ~p.three

    # Both sides walk at once, one in each half of a word.
    raised, low, walkable = p.one * TWICE, (free & ~p.two) * TWICE, (free & ~p.three) * TWICE
    both = p.mine | p.theirs << 32
    in_one = around(both) & low | around(both & raised) & walkable
    in_two = around(in_one) & low | around(in_one & raised) & walkable
    in_three = around(in_two) & low | around(in_two & raised) & walkable
    in_four = around(in_three) & low | around(in_three & raised) & walkable
    first = in_one & ~_swapped(in_one) | in_two & ~_swapped(in_two)
    first |= in_three & ~_swapped(in_three) | in_four & ~_swapped(in_four)
    built_in_one, built_in_two = around(in_one), around(in_two)

    for side in range(2):
        us, them = 32 * side, 32 - 32 * side
        workers, rivals = both >> us & BOARD, both >> them & BOARD
        rival_a, rival_b = lowest(rivals), lowest(rivals & rivals - 1)
        pair = lowest(workers), lowest(workers & workers - 1)
        for index in range(2):
            square = pair[index]
            kind = side * 3 + height(p, 1 << square)
            near = NEIGHBOURS[square] & free
            at = side * 14 + index * 5
            out[at] = WORKERS + square * 6 + kind

            code = (kind * 4 + up_to(3, near & level_0)) * 4 + up_to(3, near & level_1)
            code = (code * 4 + up_to(3, near & level_2)) * 3 + up_to(2, near & p.three)
            out[at + 1] = _NEAR + code
            out[at + 2] = _SAFE + kind * 54 + level_counts(p, near & ~(built_in_one >> them))

            contested = near & in_one >> them
            onward = steps(p, steps(p, 1 << square)) & ~near
            code = (kind * 2 + (contested & level_0 != 0)) * 3 + up_to(2, contested & level_1)
            code = (code * 3 + up_to(2, contested & level_2)) * 3 + up_to(2, onward & level_1)
            out[at + 3] = _PATHS + code * 3 + up_to(2, onward & level_2)

            a, b = rival_code(p, square, rival_a), rival_code(p, square, rival_b)
            out[at + 4] = _RIVALS + (kind * 12 + min(a, b)) * 12 + max(a, b)

        at = side * 14 + 10
        heights = count(workers & p.one) + count(workers & p.two)
        out[at] = _PARTNERS + (side * 5 + heights) * 15 + OFFSET[pair[0], pair[1]]

        owned = first >> us & BOARD
        code = (side * 8 + up_to(7, owned & level_0)) * 5 + up_to(4, owned & level_1)
        out[at + 1] = _TERRITORY + code * 4 + up_to(3, owned & level_2)

        kind = side * 3 + height(p, workers)
        uncontested = built_in_one >> us & ~(built_in_two >> them) & free
        out[at + 2] = _UNCONTESTED + kind * 54 + level_counts(p, uncontested)

        soon = in_two >> us & BOARD
        level_2_targets = around(p.three & free) & level_2
        code = (kind * 4 + up_to(3, soon & level_1)) * 4 + up_to(3, soon & level_2)
        code = code * 4 + min(count(in_four >> us & BOARD) >> 2, 3)
        out[at + 3] = (
            _PROSPECTS
            + code * 3
            + (soon & level_2_targets != 0)
            + (in_one >> us & level_2_targets != 0)
        )
