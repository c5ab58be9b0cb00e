"""A view as cells and panels, from which the page and the terminal draw any game."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import NamedTuple

from thera_games.game import GameFault
from thera_games.text import listed, quote

SEAT_COLOURS = ("blue", "red", "yellow", "purple", "green", "orange")
"""The colours in which clients show the names of the first six seats."""
COLOURS = (
    *("blue", "red", "purple", "orange", "green", "yellow"),
    *("black", "white", "grey", "light", "dark"),
)
"""In the order of the protocol's `PictureColour`."""

LONGEST_LABEL = 3
LARGEST_SIDE = 64


class Cell(NamedTuple):
    """A place on the board, one unit wide and high. `x` runs to the right and `y` down."""

    name: str
    x: float
    y: float
    label: str = ""
    piece: str = ""
    """The colour of the piece on it, if any."""
    ground: str = ""


@dataclass(frozen=True, slots=True)
class Picture:
    cells: Sequence[Cell] = ()
    lines: Sequence[tuple[str, str]] = ()
    """Pairs of cells to join, by name."""
    panels: Mapping[str, str] = field(default_factory=dict)
    """Text to show beside the board, by heading."""
    text: str = ""
    """The board in a fixed-width font, shown if there are no cells."""

    def check(self) -> None:
        """Raise `GameFault` unless clients can draw it."""
        names = {cell.name for cell in self.cells}
        if len(names) < len(self.cells):
            raise GameFault("Two cells of the picture have the same name.")
        for cell in self.cells:
            if not (0 <= cell.x < LARGEST_SIDE and 0 <= cell.y < LARGEST_SIDE):
                raise GameFault(f"A cell's x and y are from 0 to {LARGEST_SIDE - 1}: {cell}.")
            if len(cell.label) > LONGEST_LABEL:
                raise GameFault(f"A cell's label has at most {LONGEST_LABEL} characters: {cell}.")
            for colour in (cell.piece, cell.ground):
                if colour and colour not in COLOURS:
                    raise GameFault(f"A colour is {listed(COLOURS, 'or')}, not {quote(colour)}.")
        if missing := {name for line in self.lines for name in line} - names:
            raise GameFault(f"A line ends at {quote(min(missing))}, which is no cell.")


def grid(rows: Iterable[Iterable[str]], pieces: Mapping[str, str], ground: str = "") -> list[Cell]:
    """Cells from rows of labels, top row first. They are named as in chess: a1 is bottom left.

    A label that is in `pieces` is drawn on a piece of that colour. A full stop is an empty cell.
    """
    lines = list(rows)
    return [
        Cell(
            f"{ascii_lowercase[x]}{len(lines) - y}",
            x,
            y,
            "" if label == "." else label,
            pieces.get(label, ""),
            ground,
        )
        for y, row in enumerate(lines)
        for x, label in enumerate(row)
    ]
