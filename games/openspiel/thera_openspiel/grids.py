"""Reads a board's cells from the text that OpenSpiel prints for a state."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from string import ascii_lowercase as letters
from typing import Any, NamedTuple

from thera_games.generic import Cell, GenericView, Picture, coordinates

SQUARE = r"(?P<column>[a-z])(?P<row>\d+)"
PAIR = r"(?P<row>\d+),(?P<column>\d+)"


class Spot(NamedTuple):
    """A cell as it is found in the text."""

    row: int
    column: int
    """How many cells of its row come before it."""
    rows: int
    number: int
    """How many cells of the board come before it."""


Picks = Callable[[Any, int, str], Iterable[str]]
"""The cells of an action, from the state, the action's id and its notation."""
Detail = Callable[[Picture, GenericView], Picture]
"""Adds what the cells alone do not show."""


def found(pattern: str) -> Picks:
    """For a notation that names its cells."""
    return lambda state, action, notation: re.findall(pattern, notation.replace(", ", ","))


def upwards(spot: Spot) -> str:
    return f"{letters[spot.column]}{spot.rows - spot.row}"


def downwards(spot: Spot) -> str:
    return f"{letters[spot.column]}{spot.row + 1}"


def pair(spot: Spot) -> str:
    return f"{spot.row},{spot.column}"


def numbered(spot: Spot) -> str:
    return str(spot.number)


_SQUARES = found(r"[a-t]\d+")


@dataclass(frozen=True)
class Board:
    row: str
    """A pattern for a line of the board, whose first group has the cells."""
    pieces: Mapping[str, tuple[str, str]]
    """The colour and the label for each glyph that is a piece."""
    name: Callable[[Spot], str] = upwards
    picks: Picks = _SQUARES
    empty: str = "."
    step: int = 0
    """Characters from one cell to the next, if the text's spacing gives the board its shape."""
    grounds: tuple[str, ...] = ("",)
    prepare: Callable[[str], str] = str
    top_seat: int | None = None
    """The seat whose pieces start at the top of the text. It sees the board turned round."""
    details: tuple[Detail, ...] = ()

    def draw(self, view: GenericView) -> Picture:
        picture = Picture(self._cells(view.data["text"]))
        if view.seat is not None and view.seat == self.top_seat:
            picture = picture.turned()
        captions = coordinates(picture.cells, SQUARE) or coordinates(picture.cells, PAIR)
        picture = replace(picture, captions=captions)
        for add in self.details:
            picture = add(picture, view)
        return picture

    def _cells(self, text: str) -> list[Cell]:
        glyph = re.compile("|".join(map(re.escape, [*self.pieces, self.empty])))
        lines = self.prepare(text).splitlines()
        rows = [row for line in lines if (row := re.fullmatch(self.row, line))]
        rows_of_glyphs = [list(glyph.finditer(row.string, *row.span(1))) for row in rows]
        left = min(row[0].start() for row in rows_of_glyphs)
        cells: list[Cell] = []
        for y, row in enumerate(rows_of_glyphs):
            for column, each in enumerate(row):
                name = self.name(Spot(y, column, len(rows), len(cells)))
                x = (each.start() - left) / self.step if self.step else column
                colour, label = self.pieces.get(each[0], ("", ""))
                ground = self.grounds[(y + column) % len(self.grounds)]
                cells.append(Cell(name, x, y, label, colour, ground))
        return cells
