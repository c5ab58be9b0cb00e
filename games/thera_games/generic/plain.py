"""A generic game in plain text. All that it says is a stranger's text."""

from collections.abc import Sequence

from thera_games.game import Action
from thera_games.generic import Cell, GenericView, Picture
from thera_system.text import printable

GUIDE = ""
"""Each generic game brings its own."""


def lines_of(text: str) -> list[str]:
    return [printable(line) for line in text.expandtabs().splitlines()]


def glyph(cell: Cell) -> str:
    return printable(cell.label) or cell.piece[:1].upper() or "."


def picture_lines(picture: Picture) -> list[str]:
    lines = [*(_board(picture) if picture.cells else lines_of(picture.text)), ""]
    for title, text in picture.panels.items():
        lines += [f"{printable(title)}:", *(f"  {line}" for line in lines_of(text))]
    return lines


def labelled(picture: Picture, names: Sequence[str]) -> list[str]:
    """The players' names, each after what the game calls their seat: "White: ann"."""
    labels = dict(enumerate(printable(label.name) for label in picture.seat_labels))
    return [f"{labels[n]}: {name}" if labels.get(n) else name for n, name in enumerate(names)]


def draw(view: GenericView, names: Sequence[str], legal: Sequence[Action]) -> list[str]:
    picture = view.picture
    lines = picture_lines(picture)
    for seat, name in enumerate(labelled(picture, names)):
        notes = " (you)" * (seat == view.seat) + ", out" * (seat in picture.out)
        lines.append(f"{'>' if seat == view.to_move else ' '} {name}{notes}")
    return lines


def ask(view: GenericView, legal: Sequence[Action]) -> str:
    return f"type an action, such as {printable(str(legal[0]))}"


def consequences(before: GenericView, after: GenericView, names: Sequence[str]) -> list[str]:
    if after.to_move is None:
        return []
    gone = set(after.picture.out) - set(before.picture.out)
    return [f"{name} is out. The others play on." for n, name in enumerate(names) if n in gone]


def _board(picture: Picture) -> list[str]:
    marks = _strokes(picture) | {
        (each.y, each.x): printable(each.text) for each in picture.captions
    }
    marks |= {(cell.y, cell.x): glyph(cell) for cell in picture.cells}
    width = 2 if all(len(mark) < 2 for (_, x), mark in marks.items() if x >= 0) else 4
    rows: dict[float, str] = {}
    for (y, x), mark in sorted(marks.items()):
        rows[y] = f"{mark:>3}" if x == -1 else rows.get(y, "").ljust(4 + round(x * width)) + mark
    return list(rows.values())


def _strokes(picture: Picture) -> dict[tuple[float, float], str]:
    """The level and upright lines, as a mark for each whole step between their ends, by y and x."""
    cells = {cell.name: cell for cell in picture.cells}
    marks: dict[tuple[float, float], str] = {}
    for ends in picture.lines:
        (top, left), (bottom, right) = sorted((cells[name].y, cells[name].x) for name in ends)
        if top == bottom:
            marks |= {(top, left + step): "-" for step in range(1, int(right - left))}
        elif left == right:
            marks |= {(top + step, left): "|" for step in range(1, int(bottom - top))}
    return marks
