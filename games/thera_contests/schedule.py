"""Who plays whom, from which seats, in which order. A match's number fixes all of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, permutations


@dataclass(frozen=True, slots=True)
class Pairing:
    """One match to play."""

    number: int
    """From 1."""
    round: int
    """From 1. A round is one line-up playing one opening from every seat."""
    entrants: tuple[int, ...]
    """Who has each seat, as positions in the list of bots."""


class Schedule:
    """An endless series of cycles, in each of which every line-up plays one round.

    A bot plays a whole side: all the seats of a team. With fewer bots than sides, they take turns
    to play the spare ones. In a gauntlet every line-up includes the first bot.
    """

    def __init__(self, bots: int, sides: Sequence[Sequence[int]], gauntlet: bool = False) -> None:
        self._side_of = {seat: side for side, seats in enumerate(sides) for seat in seats}
        self._sides = len(sides)
        if bots < len(sides):
            self._groups = [_rotated(tuple(range(bots)), shift) for shift in range(bots)]
        else:
            groups = combinations(range(bots), len(sides))
            self._groups = [group for group in groups if group[0] == 0 or not gauntlet]
            self._groups.sort(key=lambda group: _turn_of(group, bots))
        size = len(self._groups[0])
        # Rotation keeps who sits after whom, so that changes from cycle to cycle.
        self._orders = [(0, *rest) for rest in permutations(range(1, size))]
        self.round_length = size if len(sides) % size == 0 else len(sides)
        self.cycle_length = self.round_length * len(self._groups)
        self.seats_per_bot = -(-len(sides) // size) * max(map(len, sides))
        """The most seats that one bot has in a match."""

    def pairing(self, number: int) -> Pairing:
        rounds_before, shift = divmod(number - 1, self.round_length)
        cycle, place = divmod(rounds_before, len(self._groups))
        group, order = self._groups[place], self._orders[cycle % len(self._orders)]
        line_up = tuple(group[order[side % len(order)]] for side in range(self._sides))
        line_up = _rotated(line_up, shift)
        entrants = tuple(line_up[side] for _, side in sorted(self._side_of.items()))
        return Pairing(number, rounds_before + 1, entrants)

    def whole_cycles(self, matches: int) -> int:
        """The least number of matches, no fewer than these, that treats all bots alike."""
        return -(-matches // self.cycle_length) * self.cycle_length


def _rotated(line_up: tuple[int, ...], shift: int) -> tuple[int, ...]:
    return line_up[shift:] + line_up[:shift]


def _turn_of(group: tuple[int, ...], bots: int) -> tuple[list[int], int]:
    """Sorts groups of the same spacing together, so that part of a cycle is shared out evenly."""
    return min((sorted((bot - first) % bots for bot in group), first) for first in group)
