"""From a seat's view to the compiled searches, and back."""

import math
import random
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from thera_bots.analysis import Analysis
from thera_bots.santorini_search import duel, multi_network, multiplayer, network, placement, rivals
from thera_bots.santorini_search.board import action_of, position_of, sides_in_turn, turn_order
from thera_bots.santorini_search.intrinsics import Record
from thera_bots.santorini_search.network import LOGIT
from thera_bots.santorini_search.workspace import FIELDS, MAX_SIDES, NEVER, PROVEN, WIN, allocate
from thera_games.game import GameError
from thera_games.santorini import Santorini
from thera_games.santorini.actions import Place
from thera_games.santorini.rules import SantoriniView

DOME_RULES = ("any-level", "top-only")

_MARGIN_NS = 1_000_000
"""Kept back from the budget, for the search to unwind and its result to be read."""
_NOISE = LOGIT // 4
"""The spread of the error that varies the play of a search with a depth limit."""
_SIMULATIONS = 32
"""With a depth limit, the tree search runs this many simulations, times the depth squared."""
_TREE_SIZE = 1 << 21
"""In nodes of 32 bytes. The tree search stops when they are used up."""
_FREEING_SHARE = 0.01
"""The share of the budget that is kept back for freeing the tree."""

# Workspaces that no search is using. The latest is taken first, since its transposition table
# is likely to hold the position: its last search may well have been this match's last move.
_idle: deque[Record] = deque(maxlen=4)


def warm_up() -> None:
    """Compile the search, or load it from the cache, so that no move has to wait for that."""
    game, rng = Santorini(), random.Random(0)
    for domes in DOME_RULES:
        for teams in (False, True):
            placement.minimax(domes, teams)
    for seats in (2, 3):
        rules = game.rules(seats)
        state = game.start(rules, game.opening(rules, rng))
        # The rivals are first judged after a whole round.
        for _ in range(seats + 1):
            state = state.play(analyse(state.view(state.to_move), 0, rng=rng).action)


def analyse(
    view: SantoriniView,
    seconds: float,
    *,
    max_depth: int | None = None,
    rng: random.Random | None = None,
) -> Analysis:
    """Choose an action for the seat to move, within `seconds` if `warm_up` has been called.

    Any number of threads may call it at once. With `max_depth` it looks no more than that many
    plies ahead, threats aside, and varies its play; given time to finish, the result then
    depends on the view and `rng` alone. Without it, a search among three or four sides adapts to
    how the rivals have answered its earlier moves in the match.
    """
    began = time.monotonic_ns()
    rng = rng or random.Random(random.getrandbits(64))
    if view.to_move is None:
        raise GameError("The match is over, so there is no action to choose.")
    if math.isnan(seconds):
        raise ValueError("The time to think is not a number. Give it in seconds, such as 0.5.")
    if max_depth is not None and max_depth < 1:
        raise ValueError(f"The depth must be at least 1, not {max_depth}. Use None for no limit.")
    depth = min(max_depth or duel.MAX_DEPTH, duel.MAX_DEPTH)
    budget = int(min(max(seconds, 0) * 1e9, NEVER // 2))
    with _workspace() as w:
        w["deadline"] = began + budget - _MARGIN_NS
        if view.placing:
            return _place(w, view, rng)
        if len(sides_in_turn(view)) == 2:
            return _search_two_sides(w, view, depth, max_depth is not None, rng)
        w["deadline"] -= int(budget * _FREEING_SHARE)
        return _search_many_sides(w, view, depth, max_depth is not None, rng)


def _search_two_sides(
    w: Record, view: SantoriniView, depth: int, limited: bool, rng: random.Random
) -> Analysis:
    w["max_nodes"], w["salt"], w["noise"] = NEVER, 0, 0
    if limited:
        _clear_tables(w)
        w["salt"], w["noise"] = rng.getrandbits(63), _NOISE
    duel.think(w, network.shipped(_domes(view)), position_of(view), depth)
    value = _value(int(w["score"]))
    return _result(w, value, _chances_of_two(view, value))


def _search_many_sides(
    w: Record, view: SantoriniView, depth: int, limited: bool, rng: random.Random
) -> Analysis:
    w["max_nodes"], w["salt"], w["noise"] = _TREE_SIZE, 0, 0
    if limited:
        w["max_nodes"], w["salt"], w["noise"] = _SIMULATIONS * depth**2, rng.getrandbits(62), _NOISE
    order = turn_order(view)
    scores = (0,) * len(view.sides) if limited else rivals.judge(w, view)
    w["hasty"] = sum(1 << place for place, side in enumerate(order) if scores[side] >= rivals.HASTY)
    # Only the pages that the search reaches take up memory, and only until it ends.
    tree = np.empty(_TREE_SIZE, multiplayer.NODE)
    sides = (*sides_in_turn(view), 0)[:MAX_SIDES]
    multiplayer.think(w, multi_network.shipped(), tree, position_of(view), sides, depth)
    if not limited:
        rivals.remember(view, action_of(int(w["line"][0])), scores)
    chances = w["chances"].clip(0, 1).tolist()
    return _result(w, 2 * chances[0] - 1, _by_seat(view, order, chances))


def _result(w: Record, value: float, chances: tuple[float, ...] | None) -> Analysis:
    line = tuple(action_of(move) for move in w["line"][: w["line_length"]].tolist())
    score = int(w["score"])
    wins_in = (WIN - score if score > 0 else -WIN - score) if abs(score) >= PROVEN else None
    return Analysis(line[0], value, line, int(w["depth"]), int(w["nodes"]), wins_in, chances)


def _domes(view: SantoriniView) -> str:
    return str(dict(view.rules.options)["domes"])


def _value(score: int) -> float:
    return math.tanh(score / (2 * LOGIT))


def _by_seat(view: SantoriniView, sides: list[int], chances: list[float]) -> tuple[float, ...]:
    """Each seat's chance, from those of the sides with these numbers. The others are out."""
    by_side = dict(zip(sides, chances, strict=False))
    return tuple(by_side.get(seat % len(view.sides), 0.0) for seat in range(view.rules.seats))


def _chances_of_two(view: SantoriniView, value: float) -> tuple[float, ...] | None:
    if view.rules.seats == 2:
        return None
    return _by_seat(view, turn_order(view), [(1 + value) / 2, (1 - value) / 2])


def _place(w: Record, view: SantoriniView, rng: random.Random) -> Analysis:
    order = turn_order(view)
    sides = sorted(order)
    placed = [view.sides[side].workers for side in sides]
    if len(sides) > 2:
        mover = sides.index(order[0])
        square, chances = placement.for_many_sides(w, _domes(view), placed, mover, rng)
        action, by_seat = Place(square), _by_seat(view, sides, chances)
        return Analysis(action, 2 * chances[mover] - 1, (action,), 1, 0, None, by_seat)
    first, second = placed
    teams = ("teams", True) in view.rules.options
    squares = [*first[:1], *second[:1], *first[1:]] if teams else [*first, *second]
    square, score = placement.for_two_sides(_domes(view), teams, squares, rng)
    action, value = Place(square), _value(score)
    return Analysis(
        action, value, (action,), 4 - len(squares), 0, None, _chances_of_two(view, value)
    )


def _clear_tables(w: Record) -> None:
    for learned in ("table", "killers", "step_history", "build_history", "move_history"):
        w[learned].view("u1").fill(0)


@contextmanager
def _workspace() -> Iterator[Record]:
    try:
        w = _idle.pop()
    except IndexError:
        w = allocate(FIELDS)
    try:
        yield w
    finally:
        _idle.append(w)
