"""Which of OpenSpiel's sequential games of perfect information are offered, and how."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from thera_games.generic import Option


@dataclass(frozen=True)
class Entry:
    longest_turn: int = 1
    seat_counts: tuple[int, ...] = (2,)
    options: tuple[Option, ...] = ()
    """Each is the OpenSpiel parameter of the same name, except for `REPETITION`.

    An option's last value makes the largest game.
    """
    fixed: Mapping[str, object] = field(default_factory=dict)
    """Parameters that differ from OpenSpiel's defaults."""
    largest_count: int = 1
    """What its observation tensor is divided by, to lie from 0 to 1."""
    ends_in_move_number: bool = False
    """Whether the tensor's last number counts the moves, and so is divided by their limit."""
    longest_match: int = 0
    """For a game whose rules do not hold it to OpenSpiel's `max_game_length`."""
    starting_seat: int | None = 0


REPETITION = Option(
    "repetition",
    "Whether a stone that brings back an earlier board is forbidden, or draws the match.",
    ("forbidden", "draws"),
    "forbidden",
    formerly="draws",
)


def _board_size(*sizes: int) -> tuple[Option, ...]:
    return (Option("board_size", "The length of the board's side.", sizes, sizes[-1]),)


GAMES = {
    "amazons": Entry(longest_turn=3),
    "antichess": Entry(starting_seat=1),
    "backgammon": Entry(longest_turn=2, largest_count=15, starting_seat=None),
    "banqi": Entry(),
    "breakthrough": Entry(),
    "checkers": Entry(longest_turn=12),
    "chess": Entry(starting_seat=1),
    "chinese_checkers": Entry(longest_turn=60, seat_counts=(2, 3, 4, 6)),
    "clobber": Entry(),
    "connect_four": Entry(),
    "crazyhouse": Entry(starting_seat=1),
    "cursor_go": Entry(longest_turn=101, options=(REPETITION,)),
    "dots_and_boxes": Entry(longest_turn=5),
    "einstein_wurfelt_nicht": Entry(starting_seat=1),
    "go": Entry(options=(*_board_size(9, 13, 19), REPETITION)),
    "gomoku": Entry(),
    "havannah": Entry(),
    "hex": Entry(options=_board_size(7, 9, 11)),
    "hive": Entry(),
    "lines_of_action": Entry(),
    "maedn": Entry(longest_turn=20, seat_counts=(2, 3, 4), largest_count=4, longest_match=20_000),
    "mancala": Entry(longest_turn=48, largest_count=48, ends_in_move_number=True),
    "mnk": Entry(),
    "nim": Entry(),
    "nine_mens_morris": Entry(longest_turn=2),
    "othello": Entry(),
    "oware": Entry(),
    "pentago": Entry(),
    "pig": Entry(longest_turn=51, seat_counts=(2, 3, 4, 5, 6)),
    "quoridor": Entry(largest_count=10),
    "shogi": Entry(),
    "tic_tac_toe": Entry(),
    "twixt": Entry(fixed={"ansi_color_output": False}),
    "ultimate_tic_tac_toe": Entry(longest_turn=2),
    "xiangqi": Entry(),
    "y": Entry(),
    "yacht": Entry(longest_turn=4, seat_counts=(2, 3, 4), largest_count=50),
}

_ALONE = "It has one player, and a match needs two."

LEFT_OUT = {
    "2048": _ALONE,
    "catch": _ALONE,
    "cliff_walking": _ALONE,
    "efg_game": "It is no one game: it reads its rules from a file.",
    "morpion_solitaire": _ALONE,
    "stones_and_gems": _ALONE,
}
