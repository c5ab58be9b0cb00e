import math

import pytest

from tests.contests.simulation import Pairing, coverage, sequential_errors
from thera_contests.statistics import SequentialTest, estimate, log_likelihood_ratio

SHAPES = [{}, {"luck": 0.7, "draws": 0.3}]


def pentanomial(*counts):
    return dict(zip((0, 0.25, 0.5, 0.75, 1), counts, strict=True))


# The counts and answers of the next two tests are from the tests of Disservin/fastchess (MIT).
@pytest.mark.parametrize(
    ("counts", "elo", "margin"),
    [((34, 54, 63, 64, 75), 55.58, 27.65), ((332, 433, 498, 333, 334), -8.64, 10.33)],
)
def test_estimate_agrees_with_fastchess(counts, elo, margin):
    found = estimate(pentanomial(*counts))
    assert found.elo == pytest.approx(elo, abs=0.01)
    assert (found.high - found.low) / 2 == pytest.approx(margin, rel=0.01)


@pytest.mark.parametrize(
    ("counts", "elo0", "elo1", "llr"),
    [
        ((223, 9863, 21279, 10037, 246), 0.5, 2.5, -3.07),
        ((871, 26175, 55983, 26678, 821), 0, 2, -4.98),
    ],
)
def test_likelihood_ratio_agrees_with_fastchess(counts, elo0, elo1, llr):
    assert log_likelihood_ratio(pentanomial(*counts), elo0, elo1) == pytest.approx(llr, abs=0.01)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("elo", "matches"), [(0, 20), (100, 40), (-200, 60)])
def test_intervals_cover_the_truth_95_times_in_100(elo, matches, shape):
    assert 0.93 <= coverage(Pairing(elo, **shape), matches, trials=600) <= 0.995


@pytest.mark.parametrize(("elo", "shape"), [(0, SHAPES[0]), (100, SHAPES[1])])
def test_sequential_test_errs_about_5_times_in_100(elo, shape):
    wrong, _ = sequential_errors(Pairing(elo, **shape), 0, 100, trials=300)
    assert 0.01 <= wrong <= 0.075


def test_clean_sweep_has_one_finite_bound_that_rises_with_the_rounds():
    few, many, lost = estimate({1: 10}), estimate({1: 100}), estimate({0: 10})
    assert few.elo == few.high == math.inf
    assert 200 < few.low < many.low < 1000
    assert (lost.low, lost.elo) == (-math.inf, -math.inf)
    assert lost.high == pytest.approx(-few.low)


def test_one_round_proves_nothing():
    assert estimate({1: 1}).low < 0
    assert estimate({}) is None


def test_rounds_that_are_all_level_still_leave_doubt():
    found = estimate({0.5: 10})
    assert found.elo == 0
    assert found.high == pytest.approx(-found.low)
    assert 50 < found.high < estimate({0: 5, 1: 5}).high


def test_verdict_is_final():
    test = SequentialTest(0, 100)
    for score in [1] * 20 + [0] * 100:
        test.add(score)
    assert test.accepted == "H1"
    assert test.scores == {1: 12}  # 12 * log(0.64 / 0.5) is the first to pass log(19)
