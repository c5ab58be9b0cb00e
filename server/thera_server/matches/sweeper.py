"""The heartbeat of a node: it keeps playing time running, and does what has fallen due."""

from dataclasses import dataclass, field

from thera_server import metrics
from thera_server.errors import Refused
from thera_server.matches import updates
from thera_server.matches.cache import Cache
from thera_server.matches.listings import Listings
from thera_server.matches.referee import Referee
from thera_server.store import Store
from thera_server.tasks import Tasks

INTERVAL = 0.1


@dataclass(eq=False)
class Sweeper:
    _store: Store
    _tasks: Tasks
    _cache: Cache
    _referee: Referee
    _listings: Listings
    _under_way: set[tuple[str, int | None]] = field(default_factory=set)
    healthy: bool = True
    """Whether the last sweep reached every bucket, and each would take a write."""

    async def sweep(self, *, has_players: bool) -> None:
        redis, healthy = self._store.redis, False
        try:
            # A node that refuses actions must not beat, or clocks would run while nobody can act.
            if not redis.up:
                await self._store.probe()
            found = await self._store.logs.sweep(self._store.buckets, has_players=has_players)
            redis.recovered()
            healthy = found.whole
        finally:
            self.healthy = healthy
            metrics.STORE_UP.set(healthy)
        metrics.LIVE_MATCHES.set(found.live)
        jobs: list[tuple[str, int | None]] = [(match_id, None) for match_id in found.due]
        jobs += found.unlisted
        for job in jobs:
            self._start(job)

    def _start(self, job: tuple[str, int | None]) -> None:
        """In the background, so that no amount of work delays the next heartbeat."""
        if job not in self._under_way:
            self._under_way.add(job)
            self._tasks.spawn(self._do(*job))

    async def _do(self, match_id: str, outbox_entry: int | None) -> None:
        """List an outbox entry or, with none, act on a deadline. The next sweep retries."""
        try:
            if outbox_entry is None:
                await self._referee.expire(match_id)
            elif match := await self._cache.find(match_id):
                self._listings.publish(updates.summary(match), match.departed, outbox_entry)
                await self._listings.caught_up(match_id)
            else:  # Its log is unreadable, and the match is being set aside.
                self._store.logs.mark_listed(match_id, outbox_entry)
        except Refused:
            pass
        finally:
            self._under_way.discard((match_id, outbox_entry))
