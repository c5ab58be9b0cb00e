"""A round robin that is played again and again, to measure bots. They are numbered from 0."""

from collections.abc import Sequence
from itertools import permutations

from thera_contests.entrants import Table, rotated
from thera_contests.formats import round_robin


class Cycles:
    """In each cycle every group plays one *round*: a table with a match from every side.

    With fewer bots than sides, they take turns to play the spare ones. In a gauntlet every group
    includes the first bot. A round's number, from 1, fixes who plays it.
    """

    def __init__(self, bots: int, sides: int, gauntlet: bool = False) -> None:
        self._sides = sides
        if bots < sides:
            self._groups = [rotated(tuple(range(bots)), shift) for shift in range(bots)]
        else:
            groups = round_robin.all_groups(bots, sides)
            self._groups = [group for group in groups if group[0] == 0 or not gauntlet]
        size = len(self._groups[0])
        # Rotation keeps who sits after whom, so that changes from cycle to cycle.
        self._orders = [(0, *rest) for rest in permutations(range(1, size))]
        self._rearranged: dict[int, list[tuple[int, ...]]] = {}
        self.round_length = size if sides % size == 0 else sides
        self.cycle_length = self.round_length * len(self._groups)
        self.sides_per_bot = -(-sides // size)
        """The most that one bot has in a match."""

    def line_up(self, match: int) -> tuple[int, ...]:
        """The bot on each side in the match of that number, from 1."""
        rounds_before, shift = divmod(match - 1, self.round_length)
        cycle, place = divmod(rounds_before, len(self._groups))
        group = self._rearranged.get(cycle, self._groups)[place]
        order = self._orders[cycle % len(self._orders)]
        return rotated(tuple(group[order[side % len(order)]] for side in range(self._sides)), shift)

    def table(self, number: int, last_match: int | None) -> Table | None:
        """The round of that number, as far as the last match."""
        before = (number - 1) * self.round_length
        matches = min(self.round_length, (last_match or before + self.round_length) - before)
        players = tuple(map(str, self.line_up(before + 1)))
        return Table(1, number, players, matches) if matches > 0 else None

    def adopt(self, match: int, line_up: Sequence[int]) -> None:
        """Have these bots play that match's round, as they did in a file with another order."""
        cycle, place = divmod((match - 1) // self.round_length, len(self._groups))
        group = tuple(sorted(line_up))
        if self.line_up(match) != tuple(line_up) and group in self._groups:
            groups = self._rearranged.setdefault(cycle, list(self._groups))
            other = groups.index(group)
            groups[place], groups[other] = group, groups[place]

    def whole_cycles(self, matches: int) -> int:
        """The least number of matches, no fewer than these, that treats all bots alike."""
        return -(-matches // self.cycle_length) * self.cycle_length
