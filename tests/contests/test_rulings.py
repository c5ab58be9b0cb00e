"""What a referee's rulings do to each format's results."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thera_contests import events
from thera_contests.director import Director, Turnout
from thera_contests.events import Status
from thera_contests.pairings import Stage
from thera_contests.ranking import rank, winners
from thera_contests.shape import Format, Shape
from thera_contests.tournament import Tournament


def started(form, entrants, seats=2, rounds=0, matches=1):
    tournament = Tournament(Shape(form, tuple(zip(range(seats))), matches, rounds))
    tournament.apply(events.Started([f"p{n}" for n in range(entrants)], fide=True))
    return tournament


def played_out(tournament, absent_in_round=None, steps=10_000):
    """The better seed wins every match."""
    director = Director(tournament)
    for _ in range(steps):
        for pairing in list(tournament.called.values()):
            if pairing.round == absent_in_round:
                result = events.Decided(pairing.number, (), "", [(0, "offline"), (1, "offline")])
            else:
                seeds = [tournament.entrants[name].seed for name in pairing.players]
                result = events.Decided(pairing.number, [sorted(seeds).index(s) + 1 for s in seeds])
            tournament.apply(result)
        for order in director.orders(Turnout(dict.fromkeys(tournament.entrants, 9), 99)):
            tournament.apply(order)
        if tournament.over:
            break
    return tournament


def rule(tournament, event):
    """Returns the players of each match that it annuls."""
    tournament.apply(events.Ruled("boss", "", "", ""))
    tournament.apply(event)
    return [set(each.players) for each in tournament.rulings[-1].annulled]


def points(tournament):
    return {place.entrant.name: place.points for place in rank(tournament)}


def test_a_round_robin_without_its_cheat_is_as_if_they_had_never_come():
    tournament = played_out(started(Format.ROUND_ROBIN, 4))
    assert len(rule(tournament, events.Disqualified("p0"))) == 3
    assert list(points(tournament).items()) == [("p1", 2), ("p2", 1), ("p3", 0), ("p0", 0)]
    assert [place.rank for place in rank(tournament)] == [1, 2, 3, 4]
    assert (tournament.status, tournament.match_count) == (Status.FINISHED, 3)

    rule(tournament, events.Entered(["p0"]))
    assert points(played_out(tournament)) == {"p0": 3, "p1": 2, "p2": 1, "p3": 0}


def test_a_result_set_by_hand_is_annulled_like_one_that_was_played():
    tournament = started(Format.ROUND_ROBIN, 2)
    for order in Director(tournament).orders(Turnout({"p0": 0, "p1": 0}, 99)):
        tournament.apply(order)
    assert rule(tournament, events.Overruled(1, [1, 2])) == []
    assert rule(tournament, events.Overruled(1, [2, 1])) == [{"p0", "p1"}]


def test_a_swiss_gives_a_cheats_matches_to_their_opponents():
    tournament = played_out(started(Format.SWISS, 6, rounds=3))
    before, beaten = points(tournament), set(tournament.entrants["p0"].met)
    rule(tournament, events.Disqualified("p0"))
    expected = {name: each + (name in beaten) for name, each in before.items()} | {"p0": 0}
    assert points(tournament) == expected
    assert +tournament.entrants["p0"].causes == {"disqualified": 3}


def test_with_three_seats_the_others_results_against_each_other_stand():
    tournament = played_out(started(Format.SWISS, 3, seats=3, rounds=1))
    rule(tournament, events.Disqualified("p0"))
    assert points(tournament) == {"p1": 1, "p2": 0.5, "p0": 0}


def test_a_latecomer_to_a_finished_swiss_catches_up_and_changes_nobodys_score():
    tournament = played_out(started(Format.SWISS, 8, rounds=3))

    def scores():
        return {place.entrant.name: (place.points, place.tie_breaks) for place in rank(tournament)}

    before = scores()
    assert rule(tournament, events.Entered(["late"])) == []
    assert (tournament.status, tournament.match_count) == (Status.RUNNING, 15)
    late = played_out(tournament).entrants["late"]
    assert (late.played, len(late.met)) == (3, 3)
    assert scores() == before | {"late": (0, (sum(before[name][0] for name in late.met), 0))}


def test_a_knockout_annuls_later_matches_only_if_another_goes_through():
    tournament = played_out(started(Format.KNOCKOUT, 4, matches=3))
    first, second, _ = (each for each in tournament.pairings if "p3" in each.players)

    def give_to_p3(pairing):
        ranks = [1 if name == "p3" else 2 for name in pairing.players]
        return rule(tournament, events.Overruled(pairing.number, ranks))

    assert give_to_p3(first) == [{"p0", "p3"}]
    assert tournament.status is Status.FINISHED
    assert give_to_p3(second) == [{"p0", "p3"}, *[{"p0", "p1"}] * 3]
    assert winners(played_out(tournament), rank(tournament)) == ["p1"]


def test_a_latecomer_to_a_finished_knockout_takes_the_bye_and_annuls_the_final():
    tournament = played_out(started(Format.KNOCKOUT, 3))
    assert rule(tournament, events.Entered(["late"])) == [{"p0", "p1"}]
    assert points(played_out(tournament)) == {"p0": 2, "p1": 1, "p2": 0, "late": 0}


def test_a_final_to_which_nobody_comes_has_no_winner():
    tournament = played_out(started(Format.KNOCKOUT, 3), absent_in_round=2)
    assert tournament.status is Status.FINISHED
    assert winners(tournament, rank(tournament)) == []


@pytest.mark.parametrize(("cause", "forfeits"), [("crashed", 0), ("slow", 0), ("disconnected", 1)])
def test_every_cause_is_counted_but_only_an_absence_is_a_forfeit(cause, forfeits):
    tournament = played_out(started(Format.ROUND_ROBIN, 2), steps=2)
    tournament.apply(events.Decided(1, (2, 1), "resign", [(0, cause)]))
    loser = tournament.entrants[tournament.pairings.numbered(1).players[0]]
    assert (loser.causes, loser.forfeits) == ({cause: 1}, forfeits)


@settings(max_examples=60, deadline=None)
@given(
    st.sampled_from([Format.ROUND_ROBIN, Format.SWISS, Format.KNOCKOUT]),
    st.integers(3, 9),
    st.integers(1, 2),
    st.integers(0, 2**32),
)
def test_after_any_rulings_it_ends_with_the_points_of_its_pairings(form, entrants, matches, seed):
    rng, tournament = Random(seed), started(form, entrants, matches=matches)
    for number in range(6):
        played_out(tournament, steps=rng.choice((1, 3, 100)))
        name = rng.choice(list(tournament.entrants))
        choices = [events.Disqualified(name), events.Entered([name])]
        if not tournament.bracket or tournament.bracket.free_places():
            choices.append(events.Entered([f"late{number}"]))
        for pairing in rng.sample(list(tournament.pairings), 1):
            is_void = any(tournament.entrants[each].withdrawn for each in pairing.players)
            if pairing.stage not in (Stage.BYE, Stage.ANNULLED) and not is_void:
                ranks = rng.choice([(1, 1), (1, 2), (2, 1)])
                choices += (
                    events.Reopened([pairing.number]),
                    events.Overruled(pairing.number, ranks),
                )
        rule(tournament, rng.choice(choices))
    assert played_out(tournament).status is Status.FINISHED
    assert not tournament.has_open_pairings
    for name, entrant in tournament.entrants.items():
        own = [p for p in tournament.pairings if p.result and name in p.players]
        scored = sum(p.points[p.players.index(name)] for p in own if p.counts_for(name))
        assert entrant.match_points == scored
        assert not (entrant.disqualified and scored)
