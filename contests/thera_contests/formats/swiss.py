"""Pairs a round of a Swiss: like scores together, and nobody with the same opponent again."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from thera_contests.formats.swiss_cards import Card

_BLOCK = 64
"""Entrants matched at once. Matching takes cubic time, and holds Python's lock throughout."""
_SEARCH_STEPS = 100_000
_SWAP_REACH = 8

# Each of these outweighs any sum of those after it.
_SECOND_BYE, _REPEAT, _SAME_SEAT_AGAIN, _SCORE_GAP, _SEAT = (1 << n for n in (100, 80, 66, 26, 18))
_ALTERNATION = 1 << 11
_CEILING = 1 << 116


def default_rounds(entrants: int) -> int:
    """Enough to leave at most one entrant who has won every round."""
    return max(1, (entrants - 1).bit_length())


def pair(cards: Sequence[Card], seats: int) -> list[tuple[str, ...]]:
    """The tables of the next round, leaders first, each by seat. An entrant alone has a bye."""
    field = sorted(cards, key=lambda card: (-card.points, card.entrant.seed))
    tables = _pairs(field) if seats == 2 else _larger_tables(field, seats)
    return [
        tuple(card.entrant.name for card in _seated(table, number))
        for number, table in enumerate(tables)
    ]


def _seated(table: tuple[Card, ...], number: int) -> tuple[Card, ...]:
    """Absolute claims come first, then even shares, then alternation, then the best placed."""
    best, rounds = table[0], min(len(card.latest_seats) for card in table) or 1

    def is_barred(card: Card, seat: int) -> bool:
        if len(table) == 2:
            return card.owed == (-3 if seat else 3)
        return card.would_be_third_running(seat)

    def unfairness(order: tuple[Card, ...]) -> tuple[int, ...]:
        seated, seat_of_best = list(enumerate(order)), order.index(best)
        return (
            sum(is_barred(card, seat) for seat, card in seated),
            sum(card.seats[seat] for seat, card in seated),
            *(
                sum(card.latest_seats[ago : ago + 1] == [seat] for seat, card in seated)
                for ago in range(rounds)
            ),
            best.latest_seats.count(seat_of_best),
            best.latest_seats[:1] == [seat_of_best],
        )

    # Where nothing is owed, the better placed start at every other table.
    return min(permutations(table[::-1] if number % 2 else table), key=unfairness)


def _pairs(field: list[Card]) -> list[tuple[Card, ...]]:
    """Matches blocks of neighbours, and larger blocks if one has to repeat a pair or a seat."""
    fewest_free = min(card.free_rounds for card in field)
    places: list[Card | None] = [*field]
    if len(field) % 2:
        last_due = max(n for n, card in enumerate(field) if card.free_rounds == fewest_free)
        places.insert(last_due + 1, None)
        if last_due % 2:  # So that no edge of a block parts the bye from the one who is due it.
            places.insert(last_due - 1, places.pop(last_due + 1))
    size = _BLOCK
    while True:
        blocks = [places[start : start + size] for start in range(0, len(places), size)]
        if len(blocks) > 1 and len(blocks[-1]) < size // 2:
            blocks[-2:] = [blocks[-2] + blocks[-1]]
        matched = [pair for block in blocks for pair in _match(block, fewest_free)]
        if len(blocks) == 1 or all(cost < _SAME_SEAT_AGAIN for cost, _ in matched):
            return sorted((table for _, table in matched), key=len, reverse=True)
        size *= 2


def _match(block: list[Card | None], fewest_free: int) -> Iterator[tuple[int, tuple[Card, ...]]]:
    """The cheapest way to pair everyone, with each pair's cost. None stands for the bye."""
    import rustworkx  # Late, since it loads NumPy and most nodes never pair a Swiss.

    groups: dict[float, int] = {}
    for card in filter(None, block):
        groups[card.points] = groups.get(card.points, 0) + 1
    lowest = min(groups)
    owed = [card.owed if card else 0 for card in block]

    def cost(i: int, j: int) -> int:
        one, other = block[i], block[j]
        if one is None or other is None:
            card, place = (one, i) if one else (other, j)
            assert card is not None
            extra = card.free_rounds - fewest_free
            return extra * _SECOND_BYE + _gap(card.points, lowest - 1) + len(block) - place
        # Within a score, the upper half meets the lower half.
        spread = abs(j - i - groups[one.points] // 2)
        repeats = one.met[other.entrant.name] * _REPEAT
        return repeats + _seat_clash(owed[i], owed[j]) + _gap(one.points, other.points) + spread

    costs = {(i, j): cost(i, j) for i, j in combinations(range(len(block)), 2)}
    graph = rustworkx.PyGraph()
    graph.extend_from_weighted_edge_list([(*edge, _CEILING - c) for edge, c in costs.items()])
    matching = rustworkx.max_weight_matching(graph, max_cardinality=True, weight_fn=int)
    for i, j in sorted(map(sorted, matching)):
        yield costs[i, j], tuple(filter(None, (block[i], block[j])))


def _gap(points: float, other: float) -> int:
    return round(2 * (points - other)) ** 2 * _SCORE_GAP


def _seat_clash(one: int, other: int) -> int:
    """The cost of pairing two with these claims to a seat, which is more if both are strong."""
    if one * other <= 0:
        return 0
    return (_ALTERNATION, _SEAT, _SAME_SEAT_AGAIN)[min(abs(one), abs(other)) - 1]


def _larger_tables(field: list[Card], seats: int) -> list[tuple[Card, ...]]:
    """No matching finds groups of three or four, so this searches, for a bounded time."""
    from_the_bottom = field[::-1]
    resting = sorted(from_the_bottom, key=lambda card: card.free_rounds)[: len(field) % seats]
    playing = [card for card in field if card not in resting]
    order = _without_repeats(playing, seats) or _with_few_repeats(playing, seats)
    tables = [tuple(order[start : start + seats]) for start in range(0, len(order), seats)]
    return tables + [(card,) for card in resting]


def _without_repeats(field: list[Card], seats: int) -> list[Card] | None:
    """Fills the tables in order, each time with the best placed entrant who fits."""
    chosen: list[int] = []
    free, start = [True] * len(field), 0
    for _ in range(_SEARCH_STEPS):
        if len(chosen) == len(field):
            return [field[n] for n in chosen]
        table = [field[n].entrant.name for n in chosen[len(chosen) - len(chosen) % seats :]]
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


def _with_few_repeats(field: list[Card], seats: int) -> list[Card]:
    """Swaps entrants of nearby tables for as long as that lessens the repeats."""
    order = list(field)

    def repeats(card: Card, place: int) -> int:
        first = place - place % seats
        return sum(
            card.met[order[n].entrant.name] for n in range(first, first + seats) if n != place
        )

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
