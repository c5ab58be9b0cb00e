"""A view as cells and panels, from which the page and the terminal draw any game."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
    stands_for: str = ""
    """The cell that a click on this one picks, as all of a column stand for its free place."""


class Caption(NamedTuple):
    """Writing that cannot be picked. It lies where a cell would, and may lie one unit outside."""

    text: str
    x: float
    y: float
    ground: str = ""


class SeatLabel(NamedTuple):
    """What a game calls a seat, and the colour of its pieces."""

    name: str
    colour: str


@dataclass(frozen=True, slots=True)
class Picture:
    cells: Sequence[Cell] = ()
    lines: Sequence[tuple[str, str]] = ()
    """Pairs of cells to join, by name."""
    panels: Mapping[str, str] = field(default_factory=dict)
    """Text to show beside the board, by heading."""
    text: str = ""
    """The board in a fixed-width font, shown if there are no cells."""
    captions: Sequence[Caption] = ()
    """If there are none, and all cells are named as in chess, the board gets its `coordinates`."""
    ground: str = ""
    """The colour of the whole board. A cell with no ground is then a bare point on its lines."""
    seat_labels: Sequence[SeatLabel] = ()
    """In place of the game's own, if they depend on the position."""
    out: Sequence[int] = ()
    """The seats that are out of the game."""
    prompt: str = ""
    """What the seat to move is to do, where the marked cells do not tell."""

    def turned(self) -> "Picture":
        """The board as it is seen from its other side."""
        right = max((cell.x for cell in self.cells), default=0)
        bottom = max((cell.y for cell in self.cells), default=0)
        return replace(
            self,
            cells=[each._replace(x=right - each.x, y=bottom - each.y) for each in self.cells],
            captions=[each._replace(x=right - each.x, y=bottom - each.y) for each in self.captions],
        )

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
            if cell.stands_for and cell.stands_for not in names:
                raise GameFault(f"A cell stands for {quote(cell.stands_for)}, which is no cell.")
            check_colours(cell.piece, cell.ground)
        for caption in self.captions:
            if not all(-1 <= place <= LARGEST_SIDE for place in (caption.x, caption.y)):
                raise GameFault(f"A caption's x and y are from -1 to {LARGEST_SIDE}: {caption}.")
            if len(caption.text) > LONGEST_LABEL:
                raise GameFault(f"A caption has at most {LONGEST_LABEL} characters: {caption}.")
            check_colours(caption.ground)
        check_colours(self.ground, *(label.colour for label in self.seat_labels))
        if missing := {name for line in self.lines for name in line} - names:
            raise GameFault(f"A line ends at {quote(min(missing))}, which is no cell.")


def check_colours(*colours: str) -> None:
    for colour in colours:
        if colour and colour not in COLOURS:
            raise GameFault(f"A colour is {listed(COLOURS, 'or')}, not {quote(colour)}.")


def coordinates(
    cells: Iterable[Cell], pattern: str = r"(?P<column>[a-z])(?P<row>\d{1,3})"
) -> list[Caption]:
    """Captions to the left of the rows and below the columns, read from the cells' names.

    There are none unless every name fits the pattern, and none for columns that are not upright.
    """
    named = [(cell, re.fullmatch(pattern, cell.name)) for cell in cells]
    places = [(cell, found) for cell, found in named if found]
    if not places or len(places) < len(named):
        return []
    left, bottom = min(cell.x for cell, _ in places), max(cell.y for cell, _ in places)
    rows = {Caption(found["row"], left - 1, cell.y) for cell, found in places}
    columns = {Caption(found["column"], cell.x, bottom + 1) for cell, found in places}
    return [
        caption
        for axis in (rows, columns)
        if len(axis) == len({each.text for each in axis}) == len({each[1:3] for each in axis})
        for caption in sorted(axis)
    ]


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
