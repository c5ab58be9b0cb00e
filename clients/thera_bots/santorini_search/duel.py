"""Alpha-beta for two sides.

The search prunes freely by the network's scores, but never in a way that could invent a
forced result: a score beyond `PROVEN` means that every defence was tried.
"""

import numpy as np

from thera_bots.compiling import called, compiled, inlined
from thera_bots.santorini_search import lanes
from thera_bots.santorini_search.board import (
    BOARD,
    DOME,
    MAX_MOVES,
    NO_MOVE,
    Position,
    around,
    legal_moves,
    level,
    list_moves,
    play,
    site_of,
    steps,
    winning_move,
    winning_squares,
    with_workers,
)
from thera_bots.santorini_search.intrinsics import Record, as_int64, recurse
from thera_bots.santorini_search.network import LOGIT, add_building, evaluate, sum_buildings
from thera_bots.santorini_search.ordering import pick, rank_moves, update_history
from thera_bots.santorini_search.workspace import (
    EXACT,
    LOWER,
    PROVEN,
    UPPER,
    WIN,
    extend_line,
    find_entry,
    from_root,
    key_of,
    set_result,
    visit,
)

MAX_DEPTH = 60
_UNKNOWN = -WIN - 1

_THREAT_PLIES = 4
"""How far beyond the horizon new threats are made."""
_WINDOW = LOGIT // 4
"""How far from the last depth's score the next is first looked for."""

# In plies, by depth and by the number of moves already tried.
_REDUCTIONS = (0.5 + 0.55 * np.outer(*np.log([np.arange(1, 65)] * 2))).astype(np.int8)


@inlined
def _descend(w: Record, network: Record, p: Position, move: int, ply: int) -> Position:
    old = level(p, site_of(move))
    add_building(w, network, ply, site_of(move), old, 4 if move & DOME else old + 1)
    w.played[ply] = move
    return play(p, move)


@inlined
def _null_move(w: Record, p: Position, ply: int) -> Position:
    lanes.store(w.buildings, ply + 1, lanes.load(w.buildings, ply))
    w.played[ply] = NO_MOVE
    return with_workers(p, p.theirs, p.mine)


@inlined
def _margin(depth: int) -> int:
    """A lead that a search of this depth seldom overturns."""
    return 40 + 70 * depth


@inlined
def _max_moves(depth: int, shortfall: int) -> int:
    """How many moves are worth trying, if the position seems that far below what is needed."""
    moves = 4 + 2 * depth * depth
    return moves // 2 if shortfall > 120 * depth else moves


@inlined
def _reduction(depth: int, tried: int, principal: bool, after: Position) -> int:
    """How many plies less a late move gets, until it proves to be good."""
    if tried < 2:
        return 0
    threatens = winning_squares(after, after.theirs) != 0
    plies = as_int64(_REDUCTIONS[depth - 1, min(tried, 63)]) - principal - threatens
    return max(0, min(plies, depth - 1))


@inlined
def _immediate_score(w: Record, p: Position, ply: int) -> int:
    """The score, if the game ends within two plies for a reason that needs no search."""
    if winning_squares(p, p.mine):
        w.lines[ply, 0] = winning_move(p)
        w.line_lengths[ply] = 1
        return WIN - ply - 1
    if not steps(p, p.mine):
        return ply - WIN
    threats = winning_squares(p, p.theirs)
    return ply + 2 - WIN if threats & threats - 1 else _UNKNOWN


@called
def _list_safe_moves(w: Record, p: Position, ply: int) -> int:
    """List the moves after which the other side cannot climb to level 3 at once."""
    threat = winning_squares(p, p.theirs)
    unsafe_sites = around(p.theirs & p.two) & p.two
    blocks = 0 if threat else BOARD & ~unsafe_sites
    targets = around(threat) if threat else BOARD
    return list_moves(p, targets, blocks, threat if threat else BOARD, w.moves[ply])


@called
def _list_threats(w: Record, p: Position, ply: int) -> int:
    """List the safe moves to level 2 that end next to a level 3, old or new."""
    level_2_targets = steps(p, p.mine) & p.two
    if not level_2_targets:
        return 0
    moves = w.moves[ply]
    total = 0
    for index in range(
        list_moves(p, level_2_targets, ~(around(p.theirs & p.two) & p.two), 0, moves)
    ):
        after = play(p, moves[index])
        if winning_squares(after, after.theirs):
            moves[total] = moves[index]
            total += 1
    return total


@called
def _quiesce(
    w: Record, network: Record, p: Position, depth: int, alpha: int, beta: int, ply: int
) -> int:
    """Follow threats and their forced answers until the network can be trusted."""
    if visit(w, ply):
        return 0
    best = _immediate_score(w, p, ply)
    if best != _UNKNOWN:
        return best
    if winning_squares(p, p.theirs):
        best = ply + 2 - WIN
        total = _list_safe_moves(w, p, ply)
    else:
        best = evaluate(w, network, p, ply)
        if w.noise:
            best += key_of(w, p) % w.noise - w.noise // 2
        if best >= beta or depth <= -_THREAT_PLIES:
            return best
        total = _list_threats(w, p, ply)
    for index in range(total):
        alpha = max(alpha, best)
        move = w.moves[ply, index]
        after = _descend(w, network, p, move, ply)
        score = -recurse(w, network, after, depth - 1, -beta, -alpha, ply + 1)
        if score > best:
            best = score
            if score >= beta:
                break
            if score > alpha:
                extend_line(w, ply, move)
    return best


@called
def _search(
    w: Record, network: Record, p: Position, depth: int, alpha: int, beta: int, ply: int
) -> int:
    """Principal variation search, failing soft. The score means nothing once `w.stopped`."""
    if depth <= 0:
        return _quiesce(w, network, p, depth, alpha, beta, ply)
    if visit(w, ply):
        return 0
    immediate = _immediate_score(w, p, ply)
    if immediate != _UNKNOWN:
        return immediate
    if alpha >= WIN - ply - 1:  # A quicker win is known.
        return WIN - ply - 1
    if beta <= ply - WIN:
        return ply - WIN

    principal = beta - alpha > 1
    forced = winning_squares(p, p.theirs) != 0
    key = key_of(w, p)
    entry = find_entry(w, key)
    table_move = NO_MOVE
    if entry.key == key:
        table_move, evaluation = as_int64(entry.move), as_int64(entry.evaluation)
        score = from_root(entry.score, ply)
        usable = entry.bound_and_age & (LOWER if score >= beta else UPPER)
        proven = score >= max(beta, PROVEN) or score <= min(alpha, -PROVEN)
        if usable and not principal and (entry.depth >= depth or proven):
            return score
        guess = evaluation
        if abs(score) < PROVEN and entry.bound_and_age & (LOWER if score > guess else UPPER):
            guess = score
    else:
        guess = evaluation = 0 if forced else evaluate(w, network, p, ply)

    if not principal and not forced and abs(beta) < PROVEN:
        if depth <= 8 and guess - _margin(depth) >= beta:
            return (guess + beta) // 2
        if depth >= 3 and guess >= beta and w.played[ply - 1] != NO_MOVE:
            onward = max(depth - 3 - depth // 4, 0)
            score = -recurse(w, network, _null_move(w, p, ply), onward, -beta, 1 - beta, ply + 1)
            if score >= beta:
                return score if score < PROVEN else beta
    if table_move == NO_MOVE and depth >= 4 and ply:  # Earlier depths had no use for this node.
        depth -= 1

    # With no safe move the game is lost in two plies, or at once for want of pieces.
    best, best_move, bound = ply + 2 - WIN, NO_MOVE, UPPER
    move_limit = _max_moves(depth, alpha - guess) if ply and not forced else MAX_MOVES
    moves = w.moves[ply]
    moves[0] = table_move
    total = 1 if table_move else 0
    listed = False
    tried = 0
    while True:
        if tried == total and not listed:  # Often the table move alone is enough.
            total = _list_safe_moves(w, p, ply)
            rank_moves(w, network, p, ply, total, table_move)
            listed = True
            if table_move:
                pick(moves, tried - 1, total)
        if tried >= total or (tried >= move_limit and best > -PROVEN):
            break
        move = pick(moves, tried, total)
        after = _descend(w, network, p, move, ply)
        onward = depth if forced and ply else depth - 1
        score = alpha + 1
        if tried:
            reduction = 0 if forced else _reduction(depth, tried, principal, after)
            score = -recurse(w, network, after, onward - reduction, -alpha - 1, -alpha, ply + 1)
            if score > alpha and reduction:
                score = -recurse(w, network, after, onward, -alpha - 1, -alpha, ply + 1)
        if not tried or (principal and score > alpha):
            score = -recurse(w, network, after, onward, -beta, -alpha, ply + 1)
        if w.stopped:
            return 0
        tried += 1
        best = max(best, score)
        if score > alpha:
            alpha, best_move, bound = score, move, EXACT
            if principal:
                extend_line(w, ply, move)
            if ply == 0 and score > -PROVEN:  # One move's loss is not yet the position's.
                set_result(w, score, depth)
            if score >= beta:
                bound = LOWER
                if not forced:
                    update_history(w, p, ply, tried, depth)
                break

    entry = find_entry(w, key)
    entry.key, entry.move, entry.depth = key, best_move if best_move else table_move, depth
    entry.score, entry.evaluation = from_root(best, -ply), evaluation
    entry.bound_and_age = bound | w.age << 2
    return best


@compiled()
def think(w: Record, network: Record, p: Position, max_depth: int) -> None:
    """Deepen until a limit is met, and leave the result in `w`. There must be a legal move."""
    w.nodes, w.stopped, w.age = 0, False, (w.age + 1) & 63
    root = as_int64(0)
    sum_buildings(w, network, p, root)
    w.line_lengths[0] = 1
    if winning_squares(p, p.mine):
        set_result(w, _immediate_score(w, p, root), 1)
        return
    threats = winning_squares(p, p.theirs)
    choices = 0 if threats & threats - 1 else _list_safe_moves(w, p, root)
    if not choices:
        # Lost. Stopping one threat of two at least leaves the other side something to miss.
        moves = w.moves[0]
        for index in range(legal_moves(p, moves)):
            if index == 0 or threats >> site_of(moves[index]) & 1:
                w.lines[0, 0] = moves[index]
        set_result(w, 2 - WIN, 1)
        return
    rank_moves(w, network, p, root, choices, as_int64(NO_MOVE))
    w.lines[0, 0] = pick(w.moves[0], root, choices)
    set_result(w, evaluate(w, network, p, root), 0)

    for depth in range(1, min(max_depth, MAX_DEPTH) + 1):
        window = _WINDOW if depth > 3 and abs(w.score) < PROVEN else 2 * WIN
        alpha, beta = max(w.score - window, -WIN), min(w.score + window, WIN)
        while True:
            score = _search(w, network, p, depth, alpha, beta, root)
            if w.stopped:
                return
            if alpha < score < beta:
                break
            window *= 2
            if score <= alpha:
                alpha = max(score - window, -WIN)
            else:
                beta = min(score + window, WIN)
        set_result(w, score, depth)
        if depth >= WIN - abs(score):
            return
