"""Pairs a round of a Swiss: like scores together, and nobody with the same opponent again."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from thera_contests.entrants import Entrant

_BLOCK = 64
"""Entrants matched at once. Matching takes cubic time, and holds Python's lock throughout."""
_SEARCH_STEPS = 100_000
_SWAP_REACH = 8

# Each of these outweighs any sum of those after it.
_SECOND_BYE, _REPEAT, _SAME_SEAT_AGAIN, _SCORE_GAP, _SEAT = (1 << n for n in (100, 80, 66, 26, 18))
_CEILING = 1 << 116


def default_rounds(entrants: int) -> int:
    """Enough to leave at most one entrant who has won every round."""
    return max(1, (entrants - 1).bit_length())


def pair(entrants: Sequence[Entrant], seats: int) -> list[tuple[Entrant, ...]]:
    """The tables of the next round, leaders first. An entrant alone has a bye."""
    field = sorted(entrants, key=lambda entrant: (-round(entrant.points, 6), entrant.seed))
    return _pairs(field) if seats == 2 else _larger_tables(field, seats)


def _pairs(field: list[Entrant]) -> list[tuple[Entrant, ...]]:
    """Matches blocks of neighbours, and larger blocks if one cannot avoid a repeat."""
    fewest_byes = min(entrant.byes for entrant in field)
    places: list[Entrant | None] = [*field]
    if len(field) % 2:
        last_due = max(n for n, entrant in enumerate(field) if entrant.byes == fewest_byes)
        places.insert(last_due + 1, None)
        if last_due % 2:  # So that no edge of a block parts the bye from the one who is due it.
            places.insert(last_due - 1, places.pop(last_due + 1))
    size = _BLOCK
    while True:
        blocks = [places[start : start + size] for start in range(0, len(places), size)]
        if len(blocks) > 1 and len(blocks[-1]) < size // 2:
            blocks[-2:] = [blocks[-2] + blocks[-1]]
        matched = [pair for block in blocks for pair in _match(block, fewest_byes)]
        if len(blocks) == 1 or all(cost < _REPEAT for cost, _ in matched):
            return sorted((table for _, table in matched), key=len, reverse=True)
        size *= 2


def _match(
    block: list[Entrant | None], fewest_byes: int
) -> Iterator[tuple[int, tuple[Entrant, ...]]]:
    """The cheapest way to pair everyone, with each pair's cost. None stands for the bye."""
    import rustworkx  # Late, since it loads NumPy and most nodes never pair a Swiss.

    groups: dict[float, int] = {}
    for entrant in filter(None, block):
        groups[round(entrant.points, 6)] = groups.get(round(entrant.points, 6), 0) + 1
    lowest = min(groups)

    def cost(i: int, j: int) -> int:
        one, other = block[i], block[j]
        if one is None or other is None:
            entrant, place = (one, i) if one else (other, j)
            assert entrant is not None
            extra_byes = entrant.byes - fewest_byes
            return extra_byes * _SECOND_BYE + _gap(entrant.points, lowest - 1) + len(block) - place
        # Within a score, the upper half meets the lower half.
        spread = abs(j - i - groups[round(one.points, 6)] // 2)
        repeats = one.met[other.name] * _REPEAT
        return repeats + _seat_clash(one, other) + _gap(one.points, other.points) + spread

    costs = {(i, j): cost(i, j) for i, j in combinations(range(len(block)), 2)}
    graph = rustworkx.PyGraph()
    graph.extend_from_weighted_edge_list([(*edge, _CEILING - c) for edge, c in costs.items()])
    matching = rustworkx.max_weight_matching(graph, max_cardinality=True, weight_fn=int)
    for i, j in sorted(map(sorted, matching)):
        yield costs[i, j], tuple(filter(None, (block[i], block[j])))


def _gap(points: float, other: float) -> int:
    return round(2 * (points - other)) ** 2 * _SCORE_GAP


def _seat_clash(one: Entrant, other: Entrant) -> int:
    """The cost of pairing two who are both owed the same seat."""
    owed = [entrant.seats[0] - entrant.seats[1] for entrant in (one, other)]
    if owed[0] * owed[1] <= 0:
        return 0
    return _SEAT if min(map(abs, owed)) == 1 else _SAME_SEAT_AGAIN


def _larger_tables(field: list[Entrant], seats: int) -> list[tuple[Entrant, ...]]:
    """No matching finds groups of three or four, so this searches, for a bounded time."""
    from_the_bottom = field[::-1]
    resting = sorted(from_the_bottom, key=lambda entrant: entrant.byes)[: len(field) % seats]
    playing = [entrant for entrant in field if entrant not in resting]
    order = _without_repeats(playing, seats) or _with_few_repeats(playing, seats)
    tables = [tuple(order[start : start + seats]) for start in range(0, len(order), seats)]
    return tables + [(entrant,) for entrant in resting]


def _without_repeats(field: list[Entrant], seats: int) -> list[Entrant] | None:
    """Fills the tables in order, each time with the best placed entrant who fits."""
    chosen: list[int] = []
    free, start = [True] * len(field), 0
    for _ in range(_SEARCH_STEPS):
        if len(chosen) == len(field):
            return [field[n] for n in chosen]
        table = [field[n].name for n in chosen[len(chosen) - len(chosen) % seats :]]
        fitting = (
            n
            for n in range(start, min(len(field), start + _BLOCK) if table else len(field))
            if free[n] and field[n].met.keys().isdisjoint(table)
        )
        if (found := next(fitting, None)) is not None:
            chosen.append(found)
            free[found] = False
            start = found + 1 if len(chosen) % seats else chosen[-seats] + 1
            continue
        # A table's first entrant has to sit somewhere, so trying another there gains nothing.
        while True:
            if not chosen:
                return None
            start = chosen.pop() + 1
            free[start - 1] = True
            if len(chosen) % seats:
                break
    return None


def _with_few_repeats(field: list[Entrant], seats: int) -> list[Entrant]:
    """Swaps entrants of nearby tables for as long as that lessens the repeats."""
    order = list(field)

    def repeats(entrant: Entrant, place: int) -> int:
        first = place - place % seats
        return sum(entrant.met[order[n].name] for n in range(first, first + seats) if n != place)

    improved = True
    while improved:
        improved = False
        for i in range(len(order)):
            for j in range(
                max(0, i - _SWAP_REACH * seats), min(len(order), i + _SWAP_REACH * seats)
            ):
                if not (own := repeats(order[i], i)):
                    break
                after = repeats(order[i], j) + repeats(order[j], i)
                if i // seats != j // seats and after < own + repeats(order[j], j):
                    order[i], order[j], improved = order[j], order[i], True
    return order
