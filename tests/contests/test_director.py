"""The director alone: events and a turnout go in, and orders come out."""

import pytest

from thera_contests.causes import Cause
from thera_contests.director import Director, Turnout
from thera_contests.events import Called, Decided, Paired, Started, Status, Withdrew
from thera_contests.shape import Format, Shape
from thera_contests.tournament import Tournament

NAMES = ["ann", "bob", "cat", "dan"]
ALL_READY = Turnout(dict.fromkeys(NAMES, 1), 100)


def started(form=Format.ROUND_ROBIN):
    tournament = Tournament(Shape(form, ((0,), (1,)), 2))
    tournament.apply(Started(NAMES))
    return tournament


def play(tournament, turnout):
    """Until there are no orders. The first seat wins. Returns the most matches seen at once."""
    director, busiest = Director(tournament), 0
    while (orders := director.orders(turnout)) or tournament.called:
        for event in orders or [Decided(min(tournament.called), (1, 2))]:
            tournament.apply(event)
        assert all(e.playing <= turnout.room[name] for name, e in tournament.entrants.items())
        busiest = max(busiest, len(tournament.called))
    return busiest


@pytest.mark.parametrize("form", [Format.ROUND_ROBIN, Format.SWISS, Format.KNOCKOUT])
@pytest.mark.parametrize(("most", "busiest"), [(1, 1), (100, 2)])
def test_contest_is_played_out_within_the_room_that_there_is(form, most, busiest):
    tournament = started(form)
    assert play(tournament, ALL_READY._replace(most=most)) == busiest
    assert (tournament.status, tournament.has_open_pairings) == (Status.FINISHED, False)


def test_orders_that_were_not_stored_are_given_again():
    director = Director(tournament := started())
    (paired,) = director.orders(ALL_READY)
    assert isinstance(paired, Paired)
    tournament.apply(paired)
    assert [type(each) for each in director.orders(ALL_READY)] == [Called, Called]
    assert [type(each) for each in director.orders(ALL_READY)] == [Called, Called]


def test_absent_entrant_forfeits_only_once_overdue_and_after_all_else():
    tournament, absent = started(), ALL_READY._replace(room=ALL_READY.room | {"dan": 0})
    play(tournament, absent)
    assert (tournament.decided, len(tournament.waiting)) == (6, 6)
    play(tournament, absent._replace(overdue={"dan": Cause.OFFLINE}))
    assert (tournament.status, tournament.entrants["dan"].forfeits) == (Status.FINISHED, 6)


def test_nobody_forfeits_while_the_game_cannot_be_played():
    tournament = started()
    tournament.apply(Withdrew("dan"))
    play(tournament, Turnout(dict.fromkeys(NAMES, 0), 9, {"ann": Cause.OFFLINE}, edition=None))
    assert (tournament.status, tournament.decided) == (Status.RUNNING, 0)
