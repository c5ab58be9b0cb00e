"""Santorini in plain text."""

from collections.abc import Sequence
from itertools import zip_longest

from thera_games.game import Action
from thera_games.santorini.board import NAMES, SIZE
from thera_games.santorini.rules import SantoriniView

LETTERS = "ABCD"

GUIDE = """\
Santorini: be the first to move a worker up onto level 3.

Each player first places their workers. Then, on a turn, you move one worker
one square, diagonals included, and build next to where it lands. A worker
goes up at most one level, and down any number. A block raises a square by one
level, up to 3. A dome closes a square for good; it goes on any level, unless
the match has domes=top-only. A player who cannot move and build is out.

  b2          place a worker on b2
  b2-c3+d4    move b2 to c3 and build a block on d4; or b2 c3 d4
  b2-c3^d4    the same with a dome; or b2 c3 d4 dome
  b2-c3#      move onto level 3 and win; or b2 c3"""


def workers_of(view: SantoriniView) -> dict[int, int]:
    """The side that stands on each square that has a worker."""
    return {square: number for number, side in enumerate(view.sides) for square in side.workers}


def draw(view: SantoriniView, names: Sequence[str], legal: Sequence[Action]) -> list[str]:
    workers, levels, domes = workers_of(view), view.levels, view.domes

    def cell(square: int) -> str:
        if square in domes:
            return " (^) "
        worker = LETTERS[workers[square]] if square in workers else " "
        return f" {levels[square] or '.'} {worker} "

    rule = "  +" + "-----+" * SIZE
    board = ["     " + "     ".join(name[0] for name in NAMES[:SIZE]), rule]
    for rank in reversed(range(SIZE)):
        cells = "|".join(cell(rank * SIZE + file) for file in range(SIZE))
        board += [f"{rank + 1} |{cells}|", rule]

    notes = ["", ""]
    for seat, name in enumerate(names):
        side = seat % len(view.sides)
        you = " (you)" if seat == view.seat else ""
        out = ", out" if view.sides[side].out else ""
        notes.append(f"{'>' if seat == view.to_move else ' '} {LETTERS[side]} {name}{you}{out}")
    notes += ["", "  . 1 2 3 level   (^) dome"]
    if view.pieces_left:
        *blocks, spare_domes = view.pieces_left
        notes.append(f"  Left: blocks {'/'.join(map(str, blocks))}, domes {spare_domes}")
    return [f"{left:<35}{right}" for left, right in zip_longest(board, notes, fillvalue="")]


def ask(view: SantoriniView, legal: Sequence[Action]) -> str:
    example = legal[len(legal) // 2] if view.placing else legal[0]
    return f"{'place a worker' if view.placing else 'move and build'}, such as {example}"


def consequences(before: SantoriniView, after: SantoriniView, names: Sequence[str]) -> list[str]:
    """What the rules did by themselves after an action."""
    return [
        f"{names[side]} has no move left, and is out."
        for side, (was, now) in enumerate(zip(before.sides, after.sides, strict=True))
        if now.out and not was.out and after.to_move is not None
    ]
