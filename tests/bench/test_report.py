import pytest

from bench.report import Mark, Result
from bench.trials import QUICK, Contender, Run


@pytest.mark.parametrize(
    ("samples", "relation", "met"),
    [
        ([1, 2, 9], "at least", True),
        ([1, 1.9, 9], "at least", False),
        ([1, 2, 9], "at most", True),
        ([0, 2.1, 2.2], "at most", False),
        ([1, 2, 9], "under", False),
        ([1, 1.9, 9], "under", True),
    ],
)
def test_mark_is_judged_by_its_median(samples, relation, met):
    result = Result(marks=[Mark("a ratio", samples, relation, 2)])

    assert result.to_json()["marks"][0]["met"] is met
    assert next(result.lines()).split()[0] == ("met" if met else "MISSED")


def test_repeats_are_interleaved_after_a_warm_up_that_does_not_count():
    order = []

    def contender(name):
        def trial():
            order.append(name)
            return {"place": len(order)}

        return Contender(trial)

    result = Run("test", None, QUICK, repeats=3).compare({name: contender(name) for name in "ab"})

    assert "".join(order) == "ab" + "ab" + "ba" + "ab"
    assert result.figures == {"a": {"place": [3, 6, 7]}, "b": {"place": [4, 5, 8]}}
    assert result.ratios("place", "a", "b") == [3 / 4, 6 / 5, 7 / 8]
