"""All that one search writes to: its stacks, its limits and its transposition table."""

from typing import Any

import numpy as np

from thera_bots.compiling import inlined
from thera_bots.santorini_search import features, lanes
from thera_bots.santorini_search.board import MAX_MOVES, Position
from thera_bots.santorini_search.intrinsics import Record, monotonic_ns

MAX_PLY = 104
"""More than any line of play: every move builds, and the board holds 100 pieces."""

WIN = 30_000
"""The score for having won. A win in n plies scores n less."""
PROVEN = WIN - 2 * MAX_PLY
NEVER = 2**62

LOWER, UPPER, EXACT = 1, 2, 3
_SLOTS = 1 << 20
_ENTRY = np.dtype(
    [
        ("key", np.int64),
        ("move", np.uint16),
        ("score", np.int16),
        ("evaluation", np.int16),
        ("depth", np.int8),
        ("bound_and_age", np.uint8),
    ]
)

MAX_SIDES = 4
# The squares of a side's workers, and where they can stand or build within so many moves.
_REACH = np.dtype(
    [
        (name, np.int64)
        for name in ("side", "workers", "in_one", "in_two", "in_three", "builds", "builds_in_two")
    ]
)

FIELDS = np.dtype(
    [
        ("buildings", np.int16, (MAX_PLY, lanes.WIDTH)),
        ("table", _ENTRY, _SLOTS),
        ("moves", np.int64, (MAX_PLY, MAX_MOVES)),
        ("sites", np.int64, 25),
        ("features", np.uint16, features.ACTIVE),
        ("played", np.int64, MAX_PLY),
        ("killers", np.int64, MAX_PLY),
        ("step_history", np.int16, (2, 1 << 10)),
        ("build_history", np.int16, (2, 4, 1 << 6)),
        ("move_history", np.int16, (2, 1 << 16)),
        ("lines", np.uint16, (MAX_PLY, MAX_PLY)),
        ("line_lengths", np.int64, MAX_PLY),
        ("age", np.int64),
        # For three or four sides.
        ("sides", np.int64, MAX_SIDES),
        ("turn", np.int64),
        ("reach", _REACH, MAX_SIDES),
        ("side_features", np.uint16, (MAX_SIDES, 32)),
        ("chances", np.float64, MAX_SIDES),
        ("tree_size", np.int64),
        ("path", np.int64, MAX_PLY),
        # Set by the caller.
        ("deadline", np.int64),
        ("max_nodes", np.int64),
        ("salt", np.int64),
        ("noise", np.int64),
        ("hasty", np.int64),  # A bit for each of `sides`.
        # The result.
        ("nodes", np.int64),
        ("stopped", np.bool_),
        ("depth", np.int64),
        ("score", np.int64),
        ("line", np.uint16, MAX_PLY),
        ("line_length", np.int64),
    ],
    align=True,
)


def allocate(fields: np.dtype[Any]) -> Record:
    """A zeroed record that starts on a cache line."""
    memory = np.zeros(fields.itemsize + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + fields.itemsize].view(fields)[0]


@inlined
def visit(w: Record, ply: int) -> bool:
    """Count a node, and say whether the search must stop."""
    w.nodes += 1
    w.line_lengths[ply] = 0
    if w.nodes & 63 == 0 and (w.nodes >= w.max_nodes or monotonic_ns() >= w.deadline):
        w.stopped = True
    return bool(w.stopped)


@inlined
def extend_line(w: Record, ply: int, move: int) -> None:
    """Make this ply's best line the move, followed by the next ply's."""
    w.lines[ply, 0] = move
    for index in range(w.line_lengths[ply + 1]):
        w.lines[ply, index + 1] = w.lines[ply + 1, index]
    w.line_lengths[ply] = w.line_lengths[ply + 1] + 1


@inlined
def set_result(w: Record, score: int, depth: int) -> None:
    """Make the root's best line the result."""
    w.score, w.depth, w.line_length = score, depth, w.line_lengths[0]
    for index in range(w.line_length):
        w.line[index] = w.lines[0, index]


@inlined
def _mix(word: int) -> int:
    word = (word ^ (word >> 32 & 0xFFFFFFFF)) * 0x2545F4914F6CDD1D
    word = (word ^ (word >> 29 & 0x7FFFFFFFF)) * 0x5851F42D4C957F2D
    return word ^ (word >> 32 & 0xFFFFFFFF)


@inlined
def draw(w: Record, limit: int) -> int:
    """A random number below the limit. The salt is the generator's state."""
    w.salt += 1
    return (_mix(w.salt) & 0xFFFFFFFF) * limit >> 32


@inlined
def key_of(w: Record, p: Position) -> int:
    """A hash of the position and its rules, so that one table serves any match."""
    buildings = _mix((p.one ^ p.three | (p.two ^ p.domes) << 32) ^ w.salt)
    rules = _mix(p.domes | p.stock << 26 | (p.low_domes & 1) << 25)
    return _mix(buildings + 3 * rules + (p.mine | p.theirs << 32))


@inlined
def find_entry(w: Record, key: int) -> Record:
    """The key's entry in the table, or else the less useful of the two that it may replace."""
    slot = key & _SLOTS - 2
    first, second = w.table[slot], w.table[slot + 1]
    if first.key == key:
        return first
    if second.key == key:
        return second
    first_worth = first.depth + 128 * (first.bound_and_age >> 2 == w.age)
    second_worth = second.depth + 128 * (second.bound_and_age >> 2 == w.age)
    return first if first_worth <= second_worth else second


@inlined
def from_root(score: int, plies: int) -> int:
    """A proven score as seen from `plies` nearer the root. The table counts from the node."""
    return score - plies if score >= PROVEN else score + plies if score <= -PROVEN else score
