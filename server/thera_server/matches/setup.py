"""What is fixed when a match is created."""

import json
import secrets
import zlib
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from thera.v1 import match_pb2 as pb
from thera_games.game import BadRules, Deal, OptionValue, Rules
from thera_games.match_request import Clock
from thera_games.registry import GAMES, find_game
from thera_games.text import as_clause
from thera_server.errors import BadRequest, UnsupportedMatch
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


@dataclass(frozen=True, slots=True)
class Setup:
    rules: Rules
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

    def pack(self) -> bytes:
        fields = {
            "game": self.rules.game,
            "options": dict(self.rules.options),
            **{key: value for name, key in _STORED.items() if (value := getattr(self, name))},
        }
        if (version := find_game(self.rules.game).version) != 1:
            fields["game_version"] = version
        # Clearing zlib's usual tables would take longer than compressing so little.
        packer = zlib.compressobj(wbits=11, memLevel=3)
        return packer.compress(json.dumps(fields, separators=(",", ":")).encode()) + packer.flush()

    @classmethod
    def unpack(cls, data: bytes) -> "Setup":
        """Raises `UnsupportedMatch` unless this node has the game, in the same version."""
        fields: dict[str, Any] = json.loads(zlib.decompress(data))
        reserved = tuple(fields.pop("reserved"))
        game, options = fields.pop("game"), tuple(fields.pop("options").items())
        _check_installed(game, fields.pop("game_version", 1))
        return cls(
            _rules(game, len(reserved), options),
            fields.pop("deal", {}),
            Clock(*fields.pop("clock")),
            Timeouts(*fields.pop("patience")),
            reserved,
            **known_fields(cls, fields),
        )


_STORED = {name: name for name in Setup.__slots__[1:]} | {"timeouts": "patience"}
"""The key of each field in format 1, but for the rules, which have their own."""


def _check_installed(name: str, version: int) -> None:
    if (game := GAMES.get(name)) is None:
        raise UnsupportedMatch(
            f"This match is of the game {name}, which this server lacks: the host can install it."
        )
    if game.version != version:
        raise UnsupportedMatch(
            f"This match needs version {version} of {name}, but this server has version"
            f" {game.version}: the host can install the other."
        )


@lru_cache(maxsize=1024)
def _rules(game: str, seats: int, options: tuple[tuple[str, OptionValue], ...]) -> Rules:
    try:
        return find_game(game).rules(seats, dict(options))
    except BadRules as error:
        raise UnsupportedMatch(f"This server cannot play the match: {as_clause(error)}") from None


def random_deal(rules: Rules) -> Deal:
    return find_game(rules.game).deal(rules, secrets.SystemRandom())


def ladder_name(rules: Rules) -> str:
    """Names only options that are not at their defaults, so that a new option splits no ladder."""
    defaults = {option.name: option.default for option in find_game(rules.game).options}
    chosen = sorted(f"{name}={value}" for name, value in rules.options if value != defaults[name])
    return ",".join([rules.game, str(rules.seats), *chosen]).lower()
