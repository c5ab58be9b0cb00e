"""What a player needs to see besides the pieces: lines, edges, dice and pieces in hand."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

from thera_games.generic import Caption, Cell, GenericView, Picture, SeatLabel, coordinates
from thera_openspiel.grids import Detail
from thera_openspiel.picks import cursor, in_hand

_MILLS = """0 1 2, 3 4 5, 6 7 8, 9 10 11, 12 13 14, 15 16 17, 18 19 20, 21 22 23,
    0 9 21, 3 10 18, 6 11 15, 1 4 7, 16 19 22, 8 12 17, 5 13 20, 2 14 23"""
_ROWS_OF_THREE = [
    (0, 1, 2),
    (3, 4, 5),
    (6, 7, 8),
    (0, 3, 6),
    (1, 4, 7),
    (2, 5, 8),
    (0, 4, 8),
    (2, 4, 6),
]
_TURNS = {
    "s": (0, 0),
    "t": (2, 0),
    "u": (3, 0),
    "v": (5, 0),
    "w": (3, 8),
    "x": (5, 8),
    "y": (0, 8),
    "z": (2, 8),
}
"""Where Pentago's arrows lie. They go in pairs, anticlockwise first, next to their quarters."""


def _rows(cells: Iterable[Cell]) -> list[list[Cell]]:
    ordered = sorted(cells, key=lambda cell: (cell.y, cell.x))
    return [list(row) for _, row in groupby(ordered, lambda cell: cell.y)]


def _lowered(picture: Picture) -> Picture:
    """With room for one more row at the top."""
    return replace(
        picture,
        cells=[cell._replace(y=cell.y + 1) for cell in picture.cells],
        captions=[caption._replace(y=caption.y + 1) for caption in picture.captions],
    )


def amazons_step(picture: Picture, view: GenericView) -> Picture:
    steps = ("Pick the amazon to move.", "Move it to a marked cell.", "Shoot its arrow.")
    return replace(picture, prompt=steps[len(view.data["history"].split()) % 3])


def banqi_colours(picture: Picture, view: GenericView) -> Picture:
    """The first piece that is turned over decides who has which colour."""
    if not (first := re.search(r"P0=(\w+)", view.data["text"])):
        return picture
    labels = [SeatLabel("Red", "red"), SeatLabel("Black", "black")]
    return replace(picture, seat_labels=labels if first[1] == "Red" else labels[::-1])


def columns_as_targets(picture: Picture, view: GenericView) -> Picture:
    lowest = {cell.x: cell.name for cell in picture.cells if not cell.piece}
    return replace(
        picture,
        cells=[cell._replace(stands_for=lowest.get(cell.x, "")) for cell in picture.cells],
        captions=[Caption(str(x), x, 6) for x in range(7)],
    )


def crossed_lines(picture: Picture, view: GenericView) -> Picture:
    """The stones lie where the lines cross."""
    rows = _rows(picture.cells)
    runs = [*rows, *zip(*rows, strict=True)]
    return replace(picture, lines=[(run[0].name, run[-1].name) for run in runs], ground="light")


def die_and_goals(picture: Picture, view: GenericView) -> Picture:
    goals = {"0,0": "white", "4,4": "black"}
    cells = [cell._replace(ground=goals.get(cell.name, cell.ground)) for cell in picture.cells]
    if view.to_move is None:
        return replace(picture, cells=cells, captions=[])
    die = str(int(view.data["history"].split()[-1]) + 1)
    return replace(
        picture,
        cells=[*cells, Cell("die", 3, 5, die, ground="yellow")],
        captions=[Caption("Die", 2, 5)],
        prompt=f"The die shows {die}. Pick a marked cube.",
    )


def dots(picture: Picture, view: GenericView) -> Picture:
    """Drawn edges are lines between the dots, whose rows and columns the notation counts."""
    ends = {"─": (0, 1), "│": (1, 0)}
    lines = [
        (f"{cell.y - down:g},{cell.x - right:g}", f"{cell.y + down:g},{cell.x + right:g}")
        for cell in picture.cells
        if cell.label in ends
        for down, right in [ends[cell.label]]
    ]
    return replace(
        picture,
        cells=[cell for cell in picture.cells if cell.label not in ends],
        lines=lines,
        ground="white",
        captions=[Caption(str(n), *at) for n in range(3) for at in [(-1, 2 * n), (2 * n, 5)]],
    )


def first_numbers(picture: Picture, view: GenericView) -> Picture:
    """The holes are numbered along the rows, so each row has the number of its end."""
    cells = [cell._replace(x=cell.x + 0.5) for cell in picture.cells]
    captions = [Caption(end.name, end.x - 1.5, end.y) for end, *_ in _rows(cells)]
    return replace(picture, cells=cells, captions=captions)


def go_cursor(picture: Picture, view: GenericView) -> Picture:
    if view.to_move is None:
        return picture
    point = cursor(view.data["text"])
    return replace(
        picture,
        cells=[
            each._replace(label="+", ground="yellow") if each.name == point else each
            for each in picture.cells
        ],
        prompt=f"The cursor is on {point}. Move it one point, or pick it to place a stone.",
    )


def hands(kinds: str, pieces: Mapping[str, tuple[str, str]], pattern: str, capitals: int) -> Detail:
    """A row for each player's pieces in hand, the viewer's below the board.

    `pattern` finds them in the text. `capitals` is the seat whose pieces have capital letters.
    """

    def add(picture: Picture, view: GenericView) -> Picture:
        listed = re.search(pattern, view.data["text"])
        held: Counter[str] = Counter()
        for count, letter in re.findall(r"(\d*)([A-Za-z])", listed[1] if listed else ""):
            held[letter] += int(count or 1)
        picture = _lowered(picture)
        far, near = kinds.lower(), kinds
        if view.seat not in (None, capitals):
            far, near = near, far
        cells = list(picture.cells)
        for y, hand in [(0, far), (max(cell.y for cell in cells) + 2, near)]:
            for x, letter in enumerate(hand):
                colour, label = pieces[letter] if held[letter] else ("", "")
                label += str(held[letter]) if held[letter] > 1 else ""
                cells.append(Cell(in_hand(letter), x + 1, y, label, colour, "grey"))
        return replace(picture, cells=cells)

    return add


def hex_edges(picture: Picture, view: GenericView) -> Picture:
    """Blue joins the top to the bottom, and red the sides."""
    rows = _rows(picture.cells)
    edges = [Caption(cell.name[0], cell.x - 0.5, -1, "blue") for cell in rows[0]]
    edges += [Caption(cell.name[0], cell.x + 0.5, len(rows), "blue") for cell in rows[-1]]
    for first, *_, last in rows:
        edges += [Caption(first.name[1:], x, first.y, "red") for x in (first.x - 1, last.x + 1)]
    return replace(picture, captions=edges)


def local_boards(picture: Picture, view: GenericView) -> Picture:
    """Each has its number above it, and takes the colour of its winner."""
    choosing = view.data["text"].endswith("any")
    rows, cells, captions = _rows(picture.cells), [], []
    for number in range(9):
        down, right = divmod(number, 3)
        board = [cell for row in rows[3 * down :][:3] for cell in row[3 * right :][:3]]
        runs = ({board[place].piece for place in run} for run in _ROWS_OF_THREE)
        winner = max(colours.pop() if len(colours) == 1 else "" for colours in runs)
        middle = board[4].name if choosing else ""
        cells += [
            cell._replace(x=cell.x + right, y=cell.y + down, ground=winner, stands_for=middle)
            for cell in board
        ]
        captions.append(Caption(str(number), 4 * right + 1, 4 * down - 1))
    prompt = "Choose a board to play in." if choosing else ""
    return replace(picture, cells=cells, captions=captions, prompt=prompt)


def mills(picture: Picture, view: GenericView) -> Picture:
    """An empty point has its number."""
    columns = sorted({cell.x for cell in picture.cells})
    cells = [
        cell._replace(x=columns.index(cell.x), label="" if cell.piece else cell.name)
        for cell in picture.cells
    ]
    white, black = re.findall(r"Men to deploy: (\d+) (\d+)", view.data["text"])[0]
    taken = {cell.name for cell in cells if cell.piece}
    takes = any(len(action.cells) == 1 and action.cells[0] in taken for action in view.legal)
    return replace(
        picture,
        cells=cells,
        lines=[(mill.split()[0], mill.split()[-1]) for mill in _MILLS.split(",")],
        ground="light",
        panels={"Men to place": f"White {white}, Black {black}"},
        prompt="You have made a mill. Take a marked man." if takes else "",
    )


def quarters(picture: Picture, view: GenericView) -> Picture:
    picture = _lowered(picture)
    cells = [
        cell._replace(ground="light" if (cell.x < 3) == (cell.y < 4) else "dark")
        for cell in picture.cells
    ]
    for number, (letter, (x, y)) in enumerate(_TURNS.items()):
        cells.append(Cell(letter, x, y, "↺↻"[number % 2] + letter, ground="grey"))
    prompt = "Pick a hole, and then an arrow to turn the quarter next to it."
    return replace(picture, cells=cells, prompt=prompt)


def river_and_palaces(picture: Picture, view: GenericView) -> Picture:
    lines = [(f"{row},0", f"{row},8") for row in range(10)]
    for column in range(9):
        reaches = [(0, 9)] if column in (0, 8) else [(0, 4), (5, 9)]
        lines += [(f"{start},{column}", f"{end},{column}") for start, end in reaches]
    lines += [("0,3", "2,5"), ("0,5", "2,3"), ("7,3", "9,5"), ("7,5", "9,3")]
    return replace(picture, lines=lines, ground="light")


def shogi_coordinates(picture: Picture, view: GenericView) -> Picture:
    return replace(picture, captions=coordinates(picture.cells, r"(?P<column>\d)(?P<row>[a-i])"))


def slanted_coordinates(picture: Picture, view: GenericView) -> Picture:
    """On hexagons, a letter stands at the head of its slanting column."""
    heads: dict[str, Cell] = {}
    for cell in picture.cells:
        heads.setdefault(cell.name[0], cell)
    slant = next(cell.x for cell in picture.cells if cell.name == "a2") - heads["a"].x
    captions = [Caption(letter, cell.x - slant, cell.y - 1) for letter, cell in heads.items()]
    captions += [Caption(row[0].name[1:], row[0].x - 1, row[0].y) for row in _rows(picture.cells)]
    return replace(picture, captions=captions)


def backgammon_text(state: Any, seat: int) -> str:
    """The points are numbered as in this seat's moves, with its home at the bottom right."""

    def checkers(point: int) -> str:
        place = point - 1 if seat else 24 - point
        counts = ((state.board(player, place), "xo"[player]) for player in (0, 1))
        return "".join(f"{count}{letter}" for count, letter in counts if count) or "."

    def line(marks: Iterable[object]) -> str:
        columns = [f"{mark:>3}" for mark in marks]
        return f"{''.join(columns[:6])} |{''.join(columns[6:])}"

    far, near = range(13, 25), range(12, 0, -1)
    facts = dict(re.findall(r"(Dice|Bar|Scores)[:,] ?(.*)", str(state)))
    return "\n".join(
        [
            *(line(far), line(map(checkers, far)), line(" " * 12)),
            *(line(map(checkers, near)), line(near), ""),
            f"Dice: {' '.join(facts['Dice'].strip()) or 'none'}",
            f"On the bar: {' '.join(facts['Bar'].strip()) or 'none'}",
            f"Borne off: {facts['Scores']}",
            f"{'XO'[seat]} moves from 24 to 1.",
        ]
    )
