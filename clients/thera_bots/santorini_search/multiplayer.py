"""A Monte Carlo tree search for three or four sides, in which each side plays for itself.

A node keeps every side's chances (max^n), and the side to move there chooses by its own (PUCT).
A side that has shown itself hasty is expected to stay so, however long the search runs.
"""

import math

import numpy as np
from numpy.typing import NDArray

from thera_bots.compiling import called, compiled, inlined
from thera_bots.santorini_search.board import Position, site_of, winning_move, winning_squares
from thera_bots.santorini_search.intrinsics import Record, as_int64, monotonic_ns
from thera_bots.santorini_search.multi_network import evaluate
from thera_bots.santorini_search.network import POLICY_ONE
from thera_bots.santorini_search.ordering import build_trait, describe_sites, pick, step_traits
from thera_bots.santorini_search.rivals import list_gains
from thera_bots.santorini_search.turns import (
    Sides,
    has_won,
    list_all_moves,
    list_safe_moves,
    next_side,
    set_up,
    take_turn,
)
from thera_bots.santorini_search.workspace import MAX_PLY, MAX_SIDES, WIN

Tree = NDArray[np.void]

NODE = np.dtype(
    [
        ("wins", np.float32, MAX_SIDES),  # Each side's chances, summed over the visits.
        ("visits", np.int32),
        ("first", np.int32),  # Where its children start in the tree, the likeliest first.
        ("prior", np.uint16),
        ("move", np.uint16),
        ("children", np.uint8),
        ("complete", np.bool_),  # Whether every safe move is a child.
        ("winner", np.int8),  # The side that wins from here whatever the others do.
        ("plies", np.int8),  # How long that takes.
    ],
    align=True,
)

_NOBODY = -1
_PRIOR_ONE = 0xFFFF
_MAX_CHILDREN = 255
"""More than there are moves: two workers cannot both have eight steps, each with eight sites."""

_EXPLORATION = 0.6
_UNTRIED = 0.9
"""What an untried move is taken to be worth, as a share of its parent's mean."""
_TEMPERATURE = 1.5
"""Flattens the move ordering's odds into priors."""
_HASTE = 7 * POLICY_ONE
"""Added to the rank of the moves that gain most at once, for a hasty side."""
_HABIT = 1.5
"""How firmly a hasty side keeps to its priors. Unlike exploration, this does not fade."""
_ODDS = np.exp(np.arange(-256, 256) / 8 / _TEMPERATURE).astype(np.float32)


@inlined
def _odds(ranked_move: int) -> float:
    return float(_ODDS[min(max((ranked_move >> 16) // (POLICY_ONE // 8) + 256, 0), 511)])


@inlined
def _reset(node: Record, move: int, prior: float) -> None:
    node.move, node.prior, node.winner = move, prior * _PRIOR_ONE, _NOBODY
    node.visits = node.children = node.first = node.plies = 0
    node.complete = False
    for side in range(MAX_SIDES):
        node.wins[side] = 0


@called
def _widen(w: Record, network: Record, tree: Tree, p: Position, node: Record) -> None:
    """Give the node more children. Most nodes never need more than their likeliest few moves."""
    moves, total = w.moves[0], list_safe_moves(w, p)
    describe_sites(p, w.sites)
    step = step_rank = -1
    for index in range(total):
        move = moves[index]
        if move & 1023 != step:
            step = move & 1023
            climb, approach = step_traits(p, move)
            step_rank = network.policy[climb] + network.policy[approach]
        moves[index] |= step_rank + network.policy[build_trait(p, move, w.sites)] << 16

    if w.hasty >> w.turn & 1:
        most = list_gains(w, p, as_int64(0), total)
        for index in range(total):
            moves[index] += _HASTE * (w.moves[2, index] == most) << 16

    odds = 0.0
    for index in range(total):
        odds += _odds(moves[index])
    children = min(total, max(3, 4 * node.children))
    for index in range(children):
        move, child = pick(moves, index, total), w.tree_size + index
        if index < node.children:
            tree[child] = tree[node.first + index]
        else:
            _reset(tree[child], move, _odds(moves[index]) / odds)
    node.first, node.children, node.complete = w.tree_size, children, children == total
    w.tree_size += children


@inlined
def _select(w: Record, tree: Tree, node: Record) -> int:
    """The child to visit. One that is proved lost comes last, unless the mover is hasty."""
    hasty = w.hasty >> w.turn & 1
    mean = node.wins[w.turn] / node.visits
    urge = (_EXPLORATION * math.sqrt(node.visits) + hasty * _HABIT * node.visits) / _PRIOR_ONE
    best, best_worth = as_int64(node.first), -1.0
    for index in range(node.first, node.first + node.children):
        child = tree[index]
        bonus = urge * (child.prior + 1) / (child.visits + 1)
        if not child.visits:
            return index if mean * _UNTRIED + bonus > best_worth else best
        if child.winner == _NOBODY or hasty:
            worth = child.wins[w.turn] / child.visits + bonus
        else:
            worth = 1 / (child.visits + 1) - 1
        if worth > best_worth:
            best, best_worth = index, worth
    return best


@called
def _prove(w: Record, tree: Tree, p: Position, node: Record) -> None:
    """Mark the node as won by a side, if its children show that nobody can prevent that."""
    winner = as_int64(tree[node.first].winner) if node.children else next_side(w)
    plies = 1
    for index in range(node.first, node.first + node.children):
        child = tree[index]
        if child.winner == w.turn:
            node.winner, node.plies = w.turn, child.plies + 1
            return
        if child.winner != winner:
            winner = _NOBODY
        plies = max(plies, as_int64(child.plies))
    if winner == _NOBODY or not node.complete:
        return
    # The moves that are not in the tree let the next side win.
    if winner == next_side(w) or node.children == list_all_moves(w, p):
        node.winner, node.plies = winner, plies + 1


@inlined
def _award(w: Record, winner: int) -> None:
    for side in range(MAX_SIDES):
        w.chances[side] = side == winner


@called
def _simulate(w: Record, network: Record, tree: Tree, p: Position, max_depth: int) -> None:
    """Go down the tree to a new position, and add its chances to every node on the way."""
    node, ply = tree[0], 0
    w.path[0] = 0
    while node.winner == _NOBODY:
        # A position is not judged while the mover has a threat to stop.
        forced = winning_squares(p, w.sides[next_side(w)]) != 0
        if (ply >= max_depth or not node.visits) and not forced and ply:
            break
        if not node.complete and (not node.children or tree[node.first + node.children - 1].visits):
            _widen(w, network, tree, p, node)
        _prove(w, tree, p, node)
        if node.winner != _NOBODY:
            break
        ply += 1
        w.path[ply] = _select(w, tree, node) if node.visits else node.first
        node = tree[w.path[ply]]
        p = take_turn(w, p, as_int64(node.move))
        if has_won(p):
            node.winner, node.plies = w.turn, p.theirs != 0
    if node.winner == _NOBODY:
        evaluate(w, network, p)
    else:
        _award(w, as_int64(node.winner))
    for step in range(ply + 1):
        node = tree[w.path[step]]
        node.visits += 1
        for side in range(MAX_SIDES):
            node.wins[side] += w.chances[side]
    w.depth = max(w.depth, ply)


@inlined
def _favourite(w: Record, tree: Tree, node: Record) -> int:
    """The quickest win, or else the most visited move that is not lost, or the slowest loss."""
    best, best_worth = 0, -math.inf
    for index in range(node.first, node.first + node.children):
        child = tree[index]
        worth = child.visits + child.wins[w.turn] / (child.visits + 1)
        if child.winner == w.turn:
            worth = 1e12 - child.plies
        elif child.winner != _NOBODY:
            worth = child.plies - MAX_PLY
        if not best or worth > best_worth:
            best, best_worth = index, worth
    return best


@called
def _set_result(w: Record, tree: Tree, p: Position) -> None:
    root = node = tree[0]
    if root.winner == _NOBODY:
        _prove(w, tree, p, root)
    if root.winner == _NOBODY:
        best = tree[_favourite(w, tree, root)]
        judged = best if best.visits else root
        for side in range(MAX_SIDES):
            w.chances[side] = judged.wins[side] / judged.visits
    else:
        _award(w, as_int64(root.winner))
        w.score = root.plies - WIN if root.winner else WIN - root.plies
    if not root.children and not has_won(p):
        # Lost. Stopping one threat of two at least leaves the next side something to miss.
        threats = winning_squares(p, w.sides[next_side(w)])
        for index in range(list_all_moves(w, p)):
            if index == 0 or threats >> site_of(w.moves[1, index]) & 1:
                w.line[0], w.line_length = w.moves[1, index], 1
    while node.children:
        node = tree[_favourite(w, tree, node)]
        w.line[w.line_length] = node.move
        w.line_length += 1
        p = take_turn(w, p, as_int64(node.move))
    if p.theirs and has_won(p):
        w.line[w.line_length] = winning_move(p)
        w.line_length += 1


@compiled()
def think(
    w: Record, network: Record, tree: Tree, p: Position, sides: Sides, max_depth: int
) -> None:
    """Search until a limit is met or the tree is full. There must be a legal move.

    It leaves the result in `w`, with a score of 0 unless a side is proved to win.
    """
    root = tree[0]
    _reset(root, as_int64(0), 1.0)
    w.nodes = w.score = w.line_length = 0
    w.tree_size = w.depth = 1
    if has_won(p):
        root.winner, root.plies = 0, 1
    while root.winner == _NOBODY and w.tree_size < len(tree) - MAX_PLY * _MAX_CHILDREN:
        set_up(w, sides)
        _simulate(w, network, tree, p, max_depth)
        w.nodes += 1
        if w.nodes >= w.max_nodes or (w.nodes & 31 == 0 and monotonic_ns() >= w.deadline):
            break
    set_up(w, sides)
    _set_result(w, tree, p)
