"""Why a match ended. OpenSpiel gives only the result, so the cause is read from the last state."""

import re
from collections.abc import Callable
from typing import Any

from thera_games.text import counted

_KOMI = 7.5

Ending = Callable[[Any], str]


def _is_won(state: Any) -> bool:
    return len(set(state.returns())) > 1


def _either(win: str, draw: str = "move limit") -> Ending:
    return lambda state: win if _is_won(state) else draw


def _counted(what: str, count: Callable[[str], list[int]]) -> Ending:
    """`count` reads each player's number from the state's text."""
    return lambda state: f"{' to '.join(map(str, sorted(count(str(state)))[::-1]))} {what}"


def _numbers(pattern: str) -> Callable[[str], list[int]]:
    return lambda text: list(map(int, re.findall(pattern, text)))


def _is_fifty_moves(state: Any) -> bool:
    return int(str(state).split()[4]) >= 100


def _chess(state: Any) -> str:
    if _is_won(state):
        return "checkmate"
    if state.is_repetition_draw():
        return "threefold repetition"
    if not state.board().has_legal_moves():
        return "stalemate"
    return "fifty-move rule" if _is_fifty_moves(state) else "insufficient material"


def _antichess(state: Any) -> str:
    if not _is_won(state):
        return "fifty-move rule" if _is_fifty_moves(state) else "threefold repetition"
    board = str(state).split()[0]
    return "all pieces given away" if board.islower() or board.isupper() else "no move left"


def _shogi(state: Any) -> str:
    if state.is_repetition_end():
        return "perpetual check" if _is_won(state) else "fourfold repetition"
    if not state.board().has_legal_moves(False):  # With True, it would overlook drops.
        return "checkmate" if state.in_check() else "no move left"
    return "king entered with 28 points" if _is_won(state) else "both kings entered"


def _go(state: Any) -> str:
    """Counts by area, as OpenSpiel does: stones, and empty points that reach one colour only."""
    if not _is_won(state):
        return "repeated position"
    rows = re.findall(r"(?m)^ ?\d+ ([XO+]+)$", str(state))
    board = {(x, y): point for y, row in enumerate(rows) for x, point in enumerate(row)}
    black, white = _reach(board, "X"), _reach(board, "O")
    points = counted(len(black - white), "point", "points")
    return f"Black has {points}, White {len(white - black)} + {_KOMI} komi"


def _reach(board: dict[tuple[int, int], str], stone: str) -> set[tuple[int, int]]:
    """These stones, and the empty points that can be reached from them."""
    queue = [place for place, point in board.items() if point == stone]
    reached = set(queue)
    for x, y in queue:
        for place in (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1):
            if board.get(place) == "+" and place not in reached:
                reached.add(place)
                queue.append(place)
    return reached


def _capture_or(goal: str, pieces: tuple[str, str]) -> Ending:
    """`pieces` has a pattern for each player's, in the state's text."""
    return lambda state: (
        goal if all(re.search(each, str(state)) for each in pieces) else "all pieces captured"
    )


def _morris(state: Any) -> str:
    men = re.findall(r"Num men: (\d+) (\d+)", str(state))[0]
    return _either("two men left" if "2" in men else "no move left")(state)


def _mancala_seeds(text: str) -> list[int]:
    top, (left, right), bottom = (_numbers(r"\d+")(line) for line in text.splitlines()[:3])
    return [sum(bottom) + right, sum(top) + left]


def _discs(text: str) -> list[int]:
    board = "".join(re.findall(r"(?m)^\d .*", text))
    return [board.count("x"), board.count("o")]


_FIVE = _either("five in a line", "full board")
_STUCK = _either("no move left")

ENDINGS: dict[str, Ending] = {
    "amazons": _STUCK,
    "antichess": _antichess,
    "backgammon": _either("all checkers borne off"),
    "banqi": _either("no piece or move left", "50 moves without progress"),
    "breakthrough": _capture_or("far row reached", (r"\d[.w]*b", r"\d[.b]*w")),
    "checkers": _either("no piece or move left", "40 moves without a capture"),
    "chess": _chess,
    "chinese_checkers": _either("all pieces across"),
    "clobber": _STUCK,
    "connect_four": _either("four in a line", "full board"),
    "crazyhouse": _chess,
    "cursor_go": _go,
    "dots_and_boxes": _counted("boxes", lambda text: [text.count("1"), text.count("2")]),
    "einstein_wurfelt_nicht": _capture_or("far corner reached", ("b", "w")),
    "go": _go,
    "gomoku": _FIVE,
    "havannah": _either("a ring, bridge or fork", "full board"),
    "hex": _either("edges joined"),
    "hive": _either("queen bee surrounded", "both queen bees surrounded, or a limit reached"),
    "lines_of_action": _either("pieces connected, or no move left", "repetition or move limit"),
    "maedn": _either("all four pieces home"),
    "mancala": _counted("seeds", _mancala_seeds),
    "mnk": _FIVE,
    "nim": _either("the loser took the last object"),
    "nine_mens_morris": _morris,
    "othello": _counted("discs", _discs),
    "oware": _counted("seeds", _numbers(r"score = (\d+)")),
    "pentago": _either("five in a line", "full board, or five in a line for both"),
    "pig": _either("100 points reached"),
    "quoridor": _either("far side reached"),
    "shogi": _shogi,
    "tic_tac_toe": _either("three in a line", "full board"),
    "twixt": _either("edges joined", "no peg left to place"),
    "ultimate_tic_tac_toe": _either("three boards in a line", "no board left"),
    "xiangqi": _either("checkmate or stalemate"),
    "y": _either("all three sides joined"),
    "yacht": _counted("points", _numbers(r"total: (\d+)")),
}
