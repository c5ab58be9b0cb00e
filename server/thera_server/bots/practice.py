"""Puts a bot's other matches on hold while it has a tournament's, so that they cannot slow it."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from thera.v1 import match_pb2 as pb
from thera_server.errors import Refused
from thera_server.matches import decisions
from thera_server.matches.cache import Cache, CachedMatch
from thera_server.matches.log_format import Event
from thera_server.matches.referee import Referee
from thera_server.matches.state import ACTIVE, WAITING, MatchState
from thera_server.tasks import Tasks

_LINGER_SECONDS = 1.0
"""The hold lasts through the gap between two of a tournament's matches."""
_HUNG_SECONDS = 30.0
"""A bot that answers none of its practice turns for so long is not waited for."""
_PART_TO_WAIT = 0.25
"""A turn that has been held for this part of its time has its match aborted."""


@dataclass(eq=False)
class Practice:
    """One Play stream's matches that are no tournament's."""

    _cache: Cache
    _referee: Referee
    _tasks: Tasks
    _player: str
    _followed: Mapping[str, CachedMatch]
    """All the stream's matches under way."""
    _resume: Callable[[CachedMatch], None]
    """Sends the bot a turn that was held."""

    def __post_init__(self) -> None:
        self.on_hold = self._is_own = False
        self.held: dict[str, asyncio.TimerHandle] = {}
        """The matches whose turn the bot has not been sent, each with the timer that aborts it."""
        self._tournament_matches: set[str] = set()
        self._lingering: asyncio.TimerHandle | None = None
        self._progress_at = 0.0

    def notice(self, match: pb.Match, *, is_own: bool) -> None:
        """Call when a tournament's match that has a seat for the bot begins, changes or ends.

        If the bot or its owner organises the tournament, rated matches are not held: otherwise
        one that the bot is losing could be got aborted.
        """
        self._is_own = is_own
        if self._lingering:
            self._lingering.cancel()
        if match.status in (WAITING, ACTIVE):
            self._tournament_matches.add(match.id)
            if not self.on_hold:
                self.on_hold, self._progress_at = True, time.monotonic()
        else:
            self._tournament_matches.discard(match.id)
        if not self._tournament_matches:
            self._lingering = asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._go_on)

    def hold(self, match: MatchState, seat: int) -> bool:
        """Call for each update while on hold. Returns whether it must be kept from the bot."""
        if timer := self.held.pop(match.id, None):
            timer.cancel()
        elif match.event.seat == seat:
            self._progress_at = time.monotonic()
        if match.to_move != seat or (self._is_own and match.setup.rated):
            return False
        seconds = _PART_TO_WAIT * (match.due_ms - self._cache.elapsed_ms(match)) / 1000
        match_id, version = match.id, match.version
        self.held[match_id] = asyncio.get_running_loop().call_later(
            seconds, lambda: self._tasks.spawn(self._abort(match_id, version))
        )
        return True

    def is_thinking(self) -> bool:
        """Whether the bot is still at work on turns that it got before the hold."""
        if not self.on_hold or time.monotonic() - self._progress_at > _HUNG_SECONDS:
            return False
        return any(
            not match.setup.tournament
            and match.id not in self.held
            and match.to_move == match.seat_of(self._player)
            for match in self._followed.values()
        )

    def close(self) -> None:
        for timer in filter(None, (self._lingering, *self.held.values())):
            timer.cancel()

    def _go_on(self) -> None:
        held, self.held, self.on_hold = self.held, {}, False
        for match_id, timer in held.items():
            timer.cancel()
            self._resume(self._followed[match_id])

    async def _abort(self, match_id: str, version: int) -> None:
        def decide(match: MatchState) -> Event | None:
            is_held = match.version == version and match_id in self.held
            return decisions.abort(match, pb.ABORT_REASON_CALLED_AWAY) if is_held else None

        with suppress(Refused):
            await self._referee.change(match_id, decide)
