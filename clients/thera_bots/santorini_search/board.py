"""The rules on bitboards.

A set of squares is an integer with bit `file + 5 * rank` for each. A move is
`origin | target << 5 | site << 10`, plus `DOME` if a dome is built. The site is the
square built on. A winning move builds nothing, and has its target for a site.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thera_bots.compiling import called, compiled, inlined
from thera_bots.santorini_search.intrinsics import count, lowest
from thera_games.grid import mask_of
from thera_games.santorini.actions import Move
from thera_games.santorini.rules import SantoriniView

BOARD = (1 << 25) - 1
DOME = 1 << 15
NO_MOVE = 0
MAX_MOVES = 2 * 8 * 8 * 2

# `stock` has a byte for each kind of piece left: blocks for levels 1, 2 and 3, then domes.
UNLIMITED = 0x7F7F7F7F

# `around` also works on two sets at once, the second shifted by 32 bits.
TWICE = 1 | 1 << 32
_FILE_A = 0x108421
_NOT_FILE_A = (BOARD & ~_FILE_A) * TWICE
_NOT_FILE_E = (BOARD & ~(_FILE_A << 4)) * TWICE

NEIGHBOURS = np.array(
    [
        sum(1 << b for b in range(25) if max(abs(a % 5 - b % 5), abs(a // 5 - b // 5)) == 1)
        for a in range(25)
    ]
)


class Position(NamedTuple):
    """The board as the side to move sees it.

    `one`, `two` and `three` hold the squares at that level or above. A domed square counts as
    level 4, since what lies under a dome matters only to the stock.
    """

    one: int
    two: int
    three: int
    domes: int
    mine: int
    theirs: int
    stock: int
    low_domes: int
    """The squares that may take a dome below level 3: all, or none."""


@inlined
def origin_of(move: int) -> int:
    return move & 31


@inlined
def target_of(move: int) -> int:
    return move >> 5 & 31


@inlined
def site_of(move: int) -> int:
    return move >> 10 & 31


@inlined
def around(squares: int) -> int:
    """The squares, and all that are next to one."""
    wide = squares | (squares << 1 & _NOT_FILE_A) | (squares >> 1 & _NOT_FILE_E)
    return (wide | wide << 5 | wide >> 5) & BOARD * TWICE


@inlined
def level(p: Position, square: int) -> int:
    low = (p.one >> square & 1) + (p.two >> square & 1)
    return low + (p.three >> square & 1) + (p.domes >> square & 1)


@inlined
def vacant(p: Position) -> int:
    return BOARD & ~(p.domes | p.mine | p.theirs)


@inlined
def steps(p: Position, workers: int) -> int:
    """Where the workers can move without winning."""
    return (around(workers) & ~p.two | around(workers & p.one) & ~p.three) & vacant(p)


@inlined
def winning_squares(p: Position, workers: int) -> int:
    """Where the workers can move and win."""
    return around(workers & p.two) & p.three & ~p.domes


@inlined
def winning_move(p: Position) -> int:
    """One of the winning moves. There must be one."""
    target = lowest(winning_squares(p, p.mine))
    return lowest(NEIGHBOURS[target] & p.mine & p.two) | target << 5 | target << 10


@inlined
def block_sites(p: Position) -> int:
    """The squares whose next block is in stock."""
    sites = ~p.one if p.stock & 0xFF else 0
    sites |= p.one & ~p.two if p.stock & 0xFF00 else 0
    return sites | (p.two & ~p.three if p.stock & 0xFF0000 else 0)


@inlined
def dome_sites(p: Position) -> int:
    return p.three | p.low_domes if p.stock >> 24 else 0


@called
def list_moves(p: Position, targets: int, blocks: int, domes: int, out: NDArray[np.int64]) -> int:
    """Write the moves that do not win, end on `targets`, and build on `blocks` or `domes`.

    Returns their number. Moves that share their step are adjacent.
    """
    blocks &= block_sites(p)
    domes &= dome_sites(p)
    total = 0
    workers = p.mine
    while workers:
        origin = lowest(workers)
        workers &= workers - 1
        free = vacant(p) | 1 << origin
        reached = steps(p, 1 << origin) & targets
        while reached:
            target = lowest(reached)
            reached &= reached - 1
            near = NEIGHBOURS[target] & free
            # Dome sites lie 32 bits up, which is where a site's field overflows into `DOME`.
            sites = near & blocks | (near & domes) << 32
            while sites:
                out[total] = origin | target << 5 | lowest(sites) << 10
                total += 1
                sites &= sites - 1
    return total


@inlined
def with_workers(p: Position, mine: int, theirs: int) -> Position:
    return Position(p.one, p.two, p.three, p.domes, mine, theirs, p.stock, p.low_domes)


@inlined
def play(p: Position, move: int) -> Position:
    """The position after a move that does not win, as the other side sees it."""
    site = 1 << site_of(move)
    dome = site if move & DOME else 0
    stock = p.stock
    if stock != UNLIMITED:
        stock -= 1 << 8 * (3 if dome else level(p, site_of(move)))
    return Position(
        p.one | site,
        p.two | p.one & site | dome,
        p.three | p.two & site | dome,
        p.domes | dome,
        p.theirs,
        p.mine ^ (1 << origin_of(move) | 1 << target_of(move)),
        stock,
        p.low_domes,
    )


@compiled()
def legal_moves(p: Position, out: NDArray[np.int64]) -> int:
    """Write every legal move, the winning ones last, and return their number."""
    total = list_moves(p, BOARD, BOARD, BOARD, out)
    for origin in range(25):
        targets = winning_squares(p, p.mine & 1 << origin)
        for _ in range(count(targets)):
            out[total] = origin | lowest(targets) << 5 | lowest(targets) << 10
            total += 1
            targets &= targets - 1
    return total


def position_of(view: SantoriniView) -> Position:
    one, two, three = (above | view.buildings.domes for above in view.buildings.above[:3])
    mine, *others = sides_in_turn(view)
    stock = int.from_bytes(bytes(view.pieces_left), "little") if view.pieces_left else UNLIMITED
    low_domes = BOARD if ("domes", "any-level") in view.rules.options else 0
    return Position(one, two, three, view.buildings.domes, mine, sum(others), stock, low_domes)


def action_of(move: int) -> Move:
    origin, target, site = move & 31, move >> 5 & 31, move >> 10 & 31
    return Move(origin, target, None if site == target else site, bool(move & DOME))


def turn_order(view: SantoriniView) -> list[int]:
    """The numbers of the sides that are still in, starting with the side to move."""
    assert view.to_move is not None
    order = ((view.to_move + later) % len(view.sides) for later in range(len(view.sides)))
    return [side for side in order if not view.sides[side].out]


def sides_in_turn(view: SantoriniView) -> list[int]:
    return [mask_of(view.sides[side].workers) for side in turn_order(view)]
