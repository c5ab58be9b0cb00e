from collections import Counter
from itertools import combinations

import pytest

from thera_contests.formats.cycles import Cycles


def line_ups(cycles, count):
    return [cycles.line_up(number) for number in range(1, count + 1)]


@pytest.mark.parametrize("sides", [2, 3, 4])
@pytest.mark.parametrize("bots", [2, 3, 4, 7])
def test_cycle_gives_every_bot_every_side_and_every_rival_equally(bots, sides):
    cycles = Cycles(bots, sides)
    cycle = line_ups(cycles, cycles.cycle_length)
    places = Counter(place for seats in cycle for place in enumerate(seats))
    pairs = Counter(pair for seats in cycle for pair in combinations(sorted(set(seats)), 2))
    assert len(places) == bots * sides
    assert len(pairs) == bots * (bots - 1) // 2
    assert len(set(places.values())) == len(set(pairs.values())) == 1
    assert cycles.sides_per_bot == max(seats.count(bot) for seats in cycle for bot in seats)


@pytest.mark.parametrize("sides", [2, 3, 4])
@pytest.mark.parametrize("bots", [2, 3, 5])
def test_round_puts_each_of_its_bots_on_every_side(bots, sides):
    cycles = Cycles(bots, sides)
    played = line_ups(cycles, 12 * cycles.round_length)
    for start in range(0, len(played), cycles.round_length):
        one_round = played[start : start + cycles.round_length]
        assert len(set(one_round)) == cycles.round_length
        assert len({tuple(sorted(side)) for side in zip(*one_round, strict=True)}) == 1


def test_who_sits_after_whom_changes_between_cycles():
    assert len(set(line_ups(Cycles(4, 4), 24))) == 24


@pytest.mark.parametrize("sides", [2, 3, 4])
def test_gauntlet_has_the_first_bot_in_every_match(sides):
    cycles = Cycles(5, sides, gauntlet=True)
    cycle = line_ups(cycles, cycles.cycle_length)
    others = Counter(bot for each in cycle for bot in each if bot)
    assert all(0 in each for each in cycle)
    assert set(others) == {1, 2, 3, 4}
    assert len(set(others.values())) == 1


def test_part_of_a_cycle_is_shared_out_evenly():
    played = Counter(bot for each in line_ups(Cycles(8, 2), 16) for bot in each)
    assert played == dict.fromkeys(range(8), 4)


def test_cycle_stays_whole_when_it_adopts_another_order():
    cycles, stored = Cycles(5, 2), {1: (0, 1), 4: (2, 1), 9: (0, 4)}
    for number, line_up in stored.items():
        cycles.adopt(number, line_up)
    assert {number: cycles.line_up(number) for number in stored} == stored
    assert len(set(line_ups(cycles, 20))) == 20
