"""FIDE's rules for a Swiss: byes, seats, and what unplayed rounds give in tie-breaks."""

from random import Random

import pytest

from thera_contests import events, schedule
from thera_contests.entrants import Table
from thera_contests.ranking import rank
from thera_contests.shape import Format, Shape
from thera_contests.tournament import Tournament


def started(names, rounds, matches=1, fide=True):
    tournament = Tournament(Shape(Format.SWISS, ((0,), (1,)), matches, rounds))
    tournament.apply(events.Started(list(names), fide))
    return tournament


def play_round(tournament, *tables):
    """In "ab" the first wins, "ab=" is drawn, in "ab+" the second is absent, and "a" is a bye."""
    number, matches = tournament.round + 1, tournament.shape.matches_per_pair
    paired = [Table(number, n, tuple(table[:2]), matches) for n, table in enumerate(tables, 1)]
    tournament.apply(events.Paired(paired))
    for pairing in list(tournament.waiting.values()):
        table = tables[pairing.table - 1]
        loser = pairing.players.index(table[1])
        ranks = {"": (2 - loser, 1 + loser), "=": (1, 1), "+": ()}[table[2:]]
        tournament.apply(
            events.Decided(pairing.number, ranks, "", [] if ranks else [(loser, "offline")])
        )


def play_at_random(tournament, seed, absent=""):
    rng = Random(seed)
    while tables := schedule.next_tables(tournament):
        tournament.apply(events.Paired(tables))
        for pairing in list(tournament.waiting.values()):
            away = [(seat, "absent") for seat, name in enumerate(pairing.players) if name in absent]
            ranks = () if away else rng.choice([(1, 2), (2, 1), (1, 1)])
            tournament.apply(events.Decided(pairing.number, ranks, "", away))
    return tournament


def tie_breaks(tournament):
    return {place.entrant.name: place.tie_breaks for place in rank(tournament)}


@pytest.mark.parametrize("matches", [1, 2])
def test_byes_and_forfeits_count_as_a_dummy_with_ones_own_points(matches):
    tournament = started("abcde", 2, matches)
    play_round(tournament, "ab", "cd+", "e")
    play_round(tournament, "ea", "cb=", "d")
    play_round(tournament, "de", "ac", "b")
    # The points are a 2, b 1.5, c 1.5, d 2 and e 2.
    expected = {"a": (5, 3), "b": (5, 2.25), "c": (5, 2.25), "d": (6, 4), "e": (6, 4)}
    assert tie_breaks(tournament) == {
        name: (buchholz * matches, berger * matches**2)
        for name, (buchholz, berger) in expected.items()
    }


def test_a_swiss_stored_without_fides_rules_keeps_its_tie_breaks():
    tournament = started("abc", 2, fide=False)
    play_round(tournament, "ab", "c")
    play_round(tournament, "ca+", "b")
    assert tie_breaks(tournament) == {"a": (3, 1), "b": (1, 0), "c": (1, 1)}


def test_matches_without_a_result_add_nothing():
    tournament = started("abcd", 2)
    play_round(tournament, "ab", "cd")
    before = tie_breaks(tournament)
    tournament.apply(events.Paired(schedule.next_tables(tournament)))
    tournament.apply(events.Changed(events.Status.CANCELLED))
    assert tie_breaks(tournament) == before


def test_a_leaver_is_worth_a_draw_a_round_and_a_latecomer_gets_dummies():
    tournament = started("ab", 3)
    play_round(tournament, "ab")
    tournament.apply(events.Withdrew("b"))
    tournament.apply(events.Entered(["c"]))
    play_round(tournament, "ca")
    play_round(tournament, "ac")
    assert tie_breaks(tournament) == {"a": (3, 2), "b": (2, 0), "c": (5, 2)}


def test_a_pair_that_did_not_play_may_be_paired_again():
    tournament = started("abcd", 4)
    play_round(tournament, "ab+", "cd+")
    play_round(tournament, "ca", "db")
    play_round(tournament, "ad", "bc")
    assert {frozenset(t.players) for t in schedule.next_tables(tournament)} == set(
        map(frozenset, ["ab", "cd"])
    )


def test_nobody_gets_a_bye_after_a_win_by_forfeit():
    for seed in range(60):
        absent = Random(seed).sample("abcdefghi", 2)
        free = set()
        for pairing in play_at_random(started("abcdefghi", 4), seed, absent).pairings:
            assert pairing.result or pairing.players[0] not in free
            if not (pairing.result and pairing.result.ranks):
                free |= {n for n, won in zip(pairing.players, pairing.points, strict=True) if won}


@pytest.mark.parametrize(("names", "rounds"), [("abcdef", 4), ("abcdefghijklm", 7)])
def test_nobody_has_a_seat_three_times_running_or_three_times_more(names, rounds):
    for seed in range(40):
        pairings = play_at_random(started(names, rounds), seed).pairings
        for name in names:
            seats = "".join(
                str(p.players.index(name)) for p in pairings if p.result and name in p.players
            )
            assert "000" not in seats
            assert "111" not in seats
            assert abs(seats.count("0") - seats.count("1")) <= 2
