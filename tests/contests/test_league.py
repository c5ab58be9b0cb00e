"""The league on the real director, among bots whose strengths are known."""

import json
from collections import Counter
from random import Random
from statistics import fmean
from typing import get_args

import pytest

from bench.league_simulation import (
    FOUR_SEATS,
    PARTNERS,
    TWO_SEATS,
    SimulatedLeague,
    placements,
    spread_league,
)
from thera_contests import events
from thera_contests.director import Director, Turnout
from thera_contests.events import Status
from thera_contests.league import checkpoint
from thera_contests.league.fit import ELO
from thera_contests.league.league import FINAL, LADDER, LADDER_MATCHES
from thera_contests.league.ratings import Ratings
from thera_contests.league.standings import standings
from thera_contests.losses import Played, sum_up
from thera_contests.pairings import Stage
from thera_contests.ranking import winners
from thera_contests.tournament import Tournament

ONE_AGAINST_TWO = ((0,), (1, 2))


def table(bots):
    bots.fit()
    return {each.entrant.name: each for each in standings(bots.tournament, bots.league)}


def finished(strengths, teams=TWO_SEATS, final=24):
    bots = SimulatedLeague(strengths, 1, teams, final)
    bots.play_each(12)
    bots.closed = True
    bots.play()
    assert bots.tournament.status is Status.FINISHED
    return bots


def ruling(tournament, event):
    tournament.apply(events.Ruled("ann", "", "redo", "did it"), 7)
    tournament.apply(event, 7)


def test_two_bots_differ_by_the_elo_of_their_score_with_the_binomial_interval():
    ratings = Ratings(TWO_SEATS)
    for match in range(4000):
        ratings.add((0, 1), (1, 2) if match % 4 else (2, 1))
    ratings.adopt(ratings.fitted())
    lead = ratings.lead(0, 1)
    assert lead.elo == pytest.approx(190.8, abs=0.5)
    assert lead.high - lead.elo == pytest.approx(1.96 * ELO / (4000 * 3 / 16) ** 0.5, rel=0.01)
    assert ratings.elo(0) + ratings.elo(1) == pytest.approx(3000)


@pytest.mark.parametrize("teams", [TWO_SEATS, FOUR_SEATS, PARTNERS, ONE_AGAINST_TWO])
def test_ratings_do_not_depend_on_the_order_of_matches_or_on_earlier_fits(teams):
    bots, rng = spread_league(1, 80, teams=teams), Random(2)
    tables = [rng.sample(list(bots.true), bots.tournament.shape.seats) for _ in range(800)]
    matches = [(each, bots.ranks(each)) for each in tables]
    found = []
    for fit_every in (800, 200):
        ratings = Ratings(teams)
        for number, match in enumerate(rng.sample(matches, len(matches)), 1):
            ratings.add(*match)
            if number % fit_every == 0:
                ratings.adopt(ratings.fitted())
        found.append([ratings.estimate(version) for version in bots.true])
    for one, other in zip(*found, strict=True):
        assert one.elo == pytest.approx(other.elo, abs=0.2)
        assert one.high == pytest.approx(other.high, abs=3)


@pytest.mark.parametrize("teams", [TWO_SEATS, FOUR_SEATS, PARTNERS])
def test_a_final_gives_everyone_their_matches_in_every_seat_and_finds_the_order(teams):
    bots = finished([900 * n for n in range(8)], teams, final=48)
    final = [each for each in bots.tournament.pairings if each.round == FINAL]
    for name, standing in table(bots).items():
        assert 48 <= standing.score.played <= 60
        seats = Counter(each.players.index(name) for each in final if name in each.players)
        assert max(seats.values()) - min(seats.values()) <= (8 if teams == PARTNERS else 0)
    assert bots.tau(bots.fit().elo) > 0.85
    assert bots.tournament.match_count == bots.tournament.decided


def test_bots_that_never_upset_each_other_end_in_their_true_order():
    for count in (2, 3, 8, 13):
        bots = finished([5000 * n for n in range(count)], final=100)
        assert list(table(bots)) == [str(n) for n in reversed(range(count))]


@pytest.mark.parametrize("count", [4, 30])
def test_between_fits_a_young_versions_interval_is_near_the_exact_one(count):
    bots = spread_league(1, count, spread=150)
    ratings, new = bots.play_each(20), bots.hand_in("0", 0)
    for match in range(42):
        versions = (new, bots.league.in_play[str(1 + match % (count - 1))])
        ratings.add(versions, bots.ranks(versions))
        if match == 1:
            bots.fit()
    before, exact = ratings.estimate(new), bots.fit().estimate(new)
    assert before.elo == pytest.approx(exact.elo, abs=0.75 * (exact.high - exact.elo))
    assert before.high - before.low == pytest.approx(exact.high - exact.low, rel=0.25)


def test_a_new_version_far_from_the_mean_is_near_its_exact_rating_before_the_next_fit():
    bots = SimulatedLeague(range(-900, 1000, 100), 1)
    ratings, new = bots.play_each(60), bots.hand_in("0", 700)
    rivals = sorted(set(bots.true) - {new}, key=ratings.elo)
    for rival in (*rivals[10:14], *rivals[14:] * 6):
        ratings.add((new, rival), bots.ranks((new, rival)))
    before, exact = ratings.lead(new, rivals[9]), bots.fit().lead(new, rivals[9])
    assert before.elo == pytest.approx(exact.elo, abs=10)


def test_only_the_final_decides_the_ranks():
    bots = SimulatedLeague([3000, 0, -3000], 1, final=10)
    bots.play_each(40)
    assert list(table(bots)) == ["0", "1", "2"]
    bots.true = {index: -strength for index, strength in bots.true.items()}
    bots.closed = True
    bots.play()
    assert list(table(bots)) == ["2", "1", "0"]


def test_a_league_rests_until_a_new_version_comes_and_places_that_against_varied_rivals():
    bots = spread_league(1, 16, spread=200)
    bots.play()
    tournament, board = bots.tournament, bots.league.board
    assert tournament.status is Status.RUNNING
    assert bots.league.has_played_its_share()
    assert max(map(board.played, bots.true)) <= 1.2 * LADDER_MATCHES
    rested_at, new = tournament.pairings.last_number, bots.hand_in("3", 0)
    assert table(bots)["3"].placing
    bots.play(lambda: board.played(new) >= 40)
    since = [each.players for each in tournament.pairings.after(rested_at)]
    assert all("3" in players for players in since)
    assert len({name for players in since for name in players}) > 6
    assert not table(bots)["3"].placing


def test_a_new_version_goes_before_those_that_are_still_being_rated():
    bots = spread_league(1, 20)
    bots.at_once = 1
    bots.play_each(20)
    before = bots.tournament.pairings.last_number
    bots.hand_in("7", 0)
    bots.play(lambda: bots.tournament.pairings.last_number >= before + 16)
    assert all("7" in each.players for each in bots.tournament.pairings.after(before))


def test_a_new_version_plays_several_matches_at_once_but_no_more_than_half():
    for most, at_once in ((20, 4), (4, 2)):
        bots = spread_league(1, 6)
        bots.play()
        bots.hand_in("3", 0)
        director, entrants = Director(bots.tournament), bots.tournament.entrants
        while orders := director.orders(Turnout(dict.fromkeys(entrants, 1), most)):
            for order in orders:
                bots.tournament.apply(order)
        assert entrants.pop("3").playing == at_once
        assert max(each.playing for each in entrants.values()) == 1


def test_a_bot_that_always_loses_gets_no_more_than_its_share():
    bots = SimulatedLeague([-9000, *range(0, 700, 100)], 1)
    bots.play()
    assert table(bots)["0"].score.played == LADDER_MATCHES


def test_handing_in_again_brings_no_rating_along_and_the_same_files_no_new_chance():
    bots = SimulatedLeague([800, 0, 0, 0], 1)
    bots.play_each(20)
    before = table(bots)["0"]
    bots.tournament.apply(events.Fielded("0", 2, "other files"))
    assert (table(bots)["0"].rating, table(bots)["0"].rank) == (None, 4)
    bots.tournament.apply(events.Fielded("0", 3, "digest 1"))
    assert table(bots)["0"].rating.elo == pytest.approx(before.rating.elo, abs=0.1)


def test_standings_say_who_is_close_and_which_baselines_are_clearly_beaten():
    bots = SimulatedLeague([1500, 700, 700, -700], 1)
    bots.tournament.apply(events.Entered(["house"]))
    bots.true[bots.league.in_play["house"]] = 0
    bots.play_each(100)
    found = table(bots)
    assert [each.close_to_next for each in found.values()] == [False, True, False, False, False]
    assert [each.above_baselines for each in found.values()] == [["house"]] * 3 + [[], []]
    assert [name for name, each in found.items() if each.baseline] == ["house"]


def test_an_absent_baseline_and_an_entrant_with_no_version_hold_up_no_final():
    tournament = SimulatedLeague([0, 0], 1, final=2).tournament
    tournament.apply(events.Entered(["house", "idle"]))
    director, turnout = Director(tournament), Turnout({"0": 1, "1": 1, "house": 0, "idle": 0}, 4)
    while orders := director.orders(turnout._replace(closed=True)):
        for order in orders:
            tournament.apply(order)
            if isinstance(order, events.Called):
                tournament.apply(events.Decided(order.pairing, (1, 2)))
    assert tournament.status is Status.FINISHED
    assert [each.rank for each in standings(tournament, tournament.league)][2:] == [3, 3]


def test_a_final_waits_for_a_baseline_from_the_ladder_which_is_ranked_but_cannot_win():
    bots = SimulatedLeague([3000, 0], 1, final=2)
    bots.tournament.apply(events.Entered(["house"]))
    bots.true[bots.league.in_play["house"]] = 9000
    bots.play_each(4)
    bots.closed, bots.absent = True, {"house"}
    bots.play()
    assert (bots.tournament.status, bots.league.board.decided) == (Status.RUNNING, 2)
    bots.absent = set()
    bots.play()
    assert (bots.tournament.status, table(bots)["house"].score.played) == (Status.FINISHED, 2)
    assert list(table(bots)) == ["house", "0", "1"]
    assert winners(bots.tournament, list(table(bots).values())) == ["0"]


def test_latecomers_to_a_final_are_rated_against_the_field_and_not_only_each_other():
    bots = finished([0, 0, 200, 400, 600, 800], final=60)
    bots.hand_in("0", 1500)
    bots.hand_in("1", 1500)
    bots.play()
    assert set(list(table(bots))[:2]) == {"0", "1"}
    assert bots.tournament.status is Status.FINISHED


def test_a_finals_ratings_have_the_same_digits_whatever_was_fitted_before():
    bots = finished([0, 100, 200, 300])
    other = Ratings(TWO_SEATS, repeatable=True)
    for pairing in (each for each in bots.tournament.pairings if each.round == FINAL):
        other.add([bots.league.in_play[name] for name in pairing.players], pairing.ranks)
    assert bots.fit().fit.strengths == pytest.approx(other.fitted().strengths, abs=1e-12)


def test_a_game_that_always_fails_is_not_paired_for_ever():
    tournament = SimulatedLeague([0, 0], 1).tournament
    director = Director(tournament)
    while orders := director.orders(Turnout({"0": 1, "1": 1}, 4)):
        for order in orders:
            tournament.apply(order)
            if isinstance(order, events.Called):
                tournament.apply(events.Shelved(order.pairing, ""))
    assert len(tournament.shelved) == LADDER_MATCHES


def test_nobody_keeps_a_lucky_start_by_withdrawing_from_the_final():
    bots = SimulatedLeague([5000, 0, 100, 200], 1, final=20)
    bots.closed = True
    bots.play_each(4)
    bots.tournament.apply(events.Withdrew("0"))
    bots.play()
    assert bots.tournament.status is Status.FINISHED
    assert (table(bots)["0"].rank, table(bots)["0"].rating) == (4, None)


def test_a_referee_changes_a_finished_league_as_any_tournament():
    bots = finished([3000, 0, -3000, -6000], final=6)
    tournament, before = bots.tournament, table(bots)
    last = [each for each in tournament.pairings if "0" in each.players][-1]
    ruling(tournament, events.Overruled(last.number, last.ranks[::-1]))
    assert table(bots)["0"].rating.elo < before["0"].rating.elo - 10
    ruling(tournament, events.Reopened([last.number]))
    bots.play()
    assert tournament.status is Status.FINISHED
    assert table(bots)["0"].rating.elo == pytest.approx(before["0"].rating.elo, abs=0.1)
    ruling(tournament, events.Disqualified("0"))
    assert (table(bots)["0"].rank, table(bots)["0"].rating) == (4, None)
    assert table(bots)["1"].score.wins == table(bots)["1"].score.played
    ruling(tournament, events.Entered(["0"]))
    bots.play()
    assert (table(bots)["0"].rank, tournament.status) == (1, Status.FINISHED)


def folded(bots):
    """The tournament that its checkpoint gives, by way of JSON, and the pairings dropped."""
    for board in bots.league.boards.values():
        board.ratings.adopt(board.ratings.fitted(bots.league.left_out()))
    point, copy = (
        checkpoint.Checkpoint(bots.tournament, bots.league),
        Tournament(bots.tournament.shape),
    )
    dropped = [each.number for some in point.dropped() for each in some]
    kinds = {kind.__name__: kind for kind in get_args(events.Event)}
    for time_ms, part in point.parts():
        for name, *fields in json.loads(json.dumps([(type(e).__name__, *e) for e in part])):
            copy.apply(kinds[name](*fields), time_ms or 0)
    return copy, dropped


def summed_up(tournament):
    rows = standings(tournament, tournament.league)
    return (
        [(e.entrant.name, e.entrant.due, e.score.pack(), e.rank, *e[3:]) for e in rows],
        [(each.time_ms, each.ruled, list(each.admitted)) for each in tournament.rulings],
        [sorted(each) for each in (tournament.waiting, tournament.called, tournament.shelved)],
        (tournament.status, tournament.round, tournament.decided, tournament.match_count),
    )


@pytest.mark.parametrize("in_final", [False, True])
def test_a_checkpoint_leaves_a_league_as_it_was_but_for_its_oldest_matches(in_final, monkeypatch):
    monkeypatch.setattr(checkpoint, "KEPT_MATCHES", 10)
    bots = spread_league(1, 7)
    tournament = bots.tournament
    bots.play_each(20)
    bots.hand_in("1", 0)
    ruling(tournament, events.Overruled(1, (1, 1)))
    ruling(tournament, events.Disqualified("2"))
    bots.play_each(30)
    bots.closed = in_final
    bots.play_each(50)
    tournament.apply(events.Paired([(bots.league.round, 999, ("0", "1"), 2)]))
    tournament.apply(events.Called(called := tournament.pairings.last_number))
    ruling(tournament, events.Reopened([1]))
    tournament.apply(events.Entered(["late"]))
    copy, dropped = folded(bots)
    assert summed_up(copy) == summed_up(tournament)
    assert sorted(dropped + copy.pairings.numbers()) == tournament.pairings.numbers()
    assert dropped
    for pairing in copy.pairings:
        assert pairing.pack() == tournament.pairings.packed(pairing.number)
    assert all(tournament.pairings.numbered(each).round == LADDER for each in dropped)
    for entrant in copy.entrants.values():
        own = map(copy.pairings.numbered, entrant.pairings)
        assert sum(e.round == LADDER and e.stage is Stage.DECIDED for e in own) <= 10
    old = [each.number for each in copy.pairings if each.result][-1]
    for each in (copy, tournament):
        ruling(each, events.Overruled(old, (1, 1)))
        each.apply(events.Decided(called, (2, 1)))
    assert summed_up(copy) == summed_up(tournament)
    assert copy.pairings.numbered(old).points == (0.5, 0.5)


def test_a_loss_counts_for_each_rival_above_and_never_for_a_partner():
    players = ["me", "b", "c", "d"]
    losses = sum_up(
        [
            Played(1, 0, players, FOUR_SEATS, (3, 1, 4, 2), "out_of_moves"),
            Played(2, 0, players, PARTNERS, (2, 1, 2, 1), "slow"),
            Played(3, 0, players, FOUR_SEATS, (2, 1, 3, 4), "out_of_moves"),
        ]
    )
    assert [(e.key, e.played, e.lost) for e in losses.by_rival] == [
        ("b", 3, [1, 2]),
        ("d", 3, [1, 2]),
    ]
    assert [e.description for e in losses.by_cause] == ["lost (out of moves)", "ran out of time"]


@pytest.mark.slow
def test_one_simulated_league_comes_near_the_marks_for_order_intervals_and_placement():
    bots = spread_league(0, 100)
    ratings = bots.play_each(100)
    assert bots.tau(ratings.elo) >= 0.92
    assert bots.coverage(ratings) >= 0.88
    (settled := spread_league(3, 20)).play()
    assert fmean(each.error <= 100 for each in placements(settled, 10)) >= 0.7
