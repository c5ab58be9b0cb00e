"""Ratings by openskill's Plackett-Luce model, computed from the summaries of finished matches."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from openskill.models import PlackettLuce

from thera.v1.match_pb2 import Match
from thera_server.store.fields import known_fields

_MODEL = PlackettLuce()


@dataclass(frozen=True, slots=True)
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
        return json.dumps(asdict(self), separators=(",", ":"))

    @classmethod
    def unpack(cls, stored: str, player: str = "") -> "Rating":
        return cls(**known_fields(cls, json.loads(stored))) if stored else cls(player)


def teams_of(match: Match) -> tuple[tuple[int, ...], ...]:
    teams: dict[int, tuple[int, ...]] = {}
    for number, seat in enumerate(match.seats):
        team = seat.team if seat.HasField("team") else number
        teams[team] = (*teams.get(team, ()), number)
    return tuple(teams.values())


def rate(match: Match, before: Sequence[Rating]) -> list[Rating]:
    """Each seat's rating after a finished match."""
    ranks, teams = match.outcome.ranks, teams_of(match)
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
