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
from thera.v1.error_pb2 import ERROR_REASON_MATCH_OVER, ERROR_REASON_NOT_YOUR_TURN
from thera.v1.match_service_pb2 import ActRequest
from thera_games.game import GameError, GameFault, IllegalAction
from thera_games.text import as_clause
from thera_server import metrics
from thera_server.errors import Refused, StoreUnavailable, UnsupportedMatch
from thera_server.games.messages import RulesChanged
from thera_server.matches import decisions, updates
from thera_server.matches.added_rules import AddedRules
from thera_server.matches.added_state import AddedState
from thera_server.matches.cache import Cache, CachedMatch
from thera_server.matches.log_format import (
    BARE,
    PLAYING_TIME_WRAPS,
    WITH_FACTS,
    Event,
    Stamp,
    header,
)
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
_UNPLAYABLE = GameFault, RulesChanged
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
    refusal: Refused | None = None
    """What to answer, if the event is an abort in place of what was asked for."""


class Referee:
    def __init__(
        self, store: Store, cache: Cache, tasks: Tasks, rules: AddedRules, publish: Publish
    ) -> None:
        self._rules = rules
        self._logs = store.logs
        self._cache = cache
        self._publish = publish
        self._commits = Batcher(tasks, self._commit)

    async def create(
        self, match_id: str, setup: Setup, fault: GameError | None = None
    ) -> CachedMatch:
        """The new match, or the one that has that id already. With a `fault`, it begins aborted."""
        match = CachedMatch(match_id, setup)
        event = decisions.failure(match, fault) if fault else Event(pb.EVENT_KIND_CREATED)
        proposal = await self._judge(match, event, Append.ANY_TIME)
        assert proposal is not None
        proposal.append.event = header(setup) + proposal.append.event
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
        if match.added:
            try:  # Nobody loses on time in a match that could not be played.
                await self._rules.game_of(match.setup.rule_set)
            except RulesChanged as change:
                if not await self._rules.is_for_another_node(match.setup.rule_set):
                    await self.give_up(match_id, match.version, change)
                return
            if not await self._rules.pauses.settle(match):
                return
        if (event := decisions.expiry(match)) is None:
            return
        deadline = match.stamp.playing_ms + match.due_ms
        proposal = await self._judge(match, event, Append.DUE)
        if proposal and (await self._commits.submit([proposal]))[0] == _APPENDED:
            lag_ms = (match.stamp.playing_ms - deadline) % PLAYING_TIME_WRAPS
            metrics.DEADLINE_LAG.observe(lag_ms / 1000)

    async def abort(self, match_id: str) -> CachedMatch:
        """For the host."""
        return await self.change(
            match_id, lambda match: decisions.abort(match, pb.ABORT_REASON_BY_HOST), any_time=True
        )

    async def give_up(self, match_id: str, version: int, error: GameError) -> None:
        """Abort a match that its game cannot take on from that version, unless it has moved on."""

        def decide(match: MatchState) -> Event | None:
            stuck = match.version == version and not match.over
            return decisions.failure(match, error) if stuck else None

        await self.change(match_id, decide, any_time=True)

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
        if rest := [n for n in range(len(requests)) if n not in results]:
            answers = await self._apply_singly([requests[n] for n in rest])
            results.update(zip(rest, answers, strict=True))
        return [results[n] for n in range(len(requests))]

    def _try_cached(self, request: _Request) -> _Proposal | None:
        """What to commit if the cached match is current. None if that takes a wait to tell."""
        match = self._cache.matches.get(request.match_id)
        if match is None or match.added or request.version not in (None, match.version):
            return None
        try:
            event = request.decide(match)
            return _propose(match, event, request.flags) if event else None
        except (Refused, GameError):
            return None

    async def _apply_singly(self, requests: list[_Request]) -> list[CachedMatch | Refused]:
        """For the requests that need a read, or an added game's process. None waits for another."""
        turns = asyncio.Semaphore(_RETRIED_AT_ONCE)
        if len(requests) == 1:
            return [await self._try(requests[0], turns)]
        return await asyncio.gather(*(self._try(request, turns) for request in requests))

    async def _try(self, request: _Request, turns: asyncio.Semaphore) -> CachedMatch | Refused:
        """Decide and commit, until no other event gets in between."""
        cached = self._cache.matches.get(request.match_id)
        if not (cached and cached.added and request.version in (None, cached.version)):
            cached = None
        while True:
            known = None
            try:
                if match := cached:
                    known, event = match.log, request.decide(match)
                else:
                    async with turns:
                        match = await self._cache.fresh(request.match_id)
                        known, event = match.log, request.decide(match)
                if event is None and not cached:
                    return match
                proposal = event and await self._judge(match, event, request.flags)
                if proposal and await self._commit_in_time(proposal):
                    return proposal.refusal or match
            except StoreUnavailable:
                raise
            except (Refused, GameError) as error:
                if not cached and (known is None or match is None or match.log is known):
                    return error if isinstance(error, Refused) else Refused.by_rules(error)
            cached = None  # So that no refusal rests on a stale copy.

    async def _judge(self, match: CachedMatch, event: Event, flags: int) -> _Proposal | None:
        """None if the match has moved on meanwhile. Raises `Refused` or `GameError`."""
        known, state = match.log, match.state
        try:
            if not match.needs_facts(event):
                return _propose(match, event, flags)
            event, scene = await self._rules.judge(match, event)
        except IllegalAction as error:
            if event.kind == ACTED:
                raise
            if event.kind != pb.EVENT_KIND_RESIGNED:  # The game will not let the mover time out.
                log.error("The game refuses a time-out: %s", error, extra={"match_id": match.id})
                return await self._propose_failure(match, known, error, flags)
            raise Refused(ERROR_REASON_NOT_YOUR_TURN, str(error)) from None
        except _UNPLAYABLE as error:
            return await self._propose_failure(match, known, error, flags)
        if isinstance(state, AddedState) and event.facts:
            if state.granted_ms:
                await self._rules.pauses.settle(match)
            event = Event(*event[:4], event.facts._replace(excused_ms=state.excused_ms))
        if match.log is not known:
            return None
        proposal = _propose(match, event, flags)
        assert isinstance(proposal.step.state, AddedState)
        proposal.step.state.scene = scene
        return proposal

    async def _propose_failure(
        self, match: CachedMatch, known: bytes, error: GameError, flags: int
    ) -> _Proposal | None:
        changed = isinstance(error, RulesChanged)
        if (
            changed
            and not match.cannot_wait
            and await self._rules.is_for_another_node(match.setup.rule_set)
        ):
            raise UnsupportedMatch(str(error))
        if match.log is not known:
            return None
        proposal = _propose(match, decisions.failure(match, error), flags)
        said = f"The match was aborted: {as_clause(error)}" if changed else _FAILED
        proposal.refusal = Refused(ERROR_REASON_MATCH_OVER, said)
        return proposal

    async def _commit_in_time(self, proposal: _Proposal) -> bool:
        """Whether it was appended. If it came too late, what follows from that is."""
        match, append = proposal.match, proposal.append
        state = match.state
        for is_repeat in (False, True):
            if isinstance(state, AddedState) and not proposal.step.fresh:
                # The turn goes on, and keeps the time that the store has not been told of.
                append.ms = proposal.step.ms + max(0, state.excused_ms - state.granted_ms)
            (verdict,) = await self._commits.submit([proposal])
            if verdict != Verdict.LATE:
                return verdict == _APPENDED
            if is_repeat or await self._rules.pauses.settle(match):
                break
        await self.expire(match.id)
        return False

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


def _propose(match: CachedMatch, event: Event, flags: int) -> _Proposal:
    step = match.step(event)
    if step.fresh:
        flags |= Append.FRESH
    if step.status != ACTIVE or match.status == WAITING:
        flags |= Append.LISTED
    if step.status in (FINISHED, ABORTED):
        flags |= Append.LAST | Append.PACKED * match.added
    packed = event.pack(WITH_FACTS if match.added else BARE)
    return _Proposal(match, step, Append(match.id, match.log, packed, step.ms, flags))


def _log_change(match: MatchState) -> None:
    if match.over:
        outcome = match.state.outcome if match.state else None
        how = outcome.reason if outcome else f"aborted, {updates.abort_reason(match)}"
        log.info(
            "A match of %s ended: %s", match.setup.rules.game, how, extra={"match_id": match.id}
        )
