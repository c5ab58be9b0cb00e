import pytest

from thera_client.clocks import parse_clock
from thera_runner.clocks import Clock


def left_at_each_action(control, versions, seconds):
    clock, left = Clock(parse_clock(control)), []
    for version in versions:
        clock.start(version)
        left.append(clock.left)
        clock.charge(seconds)
    return left


@pytest.mark.parametrize(
    ("control", "left"),
    [("10s/turn", [10, 7, 10, 10]), ("10s+1s", [10, 7, 5, 3]), ("4s", [4, 1, 0, 0])],
)
def test_a_turn_of_several_actions_is_timed_as_one(control, left):
    assert left_at_each_action(control, [2, 3, 6, 8], seconds=3) == left


@pytest.mark.parametrize(
    ("control", "budget"), [("10.05s/turn", 5), ("20.05s+1s", 1.5), ("1.05s+10s", 0.5)]
)
def test_the_budget_is_the_share_of_the_clock_that_the_sdk_offers(control, budget):
    assert Clock(parse_clock(control)).budget == pytest.approx(budget)
