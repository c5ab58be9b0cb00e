"""What a bot says that it will play."""

from dataclasses import dataclass

from thera.v1 import match_pb2 as pb
from thera.v1 import match_service_pb2
from thera_games.match_request import MatchRequest
from thera_games.registry import find_game
from thera_server.errors import BadRequest, LimitReached
from thera_server.limits import Limits
from thera_server.lobby.matchmaker import read_seek
from thera_server.matches.offer import check_offered, offered_games
from thera_server.matches.updates import Forms

_DEFAULT_MATCHES = 16
_MOST_SEEKS = 16


@dataclass(frozen=True, slots=True)
class Terms:
    games: tuple[str, ...]
    seat_counts: frozenset[int]
    challengers: frozenset[str]
    rated: bool | None
    min_time_ms: int
    max_matches: int
    max_matches_per_challenger: int
    ignore_challenges: bool
    seeks_wanted: tuple[MatchRequest, ...]
    forms: Forms

    @classmethod
    def read(cls, message: match_service_pb2.Terms, limits: Limits) -> "Terms":
        if min(message.max_matches, message.max_matches_per_challenger, message.min_time_ms) < 0:
            raise BadRequest("No number in a bot's terms can be negative.")
        if message.max_matches > (most := limits.max_open_matches):
            raise LimitReached(f"A bot's max_matches may be at most {most} (max_open_matches).")
        if len(message.seeks) > _MOST_SEEKS:
            raise LimitReached(f"A bot's terms may have at most {_MOST_SEEKS} seeks.")
        seeks = tuple(dict.fromkeys(map(read_seek, message.seeks)))
        for seek in seeks:
            check_offered(limits, seek.rules)
        return cls(
            tuple(
                sorted({find_game(name).name for name in message.games} or offered_games(limits))
            ),
            frozenset(message.seat_counts),
            frozenset(map(str.lower, message.challengers)),
            message.rated if message.HasField("rated") else None,
            message.min_time_ms,
            message.max_matches or min(_DEFAULT_MATCHES, most),
            message.max_matches_per_challenger or most,
            message.ignore_challenges,
            seeks,
            Forms.of(message.legal_forms)._replace(picture=False),
        )

    def fit(self, match: pb.Match) -> bool:
        time_ms = match.time_control.base_ms or match.time_control.per_turn_ms
        return (
            match.rules.game in self.games
            and (not self.seat_counts or len(match.seats) in self.seat_counts)
            and (not self.challengers or match.creator.lower() in self.challengers)
            and self.rated in (None, match.rated)
            and (not time_ms or time_ms >= self.min_time_ms)
        )
