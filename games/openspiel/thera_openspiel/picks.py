"""The cells that a person picks for an action, where its notation does not name them."""

import re
from collections.abc import Iterable
from string import ascii_lowercase as letters
from typing import Any

from thera_openspiel.grids import Picks

_CURSOR_STEPS = {"Up": (0, 1), "Down": (0, -1), "Left": (-1, 0), "Right": (1, 0)}
GO_COLUMNS = letters.replace("i", "")


def in_hand(letter: str) -> str:
    """The cell of the pieces that a player can drop. The first player's have capital letters."""
    return f"{letter} in hand"


def chess(ways: int) -> Picks:
    """An id is the square of origin, as its player sees it, times the ways to move from there."""

    def picks(state: Any, action: int, notation: str) -> Iterable[str]:
        white = state.current_player() == 1
        if notation.startswith("O-O"):
            rank = 1 if white else 8
            return f"e{rank}", f"{'c' if notation.startswith('O-O-O') else 'g'}{rank}"
        target = re.findall("[a-h][1-8]", notation)[-1]
        if "@" in notation:
            return in_hand(notation[0].upper() if white else notation[0].lower()), target
        file, rank = divmod(action // ways, 8)
        return f"{letters[file]}{rank + 1 if white else 8 - rank}", target

    return picks


def shogi(state: Any, action: int, notation: str) -> Iterable[str]:
    squares = re.findall(r"\d[a-i]", notation)
    if "*" not in notation:
        return squares
    return in_hand(notation[0].lower() if state.current_player() else notation[0].upper()), *squares


def cursor(text: str) -> str:
    return text.rpartition("Cursor: ")[2].strip()


def beside_cursor(state: Any, action: int, notation: str) -> Iterable[str]:
    if notation == "Pass":
        return ()
    point, (right, up) = cursor(str(state)), _CURSOR_STEPS.get(notation, (0, 0))
    return (f"{GO_COLUMNS[GO_COLUMNS.index(point[0]) + right]}{int(point[1:]) + up}",)


def cube_and_target(state: Any, action: int, notation: str) -> Iterable[str]:
    """An id is the cube's square, times six directions, times two for a capture."""
    row, column = divmod(action // 12, 5)
    forward = 1 if notation[0] == "B" else -1
    down = 0 if re.search("left|right", notation) else forward
    right = 0 if re.search("up|down", notation) else forward
    return f"{row},{column}", f"{row + down},{column + right}"


def edge(state: Any, action: int, notation: str) -> Iterable[str]:
    way, row, column = notation[3:-1].split(",")
    return (f"{2 * int(row) + (way == 'v')},{2 * int(column) + (way == 'h')}",)


def lowest_free(state: Any, action: int, notation: str) -> Iterable[str]:
    column = [line[action] for line in str(state).split()]
    return (f"{letters[action]}{len(column) - column.count('.') + 1}",)


def in_local_board(state: Any, action: int, notation: str) -> Iterable[str]:
    """A whole board is chosen by its middle cell."""
    board, row, column, *_ = *map(int, re.findall(r"\d", notation)), 1, 1
    return (f"{board // 3 * 3 + row},{board % 3 * 3 + column}",)


def marble_and_turn(state: Any, action: int, notation: str) -> Iterable[str]:
    return notation[:2], notation[2]
