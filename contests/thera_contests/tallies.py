"""Results added up: for each bot, for each pair of bots, and for the sequential test."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from statistics import fmean

from thera_contests.scoring import taken
from thera_contests.statistics import Estimate, SequentialTest, estimate


@dataclass(frozen=True, slots=True)
class Fixture:
    """One match of a run that measures bots."""

    number: int
    """From 1."""
    round: int
    """From 1. A round is one line-up playing one opening from every seat."""
    entrants: tuple[int, ...]
    """Who has each seat, as positions in the list of bots."""


@dataclass(frozen=True, slots=True)
class Result:
    fixture: Fixture
    ranks: tuple[int, ...]
    forfeits: Mapping[int, str] = field(default_factory=dict)
    """The seats that failed to play on, each with the description of its `Cause`."""
    usage: Mapping[int, Mapping[str, int]] = field(default_factory=dict)
    """The seats of language models, each with its counts, such as of tokens."""

    @property
    def nobody_came(self) -> bool:
        """A match that has begun is over before its last seat can forfeit."""
        return len(self.forfeits) == len(self.ranks)


@dataclass(slots=True)
class Tally:
    """How one bot has fared against another, or against all others.

    In a match, each seat takes 1 from a rival seat that ranks below it and a half from one that
    ranks the same. The match's score is the mean of these, and a win if it is above a half.
    """

    wins: int = 0
    draws: int = 0
    losses: int = 0
    points: float = 0.0
    rounds: Counter[float] = field(default_factory=Counter)
    """How many complete rounds had each score."""

    @property
    def matches(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float | None:
        return self.points / self.matches if self.matches else None

    @property
    def estimate(self) -> Estimate | None:
        return estimate(self.rounds)

    def add_match(self, score: float) -> None:
        self.points += score
        self.wins += score > 0.5
        self.draws += score == 0.5
        self.losses += score < 0.5


class Tallies:
    """The contest so far. Results may come in any order, and give the same standings."""

    def __init__(self, bots: int, round_length: int, test: SequentialTest | None = None) -> None:
        self.bots = bots
        self.test = test
        """Of the first bot against the second."""
        self.played: set[int] = set()
        """The numbers of the matches that have a result."""
        self.forfeits: list[Counter[str]] = [Counter() for _ in range(bots)]
        self.usage: list[Counter[str]] = [Counter() for _ in range(bots)]
        self._tallies: defaultdict[tuple[int, int | None], Tally] = defaultdict(Tally)
        self._round_length = round_length
        self._open_rounds: defaultdict[int, list[Result]] = defaultdict(list)
        self._untested: dict[int, float] = {}
        self._next_to_test = 1

    def tally(self, bot: int, rival: int | None = None) -> Tally:
        """Against one rival, or all."""
        return self._tallies[bot, rival]

    def is_complete(self, matches: int | None) -> bool:
        """Whether the test has decided, or all the matches up to that number have a result."""
        if self.test and self.test.accepted:
            return True
        return matches is not None and all(n in self.played for n in range(1, matches + 1))

    def ranking(self) -> list[int]:
        """The bots by score, best first, and last those who have not played."""
        scores = [self.tally(bot).score for bot in range(self.bots)]
        return sorted(
            range(self.bots), key=lambda bot: (scores[bot] is None, -round(scores[bot] or 0, 9))
        )

    def add(self, result: Result) -> None:
        fixture = result.fixture
        self.played.add(fixture.number)
        for bot, fault in {fixture.entrants[s]: f for s, f in result.forfeits.items()}.items():
            self.forfeits[bot][fault] += 1
        for seat, counts in result.usage.items():
            self.usage[fixture.entrants[seat]].update(counts)
        for key, score in _scores([result], unplayed=0):
            self._tallies[key].add_match(score)
        self._open_rounds[fixture.round].append(result)
        if len(self._open_rounds[fixture.round]) == self._round_length:
            scores = dict(_scores(self._open_rounds.pop(fixture.round), unplayed=0.5))
            for key, score in scores.items():
                self._tallies[key].rounds[score] += 1
            if self.test:
                self._untested[fixture.round] = scores[0, 1]
                self._test_in_order(self.test)

    def _test_in_order(self, test: SequentialTest) -> None:
        # Short matches end first, and may favour one bot: the order of ending is no fair sample.
        while self._next_to_test in self._untested:
            test.add(self._untested.pop(self._next_to_test))
            self._next_to_test += 1


def _scores(
    results: Sequence[Result], *, unplayed: float
) -> Iterator[tuple[tuple[int, int | None], float]]:
    """Each bot's mean score against each rival, and against None: all of them.

    A match to which nobody came counts as `unplayed`: it gives no point, and shows no strength.
    """
    points: defaultdict[tuple[int, int | None], list[float]] = defaultdict(list)
    for result in results:
        seats = zip(result.fixture.entrants, result.ranks, strict=True)
        for (bot, rank), (rival, rival_rank) in permutations(seats, 2):
            if bot != rival:
                point = unplayed if result.nobody_came else taken(rank, rival_rank)
                points[bot, rival].append(point)
                points[bot, None].append(point)
    return ((key, fmean(taken)) for key, taken in points.items())
