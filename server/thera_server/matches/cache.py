"""A node's copies of the matches that it serves, and the way new events reach their followers.

A copy may be stale, which the version check catches. It is brought up to date by the node's own
commits, by events that other nodes publish, and by a slow audit that makes up for a lost message.
"""

import logging
import time
from collections.abc import Iterable, Sequence
from typing import Protocol

from thera.v1.error_pb2 import ERROR_REASON_MATCH_NOT_FOUND
from thera_server.errors import Refused, StoreUnavailable
from thera_server.matches import updates
from thera_server.matches.added.state import AddedState
from thera_server.matches.log_format import PLAYING_TIME_WRAPS, Stamp, read_events
from thera_server.matches.state import MatchState, Step
from thera_server.store import Store, keys
from thera_server.store.match_logs import Read
from thera_server.tasks import Batcher, Tasks, due

log = logging.getLogger(__name__)

_LINGER_SECONDS = 2.0
_AUDIT_EVERY_SECONDS = 2.0
_AUDITED_AT_ONCE = 10


class Follower(Protocol):
    def advanced(self, match: MatchState, shared: bytes) -> None:
        """The match has one more event, and `shared` is its `updates.shared_part`."""

    def lost(self, error: Refused) -> None:
        """The copy cannot be trusted, and nothing more will come."""


class CachedMatch(MatchState):
    """A match's state, with those who follow it on this node."""

    __slots__ = ("audited", "followers")

    followers: tuple[Follower, ...]
    audited: int
    """Its version at the last audit."""


class Cache:
    def __init__(self, store: Store, tasks: Tasks, unreadable: Batcher[str, None]) -> None:
        """`unreadable` is sent each match that is asked for, and whose log is damaged or gone."""
        self._unreadable = unreadable
        self._store = store
        self._reads = Batcher(tasks, self._read)
        self.matches: dict[str, CachedMatch] = {}
        self._listening: dict[str, float] = {}
        """When to audit each match that this node listens to, soonest first."""
        self._unfollowed: dict[str, float] = {}
        """When to forget each match that has no followers, soonest first."""
        self._stale: set[str] = set()
        self._distrusted: set[str] = set()
        """Those that have not been read since the store may have lost writes."""

    async def fresh(self, match_id: str, *, listen: bool = False) -> CachedMatch:
        """The match with every event that the store had when this was called."""
        if match := await self.find(match_id, listen=listen):
            return match
        raise Refused(ERROR_REASON_MATCH_NOT_FOUND, "There is no match with that id.")

    async def find(self, match_id: str, *, listen: bool = False) -> CachedMatch | None:
        """As `fresh`, but None if there is no such match or its log cannot be read."""
        if not keys.is_match_id(match_id):
            return None
        if listen:
            self._listening.setdefault(match_id, time.monotonic() + _AUDIT_EVERY_SECONDS)
            self._keep(match_id)
        return (await self._reads.submit([match_id]))[0]

    def followed(self, match_id: str, version: int) -> CachedMatch | None:
        """The match, if it has that version and its later events come here without a read."""
        match = self.matches.get(match_id)
        if match is None or not match.followers or match_id in self._distrusted:
            return None
        return match if match.version >= version else None

    def add(self, match: CachedMatch) -> CachedMatch:
        """Cache a match, unless there is a copy already."""
        match.followers, match.audited = (), 0
        self._keep(match.id)
        return self.matches.setdefault(match.id, match)

    def follow(self, match: CachedMatch, follower: Follower) -> None:
        """Call at once after `fresh(listen=True)` or `followed`."""
        if self.matches.get(match.id) is not match:
            raise StoreUnavailable
        match.followers += (follower,)
        self._unfollowed.pop(match.id, None)
        if match.id not in self._listening:  # The read was so slow that the listening had lapsed.
            self._listening[match.id] = time.monotonic() + _AUDIT_EVERY_SECONDS
            self._stale.add(match.id)

    def unfollow(self, match: CachedMatch, follower: Follower) -> None:
        match.followers = tuple(each for each in match.followers if each is not follower)
        if self.matches.get(match.id) is match:
            self._keep(match.id)

    def advance(self, match: CachedMatch, step: Step, stamp: Stamp, raw: bytes) -> None:
        match.advance(step, stamp, raw)
        if match.followers:
            shared = updates.shared_part(match)
            for follower in match.followers:
                follower.advanced(match, shared)
        elif self.matches.get(match.id) is match:
            self._keep(match.id)

    def elapsed_ms(self, match: MatchState) -> int:
        """Playing time since the match's last event, up to its deadline."""
        now = self._store.logs.playing_time(match.id)
        elapsed = 0 if now is None else (now - match.stamp.playing_ms) % PLAYING_TIME_WRAPS
        if isinstance(match.state, AddedState):
            elapsed -= match.state.excused_ms
        return min(elapsed, match.due_ms) if 0 < elapsed < PLAYING_TIME_WRAPS // 2 else 0

    def log_grew(self, match_id: str, offset: int, event: bytes) -> None:
        match = self.matches.get(match_id)
        # A published event may be on the master alone. A read waits for the replicas.
        trusted = not self._store.redis.replicas and match_id not in self._distrusted
        if match is not None and offset == len(match.log) and trusted:
            self._extend(match, event)
        elif match_id in self._listening and (match is None or offset >= len(match.log)):
            self._reads.post([match_id])

    def mark_stale(self, match_ids: Iterable[str] | None = None) -> None:
        """Have these matches, or all, read again soon."""
        self._stale.update(self._listening if match_ids is None else match_ids)

    def distrust(self) -> None:
        """Add no published event to any match until it has been read again."""
        self._distrusted = set(self.matches)
        self.mark_stale(self.matches)

    async def refresh(self) -> None:
        """Read stale matches again, and forget those that nobody has followed for a while."""
        for match_id in due(self._unfollowed):
            self._forget(match_id)
        for match_id in due(self._listening, _AUDITED_AT_ONCE):
            self._audit(match_id)
        stale, self._stale = self._stale, set()
        try:
            await self._reads.submit(list(stale))
        except StoreUnavailable:
            self._stale |= stale
            raise

    def _audit(self, match_id: str) -> None:
        """Mark a match as stale, unless it has moved since its last audit."""
        del self._listening[match_id]
        self._listening[match_id] = time.monotonic() + _AUDIT_EVERY_SECONDS
        if match := self.matches.get(match_id):
            if match.audited == match.version and not match.over:
                self._stale.add(match_id)
            match.audited = match.version

    def _keep(self, match_id: str) -> None:
        match = self.matches.get(match_id)
        if match is None or not match.followers:
            self._unfollowed.pop(match_id, None)
            self._unfollowed[match_id] = time.monotonic() + _LINGER_SECONDS

    def _forget(self, match_id: str) -> None:
        self._unfollowed.pop(match_id, None)
        match = self.matches.pop(match_id, None)
        if match_id in self._listening:
            del self._listening[match_id]
            if match and not match.over:
                self._stale.add(match_id)  # The read takes this node off its listeners.

    async def _read(self, match_ids: list[str]) -> Sequence[CachedMatch | None]:
        reads = []
        for match_id in dict.fromkeys(match_ids):
            match = self.matches.get(match_id)
            reads.append(Read(match_id, match.log if match else b"", match_id in self._listening))
        logs = await self._store.logs.read(reads)
        found = {r.match_id: self._absorb(r, data) for r, data in zip(reads, logs, strict=True)}
        return [found[match_id] for match_id in match_ids]

    def _absorb(self, read: Read, data: bytes) -> CachedMatch | None:
        self._distrusted.discard(read.match_id)
        match = self.matches.get(read.match_id)
        if match is not None:
            if data.startswith(match.log):
                self._extend(match, data[len(match.log) :])
                self._keep(match.id)
                return match
            if data.startswith(read.log) and match.log.startswith(data):
                return match  # Events came while the read was on its way.
            self._discard(match)
        try:
            if data:
                return self.add(CachedMatch.load(read.match_id, data))
        except Exception:  # One unreadable log must not fail the others of its batch.
            log.debug("a log cannot be replayed", exc_info=True, extra={"match_id": read.match_id})
        self._unreadable.post([read.match_id])
        return None

    def _discard(self, match: CachedMatch) -> None:
        del self.matches[match.id]
        self._keep(match.id)
        if match.followers:
            log.error("the store has lost events of a match", extra={"match_id": match.id})
        for follower in match.followers:
            follower.lost(StoreUnavailable("The store has lost events of this match: reconnect."))

    def _extend(self, match: CachedMatch, events: bytes) -> None:
        try:
            for event, stamp, raw in read_events(match.layout, events):
                self.advance(match, match.step(event), stamp, raw)
        except Exception:  # They follow a history that a failover has replaced.
            log.exception("events do not fit their match", extra={"match_id": match.id})
            self._discard(match)
