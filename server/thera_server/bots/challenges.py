"""Answers challenges and keeps seeks for a bot, by its terms.

Room goes to the oldest challenges, and a bot gives up a waiting seat for an older one. So all bots
want the same matches, and two with room for one cannot wait for each other in different matches.
"""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from thera.v1 import match_pb2 as pb
from thera_server.bots.terms import Terms
from thera_server.errors import Refused
from thera_server.lobby.matchmaker import Matchmaker, Seek
from thera_server.matches import updates
from thera_server.matches.seating import Seating
from thera_server.matches.state import ACTIVE, WAITING, MatchState
from thera_server.tasks import Tasks

_LONGEST_WAIT_SECONDS = 5.0
"""After this, a seat in a match that does not fill goes to any other challenge that needs it."""
_LOOK_AGAIN_SECONDS = 1.0


@dataclass(slots=True)
class _Challenge:
    match: pb.Match
    created_ms: int
    seated: bool = False
    last_missing: bool = False
    """Whether the match starts as soon as this bot sits down."""
    first_seated: float | None = None

    def priority(self, now: float) -> tuple[bool, int, str]:
        stalled = self.first_seated is not None and now - self.first_seated > _LONGEST_WAIT_SECONDS
        return stalled and not self.last_missing, self.created_ms, self.match.id


class ChallengeResponder:
    def __init__(
        self,
        seating: Seating,
        matchmaker: Matchmaker,
        tasks: Tasks,
        player: str,
        terms: Terms,
        report: Callable[[pb.Match], None],
    ) -> None:
        """`report` hears of what the responder changes, and passes it back to `notice`."""
        self.terms = terms
        self._player = player
        self._seating = seating
        self._matchmaker = matchmaker
        self._tasks = tasks
        self._report = report
        self._active: dict[str, str] = {}
        """The creator of each match under way."""
        self._challenges: dict[str, _Challenge] = {}
        self._seeks: list[Seek] = []
        self._started = self._working = self._stale = False
        self._timer: asyncio.TimerHandle | None = None

    def start(self) -> None:
        self._started = True
        self.review()

    def stop(self) -> None:
        self._started = False
        if self._timer:
            self._timer.cancel()
        for seek in self._seeks:
            self._matchmaker.withdraw(seek)

    def notice(self, match: pb.Match) -> None:
        player, seats = self._player, match.seats
        seated = any(seat.player == player for seat in seats)
        if match.status == ACTIVE and seated:
            self._active[match.id] = match.creator
        else:
            self._active.pop(match.id, None)
        named = any(seat.reserved_for == player for seat in seats)
        if match.status == WAITING and named and match.creator != player:
            new = _Challenge(match, match.create_time.ToMilliseconds())
            challenge = self._challenges.setdefault(match.id, new)
            challenge.match, challenge.seated = match, seated
            challenge.last_missing = not seated and sum(not seat.player for seat in seats) == 1
            if seated and challenge.first_seated is None:
                challenge.first_seated = time.monotonic()
        else:
            self._challenges.pop(match.id, None)
        self.review()

    def review(self) -> None:
        self._stale = True
        has_work = self._challenges or self._seeks or self.terms.seeks_wanted
        if self._started and has_work and not self._working:
            self._working = True
            self._tasks.spawn(self._work())

    async def _work(self) -> None:
        try:
            while self._stale and self._started:
                self._stale = False
                await asyncio.gather(*map(self._attempt, self._plan()))
        finally:
            self._working = False
        if self._timer:
            self._timer.cancel()
        if self._started and (self._challenges or len(self.terms.seeks_wanted) > 1):
            self._timer = asyncio.get_running_loop().call_later(_LOOK_AGAIN_SECONDS, self.review)

    async def _attempt(self, change: Awaitable[MatchState]) -> None:
        # News of whatever got in between is on its way; failing that, the timer is.
        with suppress(Refused):
            self._report(updates.summary(await change))

    def _plan(self) -> list[Awaitable[MatchState]]:
        terms, player, now = self.terms, self._player, time.monotonic()
        for seek in [seek for seek in self._seeks if seek.settled]:
            self._seeks.remove(seek)
            if seek.match:
                self._report(seek.match)
        challenges = [] if terms.ignore_challenges else list(self._challenges.values())
        welcome: list[_Challenge] = []
        changes: list[Awaitable[MatchState]] = []
        for challenge in challenges:
            if challenge.seated or terms.fit(challenge.match):
                welcome.append(challenge)
            else:
                changes.append(self._seating.decline(player, challenge.match.id))
        welcome.sort(key=lambda challenge: challenge.priority(now))
        room = max(0, terms.max_matches - len(self._active))
        wanted, unwanted = self._share_out(room, welcome)
        self._keep_seeks(room - len(wanted), now)
        changes += [self._seating.leave(player, each.match.id) for each in unwanted]
        # A seat being left, or a seek being withdrawn, may still turn into a match.
        free = room - len(unwanted) - len(self._seeks) - sum(each.seated for each in wanted)
        unanswered = [each for each in wanted if not each.seated][: max(0, free)]
        return changes + [self._seating.join(player, each.match.id, None) for each in unanswered]

    def _share_out(
        self, room: int, challenges: list[_Challenge]
    ) -> tuple[list[_Challenge], list[_Challenge]]:
        """The challenges that get room, and the others in which the bot has a seat."""
        wanted: list[_Challenge] = []
        unwanted, most = [], self.terms.max_matches_per_challenger
        shares = Counter(self._active.values() if most < self.terms.max_matches else ())
        for challenge in challenges:
            if len(wanted) < room and shares[challenge.match.creator] < most:
                shares[challenge.match.creator] += 1
                wanted.append(challenge)
            elif challenge.seated:
                unwanted.append(challenge)
        return wanted, unwanted

    def _keep_seeks(self, room: int, now: float) -> None:
        """Each seek holds room for a match. With more seeks wanted than room, they take turns."""
        seeks_wanted = self.terms.seeks_wanted
        for place, seek in enumerate(self._seeks):
            turn_over = len(seeks_wanted) > room and now - seek.since > random.uniform(2, 6)
            if place >= room or seek.wanted not in seeks_wanted or turn_over:
                self._matchmaker.withdraw(seek)
        unsought = [
            wanted for wanted in seeks_wanted if all(seek.wanted != wanted for seek in self._seeks)
        ]
        for wanted in random.sample(unsought, max(0, min(len(unsought), room - len(self._seeks)))):
            self._seeks.append(seek := Seek(self._player, wanted, self.review))
            self._matchmaker.enter(seek)
