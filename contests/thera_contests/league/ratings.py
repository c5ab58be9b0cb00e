"""Each version's rating and its interval, from the latest fit and the few results since."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from thera_contests.league.fit import ELO, Fit
from thera_contests.league.results import Duel, Results
from thera_contests.statistics import Estimate

MEAN_RATING = 1500

_Z_95 = 1.959964
_FEWEST_NEW_RESULTS, _ROWS_FOR_EACH_NEW_RESULT = 10, 30
"""A fit's work grows with the rows. They come as seldom, so a match's share of it stays level."""
_ROWS_OF_A_QUICK_FIT = 50_000
_MOST_RECENT_DUELS = 100


class _Recent(NamedTuple):
    """What was known of a version, and its duels since.

    Each new duel has them all weighed again. The first were played when its rating was far off, and
    to weigh them only then would make its interval too narrow.
    """

    strength: float
    information: float
    duels: list[tuple[float, float, float]]
    """Each a factor and an offset, which turn its strength into log odds, and the result."""

    def weigh(self, guess: float, weight: float) -> tuple[float, float]:
        """Its strength and information, by one of Newton's steps from the guess."""
        slope, information = self.information * (self.strength - guess), self.information
        for factor, offset, points in self.duels:
            odds = (1 + math.tanh((factor * guess + offset) / 2)) / 2
            slope += weight * factor * (points - odds)
            information += weight * factor * factor * odds * (1 - odds)
        return guess + max(-1.0, min(1.0, slope / information)), information


class Ratings:
    def __init__(self, teams: Sequence[Sequence[int]], *, repeatable: bool = False) -> None:
        """A `repeatable` fit does not start from the last, so every node gets the same digits."""
        self._repeatable = repeatable
        self.results = Results(teams)
        self.fit = Fit()
        """The latest, with each result since worked in. A rival's doubt counts as in Glicko."""
        self.unfitted: float = 0
        """How many results those are. Infinite once one has been taken back."""
        self._at_fit: dict[int, float] = {}
        """For each version that has played since, the information that the fit gave it."""
        self._recent: dict[int, _Recent] = {}

    def add(self, versions: Sequence[int], ranks: Sequence[int], sign: int = 1) -> None:
        """A match's versions and ranks, by seat. A sign of -1 takes it back."""
        self.fit.make_room_for(max(versions))
        self.unfitted += 1 if sign > 0 else math.inf
        for duel in self.results.duels(versions, ranks):
            self.results.add(duel, sign)
            if sign > 0:
                self._work_in(duel)

    def is_due_for_fit(self, *, at_rest: bool) -> bool:
        rows = len(self.results)
        if at_rest and rows <= _ROWS_OF_A_QUICK_FIT:
            return self.unfitted > 0
        return self.unfitted >= max(_FEWEST_NEW_RESULTS, rows / _ROWS_FOR_EACH_NEW_RESULT)

    def fitted(self, left_out: Collection[int] = ()) -> Fit:
        """A new fit of all the results. This changes nothing, so a thread may do it."""
        from thera_contests.league import fitting

        start = Fit() if self._repeatable else self.fit
        return fitting.fit(self.results, len(self.fit.strengths), left_out, start)

    def adopt(self, fit: Fit) -> None:
        fit.make_room_for(len(self.fit.strengths) - 1)
        self.fit, self.unfitted, self._at_fit, self._recent = fit, 0, {}, {}

    def is_rated(self, version: int) -> bool:
        return version < len(self.fit.information) and self.fit.information[version] > 0

    def elo(self, version: int) -> float:
        """The mean, for a version that has not played."""
        strengths = self.fit.strengths
        return MEAN_RATING + (ELO * strengths[version] if version < len(strengths) else 0)

    def estimate(self, version: int) -> Estimate | None:
        if not self.is_rated(version):
            return None
        return _interval(self.elo(version), self._covariance(version, version))

    def lead(self, one: int, other: int) -> Estimate | None:
        """By how much one version is stronger than another. None unless both are rated."""
        if not (self.is_rated(one) and self.is_rated(other)):
            return None
        covariance = self._covariance
        variance = covariance(one, one) + covariance(other, other) - 2 * covariance(one, other)
        return _interval(self.elo(one) - self.elo(other), variance)

    def is_clearly_above(self, one: int, other: int) -> bool:
        lead = self.lead(one, other)
        return lead is not None and lead.low > 0

    def _covariance(self, one: int, other: int) -> float:
        information, shared = self.fit.information, self.fit.shared_by(one, other)
        if shared < 0:  # This part comes from their own doubt, so it shrinks as that does.
            left = (self._at_fit.get(v, information[v]) / information[v] for v in (one, other))
            shared *= math.sqrt(math.prod(left))
        return shared + (1 / information[one] if one == other else 0)

    def _work_in(self, duel: Duel) -> None:
        fit, weight = self.fit, self.results.weight
        shares = dict.fromkeys(duel.side + duel.rivals, 0.0)
        for side, sign in ((duel.side, 1), (duel.rivals, -1)):
            for version in side:
                shares[version] += sign / len(side)
        for version in shares:
            self._at_fit.setdefault(version, fit.information[version])
            if not fit.information[version]:
                fit.information[version] = fit.spread**-2
        lead = sum(share * fit.strengths[version] for version, share in shares.items())
        doubts = {version: share**2 / fit.information[version] for version, share in shares.items()}
        doubt = sum(doubts.values())
        groups = [fit.groups[version] for version in shares if self._at_fit[version]]
        for version, share in shares.items():
            damping = (1 + 3 * (doubt - doubts[version]) / math.pi**2) ** -0.5
            pull, strength = damping * share, fit.strengths[version]
            recent = self._recent.get(version)
            if recent is None or len(recent.duels) == _MOST_RECENT_DUELS:
                recent = self._recent[version] = _Recent(strength, fit.information[version], [])
            recent.duels.append((pull, damping * lead - pull * strength, duel.points))
            fit.strengths[version], fit.information[version] = recent.weigh(strength, weight)
            if groups and not self._at_fit[version]:  # It shares the doubt of its latest rivals.
                fit.groups[version] = groups[0]


def _interval(elo: float, variance: float) -> Estimate:
    margin = _Z_95 * ELO * math.sqrt(max(variance, 0))
    return Estimate(elo, elo - margin, elo + margin)
