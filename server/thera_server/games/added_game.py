"""An added game as its node knows it: a description, and the processes that run its code."""

import asyncio
import json
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from thera.v1 import game_pb2
from thera_games.game import GameFault, Option, Rules
from thera_games.generic.described import DescribedGame
from thera_server.games.process import GameProcess, Role
from thera_server.games.rule_sets import RuleSet, edition, ladder_name

_PLAYING = Role(keep_seconds=600)
_RETELLING = Role(keep_seconds=60, niceness=10)
_MOST_RULE_SETS = 4096
_FAULT_STANDS_SECONDS = 60


class AddedGame:
    def __init__(self, description: Any, new_process: Callable[..., GameProcess]) -> None:
        """`description` is the answer to the job `describe`."""
        self._description = None
        self._describe(description)
        name = self.message.name
        # The package may have changed by the time that a process imports it.
        self.playing = new_process(_PLAYING, name, self._describe)
        """The process for matches under way."""
        self.retelling = new_process(_RETELLING, name)
        """The process for past positions, so that no reader holds up a match."""

    def adopt(self, description: Any) -> None:
        """Go over to the package as it is now, if it has changed."""
        if description != self._description:
            self._describe(description)
            self.playing.restart()
            self.retelling.restart()

    def _describe(self, description: Any) -> None:
        if description == self._description:
            return
        self._description = description
        self.message = message = game_pb2.Game.FromString(description[0])
        facts = json.loads(description[1])
        self.digest: str = facts["digest"]
        self.edition = edition(message.name, message.version, self.digest)
        self._has_chance, self._judges_rules = facts["has_chance"], facts["judges_rules"]
        self.described = DescribedGame(message)
        vars(self.described)["options"] = tuple(
            Option(name, text, tuple(values), *defaults)
            for name, text, values, *defaults in facts["options"]
        )
        self._rule_sets: dict[object, asyncio.Future[RuleSet]] = {}
        self._failed: dict[object, float] = {}

    async def rule_set(self, seats: int | None, options: Mapping[str, object]) -> RuleSet:
        """Raises `BadRules` or `GameFault`."""
        checked = self.described.rules(seats, options)
        key = checked, seats is None
        if time.monotonic() > self._failed.get(key, float("inf")):
            del self._failed[key], self._rule_sets[key]
        if key not in self._rule_sets:
            if len(self._rule_sets) == _MOST_RULE_SETS:
                self._rule_sets, self._failed = {}, {}
            self._rule_sets[key] = asyncio.ensure_future(self._judge(checked, seats))
        try:
            return await asyncio.shield(self._rule_sets[key])
        except GameFault as fault:  # A fault can take seconds, so it is not asked for again soon.
            if key in self._rule_sets:
                self._failed.setdefault(key, time.monotonic() + _FAULT_STANDS_SECONDS)
            raise GameFault(*fault.args) from None

    async def _judge(self, rules: Rules, asked_seats: int | None) -> RuleSet:
        teams = self.described.teams(rules)
        if self._judges_rules:
            answer = await self.playing.ask("rules", rules.game, asked_seats, dict(rules.options))
            seats, options, lists = json.loads(answer)
            rules = Rules(rules.game, seats, tuple(map(tuple, options)))
            teams = tuple(map(tuple, lists))
        rules = replace(rules, version=self.message.version, digest=self.digest)
        ladder = ladder_name(rules, self.described.options)
        return RuleSet(rules, teams, ladder, self.message.has_secrets, self._has_chance)
