from random import Random

import pytest

from thera_contests.formats.cycles import Cycles
from thera_contests.statistics import SequentialTest
from thera_contests.tallies import Fixture, Result, Tallies

DUEL = Cycles(2, 2)


def duel(number, winner):
    pairing = Fixture(number, (number + 1) // 2, DUEL.line_up(number))
    return Result(pairing, tuple(1 if bot == winner else 2 for bot in pairing.entrants))


def test_round_is_one_sample_and_half_a_round_is_none():
    table = Tallies(2, 2)
    for number, winner in enumerate([0, 1, 0, 0, 1], 1):
        table.add(duel(number, winner))
    tally = table.tally(0)
    assert (tally.wins, tally.draws, tally.losses, tally.score) == (3, 0, 2, 0.6)
    assert tally.rounds == {0.5: 1, 1: 1}
    assert tally.estimate.elo == pytest.approx(190.8, abs=0.1)
    assert table.tally(1, 0).rounds == {0.5: 1, 0: 1}


def test_larger_match_is_scored_pair_by_pair():
    table = Tallies(5, 4)
    table.add(Result(Fixture(1, 1, (3, 2, 1, 0)), (1, 2, 2, 3)))
    assert [table.tally(bot).score for bot in range(5)] == [0, 0.5, 0.5, 1, None]
    assert [table.tally(2, rival).score for rival in (0, 1, 3)] == [1, 0.5, 0]
    assert table.ranking() == [3, 1, 2, 0, 4]


def test_bot_is_not_scored_against_itself_and_forfeits_a_match_once():
    table = Tallies(2, 3)
    table.add(Result(Fixture(1, 1, (0, 1, 0)), (3, 1, 2), {0: "crashed", 2: "crashed"}))
    assert (table.tally(0).matches, table.tally(0).score, table.tally(1).score) == (1, 0, 1)
    assert table.forfeits == [{"crashed": 1}, {}]


def test_order_of_ending_does_not_sway_the_test():
    rng = Random(1)
    results = [duel(number, rng.randrange(2)) for number in range(1, 401)]
    wins_first = sorted(results, key=lambda each: each.ranks[each.fixture.entrants.index(0)])
    tables = [Tallies(2, 2, SequentialTest(0, 100)) for _ in range(2)]
    for table, order in zip(tables, (results, wins_first), strict=True):
        for result in order:
            table.add(result)
    assert tables[0].test == tables[1].test
    assert tables[0].test.accepted == "H0"
    assert tables[0].is_complete(None)
