"""Rounds between bots whose true difference is known, to check the statistics against.

`python -m tests.contests.simulation` prints the figures in docs/arena.md.
"""

from collections import Counter
from dataclasses import dataclass
from random import Random

from thera_contests.statistics import SequentialTest, estimate, score_of


@dataclass(frozen=True)
class Pairing:
    """Two bots, of which the first is exactly `elo` stronger over both seats."""

    elo: float
    luck: float = 0.0
    """How far an opening may favour one seat, as a share of the most that it could."""
    draws: float = 0.0
    """Likewise for the chance of a draw."""

    def round(self, rng):
        mean = score_of(self.elo)
        edge = self.luck * min(mean, 1 - mean) * rng.choice((-1, 1))
        return (self._match(mean + edge, rng) + self._match(mean - edge, rng)) / 2

    def _match(self, expected, rng):
        draw = self.draws * 2 * min(expected, 1 - expected)
        roll = rng.random()
        return 0.5 if roll < draw else float(roll < expected + draw / 2)


def coverage(pairing, matches, trials):
    """The share of intervals that hold the true difference."""
    rng, known, covered = Random(f"{pairing} {matches}"), {}, 0
    for _ in range(trials):
        scores = Counter(pairing.round(rng) for _ in range(matches // 2))
        key = frozenset(scores.items())
        found = known[key] = known.get(key) or estimate(scores)
        covered += found.low <= pairing.elo <= found.high
    return covered / trials


def sequential_errors(pairing, elo0, elo1, trials):
    """The share of tests that accept the wrong hypothesis, and their mean number of matches."""
    rng, wrong, rounds = Random(f"{pairing} {elo0} {elo1}"), 0, 0
    for _ in range(trials):
        test = SequentialTest(elo0, elo1)
        while not test.accepted:
            test.add(pairing.round(rng))
        wrong += test.accepted != {elo0: "H0", elo1: "H1"}[pairing.elo]
        rounds += test.scores.total()
    return wrong / trials, 2 * rounds / trials


def main():
    kinds = {"even openings": {}, "lopsided openings, draws": {"luck": 0.7, "draws": 0.3}}
    for kind, shape in kinds.items():
        for elo in (0, 100, 400):
            shares = (coverage(Pairing(elo, **shape), n, 4000) for n in (20, 100, 1000))
            print(f"| {kind} | {elo} |", " | ".join(f"{share:.1%}" for share in shares), "|")
    for kind, shape in kinds.items():
        for elo1 in (100, 50):
            runs = (sequential_errors(Pairing(e, **shape), 0, elo1, 1000) for e in (0, elo1))
            cells = (f"{wrong:.1%} | {matches:.0f}" for wrong, matches in runs)
            print(f"| {kind} | `0 {elo1}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
