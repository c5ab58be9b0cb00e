"""The games that a node has, which of them its host offers, and what other nodes have."""

import asyncio
import json
import logging
import secrets
from contextlib import AsyncExitStack, suppress
from fnmatch import fnmatchcase
from functools import partial
from random import Random

from thera.v1 import game_pb2
from thera_games import wire
from thera_games.game import BadRules, Deal, GameError, Rules
from thera_games.generic.chance import new_seed
from thera_games.generic.structs import read_struct
from thera_games.parts import BUILT_IN, GENERIC
from thera_games.registry import find_game, installed_names, no_such_game
from thera_games.text import as_clause, quote, tidy, with_stop
from thera_server.errors import StartupError
from thera_server.games.added_game import AddedGame
from thera_server.games.process import GameProcess, Role
from thera_server.games.rule_sets import RuleSet, built_in_rule_set, read_built_in
from thera_server.limits import Limits
from thera_server.store.games import GameLists
from thera_server.tasks import Tasks
from thera_system.processes import Supervisor

log = logging.getLogger(__name__)

_DESCRIBING = Role(keep_seconds=1)


class Catalogue:
    """A game that is installed but not offered can still be played, in matches that it has."""

    def __init__(self, limits: Limits, tasks: Tasks, store: GameLists) -> None:
        self._limits = limits
        self._tasks = tasks
        self._store = store
        self._installed = installed_names()
        self._supervisor, self._supervising = Supervisor(), AsyncExitStack()
        self.new_process = partial(GameProcess, limits, tasks, self._supervisor.start)
        self._describer = self.new_process(_DESCRIBING)
        self._loads: dict[str, asyncio.Task[None]] = {}
        self.added: dict[str, AddedGame] = {}
        self.offered: list[str] = []
        self._editions_seen: set[str] = set()

    async def load_offered(self) -> None:
        """Load them now, so that no call waits for an import. Raises `StartupError`."""
        chosen = chosen_games(self._limits)
        await asyncio.gather(*map(self.find, chosen))
        self.offered = [name for name in chosen if name in BUILT_IN or name in self.added]
        await self._store.add_hosted(self.added)
        for pattern in self._limits.games:
            # A game that has broken or gone must not keep the server from its other games.
            names = (*self._installed, *await self._store.ever_hosted())
            if not any(fnmatchcase(name, pattern) for name in names):
                error = no_such_game(pattern, self._installed)
                raise StartupError(
                    f"The setting games has {quote(pattern)}, but {as_clause(error)}"
                )
        if not self.offered:
            log.warning("No game is on offer: none that the setting games names could be loaded")

    async def close(self) -> None:
        await self._supervising.aclose()

    async def find(self, name: str) -> AddedGame | None:
        """The added game of that exact name, if it is installed and can be loaded."""
        if name in self._installed and name not in BUILT_IN and name not in self.added:
            if name not in self._loads:
                self._loads[name] = self._tasks.spawn(self._load(name, not self._loads))
            await asyncio.shield(self._loads[name])
        return self.added.get(name)

    async def can_play(self, name: str) -> bool:
        return name in BUILT_IN or await self.find(name) is not None

    async def known_name(self, typed: str) -> str:
        """The name of a game that this store has ever hosted. Raises `BadRules`."""
        name = tidy(typed)
        if name in self._installed or name in await self._store.ever_hosted():
            return name
        raise no_such_game(typed, self.offered)

    async def is_elsewhere(self, edition_or_game: str) -> bool:
        """Whether another node that is alive has this edition, or any of this game."""
        editions = await self._store.editions_elsewhere()
        return any(edition_or_game in (each, each.partition("@")[0]) for each in editions)

    async def keep_up_with_others(self) -> None:
        """Look at a package again if another node has found it changed, as workers share theirs."""
        theirs = await self._store.editions_elsewhere() if self.added else set()
        for edition in theirs - self._editions_seen - set(self.editions()):
            if game := self.added.get(edition.partition("@")[0]):
                with suppress(GameError):
                    game.adopt(
                        await self.new_process(_DESCRIBING).ask("describe", game.message.name)
                    )
        self._editions_seen = theirs

    def editions(self) -> list[str]:
        return [game.edition for game in self.added.values()]

    def message(self, name: str) -> game_pb2.Game:
        return wire.game_to_proto(find_game(name)) if name in BUILT_IN else self.added[name].message

    def check_offered(self, rule_set: RuleSet) -> None:
        if not _is_chosen(self._limits.games, name := rule_set.rules.game):
            raise BadRules(f"The host does not offer {name}: `thera games` lists what it does.")

    async def read_rules(self, message: game_pb2.Rules) -> RuleSet:
        """What a caller asks for, by today's rules. Raises `GameError`."""
        if tidy(message.game) in BUILT_IN:
            return read_built_in(message)
        game = await self._require(message.game)
        if (case := message.WhichOneof("options")) not in (None, GENERIC):
            raise BadRules(f"The options are for {case}, but the game is {game.message.name}.")
        options = {**read_struct(message.generic), **message.option_words}
        return await game.rule_set(message.seat_count or None, options)

    async def renewed(self, rules: Rules) -> RuleSet:
        """The same seats and options in the game as it is today. Raises `GameError`."""
        if rules.game in BUILT_IN:
            return built_in_rule_set(rules.game, rules.seats, rules.options)
        return await (await self._require(rules.game)).rule_set(rules.seats, dict(rules.options))

    async def read_deal(self, rule_set: RuleSet, message: game_pb2.Deal) -> Deal:
        """A deal that a caller has chosen. Raises `GameError` unless a match can start from it."""
        rules = rule_set.rules
        if not rule_set.added:
            deal = wire.deal_from_proto(game := find_game(rules.game), message)
            game.start(rules, deal)
            return deal
        added = self.added[rules.game]
        deal = wire.deal_from_proto(added.described, message)
        await added.playing.ask("check_deal", rules.game, rules.seats, dict(rules.options), deal)
        return deal

    async def opening(self, rule_set: RuleSet, seed: str) -> Deal:
        """See `Game.opening`. Raises `GameError`."""
        rules = rule_set.rules
        if not rule_set.added:
            return find_game(rules.game).opening(rules, Random(seed))
        job = "opening", rules.game, rules.seats, dict(rules.options), seed
        return dict(json.loads(await self.added[rules.game].playing.ask(*job)))

    async def _require(self, typed: str) -> AddedGame:
        if game := await self.find(name := tidy(typed)):
            return game
        if name in self._loads:
            raise BadRules(f"The game {name} failed to load on this server: tell the host.")
        raise BadRules(f"This server lacks the game {await self.known_name(typed)}: tell the host.")

    async def _load(self, name: str, is_first: bool) -> None:
        if is_first:  # A node without added games needs no watchdog.
            await self._supervising.enter_async_context(self._supervisor)
        try:
            description = await self._describer.ask("describe", name)
        except GameError as error:
            said = with_stop(str(error))
            log.warning("The game %s is skipped, as it failed to load. %s", quote(name), said)
        else:
            self.added[name] = AddedGame(description, self.new_process)


def chosen_games(limits: Limits) -> list[str]:
    """The installed games that the host has chosen, whether or not they can be loaded."""
    return [name for name in installed_names() if _is_chosen(limits.games, name)]


def _is_chosen(patterns: tuple[str, ...], name: str) -> bool:
    return not patterns or any(fnmatchcase(name, pattern) for pattern in patterns)


def random_deal(rule_set: RuleSet, rng: Random | None = None) -> Deal:
    rules, rng = rule_set.rules, rng or secrets.SystemRandom()
    if not rule_set.added:
        return find_game(rules.game).deal(rules, rng)
    return {"deal": {"seed": new_seed(rng)}} if rule_set.has_chance else {}
