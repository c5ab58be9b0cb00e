"""The heartbeat of a node: it keeps playing time running, and does what has fallen due."""

from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from functools import partial

from thera_server import metrics
from thera_server.errors import Refused
from thera_server.matches import updates
from thera_server.matches.cache import Cache
from thera_server.matches.listings import Listings
from thera_server.matches.referee import Referee
from thera_server.store import Store
from thera_server.tasks import Tasks

INTERVAL = 0.1


class Sweeper:
    def __init__(
        self, store: Store, tasks: Tasks, cache: Cache, referee: Referee, listings: Listings
    ) -> None:
        self._store = store
        self._tasks = tasks
        self._cache = cache
        self._referee = referee
        self._listings = listings
        self._under_way: set[Hashable] = set()
        self.healthy = True
        """Whether the last sweep reached every bucket."""

    async def sweep(self) -> None:
        healthy = False
        try:
            # A node that refuses actions must not beat, or clocks would run while nobody can act.
            if not self._store.link.up:
                await self._store.probe()
            found = await self._store.logs.sweep(self._store.buckets)
            healthy = True
        finally:
            self.healthy = healthy
            metrics.STORE_UP.set(healthy)
        metrics.LIVE_MATCHES.set(found.live)
        for match_id in found.due:
            self._start(match_id, partial(self._referee.expire, match_id))
        for entry in found.unlisted:
            self._start(entry, partial(self._list, *entry))

    def _start(self, name: Hashable, chore: Callable[[], Awaitable[None]]) -> None:
        """In the background, so that no amount of work delays the next heartbeat."""

        async def run() -> None:
            try:
                with suppress(Refused):  # The next sweep finds it again.
                    await chore()
            finally:
                self._under_way.discard(name)

        if name not in self._under_way:
            self._under_way.add(name)
            self._tasks.spawn(run())

    async def _list(self, match_id: str, outbox_entry: int) -> None:
        table = await self._cache.fresh(match_id)
        self._listings.publish(updates.summary(table), table.departed, outbox_entry)
        await self._listings.caught_up(match_id)
