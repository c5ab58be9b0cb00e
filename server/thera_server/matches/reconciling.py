"""After a Cluster's failover, brings lists, ladders and tournaments back in line with the logs.

The directory and the logs are on different masters. If a failover loses writes, each may have acted
on what the other no longer has. Every node does this work, and each step can be repeated.
A ladder that has counted a lost end is left to `rerating.py`.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from thera.v1 import match_pb2 as pb
from thera_server.errors import Refused, StoreUnavailable
from thera_server.matches import decisions, updates
from thera_server.matches.cache import Cache
from thera_server.matches.listings import Listings, listing, members, read_summary
from thera_server.matches.referee import Referee
from thera_server.matches.state import ABORTED, FINISHED
from thera_server.store import Store
from thera_server.store.backup import StoreContents, batches
from thera_server.store.discrepancies import Discrepancies
from thera_server.tasks import Batcher

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Reconciler:
    _store: Store
    _cache: Cache
    _referee: Referee
    _listings: Listings
    _unreadable: Batcher[str, None]
    """The matches that wait for `repairs.set_aside`."""
    _retention_ms: int
    _correct_tournament: Callable[[pb.Match], Awaitable[None]]
    """Is given the summary of each end that was lost, if the match is a tournament's."""
    _reconciled: str = ""

    def __post_init__(self) -> None:
        self._discrepancies = Discrepancies(self._store)

    async def reconcile(self) -> None:
        """Call often."""
        redis = self._store.redis
        if not (redis.topology.clustered and redis.up):
            return
        if (fingerprint := redis.fingerprint()) not in (self._reconciled, self._store.reconciled):
            await self._relist_all()
            await self._store.mark_reconciled(fingerprint)
            self._reconciled = fingerprint
        await self._correct_tournaments()

    async def _relist_all(self) -> None:
        players = {account.name for account in await StoreContents(self._store).accounts()}
        match_ids = set(await self._discrepancies.suspects())
        for some in batches(["", *players]):  # The first is the public list.
            match_ids.update(*await self._store.directory.open_matches(some))
        for some in batches(sorted(match_ids)):
            # Summaries first: one that is ahead of a log read later has outlived its events.
            listed = await self._store.directory.summaries(some)
            await asyncio.gather(
                *(self._relist(*e, players) for e in zip(some, listed, strict=True))
            )
        await self._unreadable.drained()

    async def _relist(self, match_id: str, stored: bytes | None, players: set[str]) -> None:
        listed = read_summary(match_id, stored) or pb.Match()
        if (match := await self._cache.find(match_id)) is None:
            if stored and listed.status == FINISHED:  # One that is not over is being set aside.
                await self._annul_if_lost(listed, stored)
            return
        if not stored and await self._discrepancies.is_retired(match_id):
            await self._store.logs.delete([match_id])  # Its deletion was lost.
            return
        truth = updates.summary(match)
        is_ahead = listed.version >= truth.version or listed.status in (FINISHED, ABORTED)
        if stored and listed != truth and is_ahead:
            await self._store.directory.unlist(replace(listing(listed), match_id=match_id), stored)
        await self._listings.apply([(truth, [*match.departed, *members(listed)])])
        # Whoever next registered a lost player's name would have their seat.
        unknown = list(members(truth) - players)
        if not match.over and None in await self._store.players.by_name(unknown):
            log.error("A match is aborted: the store lost a player", extra={"match_id": match_id})
            await self._abort(match_id)

    async def _annul_if_lost(self, listed: pb.Match, stored: bytes) -> None:
        """List a finished match as aborted if its log is gone, unless retention has deleted it."""
        if any(await StoreContents(self._store).logs([listed.id])):
            return
        end_ms, age_ms = listed.end_time.ToMilliseconds(), self._retention_ms
        if age_ms and end_ms <= await self._store.tournaments.now_ms() - age_ms:
            return
        log.error("A result is annulled: the store lost its match", extra={"match_id": listed.id})
        await self._store.directory.unlist(listing(listed), stored)
        listed.status, listed.abort_reason = ABORTED, pb.ABORT_REASON_DAMAGED
        listed.ClearField("outcome")
        await self._listings.apply([(listed, ())])

    async def _abort(self, match_id: str) -> None:
        decide = partial(decisions.abort, reason=pb.ABORT_REASON_DAMAGED)
        try:
            await self._referee.change(match_id, decide, any_time=True)
        except StoreUnavailable:
            raise
        except Refused:
            pass  # It has ended meanwhile, or has no log.

    async def _correct_tournaments(self) -> None:
        for lost in map(pb.Match.FromString, await self._discrepancies.undone()):
            if lost.tournament_id:
                await self._abort(
                    lost.id
                )  # If it is under way again, its pairing gets a new match.
                await self._correct_tournament(lost)
            await self._discrepancies.mark_corrected(lost.id)
