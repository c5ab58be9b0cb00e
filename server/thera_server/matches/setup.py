"""What is fixed when a match is created."""

import json
import zlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from thera.v1 import match_pb2 as pb
from thera_games.game import Deal, Rules
from thera_games.match_request import Clock
from thera_server.errors import BadRequest
from thera_server.games.rule_sets import RuleSet
from thera_server.limits import Limits
from thera_server.store.fields import known_fields

_HOUR_MS = 3_600_000
_WEEK_MS = 7 * 24 * _HOUR_MS
_SHORTEST_MS = 100


def read_clock(message: pb.TimeControl) -> Clock:
    """The clock that a caller asks for, or `BadRequest`."""
    clock = Clock.of(message)
    if clock.base_ms and clock.per_turn_ms:
        raise BadRequest("A clock has a base time or a time for each turn, not both.")
    if clock.first_ms and not _SHORTEST_MS <= clock.first_ms <= _WEEK_MS:
        raise BadRequest(f"A clock must be from {_SHORTEST_MS} ms to 7 days.")
    if clock.increment_ms and not clock.base_ms:
        raise BadRequest("An increment needs a base time.")
    if not 0 <= clock.increment_ms <= _HOUR_MS:
        raise BadRequest("An increment must be from zero to an hour.")
    return clock


class Timeouts(NamedTuple):
    """The limits that the creating node had, kept so that every node judges alike."""

    fill_ms: int
    first_action_ms: int
    idle_ms: int

    @classmethod
    def of(cls, limits: Limits) -> "Timeouts":
        seconds = (limits.fill_seconds, limits.first_action_seconds, limits.idle_seconds)
        return cls(*(round(1000 * each) for each in seconds))


class SeatVersion(NamedTuple):
    """The handed-in version that a runner plays in a seat."""

    number: int
    """Zero for the random opponent of a trial."""
    digest: str


@dataclass(frozen=True, slots=True)
class Setup:
    rule_set: RuleSet
    deal: Deal = field(repr=False)
    clock: Clock
    timeouts: Timeouts
    reserved: tuple[str, ...]
    """For each seat, the only player who may take it: empty if it is open."""
    creator: str = ""
    """Sits down at once in a seat reserved for them. With no creator, everyone does."""
    rated: bool = False
    chosen_deal: bool = False
    invitation_code: str = field(default="", repr=False)
    request: str = ""
    """A digest of the request, to tell its repeat from another with the same id."""
    rematch_of: str = ""
    tournament: str = ""
    training: bool = False
    """The creator plays house bots, and may take actions back and ask for hints."""
    result_unknown: bool = False
    """The match is from a backup of format 1, and stands as aborted for want of its game."""
    versions: tuple[SeatVersion | None, ...] = ()
    """By seat, if a runner plays any. Such a seat is taken from the start."""
    trial_of: str = ""
    """The tournament for which this match tries a version. It is none of that one's matches.
    The version has the first seat."""

    @property
    def rules(self) -> Rules:
        return self.rule_set.rules

    def is_handed_in(self, seat: int) -> bool:
        return bool(self.versions) and self.versions[seat] is not None

    def pack(self) -> bytes:
        fields = {
            "game": self.rules.game,
            "options": dict(self.rules.options),
            **{key: value for name, key in _STORED.items() if (value := getattr(self, name))},
            **self.rule_set.pack(),
        }
        # Clearing zlib's usual tables would take longer than compressing so little.
        packer = zlib.compressobj(wbits=11, memLevel=3)
        return packer.compress(json.dumps(fields, separators=(",", ":")).encode()) + packer.flush()

    @classmethod
    def unpack(cls, data: bytes, rule_set: RuleSet | None = None) -> "Setup":
        """`rule_set` stands in for the one that is stored."""
        fields = stored_fields(data)
        reserved = tuple(fields.pop("reserved"))
        return cls(
            rule_set or RuleSet.unpack(fields["game"], len(reserved), fields["options"], fields),
            fields.pop("deal", {}),
            Clock(*fields.pop("clock")),
            Timeouts(*fields.pop("patience")),
            reserved,
            versions=tuple(each and SeatVersion(*each) for each in fields.pop("versions", ())),
            **known_fields(cls, fields),
        )


_STORED = {name: name for name in Setup.__slots__[1:]} | {"timeouts": "patience"}
"""The stored key of each field, but for the rules, which have their own."""


def stored_fields(packed_setup: bytes) -> dict[str, Any]:
    return dict(json.loads(zlib.decompress(packed_setup)))
