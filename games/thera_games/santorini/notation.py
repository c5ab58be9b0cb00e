"""Actions and positions as people type them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from thera_games.game import BadRules, GameError, UnreadableAction
from thera_games.santorini.actions import ACTIONS, Move, SantoriniAction
from thera_games.santorini.board import NAMES, SIZE, SQUARES, TOP, Buildings
from thera_games.text import quote, squeeze, tidy

_BY_NOTATION = {str(action): action for action in ACTIONS}
_SQUARE = "[a-z][0-9]{1,2}"
_ACTION = re.compile(
    rf"(?P<origin>{_SQUARE})"
    rf"(?:-?(?P<target>{_SQUARE})(?:#|(?P<mark>[+^]?)(?P<build>{_SQUARE})(?P<word>dome)?)?)?"
)
_OPEN, _DOMED = "0123", "xyz4"


class Position(NamedTuple):
    buildings: Buildings
    workers: tuple[tuple[int, ...], ...]
    """For each seat or team, in rising order."""
    to_move: int

    def __str__(self) -> str:
        levels, _, domes = self.buildings
        marks = "".join((_DOMED if domes >> s & 1 else _OPEN)[levels[s]] for s in SQUARES)
        rows = "/".join(marks[start : start + SIZE] for start in reversed(SQUARES[::SIZE]))
        pairs = " ".join(",".join(NAMES[square] for square in pair) for pair in self.workers)
        return f"{rows} {pairs} {self.to_move}"


def parse_action(text: str, levels: Sequence[int]) -> SantoriniAction:
    """The levels settle what a build without a mark is: a block, or a dome on level 3."""
    if action := _BY_NOTATION.get(text):
        return action
    parts = _ACTION.fullmatch(squeeze(text))
    if parts is None or (parts["mark"] == "+" and parts["word"]):
        raise UnreadableAction(
            f"The text {quote(text)} is not a Santorini action: type b2 to place a worker,"
            " b2-c3+d4 to move and build, b2-c3^d4 for a dome or b2-c3# to win."
        )
    origin = _square(parts["origin"], UnreadableAction)
    if not parts["target"]:
        return ACTIONS[origin]
    target = _square(parts["target"], UnreadableAction)
    if not parts["build"]:
        return Move(origin, target)
    build = _square(parts["build"], UnreadableAction)
    dome = parts["mark"] == "^" if parts["mark"] else bool(parts["word"]) or levels[build] == TOP
    return Move(origin, target, build, dome)


def parse_position(text: str) -> Position:
    """Read a position, or raise `BadRules`. Whether it fits a rule set is for the rules to say."""
    fields = re.sub(" ?([,/]) ?", r"\1", tidy(text)).split()
    if len(fields) < 3:
        raise BadRules(
            f"The text {quote(text)} is not a position: give the rows, the workers and the seat"
            " to move, as in 00000/01200/00x40/00000/00000 b2,c4 a1,e5 0."
        )
    rows, *pairs, to_move = fields
    if not re.fullmatch("[0-9]", to_move):
        raise BadRules(f"A position ends with the seat to move, not with {quote(to_move)}.")
    return Position(_buildings(rows), tuple(map(_pair, pairs)), int(to_move))


def _buildings(text: str) -> Buildings:
    rows = text.split("/")
    if len(rows) != SIZE or any(len(row) != SIZE for row in rows):
        raise BadRules(f"A position has five rows of five squares, not {quote(text)}.")
    marks = "".join(reversed(rows))
    for mark in marks:
        if mark not in _OPEN + _DOMED:
            raise BadRules(f"A square of a position is 0 to 4, x, y or z, not {quote(mark)}.")
    levels = ((_DOMED if mark in _DOMED else _OPEN).index(mark) for mark in marks)
    return Buildings.of(levels, (square for square in SQUARES if marks[square] in _DOMED))


def _pair(text: str) -> tuple[int, ...]:
    names = text.split(",")
    if len(names) != 2:
        raise BadRules(f"A position has workers in pairs, such as b2,c4, not {quote(text)}.")
    return tuple(sorted(_square(name, BadRules) for name in names))


def _square(name: str, error: type[GameError]) -> int:
    if name not in NAMES:
        raise error(f"The square {quote(name)} is not on the board, which runs from a1 to e5.")
    return NAMES.index(name)
