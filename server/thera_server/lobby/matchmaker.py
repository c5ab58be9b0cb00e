"""Keeps this node's seeks in the shared pools, and pairs them.

Any node may pair any seeks. One script removes them all and notes the pairing, so a seek goes into
one match at most; the match is then created from the note, by whichever node gets there.
"""

import asyncio
import hashlib
import logging
import random
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from thera.v1 import match_pb2 as pb
from thera_games.game import GameError
from thera_games.match_request import Clock
from thera_server.errors import StoreUnavailable, UnsupportedMatch
from thera_server.games.catalogue import Catalogue, random_deal
from thera_server.games.rule_sets import RuleSet
from thera_server.limits import Limits
from thera_server.lobby import pairing
from thera_server.matches import updates
from thera_server.matches.cache import Cache
from thera_server.matches.ratings import Rating
from thera_server.matches.referee import Referee
from thera_server.matches.seating import request_seed
from thera_server.matches.setup import Setup, Timeouts, read_clock
from thera_server.matches.state import ABORTED
from thera_server.store import Store, keys
from thera_server.store.seeks import Seeker
from thera_server.tasks import Batcher, Tasks

log = logging.getLogger(__name__)

INTERVAL = 0.2
_REST_SECONDS = 30


class MatchKind(NamedTuple):
    """The kind of match that a seek is for."""

    rule_set: RuleSet
    clock: Clock
    rated: bool


async def read_seek(catalogue: Catalogue, message: pb.Seek) -> MatchKind:
    rule_set = await catalogue.read_rules(message.rules)
    catalogue.check_offered(rule_set)
    return MatchKind(rule_set, read_clock(message.time_control), message.rated)


def _pool_of(wanted: MatchKind) -> str:
    """Seeks for the same kind of match share a pool."""
    return ":".join(map(str, (wanted.rule_set.ladder, *wanted.clock, int(wanted.rated))))


@dataclass(eq=False, slots=True)
class Seek:
    player: str
    wanted: MatchKind
    on_settled: Callable[[], None]
    request_id: str = ""
    id: str = field(init=False)
    since: float = field(default_factory=time.monotonic)
    skill: float | None = None
    withdrawn: bool = False
    settled: bool = False
    """It has left the pool: into `match`, or withdrawn."""
    match: pb.Match | None = None

    def __post_init__(self) -> None:
        seed = request_seed(_pool_of(self.wanted), self.player, self.request_id)
        self.id = hashlib.sha256(seed).hexdigest()[:24]

    def seeker(self) -> Seeker:
        waited_ms = int(1000 * (time.monotonic() - self.since))
        return Seeker(self.player, self.skill or 0, waited_ms, 3600 if self.request_id else 60)


@dataclass(eq=False)
class Matchmaker:
    _store: Store
    _limits: Limits
    _tasks: Tasks
    _cache: Cache
    _referee: Referee
    _catalogue: Catalogue

    def __post_init__(self) -> None:
        self._visits = {"": Batcher(self._tasks, self._visit_all)}
        self._resting: dict[MatchKind, float] = {}
        """The pools whose last match could not start, each with when to pair in it again."""
        self._creations: dict[str, asyncio.Task[None]] = {}
        self.pools: dict[MatchKind, list[Seek]] = {}

    def enter(self, seek: Seek) -> None:
        self.pools.setdefault(seek.wanted, []).append(seek)
        self._post(seek.wanted)

    def withdraw(self, seek: Seek) -> None:
        """Ask for a seek to leave its pool. It still gets a match if it was paired first."""
        if not seek.settled and not seek.withdrawn:
            seek.withdrawn = True
            self._post(seek.wanted)

    async def visit(self, wanted: MatchKind) -> None:
        """Bring a pool up to date."""
        if failure := (await self._visits_of(wanted).submit([wanted]))[0]:
            raise failure

    async def visit_soon(self) -> None:
        for wanted in self.pools:
            self._post(wanted)

    async def complete_pairings(self) -> None:
        """Begin to create the matches of pairings whose node may have died."""
        for match_id, packed_setup in (await self._store.seeks.pairings()).items():
            self._complete(match_id, packed_setup)

    def _post(self, wanted: MatchKind) -> None:
        self._visits_of(wanted).post([wanted])

    def _visits_of(self, wanted: MatchKind) -> Batcher[MatchKind, BaseException | None]:
        """Each added game has its own batches, so that a slow game delays no other's seeks."""
        game = wanted.rule_set.rules.game if wanted.rule_set.added else ""
        if game not in self._visits:
            self._visits[game] = Batcher(self._tasks, self._visit_all)
        return self._visits[game]

    def _complete(self, match_id: str, packed_setup: bytes) -> asyncio.Task[None]:
        if (task := self._creations.get(match_id)) is None:
            task = self._creations[match_id] = self._tasks.spawn(
                self._create(match_id, packed_setup)
            )
            task.add_done_callback(lambda _: self._creations.pop(match_id))
        return task

    async def _create(self, match_id: str, packed_setup: bytes) -> None:
        try:
            setup = Setup.unpack(packed_setup)
        except Exception:
            log.exception("A pairing is damaged, and is dropped", extra={"match_id": match_id})
            await self._store.seeks.forget(match_id)
            return
        with suppress(UnsupportedMatch):  # A node that has the game creates it.
            await self._referee.create(match_id, setup)
            await self._store.seeks.forget(match_id)

    async def _visit_all(self, pools: list[MatchKind]) -> list[BaseException | None]:
        """One pool's failure is not another's."""
        ours = [wanted for wanted in set(pools) if wanted in self.pools]
        visits = await asyncio.gather(*map(self._visit, ours), return_exceptions=True)
        for failure in visits:
            if failure and not isinstance(failure, StoreUnavailable):
                log.error("a pool of seeks failed", exc_info=failure)
        return list(map(dict(zip(ours, visits, strict=True)).get, pools))

    async def _visit(self, wanted: MatchKind) -> None:
        seeks = list(self.pools[wanted])
        await self._rate([seek for seek in seeks if seek.skill is None], wanted)
        withdrawn = {seek for seek in seeks if seek.withdrawn}
        # A repeated request can be here twice, and stays while either of its streams does.
        ours: dict[str, Seeker | None] = {seek.id: None for seek in withdrawn}
        ours |= {seek.id: seek.seeker() for seek in seeks if seek not in withdrawn}
        paired, waiting = await self._store.seeks.visit(_pool_of(wanted), ours)

        groups = [
            g for g in pairing.groups(waiting, wanted.rule_set.rules.seats) if any(map(ours.get, g))
        ]
        made = await asyncio.gather(*(self._pair(wanted, group, waiting) for group in groups))
        for group, match_id in zip(groups, made, strict=True):
            if match_id:
                paired |= dict.fromkeys(group, match_id)

        done = [seek for seek in seeks if seek in withdrawn or seek.id in paired]
        matches = await asyncio.gather(*(self._find(paired.get(seek.id)) for seek in done))
        for seek, match in zip(done, matches, strict=True):
            if seek.settled:
                continue
            seek.settled, seek.match = True, match
            self.pools[wanted].remove(seek)
            seek.on_settled()
        if not self.pools.get(wanted):
            self.pools.pop(wanted, None)
        elif any(made):
            self._post(wanted)  # A round takes only one seek of each player.

    async def _rate(self, seeks: list[Seek], wanted: MatchKind) -> None:
        if seeks:
            players = [seek.player for seek in seeks]
            ratings = await self._store.directory.ratings(wanted.rule_set.ladder, players)
            for seek, stored in zip(seeks, ratings, strict=True):
                seek.skill = Rating.unpack(stored).mu

    async def _pair(
        self, wanted: MatchKind, group: list[str], pool: dict[str, Seeker]
    ) -> str | None:
        if self._store.memory.full or time.monotonic() < self._resting.get(wanted, 0):
            return None
        try:  # A bot's seek can outlive the game as it was.
            rule_set = await self._catalogue.renewed(wanted.rule_set.rules)
        except GameError:
            return None
        players = tuple(pool[seek].player for seek in random.sample(group, len(group)))
        deal, timeouts = random_deal(rule_set), Timeouts.of(self._limits)
        setup = Setup(rule_set, deal, wanted.clock, timeouts, players, rated=wanted.rated)
        match_id = keys.match_id(secrets.token_bytes(16), buckets=self._store.buckets)
        if not await self._store.seeks.pair(_pool_of(wanted), group, match_id, setup.pack()):
            return None
        await asyncio.shield(self._complete(match_id, setup.pack()))
        # Otherwise bots that always seek would fill the store with aborted matches.
        if (match := self._cache.matches.get(match_id)) and match.status == ABORTED:
            now = time.monotonic()
            self._resting = {each: end for each, end in self._resting.items() if end > now}
            self._resting[wanted] = now + _REST_SECONDS
        return match_id

    async def _find(self, match_id: str | None) -> pb.Match | None:
        """A pairing's match. It is created here if the node that paired it has not done so yet."""
        if match_id is None:
            return None
        if (match := await self._cache.find(match_id)) is None:
            if packed := (await self._store.seeks.pairings()).get(match_id):
                await asyncio.shield(self._complete(match_id, packed))
            match = await self._cache.find(match_id)
        return updates.summary(match) if match else None
