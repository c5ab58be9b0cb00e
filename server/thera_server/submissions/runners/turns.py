"""A runner's turns in the match that it has leased."""

import asyncio
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from functools import partial

from thera.v1 import error_pb2 as why
from thera.v1.runner_pb2 import PlayTurnRequest
from thera_contests.causes import Cause
from thera_server.errors import Refused
from thera_server.matches import decisions, updates
from thera_server.matches.added.narrator import Narrator
from thera_server.matches.cache import Cache, CachedMatch
from thera_server.matches.referee import Referee
from thera_server.matches.state import MatchState
from thera_server.submissions.runners.leases import WAIT_SECONDS

_NOT_LEGAL = why.ERROR_REASON_ILLEGAL_ACTION, why.ERROR_REASON_UNREADABLE_ACTION


def _seats_to_tell(match: MatchState) -> list[int]:
    seats = [seat for seat, version in enumerate(match.setup.versions) if version]
    return seats if match.over else [seat for seat in seats if seat == match.to_move]


@dataclass(eq=False)
class _Waiter:
    """Follows a match until the runner has something to do."""

    done: asyncio.Event = field(default_factory=asyncio.Event)
    error: Refused | None = None

    def advanced(self, match: MatchState, shared: bytes) -> None:
        if _seats_to_tell(match):
            self.done.set()

    def lost(self, error: Refused) -> None:
        self.error = error
        self.done.set()


@dataclass(frozen=True)
class Turns:
    _cache: Cache
    _referee: Referee
    _narrator: Narrator

    async def play(self, match_id: str, request: PlayTurnRequest) -> bytes:
        """Returns a serialized PlayTurnResponse."""
        match = await self._answer(match_id, request) if request.WhichOneof("answer") else None
        if match is None or not _seats_to_tell(match):
            match = await self._until_due(match_id)
        now, response = copy(match), b""
        forms = updates.Forms.of(request.legal_forms)._replace(picture=False)
        for seat in _seats_to_tell(now):
            own, why_not = await self._narrator.own_part(now, seat, forms)
            if why_not and not now.over:
                return b""  # The game has failed, so the next call finds the match aborted.
            response += updates.framed(updates.shared_part(now) + own + updates.first_part(now, 0))
        return response

    async def _answer(self, match_id: str, request: PlayTurnRequest) -> CachedMatch | None:
        action_id = request.action_id if request.HasField("action_id") else None
        decide = partial(decisions.answer_of_runner, request.version, action_id, request.cause)
        try:
            return await self._referee.change(match_id, decide)
        except Refused as refusal:
            if refusal.reason in _NOT_LEGAL:
                loss = PlayTurnRequest(version=request.version, cause=Cause.ILLEGAL)
                return await self._answer(match_id, loss)
            if refusal.reason != why.ERROR_REASON_MATCH_OVER:
                raise
            return None

    async def _until_due(self, match_id: str) -> CachedMatch:
        match = await self._cache.fresh(match_id, listen=True)
        if _seats_to_tell(match):
            return match
        self._cache.follow(match, waiter := _Waiter())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(waiter.done.wait(), WAIT_SECONDS)
        finally:
            self._cache.unfollow(match, waiter)
        if waiter.error:
            raise waiter.error
        return match
