"""The search among three or four sides. Forced results are checked by brute force on the rules."""

import random

import pytest

from tests.bots.playing import choice
from tests.bots.santorini_search.test_analyse import DOMES, GAME, start, think, turns, wins
from thera_bots.greedy import GreedyBot
from thera_bots.santorini_search import engine


def opening(seats, seed=0, **options):
    rules = GAME.rules(seats, options)
    return GAME.start(rules, GAME.opening(rules, random.Random(seed)))


@pytest.mark.parametrize(("seats", "teams"), [(3, False), (4, False), (4, True)])
@pytest.mark.parametrize("resigned", [False, True])
def test_chances_are_by_seat_from_the_first_placement_to_the_end(seats, teams, resigned):
    first = start(seats=seats, teams=teams)
    if resigned and not teams:
        first = first.withdraw(1, "resign")
    for state, analysis in turns(first, 2, seed=0):
        chances, sides = analysis.chances, len(state.sides)
        assert chances == chances[:sides] * (seats // sides)
        assert sum(chances[:sides]) == pytest.approx(1, abs=1e-4)
        assert chances[state.to_move] == pytest.approx((1 + analysis.value) / 2)
        assert all(chances[side] == 0 for side in state.gone)
    assert chances[state.play(analysis.action).outcome.ranks.index(1)] == pytest.approx(1)


def test_two_seats_need_no_chances():
    assert think(start(), 1).chances is None
    assert think(opening(2), 1).chances is None


@pytest.mark.parametrize("leader", range(4))
@pytest.mark.parametrize("to_move", range(4))
def test_the_seat_that_stands_high_and_alone_has_the_best_chance(leader, to_move):
    workers = ["d4,e5", "e3,e4", "c5,d5"]
    workers.insert(leader, "a1,b2")
    state = start(f"00000/00000/11000/22100/21100 {' '.join(workers)} {to_move}", 4)
    assert think(state, 3).chances[leader] > 0.6


@pytest.mark.parametrize("domes", DOMES)
@pytest.mark.parametrize("seats", [3, 4])
@pytest.mark.slow
def test_a_forced_result_comes_true(domes, seats):
    lengths = {0}
    # A win that three rivals cannot stop is rare, so this plays on until it has seen one.
    for seed in range(40):
        if seed >= 4 and min(lengths) < -2 and max(lengths) > 1:
            break
        match = list(turns(opening(seats, seed, domes=domes), 8, seed))
        last, analysis = match[-1]
        winner = last.play(analysis.action).outcome.ranks.index(1)
        for state, analysis in match:
            if analysis.wins_in:
                lengths.add(analysis.wins_in)
                assert (winner == state.to_move) == (analysis.wins_in > 0)
                assert analysis.chances[winner] == 1
                if abs(analysis.wins_in) <= 3:
                    assert wins(state, winner, abs(analysis.wins_in))
    assert min(lengths) < -2
    assert max(lengths) > 1


def test_stops_a_later_seat_when_the_seat_between_is_too_far_away():
    state = start("00000/00000/00000/02300/00000 d3,e1 a5,b5 b2,a1 0", 3)
    assert str(think(state, 4).action).endswith("^c2")


def test_stops_one_threat_of_two():
    analysis = think(start("00000/00000/00000/32300/00000 d3,e1 b2,a1 a5,b5 0", 3))
    assert (analysis.wins_in, analysis.chances) == (-2, (0, 1, 0))
    assert str(analysis.action).endswith("^c2")


def test_wins_by_leaving_two_rivals_no_move():
    state = start("00x00/xxx00/00000/xxx00/00000 d1,e5 a1,b1 a5,b5 0", 3)
    analysis = think(state)
    assert analysis.wins_in == 1
    assert state.play(analysis.action).outcome.reason == "blocked"


def test_a_full_tree_ends_the_search(monkeypatch):
    monkeypatch.setattr(engine, "_TREE_SIZE", 40_000)
    state = opening(4)
    analysis = think(state)
    assert 1000 < analysis.nodes < 40_000
    assert analysis.action in state.legal_actions()


def test_with_a_depth_the_seed_alone_decides_and_varies_the_play():
    def match(seed):
        return tuple(analysis for _, analysis in turns(opening(3), 1, seed))

    assert match(0) == match(0)
    assert len({tuple(analysis.action for analysis in match(seed)) for seed in range(6)}) >= 5


@pytest.mark.parametrize(("seats", "least"), [(3, 14), (4, 10)])
def test_wins_far_more_than_its_share_among_greedy_bots(seats, least):
    won = 0
    for seed in range(20):
        random.seed(seed)
        state, seat = opening(seats, seed), seed % seats
        while state.to_move is not None:
            mine = state.to_move == seat
            state = state.play(think(state, 10).action if mine else choice(GreedyBot, state))
        won += state.outcome.ranks[seat] == 1
    assert won >= least
