"""Who meets whom in a league: the version that has played least, and rivals of like rating.

Matches played stand in for certainty. A bot that loses every match stays uncertain for ever, and
would otherwise draw all the matches. The final is paired by its own results alone.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Collection, Mapping
from random import Random

from thera_contests.entrants import Table
from thera_contests.league.league import FINAL, League
from thera_contests.tournament import Tournament

_SCATTER = 100
"""Rivals are sought about this many Elo away, since meeting only equals would not fix the scale."""
_CANDIDATES = 3
"""Of so many nearest to a seat's rating, the one who has played least gets the seat."""
_RIVALS_NOT_REPEATED = 6
_LAST_STRETCH = 0.2
"""In this last part of a final, those who have had their matches only fill the last tables. Before
it they play on, since latecomers who met only each other could not be compared with the rest."""


def next_tables(
    tournament: Tournament, league: League, room: Mapping[str, int], most: int
) -> list[Table]:
    """Tables for about `most` matches. `room` has how many more each present entrant can be in."""
    shape, board, share = tournament.shape, league.board, league.share
    entrants = tournament.entrants
    failed = Counter(name for each in tournament.shelved.values() for name in each.players)
    booked = {
        name: board.played(league.in_play[name]) + entrants[name].due + failed.get(name, 0)
        for name in league.field_of_play(room)
    }
    owed = [name for name, matches in booked.items() if matches < share]
    last_stretch = share - max(_LAST_STRETCH * share, shape.matches_per_pair)
    is_ending = league.round == FINAL and all(each >= last_stretch for each in booked.values())
    field = owed if is_ending and len(owed) >= shape.seats else booked
    free = [name for name in field if room.get(name, 0) > 0] if owed else []
    elo = {name: board.ratings.elo(league.in_play[name]) for name in free}
    rng = Random(tournament.pairings.last_number)
    free.sort(key=elo.__getitem__)
    rng.shuffle(owed)  # In a fixed order, some neighbours would always be taken by others.
    owed.sort(key=booked.__getitem__)
    tables: list[Table] = []
    for name in owed:
        if len(tables) * shape.matches_per_pair >= most or len(free) < shape.seats:
            break
        if name not in free:
            continue
        free.remove(name)
        players, met = [name], _recent_rivals(tournament, name, len(booked))
        while len(players) < shape.seats:
            nearest = _nearest(free, elo, rng.gauss(elo[name], _SCATTER), met, rng)
            players.append(rival := min(nearest, key=booked.__getitem__))
            free.remove(rival)
        rng.shuffle(players)
        number = tournament.pairings.last_number + len(tables) * shape.matches_per_pair + 1
        tables.append(Table(league.round, number, tuple(players), shape.matches_per_pair))
    return tables


def _recent_rivals(tournament: Tournament, name: str, field: int) -> set[str]:
    """In a small field, fewer are passed over, so that some of like rating remain."""
    shape = tournament.shape
    tables = min(_RIVALS_NOT_REPEATED, field // 3) // (shape.seats - 1)
    numbers = tournament.entrants[name].pairings
    latest = numbers[max(0, len(numbers) - tables * shape.matches_per_pair) :]
    pairings = map(tournament.pairings.numbered, latest[:: shape.matches_per_pair])
    return {rival for pairing in pairings for rival in pairing.players}


def _nearest(
    by_rating: list[str], elo: Mapping[str, float], target: float, met: Collection[str], rng: Random
) -> list[str]:
    middle, reach = bisect(by_rating, target, key=elo.__getitem__), _CANDIDATES + len(met)
    near = by_rating[max(0, middle - reach) : middle + reach]
    fresh = [name for name in near if name not in met] or near
    fresh.sort(key=lambda name: (abs(elo[name] - target), rng.random()))
    return fresh[: min(_CANDIDATES, max(1, len(by_rating) // 3))]
