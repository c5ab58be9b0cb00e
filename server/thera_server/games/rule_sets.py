"""A rule set with all that the server needs to know of its game, so that it outlives the game."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from thera.v1 import game_pb2
from thera_games import wire
from thera_games.game import Option, OptionValue, Rules
from thera_games.parts import BUILT_IN
from thera_games.registry import find_game


@dataclass(frozen=True, eq=False)
class RuleSet:
    rules: Rules
    """Those of an added game have its version and digest."""
    teams: tuple[tuple[int, ...], ...]
    ladder: str
    has_secrets: bool
    has_chance: bool = False
    """Whether a match of an added game needs a seed."""

    @cached_property
    def added(self) -> bool:
        return self.rules.game not in BUILT_IN

    @property
    def secret_deal(self) -> bool:
        if self.added:
            return self.has_chance or self.has_secrets
        return find_game(self.rules.game).secret_deal

    @cached_property
    def edition(self) -> str:
        return edition(self.rules.game, self.rules.version, self.rules.digest)

    @cached_property
    def message(self) -> game_pb2.Rules:
        """It is shared: copy it, and do not change it."""
        return wire.rules_to_proto(self.rules)

    def pack(self) -> dict[str, Any]:
        """The stored fields that only an added game has."""
        if not self.added:
            return {}
        rules = self.rules
        facts = {
            name: getattr(self, name) for name in ("teams", "ladder", "has_secrets", "has_chance")
        }
        return {"added": {"version": rules.version, "digest": rules.digest, **facts}}

    @staticmethod
    def unpack(
        game: str, seats: int, options: Mapping[str, OptionValue], fields: Mapping[str, Any]
    ) -> "RuleSet":
        """`fields` has those of `pack`."""
        if game in BUILT_IN:
            return built_in_rule_set(game, seats, tuple(options.items()))
        return _added_rule_set(game, seats, json.dumps([options, fields["added"]]))


def edition(game: str, version: int, digest: str) -> str:
    """Two copies of a game that have the same edition play by the same rules."""
    return f"{game}@{version}:{digest}"


def ladder_name(rules: Rules, options: Iterable[Option]) -> str:
    """Names only options that are not at their defaults, so that a new option splits no ladder."""
    defaults = {option.name: option.default for option in options}
    chosen = sorted(
        f"{name}={value}" for name, value in rules.options if value != defaults.get(name)
    )
    game = f"{rules.game}@{rules.version}" if rules.version > 1 else rules.game
    return ",".join([game, str(rules.seats), *chosen]).lower()


@lru_cache(maxsize=1024)
def built_in_rule_set(
    name: str, seats: int, options: tuple[tuple[str, OptionValue], ...]
) -> RuleSet:
    game = find_game(name)
    rules = game.rules(seats, dict(options))
    return RuleSet(rules, game.teams(rules), ladder_name(rules, game.options), game.has_secrets)


def read_built_in(message: game_pb2.Rules) -> RuleSet:
    rules = wire.rules_from_proto(message)
    return built_in_rule_set(rules.game, rules.seats, rules.options)


@lru_cache(maxsize=1024)
def _added_rule_set(game: str, seats: int, stored: str) -> RuleSet:
    options, facts = json.loads(stored)
    rules = Rules(game, seats, tuple(options.items()), facts["version"], facts["digest"])
    teams = tuple(map(tuple, facts["teams"]))
    return RuleSet(rules, teams, facts["ladder"], facts["has_secrets"], facts["has_chance"])
