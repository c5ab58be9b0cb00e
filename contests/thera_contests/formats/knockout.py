"""A bracket. Each table sends one entrant on to the next round, or nobody if nobody came."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from thera_contests.entrants import Table

TIE_BREAK_MATCHES = 2
"""A level table plays up to this many more, one at a time. Then the better seed goes through."""


class Standing(NamedTuple):
    """How a table that has been paired stands."""

    matches: int
    points: dict[str, float] | None
    """None while one of its matches has no result."""


class Progress(NamedTuple):
    due: list[Table]
    """What can be paired now."""
    reached: dict[str, int]
    """The last round that each entrant got to. The winner gets one past the final."""


def draw(seeded: Sequence[str]) -> list[str | None]:
    """The places of the first round. The best seeds meet last, and get the byes."""
    order = [0]
    while len(order) < len(seeded):
        order = [each for seed in order for each in (seed, 2 * len(order) - 1 - seed)]
    return [seeded[seed] if seed < len(seeded) else None for seed in order]


def round_count(entrants: int) -> int:
    return (entrants - 1).bit_length()


def later_tables(round_number: int, table: int, rounds: int) -> Iterator[tuple[int, int]]:
    """The round and number of each table that this one leads to."""
    for later in range(round_number + 1, rounds + 1):
        table = (table + 1) // 2
        yield later, table


def progress(
    places: Sequence[str | None],
    matches: int,
    standing: Callable[[int, int], Standing | None],
    seed: Callable[[str], int],
) -> Progress:
    """`standing` takes a round and a table's number, and gives None if that is not paired."""
    found = Progress([], {name: 1 for name in places if name})
    # For each place, nobody or one entrant; or None while the table before it is undecided.
    column: list[tuple[str, ...] | None] = [(name,) if name else () for name in places]

    def winner(round_number: int, number: int, players: list[str]) -> tuple[str, ...] | None:
        if not players:
            return ()
        so_far = standing(round_number, number)
        if so_far is None:
            found.due.append(Table(round_number, number, tuple(players), matches))
            return None
        if len(players) == 1:
            return (players[0],)
        if (points := so_far.points) is None:
            return None
        if not any(points.values()):
            return ()
        if len(set(points.values())) == 1 and so_far.matches < matches + TIE_BREAK_MATCHES:
            seats = players[::-1] if so_far.matches % 2 else players
            found.due.append(Table(round_number, number, tuple(seats), 1))
            return None
        return (max(players, key=points.__getitem__),)

    for round_number in range(1, round_count(len(places)) + 1):
        pairs = enumerate(zip(column[::2], column[1::2], strict=True), 1)
        column = [
            None
            if upper is None or lower is None
            else winner(round_number, number, sorted(upper + lower, key=seed))
            for number, (upper, lower) in pairs
        ]
        found.reached.update({through[0]: round_number + 1 for through in column if through})
    return found
