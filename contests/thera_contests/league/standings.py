"""A league's entrants in order of rating: on the ladder, or in the final once that has begun."""

from itertools import zip_longest
from typing import NamedTuple

from thera_contests.entrants import Entrant, Score
from thera_contests.league.league import LADDER, PLACING_MATCHES, League
from thera_contests.statistics import Estimate
from thera_contests.tournament import Tournament


class Standing(NamedTuple):
    rank: int
    """From 1. Those with the same rating share it, and so do those with none."""
    entrant: Entrant
    score: Score
    """Of their version in play."""
    rating: Estimate | None
    baseline: bool
    placing: bool
    close_to_next: bool
    above_baselines: list[str]


def standings(tournament: Tournament, league: League) -> list[Standing]:
    board, in_play, ratings = league.board, league.in_play, league.board.ratings

    def merit(entrant: Entrant) -> tuple[float, ...]:
        version = in_play[entrant.name]
        if entrant.disqualified:
            return ()
        return (1, round(ratings.elo(version), 1)) if ratings.is_rated(version) else (0,)

    ranked = sorted(tournament.entrants.values(), key=merit, reverse=True)
    baselines = [each.name for each in ranked if not each.version and league.is_baseline(each.name)]
    found: list[Standing] = []
    for number, (entrant, below) in enumerate(zip_longest(ranked, ranked[1:]), 1):
        version = in_play[entrant.name]
        score = Score() if entrant.disqualified else board.scores.get(version, Score())
        lead = ratings.lead(version, in_play[below.name]) if below else None
        is_level = found and merit(found[-1].entrant) == merit(entrant)
        is_new = league.round == LADDER and score.played < PLACING_MATCHES
        standing = Standing(
            rank=found[-1].rank if is_level else number,
            entrant=entrant,
            score=score,
            rating=ratings.estimate(version),
            baseline=entrant.name in baselines,
            placing=is_new and bool(entrant.version) and not entrant.withdrawn,
            close_to_next=lead is not None and lead.low <= 0,
            above_baselines=[n for n in baselines if ratings.is_clearly_above(version, in_play[n])],
        )
        found.append(standing)
    return found
