"""What a bot says that it will play."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields

from thera.v1 import match_pb2 as pb
from thera.v1 import match_service_pb2
from thera_server.bots.pace import Conduct
from thera_server.errors import BadRequest, LimitReached
from thera_server.games.catalogue import Catalogue
from thera_server.limits import Limits
from thera_server.lobby.matchmaker import MatchKind, read_seek
from thera_server.matches.updates import Forms
from thera_server.store.fields import known_fields
from thera_server.store.online import Offer

_DEFAULT_MATCHES = 16
_MOST_SEEKS = 16


@dataclass(frozen=True, slots=True)
class Terms:
    games: Sequence[str]
    """Those that it accepts and its node can play."""
    named_games: Collection[str]
    """Those that it asked for. If none, it accepts all."""
    seat_counts: Collection[int]
    challengers: Collection[str]
    rated: bool | None
    min_time_ms: int
    max_matches: int
    max_matches_per_challenger: int
    ignore_challenges: bool
    seeks_wanted: tuple[MatchKind, ...]
    forms: Forms

    @classmethod
    async def read(
        cls, limits: Limits, catalogue: Catalogue, message: match_service_pb2.Terms
    ) -> "Terms":
        if min(message.max_matches, message.max_matches_per_challenger, message.min_time_ms) < 0:
            raise BadRequest("No number in a bot's terms can be negative.")
        if message.max_matches > (most := limits.max_open_matches):
            raise LimitReached(f"A bot's max_matches may be at most {most} (max_open_matches).")
        if len(message.seeks) > _MOST_SEEKS:
            raise LimitReached(f"A bot's terms may have at most {_MOST_SEEKS} seeks.")
        seeks = tuple(dict.fromkeys([await read_seek(catalogue, each) for each in message.seeks]))
        named = sorted({await catalogue.known_name(name) for name in set(message.games)})
        return cls(
            [name for name in named or catalogue.offered if await catalogue.can_play(name)],
            named,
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

    def offer(self, conduct: Conduct) -> Offer:
        """For the lobby's list, and for tournaments, which ask on any node what a bot accepts."""
        terms = {name: getattr(self, name) for name in _PACKED}
        packed = json.dumps(terms | asdict(conduct), default=sorted)
        return Offer(() if self.ignore_challenges else self.games, packed.encode())

    @classmethod
    def unpack(cls, packed: bytes) -> "Terms":
        return cls(**known_fields(cls, json.loads(packed)), seeks_wanted=(), forms=Forms())

    def fit(self, match: pb.Match) -> bool:
        return not self.misfit(match)

    def is_lacking(self, game: str) -> bool:
        """Whether the bot would play a game that its node does not have."""
        return game not in self.games and (not self.named_games or game in self.named_games)

    def misfit(self, match: pb.Match) -> str:
        """Why the bot declines a challenge, as a sentence. Empty if it does not."""
        time_ms = match.time_control.base_ms or match.time_control.per_turn_ms
        if self.is_lacking(match.rules.game):
            return f"Its node lacks the game {match.rules.game}: the host can install it there."
        if match.rules.game not in self.games:
            return f"It does not accept {match.rules.game}."
        if self.seat_counts and len(match.seats) not in self.seat_counts:
            return f"It does not accept matches of {len(match.seats)} seats."
        if self.challengers and match.creator.lower() not in self.challengers:
            return f"It does not accept challenges from {match.creator}."
        if self.rated not in (None, match.rated):
            return f"It accepts only {'rated' if self.rated else 'unrated'} matches."
        if time_ms and time_ms < self.min_time_ms:
            return f"It wants a clock of at least {self.min_time_ms / 1000:g} s."
        return ""


_PACKED = [field.name for field in fields(Terms) if field.name not in ("seeks_wanted", "forms")]
