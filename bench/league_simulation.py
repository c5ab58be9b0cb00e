"""Leagues of bots whose strengths are known, run by the real director. Every run is seeded.

`python -m bench.league_simulation` prints the tables in docs/performance.md.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from random import Random
from statistics import fmean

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
FOUR_SEATS: Teams = ((0,), (1,), (2,), (3,))
PARTNERS: Teams = ((0, 2), (1, 3))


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
        self.at_once = 8
        self.closed = False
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
            turnout = Turnout(
                dict.fromkeys(tournament.entrants, 1), self.at_once, closed=self.closed
            )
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


def placement_errors(settled: SimulatedLeague, versions: int) -> list[float]:
    """How far each new version is from its true rating once it is placed, as the standings say."""
    errors, board = [], settled.league.board
    for _ in range(versions):
        name = settled.rng.choice(list(settled.tournament.entrants))
        new = settled.hand_in(name, settled.rng.gauss(0, 400))
        settled.play(lambda new=new: board.played(new) >= PLACING_MATCHES)
        errors.append(abs(board.ratings.elo(new) - settled.true_rating(new)))
        settled.play()
    return errors


def _row(name: str, cells: Iterable[str]) -> None:
    print("|", " | ".join([name, *cells]), "|", flush=True)


def _compare_pairings(seeds: range) -> None:
    lengths, leagues = (50, 100, LADDER_MATCHES), list(map(spread_league, seeds))
    _row("Kendall's tau after matches each", map(str, lengths))
    taus = (fmean(each.tau(each.play_each(n).elo) for each in leagues) for n in lengths)
    _row("league", (f"{tau:.3f}" for tau in taus))
    for name, method in (("random pairing", random_pairing), ("OpenSkill", openskill_ladder)):
        _row(name, (f"{fmean(method(each, n) for each in leagues):.3f}" for n in lengths))
    errors = [error for each in leagues for error in placement_errors(each, 30)]
    print(f"Placed within 100 Elo: {fmean(error <= 100 for error in errors):.1%} of {len(errors)}")


def _check_intervals() -> None:
    _row("after 100 matches each", ("tau", "intervals that hold the truth"))
    kinds: dict[str, tuple[int, float, Teams, float]] = {
        "200 bots spread by 400 Elo": (200, 400, TWO_SEATS, 0),
        "30 bots spread by 400": (30, 400, TWO_SEATS, 0),
        "100 bots spread by 150": (100, 150, TWO_SEATS, 0),
        "100 bots spread by 800": (100, 800, TWO_SEATS, 0),
        "100 bots, four seats": (100, 400, FOUR_SEATS, 0),
        "100 bots, two teams of two": (100, 400, PARTNERS, 0),
        "100 bots, a circle of 200 Elo": (100, 400, TWO_SEATS, 200),
        "100 bots, a circle of 400 Elo": (100, 400, TWO_SEATS, 400),
        "30 equal bots, a circle of 400 Elo": (30, 0, TWO_SEATS, 400),
    }
    for name, (bots, spread, teams, circle) in kinds.items():
        taus, held = [], []
        for seed in range(max(5, 500 // bots)):
            league = spread_league(seed, bots, spread, teams)
            league.circle = circle
            ratings = league.play_each(100)
            taus.append(league.tau(ratings.elo))
            held.append(league.coverage(ratings))
        _row(name, (f"{fmean(taus):.3f}" if spread else "", f"{fmean(held):.1%}"))


if __name__ == "__main__":
    _compare_pairings(range(5))
    _check_intervals()
