"""Adds events to matches. All that wait are committed together, and only then made known.

`Referee._apply` is the one path of an action, a join, a resignation or an abort.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from thera.v1 import match_pb2 as pb
from thera.v1.error_pb2 import ERROR_REASON_MATCH_OVER
from thera.v1.match_service_pb2 import ActRequest
from thera_games.game import GameError, GameFault
from thera_games.generic import GenericState
from thera_server import metrics
from thera_server.errors import Refused, StoreUnavailable
from thera_server.matches import decisions, generic_updates, updates
from thera_server.matches.cache import Cache, CachedMatch
from thera_server.matches.log_format import PLAYING_TIME_WRAPS, Event, Stamp, header
from thera_server.matches.setup import Setup
from thera_server.matches.state import ABORTED, ACTED, ACTIVE, FINISHED, WAITING, MatchState, Step
from thera_server.store import Store
from thera_server.store.match_logs import Append, Verdict
from thera_server.tasks import Batcher, Tasks

log = logging.getLogger(__name__)

Decide: TypeAlias = Callable[[MatchState], Event | None]
Publish: TypeAlias = Callable[[pb.Match, Sequence[str], int], None]
"""Takes a changed match, who has left it, and its entry in the outbox."""

_APPENDED = Verdict.APPENDED.value
_FAILED = "The game's own code has failed, so the match was aborted: tell the host."
"""The fault itself goes only to the log, since it may quote a secret."""
_RETRIED_AT_ONCE = 8
"""Judging an old version may replay a log, and other players must get their turn in between."""


@dataclass(slots=True)
class _Request:
    """Someone's request to change a match."""

    match_id: str
    decide: Decide
    version: int | None = None
    """The version that it answers, if it names one."""
    flags: int = 0


@dataclass(slots=True)
class _Proposal:
    """An event that the store has yet to accept, and what will follow from it."""

    match: CachedMatch
    step: Step
    append: Append


class Referee:
    def __init__(self, store: Store, cache: Cache, tasks: Tasks, publish: Publish) -> None:
        self._logs = store.logs
        self._cache = cache
        self._publish = publish
        self._commits = Batcher(tasks, self._commit)

    async def create(self, match_id: str, setup: Setup) -> CachedMatch:
        """The new match, or the one that has that id already."""
        match = CachedMatch(match_id, setup)
        try:
            proposal = _propose(match, Event(pb.EVENT_KIND_CREATED), Append.ANY_TIME)
        except GameFault:
            proposal = _propose_failure(match, Append.ANY_TIME)
        proposal.append.event = header(setup.pack()) + proposal.append.event
        (verdict,) = await self._commits.submit([proposal])
        if verdict == _APPENDED and (cached := self._cache.matches.get(match_id)):
            return cached
        return await self._cache.fresh(match_id)

    async def act(self, player: str, actions: Sequence[ActRequest]) -> list[Refused | None]:
        """For each action, why it was refused, or None if the store has it."""
        results = await self._apply(
            [_Request(a.match_id, partial(decisions.act, player, a), a.version) for a in actions]
        )
        return [result if isinstance(result, Refused) else None for result in results]

    async def change(self, match_id: str, decide: Decide, *, any_time: bool = False) -> CachedMatch:
        """The match once it has the event that `decide` gives. Raises `Refused`."""
        flags = Append.ANY_TIME if any_time else 0
        (result,) = await self._apply([_Request(match_id, decide, flags=flags)])
        if isinstance(result, Refused):
            raise result
        return result

    async def resign(self, player: str, match_id: str) -> int:
        """The version that the resignation made."""
        match = await self.change(match_id, lambda match: decisions.resign(match, player))
        seat = decisions.own_seat(match, player)
        return decisions.version_of(match, Event(pb.EVENT_KIND_RESIGNED, seat))

    async def expire(self, match_id: str) -> None:
        """Make what follows from a deadline, if by the store's clock it has passed."""
        match = await self._cache.fresh(match_id)
        if (event := decisions.expiry(match)) is None:
            return
        deadline = match.stamp.playing_ms + match.due_ms
        try:
            proposal = _propose(match, event, Append.DUE)
        except GameFault:
            proposal = _propose_failure(match, Append.DUE)
        if (await self._commits.submit([proposal]))[0] == _APPENDED:
            lag_ms = (match.stamp.playing_ms - deadline) % PLAYING_TIME_WRAPS
            metrics.DEADLINE_LAG.observe(lag_ms / 1000)

    async def abort(self, match_id: str) -> CachedMatch:
        """For the host."""
        return await self.change(
            match_id, lambda match: decisions.abort(match, pb.ABORT_REASON_BY_HOST), any_time=True
        )

    async def _apply(self, requests: Sequence[_Request]) -> list[CachedMatch | Refused]:
        """For each request, its match afterwards or its refusal. Raises `StoreUnavailable`."""
        # Nearly every request can be decided on the cached match, with no read. The commit checks
        # that the cache was current.
        results: dict[int, CachedMatch | Refused] = {}
        untried: Sequence[int] = range(len(requests))
        while proposals := {n: made for n in untried if (made := self._try_cached(requests[n]))}:
            verdicts = await self._commits.submit(list(proposals.values()))
            untried = []
            for (n, proposal), verdict in zip(proposals.items(), verdicts, strict=True):
                if verdict == _APPENDED:
                    results[n] = proposal.match
                elif proposal.match.log is not proposal.append.log:
                    untried.append(n)  # The cache has the event that got in between.
        # The rest are decided on a match that is read again, so no refusal rests on a stale copy.
        rest = [n for n in range(len(requests)) if n not in results]
        for start in range(0, len(rest), _RETRIED_AT_ONCE):
            some = rest[start : start + _RETRIED_AT_ONCE]
            answers = await asyncio.gather(*(self._try_fresh(requests[n]) for n in some))
            results.update(zip(some, answers, strict=True))
        return [results[n] for n in range(len(requests))]

    def _try_cached(self, request: _Request) -> _Proposal | None:
        """What to commit if the cached match is current. None if that takes a read to tell."""
        match = self._cache.matches.get(request.match_id)
        if match is None or request.version not in (None, match.version):
            return None
        try:
            return _decide(match, request)
        except (Refused, GameFault):
            return None

    async def _try_fresh(self, request: _Request) -> CachedMatch | Refused:
        """Read, decide and commit, until no other event gets in between."""
        try:
            while True:
                match = await self._cache.fresh(request.match_id)
                result: CachedMatch | Refused = match
                try:
                    if (proposal := _decide(match, request)) is None:
                        return match
                except GameFault:
                    proposal = _propose_failure(match, request.flags)
                    result = Refused(ERROR_REASON_MATCH_OVER, _FAILED)
                (verdict,) = await self._commits.submit([proposal])
                if verdict == _APPENDED:
                    return result
                if verdict == Verdict.LATE:
                    await self.expire(request.match_id)
        except StoreUnavailable:
            raise
        except Refused as refusal:
            return refusal

    async def _commit(self, proposals: list[_Proposal]) -> list[int]:
        """Append a batch in one round trip, then tell the followers. Returns the verdicts."""
        began = time.perf_counter()
        try:
            results = await self._logs.commit([each.append for each in proposals])
        except StoreUnavailable:
            self._cache.mark_stale(each.match.id for each in proposals)
            raise
        metrics.COMMIT_SECONDS.observe(time.perf_counter() - began)
        actions, last_raw, stamp = 0, b"", Stamp(0, 0)
        for proposal, (verdict, raw) in zip(proposals, results, strict=True):
            if verdict != _APPENDED:
                continue
            match, step, append = proposal.match, proposal.step, proposal.append
            if raw is not last_raw:
                last_raw, stamp = raw, Stamp.unpack(raw)
            actions += step.event.kind == ACTED
            if not append.log:
                match.advance(step, stamp, append.event + raw)
                self._cache.add(match)
            elif match.log is append.log:  # Otherwise a read has brought the event already.
                self._cache.advance(match, step, stamp, append.event + raw)
                if self._cache.matches.get(match.id) is not match:
                    self._cache.mark_stale([match.id])
            if append.flags & Append.LISTED:
                self._publish(updates.summary(match), match.departed, len(append.log))
                _log_change(match)
        metrics.ACTIONS.inc(actions)
        return [verdict for verdict, _ in results]


def _decide(match: CachedMatch, request: _Request) -> _Proposal | None:
    """None if the match already has what is asked for. Raises `Refused` or `GameFault`."""
    try:
        event = request.decide(match)
        return _propose(match, event, request.flags) if event else None
    except GameFault:
        raise
    except GameError as error:
        raise Refused.by_rules(error) from None


def _propose(match: CachedMatch, event: Event, flags: int) -> _Proposal:
    step = match.step(event)
    if match.generic and step.status != ABORTED and isinstance(step.state, GenericState):
        generic_updates.rehearse(step.state, event)
    if step.fresh:
        flags |= Append.FRESH
    if step.status != ACTIVE or match.status == WAITING:
        flags |= Append.LISTED | (Append.LAST if step.status in (FINISHED, ABORTED) else 0)
    return _Proposal(match, step, Append(match.id, match.log, event.pack(), step.ms, flags))


def _propose_failure(match: CachedMatch, flags: int) -> _Proposal:
    """Call while handling the `GameFault`."""
    log.exception("The game %s has failed", match.game.name, extra={"match_id": match.id})
    return _propose(match, decisions.failure(match), flags)


def _log_change(match: MatchState) -> None:
    if match.over:
        outcome = match.state.outcome if match.state else None
        how = outcome.reason if outcome else f"aborted, {updates.abort_reason(match)}"
        log.info("A match of %s ended: %s", match.game.name, how, extra={"match_id": match.id})
