"""Whose turn it is among three or four sides, and which moves are worth that turn.

`w.sides` holds each side's workers in order of play, and `w.turn` says whose move it is. A side
that is out has none. In a position, `theirs` holds the workers of all the mover's rivals.
"""

from thera_bots.compiling import called, inlined
from thera_bots.santorini_search.board import (
    BOARD,
    UNLIMITED,
    Position,
    around,
    list_moves,
    play,
    steps,
    winning_squares,
    with_workers,
)
from thera_bots.santorini_search.intrinsics import Record, as_int64
from thera_bots.santorini_search.workspace import MAX_SIDES

Sides = tuple[int, ...]
"""The workers of `MAX_SIDES` sides in order of play, starting with the side to move."""


@inlined
def set_up(w: Record, sides: Sides) -> None:
    w.turn = 0
    for side in range(MAX_SIDES):
        w.sides[side] = sides[side]


@inlined
def next_side(w: Record) -> int:
    side: int = (w.turn + 1) & MAX_SIDES - 1
    while not w.sides[side]:
        side = (side + 1) & MAX_SIDES - 1
    return side


@inlined
def has_won(p: Position) -> bool:
    """Whether the side to move is the last one left, or can climb to level 3."""
    return not p.theirs or winning_squares(p, p.mine) != 0


@inlined
def list_all_moves(w: Record, p: Position) -> int:
    """Write the moves that do not win to `w.moves[1]`, and return their number."""
    board = as_int64(BOARD)
    return list_moves(p, board, board, board, w.moves[1])


@inlined
def list_safe_moves(w: Record, p: Position) -> int:
    """Write to `w.moves[0]` the moves after which the next side cannot climb to level 3."""
    follower = w.sides[next_side(w)]
    threat = winning_squares(p, follower)
    if threat & threat - 1:
        return 0
    blocks = 0 if threat else BOARD & ~(around(follower & p.two) & p.two)
    targets, domes = (around(threat), threat) if threat else (BOARD, BOARD)
    return list_moves(p, targets, blocks, domes, w.moves[0])


@called
def take_turn(w: Record, p: Position, move: int) -> Position:
    """Play a move that does not win, and pass the turn on. Sides that are blocked go out."""
    p = play(p, move)
    w.sides[w.turn] = p.theirs
    everyone = p.mine | p.theirs
    while True:
        w.turn = next_side(w)
        p = with_workers(p, w.sides[w.turn], everyone ^ w.sides[w.turn])
        if has_won(p) or (steps(p, p.mine) and (p.stock == UNLIMITED or list_all_moves(w, p))):
            return p
        everyone, w.sides[w.turn] = p.theirs, 0
