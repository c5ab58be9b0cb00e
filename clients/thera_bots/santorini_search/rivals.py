"""Which of several rivals are hasty: those that keep playing whatever gains most at once.

A search that counts on such a rival to stop a third side is let down, and one that takes a careful
rival for a hasty one is punished. So each rival is judged by its moves in the match. A view has no
history: the moves are worked out from the position that the search's own last move left.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from thera_bots.compiling import called, compiled, inlined
from thera_bots.santorini_search.board import (
    DOME,
    NEIGHBOURS,
    Position,
    around,
    play,
    position_of,
    vacant,
)
from thera_bots.santorini_search.intrinsics import Record, as_int64, count, lowest
from thera_bots.santorini_search.turns import list_all_moves
from thera_games.grid import squares_in
from thera_games.santorini.actions import Move
from thera_games.santorini.rules import SantoriniState, SantoriniView

Scores = tuple[int, ...]
"""The evidence that each side is hasty, by its number."""

HASTY = 2
"""The score from which a side counts as hasty."""
_FOR, _AGAINST = 1, -2
_MAX_SCORE = 4
"""So that two careful moves undo any run of hasty ones."""


class _AfterOwnMove(NamedTuple):
    state: SantoriniState
    mover: int
    scores: Scores


# The positions after this process's latest moves, from all of its matches.
_recent: deque[_AfterOwnMove] = deque(maxlen=256)


@inlined
def _gain(p: Position, move: int) -> int:
    """What a move is worth at a glance: height, then who can step up, then room."""
    p = play(p, move)
    mover, others, free = p.theirs, p.mine, vacant(p)
    total = 50 * (count(mover & p.one) + count(mover & p.two))
    total += count(NEIGHBOURS[lowest(mover)] & free)
    total += count(NEIGHBOURS[lowest(mover & mover - 1)] & free)
    low = around(free & p.one & ~p.two) & ~p.one
    middle = around(free & p.two & ~p.three) & p.one & ~p.two
    high = around(free & p.three) & p.two
    total += 10 * (count(mover & low) - count(others & low))
    total += 20 * (count(mover & middle) - count(others & middle))
    return total + 30 * count(mover & high) - 5000 * count(others & high)


@called
def list_gains(w: Record, p: Position, row: int, total: int) -> int:
    """Write to `w.moves[2]` the gain of each move in `w.moves[row]`, and return the highest."""
    most = -(1 << 30)
    for index in range(total):
        w.moves[2, index] = _gain(p, w.moves[row, index] & 0xFFFF)
        most = max(most, w.moves[2, index])
    return most


@compiled()
def _evidence(w: Record, p: Position, move: int) -> int:
    most = list_gains(w, p, as_int64(1), list_all_moves(w, p))
    return _FOR if _gain(p, move) == most else _AGAINST


def _moves_towards(state: SantoriniState, view: SantoriniView) -> Iterator[Move]:
    """The legal moves that put the mover's workers, and a piece, where the view has them."""
    assert state.to_move is not None
    old, new = (set(each.sides[state.to_move].workers) for each in (state, view))
    if len(old & new) != 1:
        return
    (origin,), (target,), legal = old - new, new - old, state.legal_ids()
    if not NEIGHBOURS[origin] >> target & 1:
        return
    for site in squares_in(int(NEIGHBOURS[target])):
        higher = view.buildings.levels[site] > state.buildings.levels[site]
        if higher or view.buildings.domes >> site & 1:
            move = Move(origin, target, site, not higher)
            if move.id in legal:
                yield move


def _replay(
    w: Record, state: SantoriniState, view: SantoriniView, scores: Scores
) -> Iterator[Scores]:
    """The scores after each way in which the rivals could have led from the state to the view."""
    if state.to_move == view.to_move:
        if (state.buildings, state.sides) == (view.buildings, view.sides):
            yield scores
    elif (side := state.to_move) is not None:
        for move in _moves_towards(state, view):
            code = move.origin | move.target << 5 | (move.build or 0) << 10 | DOME * move.dome
            score = scores[side] + _evidence(w, position_of(state.view(None)), code)
            after = (*scores[:side], min(score, _MAX_SCORE), *scores[side + 1 :])
            yield from _replay(w, state.play(move), view, after)


def judge(w: Record, view: SantoriniView) -> Scores:
    """The scores, if a remembered position leads to the view in one round. Otherwise zeros."""
    assert view.to_move is not None
    own = view.sides[view.to_move]
    for state, mover, scores in reversed(_recent.copy()):
        same = mover == view.to_move and state.sides[mover] == own
        if not same or state.variant.rules != view.rules:
            continue
        # Where it is unclear who built what, the hastiest reading is taken.
        if found := max(_replay(w, state, view, scores), key=sum, default=None):
            return found
    return (0,) * len(view.sides)


def remember(view: SantoriniView, move: Move, scores: Scores) -> None:
    assert view.to_move is not None
    _recent.append(_AfterOwnMove(view.sample().play(move), view.to_move, scores))
