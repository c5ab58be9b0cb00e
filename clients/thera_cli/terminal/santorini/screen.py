"""Santorini on the full screen: pick a worker, a square, then a build."""

from collections.abc import Sequence
from functools import partial

from thera_cli.terminal.full_screen.canvas import Canvas
from thera_cli.terminal.full_screen.scene import (
    CURSOR,
    FAINT,
    OFFERED,
    GameUI,
    Scene,
    paint_history,
    paint_seat,
    piece,
)
from thera_cli.terminal.full_screen.steps import Next, Step, grouped
from thera_games.game import Action
from thera_games.santorini.actions import Move, Place
from thera_games.santorini.board import NAMES, SIZE
from thera_games.santorini.plain import LETTERS, workers_of
from thera_games.santorini.rules import SantoriniView

_WIDTH, _HEIGHT = 7, 3
_GROUND, _STONE, _DOME, _GRID = "#23402b", "#ece7dc", "#4f9dff", "#4a5058"
_TOWERS = (
    ("", "", ""),
    ("", "", "▄▄▄▄▄▄▄"),
    ("", "", "▄█████▄"),
    ("", "▄▄▄", "▄█████▄"),
)
"""Seen from the side, each level half a line high."""


def first_step(view: SantoriniView, legal: Sequence[Action]) -> Step:
    if places := {action.square: action for action in legal if isinstance(action, Place)}:
        return Step("Place a worker.", squares=places)
    workers = grouped((a for a in legal if isinstance(a, Move)), lambda move: move.origin)

    def move_from(origin: int) -> Step:
        squares: dict[int, Next] = {
            target: moves[0] if moves[0].build is None else partial(build_from, moves)
            for target, moves in grouped(workers[origin], lambda move: move.target).items()
        }
        squares |= {other: partial(move_from, other) for other in workers if other != origin}
        return Step(f"Move {NAMES[origin]} to…", squares=squares, back=first, chosen=(origin,))

    def build_from(moves: Sequence[Move]) -> Step:
        origin, target = moves[0].origin, moves[0].target
        sites = grouped(moves, lambda move: move.build or 0)
        return Step(
            f"{NAMES[origin]}-{NAMES[target]}, and build on…",
            squares={
                s: ms[0] if len(ms) == 1 else partial(which, moves, ms) for s, ms in sites.items()
            },
            back=move_from(origin),
            chosen=(origin, target),
        )

    def which(moves: Sequence[Move], builds: Sequence[Move]) -> Step:
        before, site = build_from(moves), builds[0].build or 0
        return Step(
            f"On {NAMES[site]}, build a…",
            buttons={"Dome" if move.dome else "Block": move for move in builds},
            back=before,
            chosen=(*before.chosen, site),
        )

    first = Step("Pick a worker.", squares={each: partial(move_from, each) for each in workers})
    return first


def paint_board(canvas: Canvas, scene: Scene[SantoriniView]) -> None:
    view, chosen = scene.view, scene.step.chosen
    workers, levels, domes = workers_of(view), view.levels, view.domes
    if len(chosen) > 1:
        workers[chosen[1]] = workers.pop(chosen[0])
    left = max(2, (canvas.width - SIZE * (_WIDTH + 1)) // 2)
    top = max(0, (canvas.height - SIZE * (_HEIGHT + 1)) // 2)
    _paint_grid(canvas, left, top)
    for square, level in enumerate(levels):
        x = left + square % SIZE * (_WIDTH + 1)
        y = top + (SIZE - 1 - square // SIZE) * (_HEIGHT + 1)
        for row, line in enumerate(_TOWERS[level]):
            canvas.put(x, y + row, line.center(_WIDTH), f"{_STONE} on {_GROUND}", square)
        roof = y + (0 if level == 3 else 1 if level else 2)
        if square in domes and level % 2:  # its roof is halfway up a line
            canvas.put(x + 2, roof, "▗▄▖", _DOME)
            canvas.put(x + 2, roof + 1, "▄▄▄", f"on {_DOME}")
        elif square in domes:
            canvas.put(x + 2, roof, "▟█▙", _DOME)
        else:
            canvas.put(x, y, str(level or ""), "bold")
        if square in workers:
            side = workers[square]
            canvas.put(x + 2, min(roof, y + 1), f" {LETTERS[side]} ", piece(side))
        _paint_marks(canvas, x, y, square, scene)


def _paint_grid(canvas: Canvas, left: int, top: int) -> None:
    for row in range(SIZE * (_HEIGHT + 1) - 1):
        between = row % (_HEIGHT + 1) == _HEIGHT
        line = "┼".join(["─" * _WIDTH] * SIZE) if between else "│".join([" " * _WIDTH] * SIZE)
        canvas.put(left, top + row, line, _GRID)
    for index in range(SIZE):
        canvas.put(left - 2, top + index * (_HEIGHT + 1) + 1, str(SIZE - index), FAINT)
        bottom = top + SIZE * (_HEIGHT + 1) - 1
        canvas.put(left + index * (_WIDTH + 1) + _WIDTH // 2, bottom, NAMES[index][0], FAINT)


def _paint_marks(canvas: Canvas, x: int, y: int, square: int, scene: Scene[SantoriniView]) -> None:
    corner = x + _WIDTH - 1
    if square in scene.step.squares:
        canvas.put(corner, y, "●", OFFERED)
    elif isinstance(last := scene.last_action, Move):
        built = {} if last.build is None else {last.build: "^" if last.dome else "+"}
        marks = {last.origin: "○", last.target: "◂"} | built
        canvas.put(corner, y, marks.get(square, ""), "#a8c8b0")
    if square == scene.cursor or square in scene.step.chosen[-1:]:
        style = CURSOR if square == scene.cursor else OFFERED
        canvas.put(x, y + 1, "[", style)
        canvas.put(corner, y + 1, "]", style)


def paint_panel(canvas: Canvas, scene: Scene[SantoriniView]) -> None:
    view, y = scene.view, 1
    for seat in range(len(scene.names)):
        side = seat % len(view.sides)
        paint_seat(canvas, y, scene, seat, side, LETTERS[side])
        if view.sides[side].out:
            canvas.put(canvas.width - 7, y, "    out", FAINT)
        y += 1
    canvas.put(0, y + 1, "Step up onto level 3 to win.", FAINT)
    if view.pieces_left:
        *blocks, domes = view.pieces_left
        y += 1
        canvas.put(0, y + 1, f"Left: blocks {'/'.join(map(str, blocks))}, domes {domes}", FAINT)
    paint_history(canvas, y + 3, canvas.height, scene.history)


GAME_UI = GameUI(SIZE, lambda _, square: NAMES[square], first_step, paint_board, paint_panel)
