"""The network for three or four sides, which gives each side's chances in a position.

Its inputs are the facts of `features`, with all the rivals taken together and then each alone. A
fact selects one row, and none changes when the board is turned or mirrored.

Every side passes through the same hidden layer, and adds to the rating of every side, since one
side's threat costs most to the side that must stop it. The chances are the ratings' softmax.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from thera_bots.compiling import called, compiled, inlined
from thera_bots.santorini_search import lanes
from thera_bots.santorini_search.board import (
    NEIGHBOURS,
    Position,
    around,
    steps,
    vacant,
    winning_squares,
)
from thera_bots.santorini_search.features import OFFSET, height, level_counts, rival_code, up_to
from thera_bots.santorini_search.intrinsics import Record, as_int64, count, lowest
from thera_bots.santorini_search.network import HEAD_ONE, LOGIT, read
from thera_bots.santorini_search.ordering import TRAITS
from thera_bots.santorini_search.workspace import MAX_SIDES, draw

_SEATINGS = 2 * (2 + 3 + 4)
"""The dome rule, the number of sides, and how many of them move before this one."""

# The first row of each family. A worker is of three kinds, by its level. A rival is of six: it
# moves just after this side, just before it or neither, and has its next turn first or not.
BIAS = 0
_SEATING = BIAS + 1
_PROGRESS = _SEATING + _SEATINGS * 5 * 3
_PARTNERS = _PROGRESS + 2 * 8 * 6 * 4
_TERRITORY = _PARTNERS + 5 * 15
_UNCONTESTED = _TERRITORY + 3 * 6 * 4 * 3
_PROSPECTS = _UNCONTESTED + 3 * 54
_ROOM = _PROSPECTS + 3 * 4 * 4 * 3
_SQUARE = _ROOM + 2 * 6 * 8 * 3
_NEAR = _SQUARE + 3 * 6 * 8
_SAFE = _NEAR + 3 * 4 * 4 * 4 * 3
_PATHS = _SAFE + 3 * 2 * 54
_RIVAL = _PATHS + 3 * 2 * 3 * 3 * 3 * 3
_SPOILED = _RIVAL + 3 * 6 * 78
ROWS = _SPOILED + 3 * 6 * 54

HEADS = _SEATINGS * MAX_SIDES
"""Output layers: from a side in each seating, one to the rating of every side."""

WEIGHTS = np.dtype(
    [
        ("rows", np.int16, (ROWS, lanes.WIDTH)),
        ("heads", np.int16, (HEADS, lanes.WIDTH)),
        ("policy", np.int16, TRAITS),
    ],
    align=True,
)


@cache
def shipped() -> Record:
    """One set serves both dome rules. All threads share it, and none writes to it."""
    return read(Path(__file__).with_name("multiplayer.npz"), WEIGHTS)


@inlined
def seating(p: Position, sides: int, place: int) -> int:
    return (sides * (sides - 1) // 2 - 1 + place) * 2 + (p.low_domes & 1)


@called
def find_reach(w: Record, p: Position) -> int:
    """Fill `w.reach` for the sides that are in, starting with the mover. Returns their number."""
    sides = 0
    for later in range(MAX_SIDES):
        side = (w.turn + later) & MAX_SIDES - 1
        if w.sides[side]:
            reach = w.reach[sides]
            reach.side, reach.workers = side, w.sides[side]
            reach.in_one = steps(p, reach.workers)
            reach.in_two = steps(p, reach.in_one) | reach.in_one
            reach.in_three = steps(p, reach.in_two) | reach.in_two
            reach.builds, reach.builds_in_two = around(reach.in_one), around(reach.in_two)
            sides += 1
    return sides


@called
def list_features(w: Record, p: Position, sides: int, place: int, out: NDArray[np.uint16]) -> int:
    """Write the rows of the side at this place in `w.reach`, and return their number."""
    us, free = w.reach[place], vacant(p)
    level_0, level_1, level_2 = ~p.one, p.one & ~p.two, p.two & ~p.three
    in_one = in_two = in_three = builds = builds_in_two = builds_first = 0
    for other in range(sides):
        if other != place:
            them = w.reach[other]
            in_one, in_two = in_one | them.in_one, in_two | them.in_two
            in_three, builds = in_three | them.in_three, builds | them.builds
            builds_in_two |= them.builds_in_two
            builds_first |= them.builds if other < place else 0

    top, low_domes = height(p, us.workers), p.low_domes & 1
    pair = lowest(us.workers), lowest(us.workers & us.workers - 1)
    heights = count(us.workers & p.one) + count(us.workers & p.two)
    threats = up_to(2, winning_squares(p, us.workers))
    out[0] = BIAS
    out[1] = _SEATING + (seating(p, sides, place) * 5 + heights) * 3 + threats
    code = (low_domes * 8 + min(count(p.domes) >> 1, 7)) * 6 + min(count(free & p.one) >> 1, 5)
    out[2] = _PROGRESS + code * 4 + up_to(3, free & p.two)
    out[3] = _PARTNERS + heights * 15 + OFFSET[pair[0], pair[1]]
    owned = us.in_one & ~in_one | us.in_two & ~in_two | us.in_three & ~in_three
    code = (top * 6 + up_to(5, owned & level_0)) * 4 + up_to(3, owned & level_1)
    out[4] = _TERRITORY + code * 3 + up_to(2, owned & level_2)
    out[5] = _UNCONTESTED + top * 54 + level_counts(p, us.builds & ~builds_in_two & free)
    perches = around(p.three & free) & level_2
    code = (top * 4 + up_to(3, us.in_two & level_1)) * 4 + up_to(3, us.in_two & level_2)
    out[6] = _PROSPECTS + code * 3 + (us.in_two & perches != 0) + (us.in_one & perches != 0)
    code = (low_domes * 6 + up_to(5, us.in_one)) * 8 + up_to(7, us.in_three)
    out[7] = _ROOM + code * 3 + up_to(2, us.in_one & ~(in_one | builds))

    total = 8
    for index in range(2):
        square = pair[index]
        kind, near = height(p, 1 << square), NEIGHBOURS[square] & free
        reached = steps(p, 1 << square)
        out[total] = _SQUARE + (kind * 6 + as_int64(OFFSET[12, square])) * 8 + up_to(7, reached)
        code = (kind * 4 + up_to(3, near & level_0)) * 4 + up_to(3, near & level_1)
        code = (code * 4 + up_to(3, near & level_2)) * 3 + up_to(2, near & p.three)
        out[total + 1] = _NEAR + code
        out[total + 2] = _SAFE + kind * 54 + level_counts(p, near & ~builds)
        out[total + 3] = _SAFE + (3 + kind) * 54 + level_counts(p, near & ~builds_first)
        contested, onward = near & in_one, steps(p, reached) & ~near
        code = (kind * 2 + (contested & level_0 != 0)) * 3 + up_to(2, contested & level_1)
        code = (code * 3 + up_to(2, contested & level_2)) * 3 + up_to(2, onward & level_1)
        out[total + 4] = _PATHS + code * 3 + up_to(2, onward & level_2)
        total += 5
        for later in range(1, sides):
            first = place + later >= sides
            them = w.reach[place + later - sides * first]
            code = (kind * 3 + (2 if later == sides - 1 else later - 1)) * 2 + first
            a = rival_code(p, square, lowest(them.workers))
            b = rival_code(p, square, lowest(them.workers & them.workers - 1))
            out[total] = _RIVAL + code * 78 + (max(a, b) * (max(a, b) + 1) >> 1) + min(a, b)
            out[total + 1] = _SPOILED + code * 54 + level_counts(p, near & ~them.builds)
            total += 2
    return total


@inlined
def rate_to_chances(w: Record) -> None:
    """Turn the ratings in `w.chances` into chances. A side that is out has none."""
    total = 0.0
    for side in range(MAX_SIDES):
        w.chances[side] = math.exp(w.chances[side]) if w.sides[side] else 0
        total += w.chances[side]
    for side in range(MAX_SIDES):
        w.chances[side] /= total


@compiled()
def evaluate(w: Record, network: Record, p: Position) -> None:
    """Set `w.chances`, for the workers in `w.sides` with side `w.turn` to move."""
    sides, rows = find_reach(w, p), w.side_features[0]
    for side in range(MAX_SIDES):
        w.chances[side] = draw(w, w.noise) / LOGIT
    for place in range(sides):
        active = list_features(w, p, sides, place, rows)
        total = lanes.load(network.rows, rows[0])
        for index in range(1, active):
            total = lanes.add(total, lanes.load(network.rows, rows[index]))
        for rated in range(sides):
            head = lanes.load(network.heads, seating(p, sides, place) * MAX_SIDES + rated)
            output = lanes.activate(total, head)
            w.chances[w.reach[rated].side] += output / (lanes.ONE * lanes.ONE * HEAD_ONE)
    rate_to_chances(w)
