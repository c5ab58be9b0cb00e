"""Ratings by openskill's Plackett-Luce model, computed from the summaries of finished matches."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from openskill.models import PlackettLuce

from thera.v1.match_pb2 import Match
from thera_server.store.directory import Overruled
from thera_server.store.fields import known_fields

_MODEL = PlackettLuce()
_JSON = json.JSONEncoder(separators=(",", ":"))


@dataclass(frozen=True)
class Rating:
    player: str
    mu: float = _MODEL.mu
    sigma: float = _MODEL.sigma
    matches: int = 0
    wins: int = 0
    draws: int = 0

    @property
    def score(self) -> float:
        return self.mu - 3 * self.sigma

    def pack(self) -> str:
        return _JSON.encode(vars(self))

    @classmethod
    def unpack(cls, stored: str, player: str = "") -> "Rating":
        return cls(**known_fields(cls, json.loads(stored))) if stored else cls(player)


def display_rating(score: float) -> int:
    """A score on a scale like Elo's, on which a newcomer has 1000.

    Between well-known players, a lead of one in the model predicts what 30 Elo do. A match's change
    of score is stored to three places, so rounding to those makes it agree with the ladder.
    """
    return round(1000 + 30 * round(score, 3))


def teams_of(match: Match) -> tuple[tuple[int, ...], ...]:
    teams: dict[int, tuple[int, ...]] = {}
    for number, seat in enumerate(match.seats):
        team = seat.team if seat.HasField("team") else number
        teams[team] = (*teams.get(team, ()), number)
    return tuple(teams.values())


def rate(match: Match, before: Sequence[Rating], overruled: Overruled) -> list[Rating]:
    """Each seat's rating after a finished match. There are none if it has been annulled."""
    ranks, teams = overruled.get(match.id, match.outcome.ranks), teams_of(match)
    if not ranks:
        return []
    rated = _MODEL.rate(
        [[_MODEL.rating(before[seat].mu, before[seat].sigma) for seat in team] for team in teams],
        ranks=[ranks[team[0]] for team in teams],
    )
    drawn = max(ranks) == 1
    after = list(before)
    for team, skills in zip(teams, rated, strict=True):
        for seat, skill in zip(team, skills, strict=True):
            old, won = before[seat], ranks[seat] == 1 and not drawn
            after[seat] = Rating(
                old.player,
                skill.mu,
                skill.sigma,
                old.matches + 1,
                old.wins + won,
                old.draws + drawn,
            )
    return after


class Tally:
    """A whole ladder, rated from its first match on."""

    def __init__(self) -> None:
        self.ratings: dict[str, Rating] = {}

    def count(self, matches: Iterable[Match], overruled: Overruled) -> None:
        for match in matches:
            before = [self.ratings.get(seat.player) or Rating(seat.player) for seat in match.seats]
            self.ratings |= {rating.player: rating for rating in rate(match, before, overruled)}

    def stored(self) -> dict[str, tuple[str, float]]:
        return {name.lower(): (each.pack(), each.score) for name, each in self.ratings.items()}
