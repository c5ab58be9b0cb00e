"""A league's entrants in order of rating: on the ladder, or in the final once that has begun."""

from itertools import zip_longest

from thera_contests.entrants import Entrant, Score
from thera_contests.league.league import League
from thera_contests.places import Place
from thera_contests.tournament import Tournament


def standings(tournament: Tournament, league: League) -> list[Place]:
    board, in_play, ratings = league.board, league.in_play, league.board.ratings

    def is_ranked(entrant: Entrant) -> bool:
        """Nobody can keep a lucky start by withdrawing."""
        left_early = entrant.withdrawn and league.is_owed_matches(entrant.name)
        return ratings.is_rated(in_play[entrant.name]) and not (left_early or entrant.disqualified)

    def merit(entrant: Entrant) -> tuple[float, ...]:
        if is_ranked(entrant):
            return 1, round(ratings.elo(in_play[entrant.name]), 1)
        return () if entrant.disqualified else (0,)

    ranked = sorted(tournament.entrants.values(), key=merit, reverse=True)
    baselines = [each.name for each in ranked if league.is_baseline(each.name)]
    found: list[Place] = []
    for number, (entrant, below) in enumerate(zip_longest(ranked, ranked[1:]), 1):
        version = in_play[entrant.name]
        score = Score() if entrant.disqualified else board.scores.get(version, Score())
        rating = ratings.estimate(version) if is_ranked(entrant) else None
        lead = ratings.lead(version, in_play[below.name]) if below and is_ranked(below) else None
        beaten = [name for name in baselines if ratings.is_clearly_above(version, in_play[name])]
        is_level = found and merit(found[-1].entrant) == merit(entrant)
        place = Place(
            rank=found[-1].rank if is_level else number,
            entrant=entrant,
            score=score,
            points=abs(round(score.match_points, 9)),
            rating=rating,
            baseline=entrant.name in baselines,
            placing=league.is_placing(entrant.name),
            close_to_next=lead is not None and lead.low <= 0,
            above_baselines=beaten if rating else [],
        )
        found.append(place)
    return found
