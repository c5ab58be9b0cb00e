"""Each format's pairing rules, for any field, with late entries and withdrawals."""

from collections import Counter
from itertools import combinations
from random import Random

import pytest
import rustworkx
from hypothesis import example, given, settings
from hypothesis import strategies as st

from thera_contests import events, schedule
from thera_contests.formats import knockout
from thera_contests.pairings import Stage
from thera_contests.ranking import rank
from thera_contests.scoring import match_points, walkover_points
from thera_contests.shape import Format, Shape
from thera_contests.tournament import Tournament

FIELDS, SEEDS = st.integers(2, 64), st.integers(0, 2**32)
SOME = settings(max_examples=20, deadline=None)


def started(form, entrants, seats=2, matches=1, rounds=0, teams=None):
    tournament = Tournament(Shape(form, teams or tuple(zip(range(seats))), matches, rounds))
    tournament.apply(events.Started([f"p{n}" for n in range(entrants)], fide=True))
    return tournament


def decide_all(tournament, ranks_of):
    for pairing in list(tournament.waiting.values()):
        entrants = enumerate(tournament.entrants[name] for name in pairing.players)
        gone = [(seat, "withdrew") for seat, entrant in entrants if entrant.withdrawn]
        tournament.apply(
            events.Decided(pairing.number, () if gone else ranks_of(pairing), "", gone)
        )


def play(tournament, seed, check=lambda tables: None, comings=3):
    """To the end, with random results, and a few entrants who come late or leave."""
    rng = Random(seed)
    while True:
        if comings and rng.random() < 0.4:
            comings -= 1
            has_room = not tournament.bracket or tournament.bracket.free_places()
            if has_room and rng.random() < 0.5:
                tournament.apply(events.Entered([f"late{comings}"]))
            else:
                tournament.apply(events.Withdrew(rng.choice(list(tournament.entrants))))
        if not (tables := schedule.next_tables(tournament)):
            return tournament
        check(tables)
        tournament.apply(events.Paired(tables))
        decide_all(tournament, lambda pairing: [rng.randint(1, 2) for _ in pairing.players])


def better_seed_wins(tournament):
    return lambda pairing: [tournament.entrants[name].seed for name in pairing.players]


def finish(tournament, ranks_of):
    decide_all(tournament, ranks_of)
    while tables := schedule.next_tables(tournament):
        tournament.apply(events.Paired(tables))
        decide_all(tournament, ranks_of)
    return [place.entrant.name for place in rank(tournament)]


def test_points_of_a_match():
    assert match_points([1, 2], [[0], [1]]) == (1, 0)
    assert match_points([1, 1], [[0], [1]]) == (0.5, 0.5)
    assert match_points([2, 1, 2], [[0], [1], [2]]) == (0.25, 1, 0.25)
    assert match_points([1, 2, 1, 2], [[0, 2], [1, 3]]) == (1, 0, 1, 0)
    assert walkover_points(3, {1}) == (1, 0, 1)
    assert walkover_points(2, {0, 1}) == (0, 0)


@SOME
@given(FIELDS, st.integers(1, 2), SEEDS)
@example(2, 1, 0)
@example(64, 1, 1)
def test_in_a_round_robin_every_pair_meets_and_seats_are_even(entrants, matches, seed):
    tournament = started(Format.ROUND_ROBIN, entrants, matches=matches)

    def check(tables):
        if tables[0].round <= tournament.rounds:
            playing = [name for table in tables for name in table.players]
            assert len(set(playing)) == len(playing) == entrants - entrants % 2

    play(tournament, seed, check)
    met = Counter(frozenset(pairing.players) for pairing in tournament.pairings)
    assert met == {frozenset(pair): matches for pair in combinations(tournament.entrants, 2)}
    assert tournament.decided == tournament.match_count
    for entrant in tournament.entrants.values():
        assert abs(entrant.seats[0] - entrant.seats[1]) <= matches % 2


@SOME
@given(st.integers(3, 4), st.integers(0, 6), SEEDS)
def test_in_a_round_robin_of_more_seats_every_group_plays_from_every_seat(seats, more, seed):
    tournament = play(started(Format.ROUND_ROBIN, seats + more, seats, matches=seats), seed)
    met = Counter(frozenset(pairing.players) for pairing in tournament.pairings)
    assert met == {frozenset(group): seats for group in combinations(tournament.entrants, seats)}
    for entrant in tournament.entrants.values():
        assert len({entrant.seats[seat] for seat in range(seats)}) == 1


def test_partners_change():
    tournament = started(Format.ROUND_ROBIN, 4, matches=6, teams=((0, 2), (1, 3)))
    tournament.apply(events.Paired(schedule.next_tables(tournament)))
    starting = Counter(frozenset(pairing.players[::2]) for pairing in tournament.pairings)
    assert starting == {frozenset(pair): 1 for pair in combinations(tournament.entrants, 2)}


def played_pairs(tournament):
    played = (p for p in tournament.pairings if p.result and p.result.ranks)
    return {frozenset(pair) for pairing in played for pair in combinations(pairing.players, 2)}


def free_rounds(tournament):
    """For tables of one match."""
    unplayed = (p for p in tournament.pairings if not (p.result and p.result.ranks))
    return Counter(n for p in unplayed for n, won in zip(p.players, p.points, strict=True) if won)


def can_avoid_repeats(field, met, free):
    graph = rustworkx.PyGraph()
    graph.add_nodes_from(range(len(field) + 1))
    for (i, one), (j, other) in combinations(enumerate(field), 2):
        if {one, other} not in met:
            graph.add_edge(i, j, None)
    if len(field) % 2:
        fewest = min(free[name] for name in field)
        graph.add_edges_from_no_data(
            [(i, len(field)) for i, name in enumerate(field) if free[name] == fewest]
        )
    return 2 * len(rustworkx.max_weight_matching(graph, max_cardinality=True)) >= len(field)


def check_swiss_round(tournament, tables):
    field = [name for name, each in tournament.entrants.items() if not each.withdrawn]
    met, free = played_pairs(tournament), free_rounds(tournament)
    assert sorted(name for table in tables for name in table.players) == sorted(field)
    resting = [table.players[0] for table in tables if len(table.players) == 1]
    assert len(resting) == len(field) % tournament.shape.seats
    fewest = sorted(free[name] for name in field)[: len(resting)]
    assert sorted(free[name] for name in resting) == fewest
    repeats = sum({a, b} in met for table in tables for a, b in combinations(table.players, 2))
    if tournament.shape.seats == 2:
        assert not (repeats and can_avoid_repeats(field, met, free))
    return repeats


@SOME
@given(FIELDS, st.integers(1, 9), SEEDS)
@example(2, 3, 0)
@example(7, 9, 0)
@example(64, 6, 1)
@example(131, 4, 2)
def test_a_swiss_repeats_nothing_while_it_can_and_shares_byes_and_seats(entrants, rounds, seed):
    tournament = started(Format.SWISS, entrants, rounds=rounds)
    play(tournament, seed, lambda tables: check_swiss_round(tournament, tables))
    if entrants >= 2 * rounds + 6:
        assert tournament.round == rounds
        assert all(abs(e.seats[0] - e.seats[1]) <= 2 for e in tournament.entrants.values())


@SOME
@given(st.integers(3, 4), st.integers(4, 64), SEEDS)
def test_a_swiss_of_more_seats_shares_byes_and_avoids_repeats(seats, entrants, seed):
    tournament = started(Format.SWISS, entrants, seats, rounds=3)

    def check(tables):
        assert not check_swiss_round(tournament, tables) or entrants < 8 * seats

    play(tournament, seed, check)


def test_a_swiss_pairs_like_scores_and_finds_the_best():
    tournament = started(Format.SWISS, 32)
    assert finish(tournament, better_seed_wins(tournament))[0] == "p0"
    points = Counter()
    for pairing in tournament.pairings:
        assert len({points[name] for name in pairing.players}) == 1
        points.update(dict(zip(pairing.players, pairing.points, strict=True)))
    assert sorted(Counter(points.values()).values()) == [1, 1, 5, 5, 10, 10]


@SOME
@given(FIELDS, st.integers(1, 2), SEEDS)
@example(2, 1, 0)
@example(33, 2, 1)
def test_in_a_knockout_only_winners_go_on(entrants, matches, seed):
    tournament = play(started(Format.KNOCKOUT, entrants, matches=matches), seed)
    reached, tables = tournament.bracket.progress().reached, {}
    assert reached.keys() == tournament.entrants.keys()
    for pairing in tournament.pairings:
        if pairing.stage is not Stage.ANNULLED:
            tables.setdefault((pairing.round, pairing.table), []).append(pairing)
    for (number, _), pairings in tables.items():
        points = Counter()
        for pairing in pairings:
            points.update(dict(zip(pairing.players, pairing.points, strict=True)))
        assert all(reached[name] >= number for name in points)
        best = min(points, key=lambda name: (-points[name], tournament.entrants[name].seed))
        through = [best] if points[best] or len(points) == 1 else []
        assert [name for name in points if reached[name] > number] == through
        assert len(pairings) <= matches + knockout.TIE_BREAK_MATCHES
    assert sum(last > tournament.rounds for last in reached.values()) <= 1


@pytest.mark.parametrize("entrants", [2, 5, 16, 37])
def test_the_best_seeds_get_the_byes_and_meet_last(entrants):
    tournament = started(Format.KNOCKOUT, entrants)
    assert finish(tournament, better_seed_wins(tournament))[:2] == ["p0", "p1"]
    byes = [entrant.byes for entrant in tournament.entrants.values()]
    assert byes == sorted(byes, reverse=True)
    assert tournament.decided == entrants - 1


def test_a_level_table_plays_two_more_and_then_the_better_seed_goes_through():
    tournament = started(Format.KNOCKOUT, 2, matches=2)
    assert finish(tournament, lambda _: [1, 1]) == ["p0", "p1"]
    assert [pairing.players[0] for pairing in tournament.pairings] == ["p0", "p1", "p0", "p1"]


def test_a_forfeit_played_again_annuls_only_what_rested_on_it():
    tournament = started(Format.KNOCKOUT, 8)
    tournament.apply(events.Paired(schedule.next_tables(tournament)))
    tournament.apply(events.Decided(1, (), "", [(0, "offline")]))
    assert finish(tournament, better_seed_wins(tournament))[0] == "p1"
    tournament.apply(events.Reopened([1]))
    annulled = [(p.round, p.table) for p in tournament.pairings if p.stage is Stage.ANNULLED]
    assert annulled == [(2, 1), (3, 1)]
    assert finish(tournament, better_seed_wins(tournament))[0] == "p0"
    assert (tournament.decided, tournament.entrants["p0"].forfeits) == (7, 0)


def test_tie_breaks_favour_points_taken_from_the_strong():
    tournament = started(Format.ROUND_ROBIN, 4)
    beats = {("p0", "p2"), ("p0", "p3"), ("p1", "p0"), ("p1", "p3"), ("p2", "p1"), ("p3", "p2")}
    finish(tournament, lambda pairing: [1, 2] if pairing.players in beats else [2, 1])
    assert [(p.rank, p.entrant.name, p.points, p.tie_breaks) for p in rank(tournament)] == [
        (1, "p1", 2, (3, 2)),
        (2, "p0", 2, (2, 2)),
        (3, "p2", 1, (2, 1)),
        (4, "p3", 1, (1, 1)),
    ]


def test_byes_give_nothing_to_one_who_never_came():
    tournament = started(Format.SWISS, 3, rounds=3)
    while tables := schedule.next_tables(tournament):
        tournament.apply(events.Paired(tables))
        for pairing in list(tournament.waiting.values()):
            away = [(seat, "offline") for seat, name in enumerate(pairing.players) if name == "p2"]
            tournament.apply(events.Decided(pairing.number, () if away else (1, 1), "", away))
    assert [place.points for place in rank(tournament)] == [2.5, 2.5, 0]
    assert tournament.entrants["p2"].byes == 1
