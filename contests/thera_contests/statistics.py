"""Elo estimates and the sequential test, from the scores of whole rounds.

A round is one opening played from every seat. Its matches share their luck, so the sample is the
round's score, from 0 to 1: for two seats, the five values of fastchess's pentanomial model.
The interval and the test both compare likelihoods, and assume nothing about the scores' spread. See
Michel Van den Bergh, "Comparing the approximations for the generalized log likelihood ratio of a
multinomial distribution", and its use in fastchess's logistic model.
"""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Scores: TypeAlias = Mapping[float, int]
"""How many rounds had each score."""

ERROR_RATE = 0.05
"""How often an interval may miss the truth, and the test accept the wrong hypothesis."""

LLR_BOUND = math.log((1 - ERROR_RATE) / ERROR_RATE)

_HALF_CHI_SQUARED_95 = 3.841459 / 2
_PRECISION = 1e-7


def elo_of(score: float) -> float:
    """The difference in Elo at which this is the expected score: infinite at 0 and 1."""
    if not 0 < score < 1:
        return math.copysign(math.inf, score - 0.5)
    return 400 * math.log10(score / (1 - score))


def score_of(elo: float) -> float:
    return 1 / (1 + math.pow(10, -elo / 400))


@dataclass(frozen=True, slots=True)
class Estimate:
    """A difference in Elo, with its 95% interval. A clean sweep has one finite bound."""

    elo: float
    low: float
    high: float


def estimate(scores: Scores) -> Estimate | None:
    """The mean's Elo, and all differences that the scores do not reject. None without a round."""
    rounds = sum(scores.values())
    if not rounds:
        return None
    mean = sum(score * count for score, count in scores.items()) / rounds
    # The chi-squared limit is too bold on few rounds. This widening is fitted by simulation.
    limit = _HALF_CHI_SQUARED_95 * (1 + 2 / rounds)

    def bound(outside: float) -> float:
        inside = mean
        while abs(outside - inside) > _PRECISION:
            middle = (inside + outside) / 2
            if _misfit(scores, middle) < limit:
                inside = middle
            else:
                outside = middle
        return inside

    return Estimate(elo_of(mean), elo_of(bound(0)), elo_of(bound(1)))


def log_likelihood_ratio(scores: Scores, elo0: float, elo1: float) -> float:
    """How much better a difference of `elo1` explains the scores than one of `elo0`."""
    return _misfit(scores, score_of(elo0)) - _misfit(scores, score_of(elo1))


@dataclass(slots=True)
class SequentialTest:
    """Wald's test of H0, a difference of `elo0`, against H1, one of `elo1`. A verdict is final."""

    elo0: float
    elo1: float
    llr: float = 0.0
    scores: Counter[float] = field(default_factory=Counter)

    @property
    def accepted(self) -> Literal["H0", "H1"] | None:
        if abs(self.llr) < LLR_BOUND:
            return None
        return "H1" if self.llr > 0 else "H0"

    def add(self, score: float) -> None:
        if not self.accepted:
            self.scores[score] += 1
            self.llr = log_likelihood_ratio(self.scores, self.elo0, self.elo1)


def _misfit(scores: Scores, mean: float) -> float:
    """The log likelihood lost by the best distribution on 0 to 1 that has this mean.

    That distribution divides each observed frequency by `1 + tilt * (score - mean)`. At either end
    of the tilt's range it gives what is left over to a score of 0 or 1, observed or not.
    """
    gaps = [(score - mean, count) for score, count in scores.items()]
    low, tilt, high = -1 / (1 - mean), 0.0, 1 / mean
    # Newton's method, which halves the range whenever it would leave it.
    while high - low > _PRECISION:
        slope = curvature = 0.0
        for gap, count in gaps:
            term = gap / (1 + tilt * gap)
            slope += count * term
            curvature += count * term * term
        if abs(slope) <= _PRECISION * curvature:
            break
        low, high = (tilt, high) if slope > 0 else (low, tilt)
        step = tilt + slope / curvature
        tilt = step if low + _PRECISION < step < high - _PRECISION else (low + high) / 2
    return sum(count * math.log1p(tilt * gap) for gap, count in gaps)
