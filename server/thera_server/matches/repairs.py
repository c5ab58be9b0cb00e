"""Puts right what the store has damaged or half lost, so that no player waits on it for ever."""

import logging
from dataclasses import dataclass
from functools import partial

from thera.v1 import match_pb2 as pb
from thera.v1.error_pb2 import ERROR_REASON_MATCH_NOT_FOUND
from thera_server.errors import Refused, StoreUnavailable, UnsupportedMatch
from thera_server.games.rule_sets import edition
from thera_server.matches import decisions
from thera_server.matches.added.narrator import Narrator
from thera_server.matches.cache import Cache
from thera_server.matches.listings import Listings
from thera_server.matches.referee import Referee
from thera_server.matches.state import ABORTED, ACTIVE, WAITING, MatchState
from thera_server.store import Store
from thera_server.store.backup import StoreContents, batches
from thera_server.tasks import Batcher

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Repairs:
    _store: Store
    _cache: Cache
    _referee: Referee
    _listings: Listings
    _narrator: Narrator
    _unreadable: Batcher[str, None]
    """The matches that wait for `set_aside`."""
    _confirmed_for: list[str] | None = None

    async def abort(self, match_id: str) -> None:
        """For the host: end a match, even one whose log is damaged or missing."""
        try:
            await self._abort(match_id, pb.ABORT_REASON_BY_HOST)
        except Refused as refusal:
            if refusal.reason != ERROR_REASON_MATCH_NOT_FOUND:
                raise
            await self._unreadable.drained()
            (listed,) = await self._listings.summaries([match_id])
            if listed is None or listed.status != ABORTED:
                raise
        await self._listings.caught_up(match_id)

    async def _abort(self, match_id: str, reason: int) -> None:
        await self._referee.change(match_id, partial(decisions.abort, reason=reason), any_time=True)

    async def abort_unplayable(self, editions: list[str]) -> None:
        """End the matches whose rules no node has. `editions` are those of this node."""
        if editions == self._confirmed_for or not await self._store.games.ever_hosted():
            return
        left_to_others = False
        under_way = await StoreContents(self._store).under_way()
        for some in batches([each for ids in under_way for each in ids]):
            for listed in filter(None, await self._listings.summaries(some)):
                rules = listed.rules
                if rules.HasField("generic") and (
                    edition(rules.game, rules.game_version, rules.game_digest) not in editions
                ):
                    left_to_others |= not await self._confirm(listed.id)
        # A match that was left to another node is looked at again, since that node may stop.
        self._confirmed_for = None if left_to_others else editions

    async def _confirm(self, match_id: str) -> bool:
        try:
            await self._narrator.confirm(await self._cache.fresh(match_id), None, replay=False)
        except StoreUnavailable:
            raise
        except Refused as refusal:
            return not isinstance(refusal, UnsupportedMatch)
        return True


async def set_aside(store: Store, listings: Listings, match_ids: list[str]) -> None:
    """List each unreadable match as aborted, and stop its clock. Its log is left as it is."""
    unique = list(dict.fromkeys(match_ids))
    # Summaries are read first, since a match is listed only once it has a log.
    summaries = await listings.summaries(unique)
    logs = await StoreContents(store).logs(unique)
    for match_id, listed, data in zip(unique, summaries, logs, strict=True):
        if (cause := _fault_of(match_id, data)) is None:
            continue
        if is_open := listed is not None and not _is_over(listed):
            assert listed is not None
            listed.status, listed.abort_reason = ABORTED, pb.ABORT_REASON_DAMAGED
            listed.version += 1
            listed.end_time.GetCurrentTime()
            await listings.apply([(listed, ())])
        if await store.logs.set_aside(match_id, data or b"") or is_open:
            log.error("A match is set aside: %s", cause, extra={"match_id": match_id})


def _is_over(match: pb.Match) -> bool:
    return match.status not in (WAITING, ACTIVE)


def _fault_of(match_id: str, data: bytes | None) -> str | None:
    if not data:
        return "its log is missing"
    try:
        MatchState.load(match_id, data)
    except Exception as error:
        return f"its log cannot be replayed ({error!r:.200})"
    return None
