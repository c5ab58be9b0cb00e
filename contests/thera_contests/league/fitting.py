"""The Bradley-Terry fit. Only this module needs numpy, and it is imported at a league's first fit.

A side's strength is the mean of its members', in log odds. Every version has the same normal prior,
whose width is estimated from the results too. Newton's method finds the most likely strengths, and
the curvature there gives their covariance.

The curvature of 10,000 versions is too large to invert. So versions of like strength are put in
groups, and the covariance is each version's own variance plus what its group shares with others.
That is exact when each version has a group to itself, and it also guides the conjugate gradients.
"""

import math
from array import array
from collections.abc import Collection
from itertools import product
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from thera_contests.league.fit import GROUPS, NO_GROUP, USUAL_SPREAD, Fit
from thera_contests.league.results import Results

Floats: TypeAlias = NDArray[np.float64]
Places: TypeAlias = NDArray[np.intp]

_PRECISION = 1e-4
_MOST_STEPS, _MOST_REFINEMENTS = 200, 50
_WEIGHT_OF_USUAL_SPREAD = 10
"""As many versions as this have as much say in the prior's width."""
_WIDEST_SPREAD = 2 * USUAL_SPREAD
"""Where the stronger bot always wins, a wider prior would leave even a clean sweep in doubt."""


def fit(results: Results, versions: int, left_out: Collection[int], start: Fit) -> Fit:
    """The matches of the versions that are left out do not count. `start` only saves steps."""
    rows = np.frombuffer(results.rows.tobytes(), np.intc).reshape(-1, results.row_length)
    if left_out:
        rows = rows[~np.isin(rows[:, :-2], list(left_out)).any(axis=1)]
    matches = sum(np.bincount(column, rows[:, -2], versions) for column in rows.T[:-2])
    is_rated = np.asarray(matches) > 0
    if not is_rated.any():
        return Fit()
    rows = rows[is_rated[rows[:, :-2]].all(axis=1)]
    places = np.cumsum(is_rated) - 1
    model = _Model([places[column] for column in rows.T[:-2]], rows, results.weight)
    known = np.zeros(versions)
    known[: len(start.strengths)] = start.strengths
    strengths, spread = known[is_rated], start.spread
    for _ in range(_MOST_STEPS):
        slope, curvature = model.at(strengths, spread)
        step = curvature.solve(slope)
        longest = float(np.abs(step).max())
        strengths += step / max(1.0, longest)
        spread, before = curvature.likeliest_spread(strengths), spread
        if max(longest, abs(spread - before)) < _PRECISION:
            break

    def by_version(values: Floats | Places, missing: float) -> Floats:
        found = np.full(versions, missing, np.float64)
        found[is_rated] = values
        return found

    return Fit(
        array("d", by_version(strengths, 0).tobytes()),
        array("d", by_version(curvature.own, 0).tobytes()),
        array("b", by_version(curvature.groups, NO_GROUP).astype(np.int8).tobytes()),
        array("d", curvature.shared(strengths).tobytes()),
        spread,
    )


class _Model:
    """The results, as the first side's lead in each row."""

    def __init__(self, members: list[Places], rows: NDArray[np.intc], weight: float) -> None:
        width = len(members) // 2
        self.seats = list(zip(members, [1 / width] * width + [-1 / width] * width, strict=True))
        self.size = 1 + max(int(column.max()) for column in members)
        self._matches, self._points = weight * rows[:, -2], weight / 2 * rows[:, -1]

    def leads(self, strengths: Floats) -> Floats:
        return np.asarray(sum(share * strengths[members] for members, share in self.seats))

    def shared_out(self, by_row: Floats) -> Floats:
        parts = (share * np.bincount(members, by_row, self.size) for members, share in self.seats)
        return np.asarray(sum(parts))

    def at(self, strengths: Floats, spread: float) -> tuple[Floats, "_Curvature"]:
        """The slope and the curvature of the log posterior."""
        odds = 1 / (1 + np.exp(-self.leads(strengths)))
        slope = self.shared_out(self._points - self._matches * odds) - strengths / spread**2
        return slope, _Curvature(self, self._matches * odds * (1 - odds), strengths, spread)


class _Curvature:
    def __init__(self, model: _Model, by_row: Floats, strengths: Floats, spread: float) -> None:
        self._model, self._by_row, self._prior = model, by_row, spread**-2
        size, count = model.size, min(model.size, GROUPS)
        self.groups = np.empty(size, np.intp)
        self.groups[np.argsort(strengths.round(2), kind="stable")] = np.arange(size) * count // size
        self.own = np.full(size, self._prior)
        of_groups = np.diag(self._prior * np.bincount(self.groups))
        seats = [(members, self.groups[members], share) for members, share in model.seats]
        for (one, group, share), (other, its_group, its_share) in product(seats, repeat=2):
            cells = np.bincount(count * group + its_group, by_row, count * count)
            of_groups += share * its_share * cells.reshape(count, count)
            if share * its_share > 0:
                self.own += share * its_share * np.bincount(one, by_row * (one == other), size)
        self._shared = np.linalg.inv(of_groups) - np.diag(1 / np.bincount(self.groups, self.own))

    def shared(self, strengths: Floats) -> Floats:
        """For each two groups, the covariance that their members share.

        Results say nothing of where the scale begins, so it is taken from the mean strength. They
        leave the prior's width in doubt, and with it how far the whole scale is stretched.
        """
        prior, sizes = self._prior, np.bincount(self.groups)
        stretch = 2 * prior * self._guess(strengths)
        squares = (strengths**2).sum() + _WEIGHT_OF_USUAL_SPREAD * USUAL_SPREAD**2
        certainty = 2 * prior * (squares - (strengths * stretch).sum())
        by_group = np.bincount(self.groups, stretch) / sizes
        doubt = np.outer(by_group, by_group) / max(certainty, _WEIGHT_OF_USUAL_SPREAD)
        shared = self._shared + doubt - 1 / (prior * len(strengths))
        return np.pad(shared, (0, GROUPS - len(sizes)))

    def solve(self, slope: Floats) -> Floats:
        """Newton's step, by conjugate gradients. It need not be exact, since another follows."""
        step, left = np.zeros_like(slope), slope.copy()
        direction = guess = self._guess(left)
        first = error = float((left * guess).sum())
        for _ in range(_MOST_REFINEMENTS):
            if error <= 1e-3 * first:
                break
            by_row = self._by_row * self._model.leads(direction)
            change = self._model.shared_out(by_row) + self._prior * direction
            length = error / (direction * change).sum()
            step += length * direction
            left -= length * change
            guess, before = self._guess(left), error
            error = float((left * guess).sum())
            direction = guess + error / before * direction
        return step

    def likeliest_spread(self, strengths: Floats) -> float:
        """MacKay's update: the squared strengths, over how many of them the results determine."""
        variances = 1 / self.own + self._shared.diagonal()[self.groups]
        determined = len(strengths) - self._prior * variances.sum()
        squares = (strengths**2).sum() + _WEIGHT_OF_USUAL_SPREAD * USUAL_SPREAD**2
        return min(_WIDEST_SPREAD, math.sqrt(squares / (determined + _WEIGHT_OF_USUAL_SPREAD)))

    def _guess(self, slope: Floats) -> Floats:
        by_group = (self._shared * np.bincount(self.groups, slope)).sum(axis=1)
        return np.asarray(slope / self.own + by_group[self.groups])
