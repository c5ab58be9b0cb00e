"""One node: the parts of the server put together, and the loops that keep them true."""

import asyncio
from contextlib import suppress
from types import TracebackType
from typing import Self

from thera.v1 import game_pb2, lobby_pb2, match_service_pb2, player_pb2
from thera_server.api.gate import Gate, Method
from thera_server.api.lobby_service import LobbyService
from thera_server.api.match_service import MatchService
from thera_server.api.player_service import GameService, PlayerService
from thera_server.errors import StoreUnavailable
from thera_server.limits import Limits
from thera_server.lobby import matchmaker
from thera_server.lobby.attendance import Attendance
from thera_server.lobby.play import Club
from thera_server.matches import sweeper
from thera_server.matches.cache import Cache
from thera_server.matches.listings import Listings
from thera_server.matches.referee import Referee
from thera_server.matches.seating import Seating
from thera_server.matches.watching import Watching
from thera_server.players.accounts import Accounts
from thera_server.players.streams import Streams
from thera_server.store import Store, hints
from thera_server.tasks import Tasks

_DAY_MS = 86_400_000


class Node:
    """Use as `async with Node(limits, url) as node`. Entering raises `StartupError`."""

    def __init__(self, limits: Limits, redis_url: str, *, serving: bool = True) -> None:
        """A node that is not `serving` runs no loops, and so lets no clock run: for chores."""
        self.limits = limits
        self._url = redis_url
        self._serving = serving

    async def __aenter__(self) -> Self:
        limits = self.limits
        self.store = store = await Store.open(self._url, limits.buckets)
        self.tasks = tasks = Tasks()
        self.accounts = accounts = Accounts(store, limits, tasks)
        self.streams = Streams(limits, accounts)
        self.cache = cache = Cache(store, tasks)
        self.listings = listings = Listings(store, tasks)
        self.referee = referee = Referee(store, cache, tasks, listings.publish)
        self.attendance = Attendance(store, tasks, listings)
        self.matchmaker = matchmaker.Matchmaker(store, limits, tasks, cache, referee)
        self._sweeper = sweeper.Sweeper(store, tasks, cache, referee, listings)
        self._gate = Gate(limits, accounts, self.streams)
        self.methods = self._guarded_methods()
        if self._serving:
            self._start_loops()
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.drain()
        await self.tasks.close()
        with suppress(StoreUnavailable):
            await self.store.presence.roll_call("gone")
        await self.store.close()

    @property
    def healthy(self) -> bool:
        return self.store.link.up and self._sweeper.healthy and not self.streams.draining

    def drain(self) -> None:
        """End all streams, and refuse new ones. Clients reconnect to another node."""
        self.streams.drain()

    def log_grew(self, match_id: str, offset: int, event: bytes) -> None:
        self.cache.log_grew(match_id, offset, event)

    def notice(self, players: list[str], summary: bytes) -> None:
        self.attendance.notice(players, summary)

    def hints_resumed(self) -> None:
        self.cache.doubt()
        self.attendance.doubt()

    def _guarded_methods(self) -> list[Method]:
        limits, tasks, cache, accounts = self.limits, self.tasks, self.cache, self.accounts
        seating = Seating(self.store, limits, tasks, cache, self.referee, self.listings, accounts)
        club = Club(
            limits,
            tasks,
            cache,
            self.referee,
            Watching(cache, tasks),
            seating,
            self.attendance,
            self.matchmaker,
        )
        services = {
            game_pb2: GameService(),
            player_pb2: PlayerService(accounts),
            match_service_pb2: MatchService(club, self.listings, accounts),
            lobby_pb2: LobbyService(club, self.store),
        }
        return [
            self._gate.guard(method, getattr(service, method.name))
            for module, service in services.items()
            for method in module.DESCRIPTOR.services_by_name[type(service).__name__].methods
        ]

    def _start_loops(self) -> None:
        store, every = self.store, self.tasks.every
        every(0.1, lambda: hints.listen(store.link, store.node, lambda: store.buckets, self))
        every(sweeper.INTERVAL, self._sweep)
        every(0.1, self.cache.tend)
        every(0.1, self.attendance.tend)
        every(matchmaker.INTERVAL, self.matchmaker.visit)
        every(0.5, self._keep_up)
        every(10, self._gate.tidy)
        if days := self.limits.retention_days:
            age_ms = int(days * _DAY_MS)
            every(min(60, max(0.1, age_ms / 1000)), lambda: self.listings.retire(age_ms))

    async def _sweep(self) -> None:
        if not self.streams.draining:  # Clocks run only while some node can take an action.
            await self._sweeper.sweep()

    async def _keep_up(self) -> None:
        self.accounts.forget_spellings()
        busy = self.attendance.attendees or self.matchmaker.pools
        if await self.store.presence.roll_call("busy" if busy else "idle"):
            self.attendance.doubt()
        await self.store.refresh()
        await asyncio.gather(self.streams.end_revoked(), self.matchmaker.complete_pairings())
