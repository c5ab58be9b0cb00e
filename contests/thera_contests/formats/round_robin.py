"""Every group of entrants that fills a table meets once. Entrants are numbered from 0."""

from itertools import combinations


def round_count(entrants: int, seats: int) -> int:
    if entrants == seats:
        return 1
    return entrants - 1 if seats == 2 and entrants % 2 == 0 else entrants


def groups_of_round(entrants: int, seats: int, number: int) -> list[tuple[int, ...]]:
    """Those whose numbers add up to the round's. With two seats that is the circle method."""
    if entrants == seats:
        return [tuple(range(seats))]
    circle = round_count(entrants, seats)
    groups = []
    for others in combinations(range(circle), seats - 1):
        last = (number - sum(others)) % circle
        if last > others[-1]:
            groups.append((*others, last))
        elif last == others[-1] and circle < entrants:
            groups.append((last, circle))
    return groups


def all_groups(entrants: int, seats: int) -> list[tuple[int, ...]]:
    rounds = range(1, round_count(entrants, seats) + 1)
    return [group for number in rounds for group in groups_of_round(entrants, seats, number)]


def groups_of_latecomer(latecomer: int, seats: int) -> list[tuple[int, ...]]:
    """With all who entered earlier."""
    return [(*others, latecomer) for others in combinations(range(latecomer), seats - 1)]


def alternate(low: int, high: int) -> tuple[int, int]:
    """A pair by seat, such that everyone starts against half of the others."""
    return (low, high) if (low + high) % 2 else (high, low)
