"""The tables to pair next, in the formats that have rounds. A league has its own matchmaking."""

from collections import Counter

from thera_contests.entrants import Table, fairest_seats
from thera_contests.formats import catching_up, round_robin, swiss, swiss_cards
from thera_contests.pairings import Pairing
from thera_contests.shape import Format
from thera_contests.tournament import Tournament

_MOST_WAITING_IN_CYCLES = 256
"""How far endless cycles are paired ahead, in search of a match whose bots are free."""


def next_tables(tournament: Tournament) -> list[Table]:
    """What can be paired now. A round robin gives a round at a time, whenever it is asked."""
    if tournament.shape.in_step and tournament.has_open_pairings:
        return []
    if cycles := tournament.shape.cycles:
        number = _latest(tournament).table + 1 if tournament.pairings.last_number else 1
        table = cycles.table(number, tournament.shape.last_match)
        return [table] if table and len(tournament.waiting) < _MOST_WAITING_IN_CYCLES else []
    if tournament.shape.format is Format.ROUND_ROBIN:
        return _next_of_round_robin(tournament)
    if tournament.bracket:
        return tournament.bracket.progress().due
    if tournament.catching_up:
        return _tables_to_catch_up(tournament)
    staying = tournament.staying()
    ready = not tournament.has_open_pairings and len(staying) >= tournament.shape.seats
    if not ready or tournament.round == tournament.rounds:
        return []
    seats, matches = tournament.shape.seats, tournament.shape.matches_per_pair
    if tournament.fide:
        cards = swiss_cards.as_played(staying, tournament.pairings, matches % seats == 0)
    else:
        cards = swiss_cards.as_paired(staying)
    groups = enumerate(swiss.pair(cards, seats), 1)
    return [Table(tournament.round + 1, number, group, matches) for number, group in groups]


def has_latecomer_to_pair(tournament: Tournament) -> bool:
    late = len(tournament.entrants) - tournament.starters
    return tournament.shape.format is Format.ROUND_ROBIN and tournament.latecomers_paired < late


def _latest(tournament: Tournament) -> Pairing:
    return tournament.pairings.numbered(tournament.pairings.last_number)


def _tables_to_catch_up(tournament: Tournament) -> list[Table]:
    others = [each for each in tournament.staying() if each.name not in tournament.catching_up]
    rivals, matches = tournament.shape.seats - 1, tournament.shape.matches_per_pair
    if tournament.has_open_pairings or len(others) < rivals:
        return []
    groups = [
        [each, *catching_up.opponents(each, others, rivals, tournament.rounds, matches)]
        for each in tournament.behind()
    ]
    number = max(tournament.rounds, _latest(tournament).round) + 1
    return _seated(tournament, number, [[each.name for each in group] for group in groups])


def _next_of_round_robin(tournament: Tournament) -> list[Table]:
    seats, late = tournament.shape.seats, tournament.latecomers_paired
    if has_latecomer_to_pair(tournament):
        number = tournament.rounds + late + 1
        groups = round_robin.groups_of_latecomer(tournament.starters + late, seats)
    elif tournament.round < tournament.rounds:
        number = tournament.round + 1
        groups = round_robin.groups_of_round(tournament.starters, seats, number)
    else:
        return []
    names, matches = list(tournament.entrants), tournament.shape.matches_per_pair
    if seats > 2:
        return _seated(tournament, number, [[names[n] for n in group] for group in groups])
    return [
        Table(number, table, tuple(names[n] for n in round_robin.alternate(*group)), matches)
        for table, group in enumerate(groups, 1)
    ]


def _seated(tournament: Tournament, round_number: int, groups: list[list[str]]) -> list[Table]:
    had = {name: Counter(entrant.seats) for name, entrant in tournament.entrants.items()}
    # Where seats are owed alike, the better placed start at every other table.
    groups = [group[::-1] if n % 2 else group for n, group in enumerate(groups)]
    return [
        Table(round_number, number, fairest_seats(group, had), tournament.shape.matches_per_pair)
        for number, group in enumerate(groups, 1)
    ]
