"""Leagues of bots whose strengths are known, run by the real director. Every run is seeded.

`python -m bench.league_simulation` prints the tables in docs/performance.md.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations, permutations
from random import Random
from statistics import fmean, stdev
from typing import NamedTuple

from openskill.models import PlackettLuce

from thera_contests import events
from thera_contests.director import Director, Turnout
from thera_contests.league.fit import ELO
from thera_contests.league.league import LADDER_MATCHES, PLACING_MATCHES
from thera_contests.league.ratings import MEAN_RATING, Ratings
from thera_contests.shape import Format, Shape
from thera_contests.tournament import Tournament

Teams = tuple[tuple[int, ...], ...]
TWO_SEATS: Teams = ((0,), (1,))
THREE_SEATS: Teams = ((0,), (1,), (2,))
FOUR_SEATS: Teams = ((0,), (1,), (2,), (3,))
PARTNERS: Teams = ((0, 2), (1, 3))


class Placement(NamedTuple):
    error: float
    held: bool
    """Whether the interval holds the true rating."""


class Gains(NamedTuple):
    """In Elo, over those who hand in once. The last is a share of the copies."""

    newest_on_ladder: float
    luckiest_on_ladder: float
    luckiest_in_final: float
    told_apart: float


class SimulatedLeague:
    """Entrants are named by number, and each has handed in one version."""

    def __init__(
        self, strengths: Sequence[float], seed: int, teams: Teams = TWO_SEATS, final: int = 100
    ) -> None:
        seats = sum(map(len, teams))
        shape = Shape(
            Format.LEAGUE, teams, seats if seats == len(teams) else 6, final_matches=final
        )
        self.tournament, self.rng = Tournament(shape), Random(seed)
        assert self.tournament.league is not None
        self.league = self.tournament.league
        self.true: dict[int, float] = {}
        """Each version's strength in Elo, by its index."""
        self.circle = 0.0
        """The most Elo that a bot gains or loses by how its style suits its rival's."""
        self.draws = 0.0
        """The share of matches that equals draw, up to a half. Mean scores stay as they were."""
        self.at_once = 8
        self.closed = False
        self.absent: set[str] = set()
        names = [str(number) for number in range(len(strengths))]
        self.tournament.apply(events.Entered(names))
        self.tournament.apply(events.Started(names))
        for name, strength in zip(names, strengths, strict=True):
            self.hand_in(name, strength)
        self._director = Director(self.tournament)

    def hand_in(self, name: str, strength: float) -> int:
        """Returns the version's index."""
        number = self.tournament.entrants[name].version + 1
        self.tournament.apply(events.Fielded(name, number, f"digest {number}"))
        self.true[self.league.in_play[name]] = strength
        return self.league.in_play[name]

    def play(self, until: Callable[[], bool] = lambda: False) -> None:
        """Or until the league rests or ends. Fits come when a server's would."""
        tournament = self.tournament
        while not until():
            if self.league.board.ratings.is_due_for_fit(at_rest=False):
                self.fit()
            room = {name: int(name not in self.absent) for name in tournament.entrants}
            turnout = Turnout(room, self.at_once, closed=self.closed)
            while orders := self._director.orders(turnout):
                for order in orders:
                    tournament.apply(order)
            if not tournament.called:
                return
            for pairing in list(tournament.called.values()):
                seats = zip(pairing.players, pairing.versions, strict=True)
                ranks = self.ranks([self.league.versions[name][number] for name, number in seats])
                tournament.apply(events.Decided(pairing.number, ranks))

    def play_each(self, matches: int) -> Ratings:
        """Until the entrants have played so many on average."""
        total = matches * len(self.tournament.entrants) / self.tournament.shape.seats
        self.play(lambda: self.tournament.decided >= total)
        return self.fit()

    def fit(self) -> Ratings:
        ratings = self.league.board.ratings
        ratings.adopt(ratings.fitted(self.league.left_out()))
        return ratings

    def ranks(self, versions: Sequence[int]) -> list[int]:
        ranks = self._ranks(versions)
        if self.draws and self.rng.random() < 2 * self.draws and self._ranks(versions) != ranks:
            return [1] * len(ranks)
        return ranks

    def _ranks(self, versions: Sequence[int]) -> list[int]:
        """Gumbel noise on each side's strength gives Elo's odds between any two sides."""
        teams = self.tournament.shape.teams
        shown = [
            fmean(self.true[versions[seat]] for seat in team)
            - ELO * math.log(self.rng.expovariate(1))
            for team in teams
        ]
        shown[0] += self.circle * math.sin(versions[0] - versions[1])
        by_seat = {seat: own for team, own in zip(teams, shown, strict=True) for seat in team}
        return [1 + sum(other > by_seat[seat] for other in shown) for seat in sorted(by_seat)]

    def true_rating(self, version: int) -> float:
        return MEAN_RATING + self.true[version] - fmean(self.true.values())

    def tau(self, rating: Callable[[int], float]) -> float:
        """Kendall's, between the ratings and the truth."""
        pairs = combinations([(rating(index), true) for index, true in self.true.items()], 2)
        return fmean(math.copysign(1, (a - b) * (x - y)) for (a, x), (b, y) in pairs)

    def coverage(self, ratings: Ratings) -> float:
        """The share of the intervals that hold the true rating."""
        found = ((ratings.estimate(index), self.true_rating(index)) for index in self.true)
        return fmean(each is not None and each.low <= true <= each.high for each, true in found)

    def false_leads(self, ratings: Ratings) -> float:
        """The share of all pairs in which one is said to be clearly above, and is no stronger."""
        pairs = permutations(self.true, 2)
        return 2 * fmean(
            self.true[a] <= self.true[b] and ratings.is_clearly_above(a, b) for a, b in pairs
        )


def spread_league(
    seed: int, bots: int = 200, spread: float = 400, teams: Teams = TWO_SEATS
) -> SimulatedLeague:
    rng = Random(f"strengths {seed}")
    return SimulatedLeague([rng.gauss(0, spread) for _ in range(bots)], seed, teams)


def random_pairing(bots: SimulatedLeague, matches: int) -> float:
    """The tau of the same fit, when every round is paired at random."""
    ratings, versions = Ratings(TWO_SEATS), list(bots.true)
    for _ in range(matches):
        bots.rng.shuffle(versions)
        for pair in zip(versions[::2], versions[1::2], strict=True):
            ratings.add(pair, bots.ranks(pair))
    ratings.adopt(ratings.fitted())
    return bots.tau(ratings.elo)


def openskill_ladder(bots: SimulatedLeague, matches: int) -> float:
    """The tau of OpenSkill's means, when each round pairs neighbours, give or take 100 Elo."""
    model = PlackettLuce()
    ratings = {version: model.rating() for version in bots.true}
    scatter = 100 / ELO * math.sqrt(2) * model.beta
    for _ in range(matches):
        order = sorted(ratings, key=lambda version: bots.rng.gauss(ratings[version].mu, scatter))
        for one, other in zip(order[::2], order[1::2], strict=True):
            rated = model.rate([[ratings[one]], [ratings[other]]], list(bots.ranks((one, other))))
            (ratings[one],), (ratings[other],) = rated
    return bots.tau(lambda version: ratings[version].mu)


def placements(settled: SimulatedLeague, versions: int) -> list[Placement]:
    """Of each new version once it is placed, as the standings then say."""
    return [_place_a_version(settled) for _ in range(versions)]


def _place_a_version(settled: SimulatedLeague) -> Placement:
    board, name = settled.league.board, settled.rng.choice(list(settled.tournament.entrants))
    new = settled.hand_in(name, settled.rng.gauss(0, 400))
    settled.play(lambda: board.played(new) >= PLACING_MATCHES)
    shown, true = board.ratings.estimate(new), settled.true_rating(new)
    assert shown is not None
    settled.play()
    return Placement(abs(shown.elo - true), shown.low <= true <= shown.high)


def hand_in_often(bots: SimulatedLeague, versions: int) -> Gains:
    """Half the entrants hand in the same bot again and again, and go back to its luckiest copy."""
    league, names = bots.league, list(bots.tournament.entrants)
    often, once = names[::2], names[1::2]

    def gain() -> float:
        ratings = bots.fit()
        errors = {name: ratings.elo(v) - bots.true[v] for name, v in league.in_play.items()}
        return fmean(map(errors.__getitem__, often)) - fmean(map(errors.__getitem__, once))

    bots.play()
    told_apart = []
    for _ in range(versions - 1):
        before = [league.in_play[name] for name in often]
        after = [bots.hand_in(name, bots.true[league.in_play[name]]) for name in often]
        bots.play()
        above = bots.fit().is_clearly_above
        told_apart += [above(a, b) or above(b, a) for a, b in zip(before, after, strict=True)]
    of_newest = gain()
    for name in often:
        elo = {n: league.board.ratings.elo(v) for n, v in league.versions[name].items() if n}
        luckiest = max(elo, key=elo.__getitem__)
        bots.tournament.apply(events.Fielded(name, luckiest, f"digest {luckiest}"))
    of_luckiest, bots.closed = gain(), True
    bots.play()
    return Gains(of_newest, of_luckiest, gain(), fmean(told_apart))


def _row(name: str, cells: Iterable[str]) -> None:
    print("|", " | ".join([name, *cells]), "|", flush=True)


def _compare_pairings(seeds: range) -> None:
    lengths, leagues = (50, 100, LADDER_MATCHES), list(map(spread_league, seeds))
    _row("Kendall's tau after matches each", map(str, lengths))
    taus = [[each.tau(each.play_each(n).elo) for each in leagues] for n in lengths]
    _row("league", map(_with_range, taus))
    for name, method in (("random pairing", random_pairing), ("OpenSkill", openskill_ladder)):
        _row(name, (_with_range([method(each, n) for each in leagues]) for n in lengths))
    placed = [each for league in leagues for each in placements(league, 30)]
    near, held = fmean(each.error <= 100 for each in placed), fmean(each.held for each in placed)
    print(f"Of {len(placed)} new versions, {near:.1%} are placed within 100 Elo.")
    print(f"The interval holds the truth for {held:.1%}.")


def _with_range(taus: Sequence[float]) -> str:
    return f"{fmean(taus):.3f} ({min(taus):.3f}–{max(taus):.3f})"


def _check_intervals() -> None:
    _row("after 100 matches each", ("tau", "intervals that hold the truth", "false leads"))
    kinds: dict[str, tuple[int, float, Teams, float, float]] = {
        "200 bots spread by 400 Elo": (200, 400, TWO_SEATS, 0, 0),
        "30 bots spread by 400": (30, 400, TWO_SEATS, 0, 0),
        "100 bots spread by 150": (100, 150, TWO_SEATS, 0, 0),
        "100 bots spread by 800": (100, 800, TWO_SEATS, 0, 0),
        "30 equal bots": (30, 0, TWO_SEATS, 0, 0),
        "100 bots, three seats": (100, 400, THREE_SEATS, 0, 0),
        "100 bots, four seats": (100, 400, FOUR_SEATS, 0, 0),
        "100 bots, two teams of two": (100, 400, PARTNERS, 0, 0),
        "100 bots, equals draw a fifth": (100, 400, TWO_SEATS, 0, 0.2),
        "100 bots, a circle of 200 Elo": (100, 400, TWO_SEATS, 200, 0),
        "100 bots, a circle of 400 Elo": (100, 400, TWO_SEATS, 400, 0),
        "30 equal bots, a circle of 400 Elo": (30, 0, TWO_SEATS, 400, 0),
    }
    for name, (bots, spread, teams, circle, draws) in kinds.items():
        taus, held, false = [], [], []
        for seed in range(1000 // bots):
            league = spread_league(seed, bots, spread, teams)
            league.circle, league.draws = circle, draws
            ratings = league.play_each(100)
            taus.append(league.tau(ratings.elo))
            held.append(league.coverage(ratings))
            false.append(league.false_leads(ratings))
        tau = f"{fmean(taus):.3f}" if spread else ""
        _row(name, (tau, f"{fmean(held):.1%}", f"{fmean(false):.2%}"))


def _check_handing_in_often(seeds: range) -> None:
    gains = [hand_in_often(spread_league(seed, 30), 5) for seed in seeds]
    *in_elo, told_apart = zip(*gains, strict=True)
    for name, found in zip(Gains._fields, in_elo, strict=False):
        margin = 2 * stdev(found) / math.sqrt(len(found))
        print(f"Five copies gain {fmean(found):+.0f} Elo (+-{margin:.0f}): {name}")
    print(f"A copy is said to be clearly better or worse than the last: {fmean(told_apart):.1%}")


if __name__ == "__main__":
    _compare_pairings(range(10))
    _check_intervals()
    _check_handing_in_often(range(20))
