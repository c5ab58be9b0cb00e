"""A generic game on the full screen: pick an action's cells in order, or pick it from a list."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import floor
from typing import NamedTuple, cast

from thera_cli.terminal.full_screen.canvas import Canvas
from thera_cli.terminal.full_screen.scene import (
    CURSOR,
    FAINT,
    OFFERED,
    GameUI,
    Scene,
    paint_history,
    paint_seat,
    shorten,
)
from thera_cli.terminal.full_screen.steps import Next, Step
from thera_games.game import Action
from thera_games.generic import SEAT_COLOURS, Cell, Picture
from thera_games.generic.picture import LARGEST_SIDE
from thera_games.generic.plain import glyph, labelled, lines_of
from thera_games.generic.view import GenericAction, GenericView
from thera_system.text import printable

MORE = "More actions"

_SIZE = 2 * LARGEST_SIDE
"""A cell's square is its place on a grid of half units."""
_CELL_SIZES = ((7, 3), (5, 2), (4, 2), (3, 1), (2, 1))
_LIST_WIDTH, _LIST_ROWS = 31, 8
_BARE = "#30363f"
_DARK, _LIGHT = "#101010", "#ffffff"
_SHADES = {
    "blue": ("#5fafff", _DARK),
    "red": ("#ff6b6b", _DARK),
    "purple": ("#d787ff", _DARK),
    "orange": ("#ffaf5f", _DARK),
    "green": ("#3f8f5f", _DARK),
    "yellow": ("#f4d35e", _DARK),
    "black": (_DARK, _LIGHT),
    "white": (_LIGHT, _DARK),
    "grey": ("#8a8f98", _DARK),
    "light": ("#8c7355", _DARK),
    "dark": ("#5c4733", _LIGHT),
}


def square_of(cell: Cell) -> int:
    return round(2 * cell.x) + _SIZE * (_SIZE - 1 - round(2 * cell.y))


def square_name(view: GenericView, square: int) -> str:
    return next(cell.name for cell in view.picture.cells if square_of(cell) == square).lower()


def first_step(view: GenericView, legal: Sequence[Action]) -> Step:
    squares = {cell.name: square_of(cell) for cell in view.picture.cells}
    paths = {
        action: action.cells if squares.keys() >= set(action.cells) else ()
        for action in cast("Sequence[GenericAction]", legal)
    }

    def step(picked: tuple[str, ...], page: int = 0) -> Step:
        depth = len(picked)
        here = [action for action, path in paths.items() if path == picked]
        onward: dict[str, list[GenericAction]] = {}
        for action, path in paths.items():
            if len(path) > depth and path[:depth] == picked:
                onward.setdefault(path[depth], []).append(action)
        offers: dict[int, Next] = {
            squares[name]: (
                actions[0]
                if len(actions) == 1 and len(paths[actions[0]]) == depth + 1
                else partial(step, (*picked, name))
            )
            for name, actions in onward.items()
        }
        room = _LIST_ROWS * _columns([str(action) for action in here])
        pages = -(-len(here) // room)
        wanted = " or ".join(["a marked cell"] * bool(offers) + ["a listed action"] * bool(here))
        opening = view.picture.prompt or f"Pick {wanted}."
        return Step(
            printable(f"{' '.join(picked)}, then {wanted}." if picked else opening),
            buttons={MORE: partial(step, picked, (page + 1) % pages)} if pages > 1 else {},
            squares=offers,
            cards={str(action): action for action in here[page * room : (page + 1) * room]},
            back=step(picked[:-1]) if picked else None,
            chosen=tuple(squares[name] for name in picked),
        )

    return step(())


def paint_board(canvas: Canvas, scene: Scene[GenericView]) -> None:
    picture = scene.view.picture
    if not picture.cells:
        for y, line in enumerate(lines_of(picture.text)):
            canvas.put(1, y, line)
        return
    across = 1 + max(cell.x for cell in picture.cells)
    down = 1 + max(cell.y for cell in picture.cells)
    # A caption outside the cells takes one row, or three columns, however large a cell is.
    above = any(each.y < 0 for each in picture.captions)
    rows = canvas.height - above - any(each.y > down - 1 for each in picture.captions)
    columns = canvas.width - 3 - 3 * any(each.x > across - 1 for each in picture.captions)
    fitting = (s for s in _CELL_SIZES if across * s[0] <= columns and down * s[1] <= rows)
    width, height = next(fitting, _CELL_SIZES[-1])
    left = 3 + max(0, int(columns - across * width) // 2 - 1)
    top = above + max(0, int(rows - down * height) // 2)
    right, bottom = left + round(across * width), top + round(down * height)

    def box(x: float, y: float) -> _Box:
        return _Box(left + floor(x * width), top + floor(y * height), width, height)

    boxes = {cell.name: box(cell.x, cell.y) for cell in picture.cells}
    if picture.ground:
        _Box(left, top, right - left, bottom - top).fill(canvas, picture.ground)
    else:
        _paint_lines(canvas, picture, boxes, FAINT)
    squares = {cell.name: square_of(cell) for cell in picture.cells}
    for cell in picture.cells:
        square = squares[cell.stands_for or cell.name]
        boxes[cell.name].fill(canvas, cell.ground or picture.ground, square)
    if picture.ground:
        _paint_lines(canvas, picture, boxes, _SHADES[picture.ground][1])
    for cell in picture.cells:
        _paint_cell(canvas, boxes[cell.name], cell, scene)
    for caption in picture.captions:
        x, y = box(caption.x, caption.y).middle
        text = printable(caption.text) or " "
        if caption.y > down - 1:
            text = text[1 - width :]  # The numbers of narrow columns would run together.
        x = min(max(x, left - 2), right + 1) - len(text) // 2
        style = "{1} on {0}".format(*_SHADES[caption.ground]) if caption.ground else FAINT
        canvas.put(x, min(max(y, top - 1), bottom), text, style)


class _Box(NamedTuple):
    """The characters that a cell takes up."""

    x: int
    y: int
    width: int
    height: int

    @property
    def middle(self) -> tuple[int, int]:
        return self.x + (self.width - 1) // 2, self.y + (self.height - 1) // 2

    def fill(self, canvas: Canvas, colour: str, square: int | None = None) -> None:
        shade = _SHADES[colour][0] if colour else _BARE
        for y in range(self.y, self.y + self.height):
            canvas.put(self.x, y, " " * self.width, f"on {shade}", square)


def _paint_lines(canvas: Canvas, picture: Picture, boxes: dict[str, _Box], style: str) -> None:
    for start, end in picture.lines:
        (x, y), (to_x, to_y) = boxes[start].middle, boxes[end].middle
        right, down = to_x - x, to_y - y
        mark = "│" if not right else "─" if not down else "·"
        if mark == "·" and picture.ground:
            continue  # On a board of points, its dots would pass for points.
        for n in range(length := max(abs(right), abs(down))):
            canvas.put(x + right * n // length, y + down * n // length, mark, style)


def _paint_cell(canvas: Canvas, box: _Box, cell: Cell, scene: Scene[GenericView]) -> None:
    x, y, width, _ = box
    square, (_, middle) = square_of(cell), box.middle
    text = glyph(cell) if cell.piece or cell.label else "·"
    if cell.piece and width > 4:
        text = text.center(3)
    style = "bold {1} on {0}".format(*_SHADES[cell.piece]) if cell.piece else "#d0d4da"
    canvas.put(x + max(0, width - len(text)) // 2, middle, text, style)
    last = cast("GenericAction | None", scene.last_action)
    if square == scene.cursor or square in scene.step.chosen:
        style = CURSOR if square == scene.cursor else OFFERED
        canvas.put(x + width - 1, middle, "]" if width > 2 else "◂", style)
        canvas.put(x, middle, "[" if width > 2 else "", style)
    elif square in scene.step.squares and text == "·" and scene.view.picture.lines:
        canvas.put(x + (width - 1) // 2, middle, "+", OFFERED)  # A ● would pass for a stone.
    elif square in scene.step.squares:
        canvas.put(x + width - 1, y, "●", OFFERED)
    elif last and cell.name in last.cells:
        canvas.put(x + width - 1, y, "○", "#a8c8b0")


def paint_panel(canvas: Canvas, scene: Scene[GenericView]) -> None:
    picture, seats = scene.view.picture, range(len(scene.names))
    colours = dict(enumerate(label.colour for label in picture.seat_labels))
    clocks = dict(enumerate(scene.clocks)) | dict.fromkeys(picture.out, "out")
    named = replace(
        scene, names=labelled(picture, scene.names), clocks=[clocks.get(n, "") for n in seats]
    )
    for seat in seats:
        shade, ink = _SHADES[colours.get(seat) or SEAT_COLOURS[seat % len(SEAT_COLOURS)]]
        paint_seat(canvas, 1 + seat, named, seat, 0, str(seat + 1))
        canvas.put(2, 1 + seat, f" {seat + 1} ", f"{shade} on {ink}")
    labels = list(scene.step.cards)
    columns = _columns(labels)
    bottom = canvas.height - -(-len(labels) // columns)
    lines: list[tuple[str, str]] = []
    for title, text in picture.panels.items():
        lines.append((printable(title), "bold"))
        for line in lines_of(text):
            lines += [(part, "") for part in textwrap.wrap(line, max(1, canvas.width))]
    top = len(scene.names) + 2
    for y, (line, style) in zip(range(top, bottom - 1), lines, strict=False):
        canvas.put(0, y, line, style)
    paint_history(canvas, top + len(lines) + bool(lines), bottom - 1, scene.history)
    width = _LIST_WIDTH // columns
    for number, label in enumerate(labels):
        row, column = divmod(number, columns)
        text = shorten(printable(label), width - 1)
        style = CURSOR if label == scene.cursor else OFFERED
        canvas.put(column * width, bottom + row, text, style, label)


def _columns(labels: Sequence[str]) -> int:
    return max(1, _LIST_WIDTH // (2 + max(map(len, labels), default=0)))


GAME_UI = GameUI(_SIZE, square_name, first_step, paint_board, paint_panel)
