"""Adds events to matches. All that wait are committed together, and only then made known."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias, TypeVarTuple

from thera.v1 import match_pb2 as pb
from thera.v1.match_service_pb2 import ActRequest
from thera_games.game import GameError
from thera_server import metrics
from thera_server.errors import Refused, StoreUnavailable
from thera_server.matches import decisions, updates
from thera_server.matches.cache import Cache, Live
from thera_server.matches.log import PLAYING_TIME_WRAPS, Event, Stamp, header
from thera_server.matches.setup import Setup
from thera_server.matches.table import ABORTED, ACTED, ACTIVE, FINISHED, WAITING, Step, Table
from thera_server.store import Store
from thera_server.store.logs import Append, Verdict
from thera_server.tasks import Batcher, Tasks

log = logging.getLogger(__name__)

Decide: TypeAlias = Callable[[Table], Event | None]
Publish: TypeAlias = Callable[[pb.Match, Sequence[str], int], None]
"""Takes a changed match, who has left it, and its entry in the outbox."""
Offer: TypeAlias = asyncio.Future[Sequence[int]]
"""A verdict for each action."""

_Rest = TypeVarTuple("_Rest")
_APPENDED = Verdict.APPENDED.value
_RETRIED_AT_ONCE = 8
"""Judging an old version may replay a log, and other players must get their turn in between."""


class _Proposal(NamedTuple):
    table: Live
    step: Step
    append: Append


class Referee:
    def __init__(self, store: Store, cache: Cache, tasks: Tasks, publish: Publish) -> None:
        self._logs = store.logs
        self._cache = cache
        self._publish = publish
        self._commits = Batcher(tasks, self._commit_any)

    async def create(self, match_id: str, setup: Setup) -> Live:
        """The new match, or the one that has that id already."""
        table = Live(match_id, setup)
        proposal = _propose(table, Event(pb.EVENT_KIND_CREATED), Append.ANY_TIME)
        proposal.append.event = header(setup.pack()) + proposal.append.event
        (verdict,) = await self._commits.submit([proposal])
        if verdict == _APPENDED and (cached := self._cache.tables.get(match_id)):
            return cached
        return await self._cache.fresh(match_id)

    async def settle(self, match_id: str, decide: Decide, *, any_time: bool = False) -> Live:
        """Decide and commit: on the cached table, then on fresh ones until nobody got between."""
        flags = Append.ANY_TIME if any_time else 0
        table = self._cache.tables.get(match_id)
        if table and (proposal := _hope(table, flags, decide)):
            (verdict,) = await self._commits.submit([proposal])
            if verdict == _APPENDED:
                return table
        return await self._settle_afresh(match_id, decide, flags)

    def offer(self, player: str, requests: Sequence[ActRequest]) -> Offer:
        """Start to commit the actions that the cached tables allow: nearly all, with no read."""
        proposals: list[_Proposal | None] = []
        tables = self._cache.tables
        for request in requests:
            table = tables.get(request.match_id)
            if table is not None and table.version == request.version:
                proposals.append(_hope(table, 0, decisions.act, player, request))
            else:
                proposals.append(None)
        return self._commits.submit(proposals)

    async def conclude(
        self, player: str, requests: Sequence[ActRequest], offer: Offer
    ) -> list[Refused | None]:
        """For each action offered, why it was refused, or None if the store has it."""
        doubtful = [place for place, verdict in enumerate(await offer) if verdict != _APPENDED]
        results: list[Refused | None] = [None] * len(requests)
        for start in range(0, len(doubtful), _RETRIED_AT_ONCE):
            places = doubtful[start : start + _RETRIED_AT_ONCE]
            retried = await asyncio.gather(*(self._act_afresh(player, requests[p]) for p in places))
            for place, result in zip(places, retried, strict=True):
                if isinstance(result, StoreUnavailable):
                    raise result
                results[place] = result
        return results

    async def act(self, player: str, request: ActRequest) -> None:
        (refusal,) = await self.conclude(player, [request], self.offer(player, [request]))
        if refusal:
            raise refusal

    async def resign(self, player: str, match_id: str) -> int:
        """The version that the resignation made."""
        table = await self.settle(match_id, lambda table: decisions.resign(table, player))
        seat = decisions.own_seat(table, player)
        return decisions.version_of(table, Event(pb.EVENT_KIND_RESIGNED, seat))

    async def expire(self, match_id: str) -> None:
        """Make what follows from a deadline, if by the store's clock it has passed."""
        table = await self._cache.fresh(match_id)
        if (event := decisions.expiry(table)) is None:
            return
        deadline = table.stamp.playing_ms + table.due_ms
        if (await self._commits.submit([_propose(table, event, Append.DUE)]))[0] == _APPENDED:
            lag_ms = (table.stamp.playing_ms - deadline) % PLAYING_TIME_WRAPS
            metrics.DEADLINE_LAG.observe(lag_ms / 1000)

    async def abort(self, match_id: str) -> Live:
        """For the host."""
        return await self.settle(
            match_id, lambda table: decisions.abort(table, pb.ABORT_REASON_BY_HOST), any_time=True
        )

    async def _settle_afresh(self, match_id: str, decide: Decide, flags: int = 0) -> Live:
        """Whatever is not committed, a refusal too, is judged on a table that was just read."""
        while True:
            table = await self._cache.fresh(match_id)
            try:
                if (event := decide(table)) is None:
                    return table
                proposal = _propose(table, event, flags)
            except GameError as error:
                raise Refused.by_rules(error) from None
            (verdict,) = await self._commits.submit([proposal])
            if verdict == _APPENDED:
                return table
            if verdict == Verdict.LATE:
                await self.expire(match_id)

    async def _act_afresh(self, player: str, request: ActRequest) -> Refused | None:
        try:
            await self._settle_afresh(request.match_id, lambda t: decisions.act(t, player, request))
        except Refused as refusal:
            return refusal
        return None

    async def _commit_any(self, proposals: list[_Proposal | None]) -> list[int]:
        """A missing proposal gets the verdict that calls for a fresh look."""
        made = [each for each in proposals if each]
        verdicts = iter(await self._commit(made) if made else ())
        return [next(verdicts) if each else Verdict.CONFLICT for each in proposals]

    async def _commit(self, proposals: list[_Proposal]) -> list[int]:
        began = time.perf_counter()
        try:
            results = await self._logs.commit([each.append for each in proposals])
        except StoreUnavailable:
            self._cache.doubt(each.table.id for each in proposals)
            raise
        metrics.COMMIT_SECONDS.observe(time.perf_counter() - began)
        actions, last_raw, stamp = 0, b"", Stamp(0, 0)
        for (table, step, append), (verdict, raw) in zip(proposals, results, strict=True):
            if verdict != _APPENDED:
                continue
            if raw is not last_raw:
                last_raw, stamp = raw, Stamp.unpack(raw)
            actions += step.event.kind == ACTED
            if not append.log:
                table.advance(step, stamp, append.event + raw)
                self._cache.add(table)
            elif table.log is append.log:  # Otherwise a read has brought the event already.
                self._cache.advance(table, step, stamp, append.event + raw)
                if self._cache.tables.get(table.id) is not table:
                    self._cache.doubt([table.id])
            if append.flags & Append.LISTED:
                self._publish(updates.summary(table), table.departed, len(append.log))
                _log_change(table)
        metrics.ACTIONS.inc(actions)
        return [verdict for verdict, _ in results]


def all_taken(offer: Offer) -> bool:
    """Whether an offer that is done leaves nothing to conclude."""
    return offer.exception() is None and set(offer.result()) == {_APPENDED}


def _hope(
    table: Live, flags: int, decide: Callable[[Table, *_Rest], Event | None], *rest: *_Rest
) -> _Proposal | None:
    """What to commit if the cached table is current, which the commit will check."""
    try:
        event = decide(table, *rest)
        return _propose(table, event, flags) if event else None
    except (Refused, GameError):
        return None


def _propose(table: Live, event: Event, flags: int) -> _Proposal:
    step = table.step(event)
    if step.fresh:
        flags |= Append.FRESH
    if step.status != ACTIVE or table.status == WAITING:
        flags |= Append.LISTED | (Append.LAST if step.status in (FINISHED, ABORTED) else 0)
    return _Proposal(table, step, Append(table.id, table.log, event.pack(), step.ms, flags))


def _log_change(table: Table) -> None:
    if table.over:
        outcome = table.state.outcome if table.state else None
        how = outcome.reason if outcome else f"aborted, {updates.abort_reason(table)}"
        log.info("A match of %s ended: %s", table.game.name, how, extra={"match_id": table.id})
