from collections import Counter
from itertools import combinations

import pytest

from thera_contests.schedule import Schedule

TEAMS = ((0, 2), (1, 3))
SIDES = [((0,), (1,)), ((0,), (1,), (2,)), ((0,), (1,), (2,), (3,)), TEAMS]


def fixtures(schedule, count):
    return [schedule.pairing(number) for number in range(1, count + 1)]


@pytest.mark.parametrize("sides", SIDES)
@pytest.mark.parametrize("bots", [2, 3, 4, 7])
def test_cycle_gives_every_bot_every_seat_and_every_rival_equally(bots, sides):
    schedule = Schedule(bots, sides)
    cycle = [each.entrants for each in fixtures(schedule, schedule.cycle_length)]
    places = Counter(place for seats in cycle for place in enumerate(seats))
    pairs = Counter(pair for seats in cycle for pair in combinations(sorted(set(seats)), 2))
    assert len(places) == bots * len(cycle[0])
    assert len(pairs) == bots * (bots - 1) // 2
    assert len(set(places.values())) == len(set(pairs.values())) == 1
    assert schedule.seats_per_bot == max(seats.count(bot) for seats in cycle for bot in seats)


@pytest.mark.parametrize("sides", SIDES)
@pytest.mark.parametrize("bots", [2, 3, 5])
def test_round_puts_each_of_its_bots_in_every_seat(bots, sides):
    schedule = Schedule(bots, sides)
    played = fixtures(schedule, 12 * schedule.round_length)
    for number in range(1, 13):
        line_ups = [each.entrants for each in played if each.round == number]
        assert len(set(line_ups)) == schedule.round_length
        assert all(
            sorted(seat) == sorted(next(zip(*line_ups, strict=True)))
            for seat in zip(*line_ups, strict=True)
        )


def test_one_bot_plays_both_partners():
    assert [each.entrants for each in fixtures(Schedule(2, TEAMS), 2)] == [
        (0, 1, 0, 1),
        (1, 0, 1, 0),
    ]


def test_who_sits_after_whom_changes_between_cycles():
    assert len({each.entrants for each in fixtures(Schedule(4, SIDES[2]), 24)}) == 24


@pytest.mark.parametrize("sides", SIDES)
def test_gauntlet_has_the_first_bot_in_every_match(sides):
    schedule = Schedule(5, sides, gauntlet=True)
    cycle = fixtures(schedule, schedule.cycle_length)
    others = Counter(bot for each in cycle for bot in each.entrants if bot)
    assert all(0 in each.entrants for each in cycle)
    assert set(others) == {1, 2, 3, 4}
    assert len(set(others.values())) == 1


def test_part_of_a_cycle_is_shared_out_evenly():
    played = Counter(bot for each in fixtures(Schedule(8, SIDES[0]), 16) for bot in each.entrants)
    assert played == dict.fromkeys(range(8), 4)
