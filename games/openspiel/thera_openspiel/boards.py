"""Pictures of the board games, read from the text that OpenSpiel prints for a state."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from string import ascii_lowercase as letters
from typing import Any, NamedTuple

from thera_games.generic import SEAT_COLOURS, Cell, Picture


class Spot(NamedTuple):
    """A cell as it is found in the text."""

    row: int
    column: int
    """How many cells of its row come before it."""
    rows: int
    number: int
    """How many cells of the board come before it."""
    glyph: str


Picks = Callable[[Any, int, str], Iterable[str]]
"""The cells of an action, from the state, the action's id and its notation."""


def _found(pattern: str) -> Picks:
    return lambda state, action, notation: re.findall(pattern, notation.replace(", ", ","))


_SQUARES, _PAIRS, _NUMBERS = map(_found, (r"[a-t]\d+", r"\d+,\d+", r"\d+"))


def _upwards(spot: Spot) -> str:
    return f"{letters[spot.column]}{spot.rows - spot.row}"


def _downwards(spot: Spot) -> str:
    return f"{letters[spot.column]}{spot.row + 1}"


def _pair(spot: Spot) -> str:
    return f"{spot.row},{spot.column}"


@dataclass(frozen=True)
class Board:
    row: str
    """A pattern for a line of the board, whose first group has the cells."""
    pieces: Mapping[str, tuple[str, str]]
    """The colour and the label for each glyph that is a piece."""
    name: Callable[[Spot], str] = _upwards
    picks: Picks = _SQUARES
    empty: str = "."
    step: int = 0
    """Characters from one cell to the next, if the text's spacing gives the board its shape."""
    grounds: tuple[str, ...] = ("",)
    prepare: Callable[[str], str] = str

    def draw(self, text: str) -> Picture:
        glyph = "|".join(map(re.escape, [*self.pieces, self.empty]))
        lines = self.prepare(text).splitlines()
        rows = [found for line in lines if (found := re.fullmatch(self.row, line))]
        rows_of_glyphs = [list(re.compile(glyph).finditer(r.string, *r.span(1))) for r in rows]
        left = min(row[0].start() for row in rows_of_glyphs)
        cells: list[Cell] = []
        for y, row in enumerate(rows_of_glyphs):
            for column, found in enumerate(row):
                name = self.name(Spot(y, column, len(rows), len(cells), found[0]))
                x = (found.start() - left) / self.step if self.step else column
                colour, label = self.pieces.get(found[0], ("", ""))
                ground = self.grounds[(y + column) % len(self.grounds)]
                cells.append(Cell(name, x, y, label, colour, ground))
        notes = [line for line in lines if re.search("[:=]", line)]
        return Picture(cells, panels={"State": "\n".join(notes)} if notes else {})


def _two(first: str, second: str, colours: str = "blue red") -> dict[str, tuple[str, str]]:
    """Pieces are labelled as OpenSpiel prints them, so that they differ without colour too."""
    return {g: (colour, g) for g, colour in zip((first, second), colours.split(), strict=True)}


def _armies(kinds: Iterable[str], colours: str) -> dict[str, tuple[str, str]]:
    upper, lower = colours.split()
    pieces = {kind.upper(): (upper, kind.upper()) for kind in kinds}
    return pieces | {kind.lower(): (lower, kind.lower()) for kind in kinds}


def _from_fen(text: str) -> str:
    """The ranks as lines with a full stop for each empty square, and then the other fields."""
    ranks, rest = re.split(r"(?=[ \[])", text.strip(), maxsplit=1)
    board = re.sub(r"\d", lambda digit: "." * int(digit[0]), ranks).replace("/", "\n")
    return f"{board}\nFEN: {rest.strip()}"


def _chess_picks(ways: int) -> Picks:
    """An id is the square of origin, as its player sees it, times the ways to move from there."""

    def picks(state: Any, action: int, notation: str) -> Iterable[str]:
        white = " w " in str(state)
        if notation.startswith("O-O"):
            rank = 1 if white else 8
            return f"e{rank}", f"{'c' if notation.startswith('O-O-O') else 'g'}{rank}"
        target = re.findall("[a-h][1-8]", notation)[-1]
        if "@" in notation:
            return (target,)
        file, rank = divmod(action // ways, 8)
        return f"{letters[file]}{rank + 1 if white else 8 - rank}", target

    return picks


def _lowest_free(state: Any, action: int, notation: str) -> Iterable[str]:
    column = [line[action] for line in str(state).split()]
    return (f"{letters[action]}{len(column) - column.count('.') + 1}",)


def _in_local_board(state: Any, action: int, notation: str) -> Iterable[str]:
    if notation.startswith("Choose"):
        return ()
    board, row, column = map(int, re.findall(r"\d", notation))
    return (f"{board // 3 * 3 + row},{board % 3 * 3 + column}",)


def _edges(text: str) -> str:
    """Dots and boxes as a grid of dots, edges and boxes. A free edge is a full stop."""
    lines = []
    for number, line in enumerate(text.splitlines()):
        marks = line.ljust(9)[::2]
        if number % 2:
            lines.append("".join(".|"[m == "│"] if n % 2 == 0 else m for n, m in enumerate(marks)))
        else:
            lines.append("".join(".-"[m == "─"] if n % 2 else "+" for n, m in enumerate(marks)))
    return "\n".join(lines)


def _edge(state: Any, action: int, notation: str) -> Iterable[str]:
    way, row, column = notation[3:-1].split(",")
    return (f"{2 * int(row) + (way == 'v')},{2 * int(column) + (way == 'h')}",)


_CHEQUERED = ("light", "dark")
_WOOD = ("light",)
_CHESSMEN = {
    letter: (colour, figure)
    for colour, army, figures in (("white", "KQRBNP", "♔♕♖♗♘♙"), ("black", "kqrbnp", "♚♛♜♝♞♟"))
    for letter, figure in zip(army, figures, strict=True)
}
_PROMOTED = {
    promoted: _CHESSMEN[plain] for promoted, plain in zip("HACEhace", "NBRQnbrq", strict=True)
}


def _chess(ways: int) -> Board:
    pieces, picks = _CHESSMEN | _PROMOTED, _chess_picks(ways)
    return Board(r"([\w.]{8})", pieces, picks=picks, grounds=_CHEQUERED, prepare=_from_fen)


_GO = Board(
    r" ?\d+ ([XO+]+)",
    _two("X", "O", "black white"),
    lambda spot: f"{letters.replace('i', '')[spot.column]}{spot.rows - spot.row}",
    empty="+",
    grounds=_WOOD,
)
_HEXAGONS = r" *\d+([ .O@\[\]]*[.O@\]])[ a-z]*"

BOARDS = {
    "amazons": Board(
        r"([.XO#]+)",
        _two("X", "O") | {"#": ("grey", "#")},
        lambda spot: f"{spot.row + 1},{spot.column + 1}",
        _PAIRS,
        grounds=_CHEQUERED,
    ),
    "antichess": _chess(76),
    "banqi": Board(
        r"((?:[\w?.] ?){8})",
        _armies("GAERHCS", "red black") | {"?": ("grey", "?")},
        _pair,
        _PAIRS,
        grounds=_WOOD,
    ),
    "breakthrough": Board(r"\d([bw.]+)", _two("b", "w", "black white"), grounds=_CHEQUERED),
    "checkers": Board(
        r"\d([o+8*.]+)",
        _two("o", "+", "white black") | {"8": ("white", "♔"), "*": ("black", "♚")},
        grounds=_CHEQUERED,
    ),
    "chess": _chess(73),
    "chinese_checkers": Board(
        r"( *[1-6.][ 1-6.]*)",
        {str(seat): (colour, str(seat)) for seat, colour in enumerate(SEAT_COLOURS, 1)},
        lambda spot: str(spot.number),
        _NUMBERS,
        step=2,
    ),
    "clobber": Board(r"\d([ox.]+)", _two("o", "x", "white black"), grounds=_CHEQUERED),
    "connect_four": Board(r"([xo.]+)", _two("x", "o"), picks=_lowest_free),
    "crazyhouse": _chess(73),
    "cursor_go": _GO,
    "dots_and_boxes": Board(
        r"(.+)",
        _two("1", "2") | {"+": ("", "•"), "-": ("grey", "─"), "|": ("grey", "│"), " ": ("", "")},
        _pair,
        _edge,
        prepare=_edges,
    ),
    "einstein_wurfelt_nicht": Board(
        r"(\|.*)",
        {
            f"{side[0]}{number}": (side, f"{side[0]}{number}")
            for side in ("black", "white")
            for number in range(1, 7)
        },
        lambda spot: _pair(spot) if spot.glyph == "__" else spot.glyph.upper(),
        _found(r"^[BW]\d"),
        empty="__",
        grounds=_CHEQUERED,
    ),
    "go": _GO,
    "gomoku": Board(r"([bw.]{2,})", _two("b", "w", "black white"), _pair, _PAIRS, grounds=_WOOD),
    "havannah": Board(
        _HEXAGONS,
        _two("O", "@"),
        lambda spot: f"{letters[spot.column + max(0, spot.row - spot.rows // 2)]}{spot.row + 1}",
        step=2,
    ),
    "hex": Board(r"([ xo.]+)", _two("x", "o"), _downwards, step=2),
    "lines_of_action": Board(r"\d([xo.]+)", _two("x", "o", "black white"), grounds=_CHEQUERED),
    "mnk": Board(r"([xo.]+)", _two("x", "o"), _pair, _PAIRS),
    "nine_mens_morris": Board(
        r"([-| ]*[.WB][-| .WB]*)",
        _two("W", "B", "white black"),
        lambda spot: str(spot.number),
        _NUMBERS,
        step=2,
        grounds=_WOOD,
    ),
    "othello": Board(
        r"\d ([-xo ]+)\d", _two("x", "o", "black white"), _downwards, empty="-", grounds=("green",)
    ),
    "pentago": Board(r". \d ([.O@ ]+).?", _two("O", "@"), _downwards),
    "shogi": Board(
        r"([A-Za-z+.]{9,})",
        _armies(["+R", "+B", "+S", "+N", "+L", "+P", *"KRBGSNLP"], "black white"),
        lambda spot: f"{9 - spot.column}{letters[spot.row]}",
        _found(r"\d[a-i]"),
        grounds=_WOOD,
        prepare=_from_fen,
    ),
    "tic_tac_toe": Board(r"([xo.]+)", _two("x", "o"), _pair, _PAIRS),
    "ultimate_tic_tac_toe": Board(r"([xo. ]{11})", _two("x", "o"), _pair, _in_local_board, step=1),
    "xiangqi": Board(r"([\w.]{9})", _armies("GAERHCS", "red black"), _pair, _PAIRS, grounds=_WOOD),
    "y": Board(_HEXAGONS, _two("O", "@"), _downwards, step=2),
}
