"""Decides which event a request adds to a match, and tries again if another gets in first.

`Referee._apply` is the one path of an action, a join, a resignation or an abort.
"""

import asyncio
import logging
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
from thera_server.matches import decisions, training
from thera_server.matches.added.rules import AddedRules
from thera_server.matches.added.state import AddedState
from thera_server.matches.cache import Cache, CachedMatch
from thera_server.matches.commits import APPENDED, Proposal, propose
from thera_server.matches.log_format import PLAYING_TIME_WRAPS, Event, header
from thera_server.matches.setup import Setup
from thera_server.matches.state import ACTED, MatchState
from thera_server.store.match_logs import Append, Verdict
from thera_server.tasks import Batcher

log = logging.getLogger(__name__)

Decide: TypeAlias = Callable[[MatchState], Event | None]

_FAILED = "The game's own code has failed, so the match was aborted: tell the host."
"""The fault itself goes only to the log, since it may quote a secret."""
_UNPLAYABLE = GameFault, RulesChanged
_RETRIED_AT_ONCE = 8
"""Judging a request for an old version may replay a log, so a batch does only a few at once."""


@dataclass(slots=True)
class _Request:
    """Someone's request to change a match."""

    match_id: str
    decide: Decide
    version: int | None = None
    """The version that it answers, if it names one."""
    flags: int = 0


class Referee:
    def __init__(self, cache: Cache, rules: AddedRules, commits: Batcher[Proposal, int]) -> None:
        """`commits` takes proposals to `commits.commit`, and gives back their verdicts."""
        self._cache = cache
        self._rules = rules
        self._commits = commits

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
        if verdict == APPENDED and (cached := self._cache.matches.get(match_id)):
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

    async def resign(self, player: str, match_id: str, cause: str = "") -> int:
        """The version that the resignation made."""
        match = await self.change(match_id, lambda match: decisions.resign(match, player, cause))
        return decisions.version_of_resignation(match, player)

    async def take_back(self, player: str, match_id: str, version: int) -> int:
        """The version that this made."""
        match = await self.change(match_id, lambda m: training.take_back(m, player, version))
        return training.version_of_taking_back(match, version)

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
        if proposal and (await self._commits.submit([proposal]))[0] == APPENDED:
            lag_ms = (match.stamp.playing_ms - deadline) % PLAYING_TIME_WRAPS
            metrics.DEADLINE_LAG.observe(lag_ms / 1000)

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
                if verdict == APPENDED:
                    results[n] = proposal.match
                elif proposal.match.log is not proposal.append.log:
                    untried.append(n)  # The cache has the event that got in between.
        if rest := [n for n in range(len(requests)) if n not in results]:
            answers = await self._apply_singly([requests[n] for n in rest])
            results.update(zip(rest, answers, strict=True))
        return [results[n] for n in range(len(requests))]

    def _try_cached(self, request: _Request) -> Proposal | None:
        """What to commit if the cached match is current. None if the request needs `_try`."""
        match = self._cache.matches.get(request.match_id)
        if match is None or match.added or request.version not in (None, match.version):
            return None
        try:
            event = request.decide(match)
            return propose(match, event, request.flags) if event else None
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

    async def _judge(self, match: CachedMatch, event: Event, flags: int) -> Proposal | None:
        """None if the match has moved on meanwhile. Raises `Refused` or `GameError`."""
        known, state = match.log, match.state
        try:
            if not match.needs_facts(event):
                return propose(match, event, flags)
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
        proposal = propose(match, event, flags)
        assert isinstance(proposal.step.state, AddedState)
        proposal.step.state.scene = scene
        return proposal

    async def _propose_failure(
        self, match: CachedMatch, known: bytes, error: GameError, flags: int
    ) -> Proposal | None:
        changed = isinstance(error, RulesChanged)
        if (
            changed
            and not match.cannot_wait
            and await self._rules.is_for_another_node(match.setup.rule_set)
        ):
            raise UnsupportedMatch(str(error))
        if match.log is not known:
            return None
        proposal = propose(match, decisions.failure(match, error), flags)
        said = f"The match was aborted: {as_clause(error)}" if changed else _FAILED
        proposal.refusal = Refused(ERROR_REASON_MATCH_OVER, said)
        return proposal

    async def _commit_in_time(self, proposal: Proposal) -> bool:
        """Whether it was appended. If it came too late, the time-out is appended instead."""
        match, append = proposal.match, proposal.append
        state = match.state
        for is_repeat in (False, True):
            if isinstance(state, AddedState) and not proposal.step.fresh:
                # The turn goes on, and keeps the time that the store has not been told of.
                append.ms = proposal.step.ms + max(0, state.excused_ms - state.granted_ms)
            (verdict,) = await self._commits.submit([proposal])
            if verdict != Verdict.LATE:
                return verdict == APPENDED
            if is_repeat or await self._rules.pauses.settle(match):
                break
        await self.expire(match.id)
        return False
