"""The games that have a board to click, and how each is read from OpenSpiel's text."""

import re
from collections.abc import Iterable
from dataclasses import replace
from string import ascii_lowercase as letters

from thera_games.generic import SEAT_COLOURS
from thera_openspiel import details, picks
from thera_openspiel.grids import Board, downwards, found, numbered, pair

_PAIRS, _NUMBERS = found(r"\d+,\d+"), found(r"\d+")


def _letters(first: str, second: str) -> dict[str, tuple[str, str]]:
    """Blue and red pieces, labelled as OpenSpiel prints them so that they differ without colour."""
    return {first: ("blue", first), second: ("red", second)}


def _stones(black: str, white: str) -> dict[str, tuple[str, str]]:
    return {black: ("black", ""), white: ("white", "")}


def _armies(kinds: Iterable[str], colours: str) -> dict[str, tuple[str, str]]:
    upper, lower = colours.split()
    pieces = {kind.upper(): (upper, kind.upper()) for kind in kinds}
    return pieces | {kind.lower(): (lower, kind.lower()) for kind in kinds}


def _from_fen(text: str) -> str:
    """The ranks as lines, with a full stop for each empty square."""
    ranks = re.split(r"[ \[]", text.strip())[0]
    return re.sub(r"\d", lambda digit: "." * int(digit[0]), ranks).replace("/", "\n")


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
_SHOGI_PIECES = _armies(["+R", "+B", "+S", "+N", "+L", "+P", *"KRBGSNLP"], "black white")
_CHINESE_PIECES = _armies("GAERHCS", "red black")

_CHESS = Board(
    r"([\w.]{8})",
    _CHESSMEN | _PROMOTED,
    picks=picks.chess(73),
    grounds=_CHEQUERED,
    prepare=_from_fen,
    top_seat=0,
)
_GO = Board(
    r" ?\d+ ([XO+]+)",
    _stones("X", "O"),
    lambda spot: f"{picks.GO_COLUMNS[spot.column]}{spot.rows - spot.row}",
    empty="+",
    details=(details.crossed_lines,),
)
_Y = Board(
    r" *\d+([ .O@\[\]]*[.O@\]])[ a-z]*",
    _letters("O", "@"),
    downwards,
    step=2,
    details=(details.slanted_coordinates,),
)
_NOUGHTS = Board(r"([xo.]+)", _letters("x", "o"), pair, _PAIRS)

BOARDS = {
    "amazons": Board(
        r"([.XO#]+)",
        _letters("X", "O") | {"#": ("grey", "#")},
        lambda spot: f"{spot.row + 1},{spot.column + 1}",
        _PAIRS,
        grounds=_CHEQUERED,
        top_seat=1,
        details=(details.amazons_step,),
    ),
    "antichess": replace(_CHESS, picks=picks.chess(76)),
    "banqi": Board(
        r"((?:[\w?.] ?){8})",
        _CHINESE_PIECES | {"?": ("grey", "?")},
        pair,
        _PAIRS,
        grounds=_WOOD,
        details=(details.banqi_colours,),
    ),
    "breakthrough": Board(r"\d([bw.]+)", _stones("b", "w"), grounds=_CHEQUERED, top_seat=0),
    "checkers": Board(
        r"\d([o+8*.]+)",
        _stones("+", "o") | {"8": ("white", "♔"), "*": ("black", "♚")},
        grounds=_CHEQUERED,
        top_seat=1,
    ),
    "chess": _CHESS,
    "chinese_checkers": Board(
        r"( *[1-6.][ 1-6.]*)",
        {str(seat): (colour, str(seat)) for seat, colour in enumerate(SEAT_COLOURS, 1)},
        numbered,
        _NUMBERS,
        step=2,
        top_seat=0,
        details=(details.first_numbers,),
    ),
    "clobber": Board(r"\d([ox.]+)", _stones("x", "o"), grounds=_CHEQUERED),
    "connect_four": Board(
        r"([xo.]+)",
        _letters("x", "o"),
        picks=picks.lowest_free,
        details=(details.columns_as_targets,),
    ),
    "crazyhouse": replace(_CHESS, details=(details.hands("PNBRQ", _CHESSMEN, r"\[(.*)\]", 1),)),
    "cursor_go": replace(
        _GO, picks=picks.beside_cursor, details=(details.crossed_lines, details.go_cursor)
    ),
    "dots_and_boxes": Board(
        r"(.+)",
        _letters("1", "2") | {"+": ("", "•"), "-": ("", "─"), "|": ("", "│"), " ": ("", " ")},
        pair,
        picks.edge,
        prepare=_edges,
        details=(details.dots,),
    ),
    "einstein_wurfelt_nicht": Board(
        r"(\|.*)",
        {
            f"{side[0]}{number}": (side, f"{side[0].upper()}{number}")
            for side in ("black", "white")
            for number in range(1, 7)
        },
        pair,
        picks.cube_and_target,
        empty="__",
        grounds=_CHEQUERED,
        details=(details.die_and_goals,),
    ),
    "go": _GO,
    "gomoku": Board(
        r"([bw.]{2,})", _stones("b", "w"), pair, _PAIRS, details=(details.crossed_lines,)
    ),
    "havannah": replace(
        _Y,
        name=lambda spot: (
            f"{letters[spot.column + max(0, spot.row - spot.rows // 2)]}{spot.row + 1}"
        ),
    ),
    "hex": Board(r"([ xo.]+)", _letters("x", "o"), downwards, step=2, details=(details.hex_edges,)),
    "lines_of_action": Board(r"\d([xo.]+)", _stones("x", "o"), grounds=_CHEQUERED),
    "mnk": _NOUGHTS,
    "nine_mens_morris": Board(
        r"([-| ]*[.WB][-| .WB]*)",
        _stones("B", "W"),
        numbered,
        _NUMBERS,
        step=1,
        details=(details.mills,),
    ),
    "othello": Board(
        r"\d ([-xo ]+)\d", _stones("x", "o"), downwards, empty="-", grounds=("green",)
    ),
    "pentago": Board(
        r". \d ([.O@ ]+).?",
        _stones("@", "O"),
        downwards,
        picks.marble_and_turn,
        details=(details.quarters,),
    ),
    "shogi": Board(
        r"([A-Za-z+.]{9,})",
        _SHOGI_PIECES,
        lambda spot: f"{9 - spot.column}{letters[spot.row]}",
        picks.shogi,
        grounds=_WOOD,
        prepare=_from_fen,
        top_seat=1,
        details=(
            details.shogi_coordinates,
            details.hands("PLNSGBR", _SHOGI_PIECES, r" [bw] (\S+)", 0),
        ),
    ),
    "tic_tac_toe": _NOUGHTS,
    "ultimate_tic_tac_toe": replace(
        _NOUGHTS, row=r"([xo. ]{11})", picks=picks.in_local_board, details=(details.local_boards,)
    ),
    "xiangqi": Board(
        r"([\w.]{9})",
        _CHINESE_PIECES,
        pair,
        _PAIRS,
        top_seat=1,
        details=(details.river_and_palaces,),
    ),
    "y": _Y,
}
