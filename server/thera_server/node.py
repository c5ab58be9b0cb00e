"""One node: the parts of the server put together, and the loops that keep them up to date."""

import asyncio
import math
from contextlib import suppress
from functools import partial
from typing import Self

from thera_server.bots.challenges import ChallengeResponder
from thera_server.bots.hints import Hints
from thera_server.bots.play import PlayStreams
from thera_server.errors import StoreUnavailable
from thera_server.games.catalogue import Catalogue
from thera_server.limits import Limits
from thera_server.lobby import matchmaker
from thera_server.lobby.inbox import Inboxes
from thera_server.lobby.presence import Presence
from thera_server.matches import sweeper
from thera_server.matches.added import pauses
from thera_server.matches.added.narrator import Narrator
from thera_server.matches.added.rules import AddedRules
from thera_server.matches.cache import Cache
from thera_server.matches.commits import commit
from thera_server.matches.listings import Listings
from thera_server.matches.reader import MatchReader
from thera_server.matches.reconciling import Reconciler
from thera_server.matches.referee import Referee
from thera_server.matches.repairs import Repairs, set_aside
from thera_server.matches.rerating import rerate_stale_ladders
from thera_server.matches.run_matches import RunMatchesStreams
from thera_server.matches.seating import Seating
from thera_server.migration.store import migrate
from thera_server.players.accounts import Accounts
from thera_server.players.app_tokens import AppTokens
from thera_server.players.rate_limits import RateLimits
from thera_server.players.streams import Streams
from thera_server.store import Store
from thera_server.store.connection import pubsub
from thera_server.submissions.deletion import Deletion
from thera_server.submissions.file_store import FileStore
from thera_server.submissions.files import Files
from thera_server.submissions.hand_ins import HandIns
from thera_server.submissions.outputs import Outputs
from thera_server.submissions.reader import SubmissionReader
from thera_server.submissions.runners import dispatcher
from thera_server.submissions.runners.leased_work import RunnersMatches
from thera_server.submissions.runners.leases import Leases
from thera_server.submissions.runners.match_work import MatchWork
from thera_server.submissions.runners.tokens import RunnerTokens
from thera_server.submissions.runners.turns import Turns
from thera_server.submissions.runners.version_work import VersionWork
from thera_server.submissions.uploads import Uploads
from thera_server.submissions.versions import Versions
from thera_server.tasks import Batcher, Tasks
from thera_server.tournaments import driver, lost_results, reader
from thera_server.tournaments.cache import TournamentCache
from thera_server.tournaments.entries import Entries
from thera_server.tournaments.handed_in import Trials
from thera_server.tournaments.league.folding import Folding
from thera_server.tournaments.matches import TournamentMatches
from thera_server.tournaments.organising import Organising
from thera_server.tournaments.rulings import Rulings

_DAY_MS = 86_400_000


class Node:
    """Use as `async with Node(limits, url) as node`. Entering raises `StartupError`."""

    def __init__(self, limits: Limits, redis_url: str, *, serving: bool = True) -> None:
        """A node that is not `serving` runs no loops, and so lets no clock run: for `admin`."""
        self.limits = limits
        self._url = redis_url
        self._serving = serving
        self._has_parts = False

    async def __aenter__(self) -> Self:
        limits = self.limits
        store = await Store.open(
            self._url,
            limits.buckets,
            limits.replicas,
            self._distrust,
            serving=self._serving,
            allow_data_loss=limits.allow_data_loss,
        )
        self.store = store
        self.tasks = tasks = Tasks()
        self.accounts = accounts = Accounts(store, limits, tasks)
        self.app_tokens = AppTokens(store)
        self.streams = Streams(limits, accounts)
        self.catalogue = catalogue = Catalogue(limits, tasks, store.games)
        self._pauses = pauses.Pauses(store.logs)
        rules = AddedRules(catalogue, self._pauses)
        self.presence = presence = Presence(store, tasks)
        self.listings = listings = Listings(store, tasks, presence.tell)
        unreadable: Batcher[str, None] = Batcher(tasks, partial(set_aside, store, listings))
        self.cache = cache = Cache(store, tasks, unreadable)
        commits = Batcher(tasks, partial(commit, store.logs, cache, listings))
        self.referee = referee = Referee(cache, rules, commits)
        narrator = Narrator(tasks, cache, referee, rules)
        self.repairs = Repairs(store, cache, referee, listings, narrator, unreadable)
        self.matchmaker = matchmaker.Matchmaker(store, limits, tasks, cache, referee, catalogue)
        self._sweeper = sweeper.Sweeper(store, tasks, cache, referee, listings)
        self.seating = seating = Seating(
            store, limits, tasks, cache, referee, listings, accounts, catalogue
        )
        self.match_reader = MatchReader(cache, tasks, narrator, listings, accounts)
        self.hints = Hints(cache)
        self.inboxes = Inboxes(store.directory, cache, listings, self.match_reader, presence)
        new_responder = partial(ChallengeResponder, seating, self.matchmaker, tasks)
        self.play_streams = PlayStreams(
            limits, tasks, cache, referee, presence, catalogue, narrator, new_responder
        )
        self._file_store = file_store = FileStore(limits.file_store, store.pieces)
        self.files = Files(store.pieces, file_store)
        self.versions = Versions(store.versions, self.files)
        self.outputs = Outputs(file_store)
        self.deletion = Deletion(store, self.files, self.versions, self.outputs)
        self.tournament_cache = tournaments = TournamentCache(store.tournaments)
        entries = Entries(store, limits)
        self.rulings = rulings = Rulings(store, tournaments, entries, referee)
        self.organising = Organising(
            store, limits, tournaments, catalogue, entries, rulings, self.versions
        )
        self.tournaments = reader.TournamentReader(store, tournaments, cache, catalogue)
        matches = partial(TournamentMatches, store, limits, catalogue, cache, referee, listings)
        folding = Folding(store.tournaments, listings, self.outputs.drop)
        trials = Trials(store.work, referee)
        new_driver = partial(
            driver.Driver, store, limits, catalogue, tournaments, matches, folding, trials
        )
        self._agenda = driver.Agenda(store, tasks, self.streams, tournaments, new_driver)
        hand_ins = HandIns(store, limits, tournaments, entries, self.versions, trials)
        self.hand_ins = hand_ins
        self.uploads = Uploads(store, limits, accounts, self.files, self.versions, hand_ins)
        self.submissions = SubmissionReader(
            accounts, cache, self.files, self.versions, self.outputs, hand_ins
        )
        self.runner_tokens = RunnerTokens(store.runner_tokens)
        self.dispatcher = self._new_dispatcher(narrator)
        self._retention_ms = math.ceil(limits.retention_days * _DAY_MS)
        correct = partial(lost_results.correct, tournaments, cache)
        self._reconciler = Reconciler(
            store, cache, referee, listings, unreadable, self._retention_ms, correct
        )
        self.rate_limits = RateLimits(limits)
        creations = self.rate_limits.creations
        self.run_streams = RunMatchesStreams(limits, cache, seating, narrator, creations)
        self._has_parts = True
        try:
            if self._serving:
                await catalogue.load_offered()
            await migrate(store, catalogue, retry_unread=self._serving)
            if self._serving:
                await self._heartbeat()  # Other nodes must know its games before it has a match.
                await store.watch_masters()
                self._start_loops()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self.drain()
        await self.tasks.close()
        await self.hints.close()
        await self.catalogue.close()
        with suppress(StoreUnavailable):
            await self.store.online.heartbeat("gone")
            if self._serving:
                await self.store.logs.leave(self.store.buckets)
        await self.store.close()

    @property
    def trouble(self) -> str | None:
        """Why this node cannot serve, if it cannot. It is safe to show anyone."""
        if self.streams.draining:
            return "This node is stopping."
        if self.store.redis.up and self._sweeper.healthy:
            return None
        return self.store.redis.trouble or "A key in the store is damaged: see the server's log."

    def drain(self) -> None:
        """End all streams, and refuse new ones. Clients reconnect to another node."""
        self.streams.drain()

    def log_grew(self, match_id: str, offset: int, event: bytes) -> None:
        self.cache.log_grew(match_id, offset, event)

    def notice(self, players: list[str], summary: bytes) -> None:
        self.presence.notice(players, summary)

    def resubscribed(self) -> None:
        self.cache.mark_stale()
        self.presence.mark_stale()

    def _distrust(self) -> None:
        """Have all that the node caches read again, since the store may have lost writes.

        Tokens follow `RedisClient.history`. Challenges, seats and seeks go with their streams.
        """
        if self._has_parts:  # Nothing is cached while the store is being opened.
            self.accounts.forget_recent()
            self.cache.distrust()
            self.streams.distrust()

    def _new_dispatcher(self, narrator: Narrator) -> dispatcher.Dispatcher:
        queue, limits, versions = self.store.work, self.limits, self.versions
        matches = RunnersMatches(self.cache, self.referee, versions, self.outputs)
        return dispatcher.Dispatcher(
            self.tasks,
            Leases(queue, limits, self.streams),
            self.files,
            versions,
            Turns(self.cache, self.referee, narrator),
            MatchWork(queue, versions, matches, self._agenda),
            VersionWork(
                queue,
                limits,
                self.catalogue,
                self.tournament_cache,
                self.files,
                versions,
                self.hand_ins,
                matches,
            ),
        )

    def _start_loops(self) -> None:
        store, every = self.store, self.tasks.every
        every(0.1, lambda: pubsub.listen(store.redis, store.node, lambda: store.buckets, self))
        every(sweeper.INTERVAL, self._sweep)
        every(0.1, self.cache.refresh)
        every(0.1, self.presence.refresh)
        every(matchmaker.INTERVAL, self.matchmaker.visit_soon)
        every(0.5, self._heartbeat)
        every(0.5, store.redis.follow_masters)
        every(0.5, store.watch_masters)
        every(0.5, self._reconciler.reconcile)
        every(1, store.claims.release)
        every(pauses.INTERVAL, self._pauses.refresh)
        every(1, self.catalogue.keep_up_with_others)
        every(5, lambda: self.repairs.abort_unplayable(self.catalogue.editions()))
        every(driver.INTERVAL, self._agenda.take_turns)
        every(reader.INTERVAL, self.tournaments.refresh)
        every(1, lambda: rerate_stale_ladders(store))
        # A node that serves no runners only counts them: at this pace no lease runs out.
        every(5 if self.limits.runners is None else dispatcher.INTERVAL, self.dispatcher.sweep)
        every(5, self.hand_ins.queue_strays)
        every(10, self.tournament_cache.forget_unused)
        every(10, self.rate_limits.forget_full)
        every(60, self.files.drop_unused)
        if self.limits.runners is not None and self.limits.file_store:
            self.tasks.spawn(self._file_store.try_out())
        if age_ms := self._retention_ms:
            every(min(60, max(0.1, age_ms / 1000)), lambda: self._retire(age_ms))

    async def _retire(self, age_ms: int) -> None:
        await self.listings.retire(age_ms)
        await self.organising.retire(age_ms, self.deletion.of_tournament)

    async def _sweep(self) -> None:
        if not self.streams.draining:  # Clocks run only while some node can take an action.
            await self._sweeper.sweep(has_players=bool(self.presence.players))

    async def _heartbeat(self) -> None:
        self.accounts.forget_recent()
        editions = self.catalogue.editions()
        busy = self.presence.players or self.matchmaker.pools or editions
        if await self.store.online.heartbeat("busy" if busy else "idle", editions):
            self.presence.mark_stale()
        await self.store.refresh()
        await asyncio.gather(self.streams.end_revoked(), self.matchmaker.complete_pairings())
