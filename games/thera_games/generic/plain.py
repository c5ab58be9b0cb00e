"""A generic game in plain text. All that it says is a stranger's text."""

import re
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from thera_games.game import Action
from thera_games.generic import Cell, GenericView, Picture
from thera_system.text import printable

GUIDE = ""
"""Each generic game brings its own."""

_SQUARE = re.compile(r"([a-z])(\d+)")


def lines_of(text: str) -> list[str]:
    return [printable(line) for line in text.expandtabs().splitlines()]


def glyph(cell: Cell) -> str:
    return printable(cell.label) or cell.piece[:1].upper() or "."


def axes(cells: Sequence[Cell]) -> tuple[dict[float, str], dict[float, str]]:
    """The letter of each column and the number of each row, where the cells' names have them."""
    squares = [(cell, found) for cell in cells if (found := _SQUARE.fullmatch(cell.name))]
    if len(squares) < len(cells):
        return {}, {}
    files = {(cell.x, found[1]) for cell, found in squares}
    ranks = {(cell.y, found[2]) for cell, found in squares}
    across, down = (
        dict(pairs) if len(dict(pairs)) == len(pairs) else {} for pairs in (files, ranks)
    )
    return across, down


def picture_lines(picture: Picture) -> list[str]:
    lines = [*(_board(picture.cells) if picture.cells else lines_of(picture.text)), ""]
    for title, text in picture.panels.items():
        lines += [f"{printable(title)}:", *(f"  {line}" for line in lines_of(text))]
    return lines


def draw(view: GenericView, names: Sequence[str], legal: Sequence[Action]) -> list[str]:
    lines = picture_lines(view.picture)
    for seat, name in enumerate(names):
        you = " (you)" if seat == view.seat else ""
        lines.append(f"{'>' if seat == view.to_move else ' '} {name}{you}")
    return lines


def ask(view: GenericView, legal: Sequence[Action]) -> str:
    return f"type an action, such as {printable(str(legal[0]))}"


def consequences(before: GenericView, after: GenericView, names: Sequence[str]) -> list[str]:
    return []


def _board(cells: Sequence[Cell]) -> list[str]:
    width = 2 if all(len(cell.label) < 2 for cell in cells) else 4
    files, ranks = axes(cells)

    def line(margin: str, marks: list[tuple[float, str]]) -> str:
        text = ""
        for x, mark in sorted(marks):
            text = text.ljust(round(x * width)) + mark
        return f"{margin:>3} {text}"

    rows = [
        line(ranks.get(y, ""), [(cell.x, glyph(cell)) for cell in row])
        for y, row in groupby(sorted(cells, key=attrgetter("y")), attrgetter("y"))
    ]
    return [*rows, line("", list(files.items()))] if files else rows
