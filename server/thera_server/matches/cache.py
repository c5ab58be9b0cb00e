"""A node's copies of the matches that it serves, and the way new events reach their followers.

A copy may be stale, which the version check catches. It is brought up to date by the node's own
commits, by hints from other nodes, and by a slow audit that makes up for a lost hint.
"""

import logging
import time
from collections.abc import Iterable, Sequence
from typing import Protocol

from thera.v1.error_pb2 import ERROR_REASON_MATCH_NOT_FOUND
from thera_server.errors import Refused, StoreUnavailable
from thera_server.matches import updates
from thera_server.matches.log import PLAYING_TIME_WRAPS, Stamp, read_events
from thera_server.matches.table import Step, Table
from thera_server.store import Store, keys
from thera_server.store.logs import Read
from thera_server.tasks import Batcher, Tasks, due

log = logging.getLogger(__name__)

_LINGER_SECONDS = 2.0
_AUDIT_EVERY_SECONDS = 2.0
_AUDITED_AT_ONCE = 10


class Follower(Protocol):
    def advanced(self, table: Table, shared: bytes) -> None:
        """The table has one more event, and `shared` is its `updates.shared_part`."""

    def lost(self, error: Refused) -> None:
        """The copy cannot be trusted, and nothing more will come."""


class Live(Table):
    """A cached table."""

    __slots__ = ("audited", "followers")

    followers: tuple[Follower, ...]
    audited: int
    """Its version at the last audit."""


class Cache:
    def __init__(self, store: Store, tasks: Tasks) -> None:
        self._store = store
        self._reads = Batcher(tasks, self._read)
        self.tables: dict[str, Live] = {}
        self._listening: dict[str, float] = {}
        """When to audit each match whose hints this node wants, soonest first."""
        self._unfollowed: dict[str, float] = {}
        """When to forget each table that has no followers, soonest first."""
        self._doubtful: set[str] = set()

    async def fresh(self, match_id: str, *, listen: bool = False) -> Live:
        """The match with every event that the store had when this was called."""
        table = None
        if keys.is_match_id(match_id):
            if listen:
                self._listening.setdefault(match_id, time.monotonic() + _AUDIT_EVERY_SECONDS)
                self._keep(match_id)
            (table,) = await self._reads.submit([match_id])
        if table is None:
            raise Refused(ERROR_REASON_MATCH_NOT_FOUND, "there is no match with that id")
        return table

    def add(self, table: Live) -> Live:
        """Cache a table, unless there is a copy already."""
        table.followers, table.audited = (), 0
        self._keep(table.id)
        return self.tables.setdefault(table.id, table)

    def follow(self, table: Live, follower: Follower) -> None:
        """Call at once after `fresh(listen=True)`."""
        if self.tables.get(table.id) is not table:
            raise StoreUnavailable
        table.followers += (follower,)
        self._unfollowed.pop(table.id, None)
        if table.id not in self._listening:  # The read was so slow that the wish had lapsed.
            self._listening[table.id] = time.monotonic() + _AUDIT_EVERY_SECONDS
            self._doubtful.add(table.id)

    def unfollow(self, table: Live, follower: Follower) -> None:
        table.followers = tuple(each for each in table.followers if each is not follower)
        if self.tables.get(table.id) is table:
            self._keep(table.id)

    def advance(self, table: Live, step: Step, stamp: Stamp, raw: bytes) -> None:
        table.advance(step, stamp, raw)
        if table.followers:
            shared = updates.shared_part(table)
            for follower in table.followers:
                follower.advanced(table, shared)
        elif self.tables.get(table.id) is table:
            self._keep(table.id)

    def elapsed_ms(self, table: Table) -> int:
        """Playing time since the table's last event, up to its deadline."""
        now = self._store.logs.playing_time(table.id)
        elapsed = 0 if now is None else (now - table.stamp.playing_ms) % PLAYING_TIME_WRAPS
        return 0 if elapsed > PLAYING_TIME_WRAPS // 2 else min(elapsed, table.due_ms)

    def log_grew(self, match_id: str, offset: int, event: bytes) -> None:
        table = self.tables.get(match_id)
        if table is not None and offset == len(table.log):
            self._extend(table, event)
        elif match_id in self._listening and (table is None or offset > len(table.log)):
            self._reads.post([match_id])

    def doubt(self, match_ids: Iterable[str] | None = None) -> None:
        """Have these matches, or all, read again soon."""
        self._doubtful.update(self._listening if match_ids is None else match_ids)

    async def tend(self) -> None:
        """Read doubtful matches again, and forget those that nobody has followed for a while."""
        for match_id in due(self._unfollowed):
            self._forget(match_id)
        for match_id in due(self._listening, _AUDITED_AT_ONCE):
            self._audit(match_id)
        doubtful, self._doubtful = self._doubtful, set()
        try:
            await self._reads.submit(list(doubtful))
        except StoreUnavailable:
            self._doubtful |= doubtful
            raise

    def _audit(self, match_id: str) -> None:
        """Doubt a match, unless it has moved since its last audit."""
        del self._listening[match_id]
        self._listening[match_id] = time.monotonic() + _AUDIT_EVERY_SECONDS
        if table := self.tables.get(match_id):
            if table.audited == table.version and not table.over:
                self._doubtful.add(match_id)
            table.audited = table.version

    def _keep(self, match_id: str) -> None:
        table = self.tables.get(match_id)
        if table is None or not table.followers:
            self._unfollowed.pop(match_id, None)
            self._unfollowed[match_id] = time.monotonic() + _LINGER_SECONDS

    def _forget(self, match_id: str) -> None:
        self._unfollowed.pop(match_id, None)
        table = self.tables.pop(match_id, None)
        if match_id in self._listening:
            del self._listening[match_id]
            if table and not table.over:
                self._doubtful.add(match_id)  # The read takes this node off its listeners.

    async def _read(self, match_ids: list[str]) -> Sequence[Live | None]:
        reads = []
        for match_id in dict.fromkeys(match_ids):
            table = self.tables.get(match_id)
            reads.append(Read(match_id, table.log if table else b"", match_id in self._listening))
        logs = await self._store.logs.read(reads)
        found = {r.match_id: self._absorb(r, data) for r, data in zip(reads, logs, strict=True)}
        return [found[match_id] for match_id in match_ids]

    def _absorb(self, read: Read, data: bytes) -> Live | None:
        table = self.tables.get(read.match_id)
        if table is not None:
            if data.startswith(table.log):
                self._extend(table, data[len(table.log) :])
                self._keep(table.id)
                return table
            if data.startswith(read.log) and table.log.startswith(data):
                return table  # Events came while the read was on its way.
            self._discard(table)
        if not data:
            return None
        try:
            return self.add(Live.load(read.match_id, data))
        except Exception:  # One unreadable log must not fail the others of its batch.
            log.exception("a log cannot be replayed", extra={"match_id": read.match_id})
            return None

    def _discard(self, table: Live) -> None:
        del self.tables[table.id]
        self._keep(table.id)
        if table.followers:
            log.error("the store has lost events of a match", extra={"match_id": table.id})
        for follower in table.followers:
            follower.lost(StoreUnavailable("the store has lost events of this match; reconnect"))

    def _extend(self, table: Live, events: bytes) -> None:
        try:
            for event, stamp, raw in read_events(events):
                self.advance(table, table.step(event), stamp, raw)
        except Exception:  # They follow a history that a failover has replaced.
            log.exception("events do not fit their match", extra={"match_id": table.id})
            self._discard(table)
