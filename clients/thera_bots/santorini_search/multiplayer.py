"""Alpha-beta for three or four sides, on the assumption that all the others play against us.

`w.sides[ply]` holds each side's workers in order of play, ours first. A side that is out has none.
"""

from thera_bots.compiling import compiled, inlined
from thera_bots.santorini_search.board import (
    BOARD,
    Position,
    list_moves,
    play,
    winning_move,
    winning_squares,
    with_workers,
)
from thera_bots.santorini_search.intrinsics import Record, as_int64, recurse
from thera_bots.santorini_search.network import MAX_EVALUATION, evaluate, sum_buildings
from thera_bots.santorini_search.ordering import pick, rank_moves, update_history
from thera_bots.santorini_search.workspace import (
    NEVER,
    PROVEN,
    WIN,
    extend_line,
    set_result,
    visit,
)

_MOVES_PER_PLY = 12
"""How many moves are tried for each ply of depth left, unless they all lose."""


@inlined
def _evaluate_against_rivals(w: Record, network: Record, p: Position, turn: int, ply: int) -> int:
    """Our score against each rival alone, with the rest taken for domes. The worst counts most."""
    ours = w.sides[ply, 0]
    worst, total, rivals = MAX_EVALUATION, 0, 0
    for side in range(1, 4):
        theirs = w.sides[ply, side]
        if not theirs:
            continue
        they_start = 0 < turn <= side
        if they_start and winning_squares(p, theirs):
            return -MAX_EVALUATION
        rest = (p.mine | p.theirs) ^ ours ^ theirs
        mine = theirs if they_start else ours
        one, two, three, domes = p.one | rest, p.two | rest, p.three | rest, p.domes | rest
        pair = Position(one, two, three, domes, mine, ours ^ theirs ^ mine, p.stock, p.low_domes)
        sum_buildings(w, network, pair, ply)
        score = evaluate(w, network, pair, ply) * (-1 if they_start else 1)
        worst, total, rivals = min(worst, score), total + score, rivals + 1
    return (worst + total // rivals) // 2


@compiled()
def search(
    w: Record, network: Record, p: Position, turn: int, depth: int, alpha: int, beta: int, ply: int
) -> int:
    """Our score with side `turn` to move. At the root, `w.line[0]` is tried first."""
    if visit(w, ply):
        return 0
    sides = w.sides[ply]
    everyone = sides[0] | sides[1] | sides[2] | sides[3]
    while True:
        if everyone == sides[0]:
            return WIN - ply
        p = with_workers(p, sides[turn], everyone ^ sides[turn])
        sign = -1 if turn else 1
        if winning_squares(p, p.mine):
            w.lines[ply, 0], w.line_lengths[ply] = winning_move(p), 1
            if ply == 0:
                set_result(w, WIN - 1, depth)
            return sign * (WIN - ply - 1)
        total = list_moves(p, BOARD, BOARD, BOARD, w.moves[ply])
        if total:
            break
        if turn == 0:
            return ply - WIN
        everyone, sides[turn], turn = p.theirs, 0, (turn + 1) & 3
    if depth == 0:
        return _evaluate_against_rivals(w, network, p, turn, ply)

    rank_moves(w, network, p, ply, total, 0 if ply else as_int64(w.line[0]))
    best = -WIN  # For the side to move.
    for tried in range(total):
        if ply and tried >= _MOVES_PER_PLY * depth and best > -MAX_EVALUATION:
            break
        move = pick(w.moves[ply], tried, total)
        after = play(p, move)
        for side in range(4):
            w.sides[ply + 1, side] = after.theirs if side == turn else sides[side]
        score = recurse(w, network, after, (turn + 1) & 3, depth - 1, alpha, beta, ply + 1)
        if w.stopped:
            return 0
        if sign * score > best:
            best = sign * score
            extend_line(w, ply, move)
            # A loss that takes the others' joint effort is no reason to give up a sound move.
            if ply == 0 and (score > -PROVEN or depth == 1):
                set_result(w, score, depth)
            alpha, beta = (alpha, min(beta, score)) if turn else (max(alpha, score), beta)
            if alpha >= beta:
                update_history(w, p, ply, tried + 1, depth)
                break
    return sign * best


def think(w: Record, network: Record, p: Position, sides: list[int], max_depth: int) -> None:
    """Deepen until a limit is met, and leave the result in `w`. There must be a legal move."""
    w["sides"][0] = [*sides, 0][:4]
    w["nodes"], w["stopped"], w["line"][0] = 0, False, 0
    # The first ply is searched whatever the limits, as there is no move without it.
    deadline, w["deadline"] = w["deadline"], NEVER
    for depth in range(1, max_depth + 1):
        score = search(w, network, p, 0, depth, -WIN, WIN, 0)
        w["deadline"] = deadline
        if w["stopped"] or abs(score) >= PROVEN:
            return
