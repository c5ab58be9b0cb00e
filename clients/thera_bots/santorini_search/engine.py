"""From a seat's view to the compiled searches, and back."""

import math
import random
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from thera_bots.analysis import Analysis
from thera_bots.santorini_search import duel, multiplayer, network, placement
from thera_bots.santorini_search.board import BOARD, DOME, UNLIMITED, Position
from thera_bots.santorini_search.intrinsics import Record
from thera_bots.santorini_search.network import LOGIT
from thera_bots.santorini_search.workspace import FIELDS, NEVER, PROVEN, WIN, allocate
from thera_games.game import GameError
from thera_games.grid import mask_of
from thera_games.santorini import Move, Place, Santorini, SantoriniView

DOME_RULES = ("any-level", "top-only")

_MARGIN_NS = 1_000_000
"""Kept back from the budget, for the search to unwind and its result to be read."""
_NOISE = LOGIT // 4
"""The spread of the error that varies the play of a search with a depth limit."""

# Workspaces that no search is using. The latest is taken first, since its transposition table
# is likely to hold the position: its last search may well have been this match's last move.
_idle: deque[Record] = deque(maxlen=4)


def warm_up() -> None:
    game, rng = Santorini(), random.Random(0)
    for domes in DOME_RULES:
        for teams in (False, True):
            placement.minimax(domes, teams)
    for seats in (2, 3):
        rules = game.rules(seats)
        state = game.start(rules, game.opening(rules, rng))
        analyse(state.view(state.to_move), 0, None, rng)


def analyse(
    view: SantoriniView, seconds: float, max_depth: int | None, rng: random.Random
) -> Analysis:
    began = time.monotonic_ns()
    if view.to_move is None:
        raise GameError("The match is over, so there is no action to choose.")
    if math.isnan(seconds):
        raise ValueError("The time to think is not a number. Give it in seconds, such as 0.5.")
    if max_depth is not None and max_depth < 1:
        raise ValueError(f"The depth must be at least 1, not {max_depth}. Use None for no limit.")
    if view.placing:
        return _place(view, rng)

    p, sides = position_of(view), _sides_in_turn(view)
    weights = network.shipped(str(dict(view.rules.options)["domes"]))
    depth = min(max_depth or duel.MAX_DEPTH, duel.MAX_DEPTH)
    with _workspace() as w:
        w["deadline"] = began + int(min(max(seconds, 0) * 1e9, NEVER // 2)) - _MARGIN_NS
        w["max_nodes"], w["salt"], w["noise"] = NEVER, 0, 0
        if max_depth is not None:
            _clear_tables(w)
            w["salt"], w["noise"] = rng.getrandbits(63), _NOISE
        if len(sides) == 2:
            duel.think(w, weights, p, depth)
        else:
            multiplayer.think(w, weights, p, sides, depth)
        line = tuple(action_of(move) for move in w["line"][: w["line_length"]].tolist())
        score = int(w["score"])
        # Several rivals can often force a loss together, but have no reason to.
        proven = score >= PROVEN or (score <= -PROVEN and len(sides) == 2)
        wins_in = (WIN - score if score > 0 else -WIN - score) if proven else None
        return Analysis(line[0], _value(score), line, int(w["depth"]), int(w["nodes"]), wins_in)


def position_of(view: SantoriniView) -> Position:
    one, two, three = (above | view.buildings.domes for above in view.buildings.above[:3])
    mine, *others = _sides_in_turn(view)
    stock = int.from_bytes(bytes(view.pieces_left), "little") if view.pieces_left else UNLIMITED
    low_domes = BOARD if ("domes", "any-level") in view.rules.options else 0
    return Position(one, two, three, view.buildings.domes, mine, sum(others), stock, low_domes)


def action_of(move: int) -> Move:
    origin, target, site = move & 31, move >> 5 & 31, move >> 10 & 31
    return Move(origin, target, None if site == target else site, bool(move & DOME))


def _sides_in_turn(view: SantoriniView) -> list[int]:
    """The workers of each side that is still in, starting with the side to move."""
    assert view.to_move is not None
    first = view.to_move % len(view.sides)
    sides = view.sides[first:] + view.sides[:first]
    return [mask_of(side.workers) for side in sides if not side.out]


def _value(score: int) -> float:
    return math.tanh(score / (2 * LOGIT))


def _place(view: SantoriniView, rng: random.Random) -> Analysis:
    options = dict(view.rules.options)
    rivals = [side.workers for side in view.sides if not side.out]
    if len(rivals) > 2:
        action = Place(placement.for_many_sides([s for workers in rivals for s in workers], rng))
        return Analysis(action, 0.0, (action,), 0, 0)
    first, second = rivals
    teams = bool(options["teams"])
    placed = [*first[:1], *second[:1], *first[1:]] if teams else [*first, *second]
    square, score = placement.for_two_sides(str(options["domes"]), teams, placed, rng)
    return Analysis(Place(square), _value(score), (Place(square),), 4 - len(placed), 0)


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
