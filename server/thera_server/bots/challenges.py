"""Answers challenges and keeps seeks for a bot, by its terms.

Room goes to the oldest challenges, and a bot gives up a waiting seat for an older one. So all bots
want the same matches, and two with room for one cannot wait for each other in different matches.
A tournament's challenges need no room: its driver makes only as many as the bot can play.
"""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from thera.v1 import match_pb2 as pb
from thera_server.bots.challenge_queue import Challenge, ChallengeQueue
from thera_server.bots.practice import Practice
from thera_server.bots.terms import Terms
from thera_server.errors import Refused
from thera_server.lobby.matchmaker import Matchmaker, Seek
from thera_server.matches import updates
from thera_server.matches.seating import Seating
from thera_server.matches.state import ACTIVE, WAITING, MatchState
from thera_server.tasks import Tasks

_LOOK_AGAIN_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 0.25
"""Planning goes on after this, since a join that starts a slow game can take seconds."""


@dataclass(eq=False)
class ChallengeResponder:
    _seating: Seating
    _matchmaker: Matchmaker
    _tasks: Tasks
    _player: str
    terms: Terms
    _report: Callable[[pb.Match], None]
    """Hears of each match that the responder changes, and passes it back to `notice`."""
    _practice: Practice
    _house: bool

    def __post_init__(self) -> None:
        self._active: dict[str, str] = {}
        """The creator of each match under way, but for tournaments' matches."""
        self._calls: dict[str, pb.Match] = {}
        """Tournaments' challenges that the bot has yet to answer."""
        self._challenges = ChallengeQueue(self._player, lambda match: self.terms.fit(match))
        self._changing: set[str] = set()
        """The matches that are being joined, left or declined."""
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

    def adopt(self, terms: Terms) -> None:
        self.terms = terms
        self._challenges.judge_again()
        self.review()

    def notice(self, match: pb.Match) -> None:
        player, seats = self._player, match.seats
        seated = any(seat.player == player for seat in seats)
        if match.status == ACTIVE and seated and not match.tournament_id:
            self._active[match.id] = match.creator
        else:
            self._active.pop(match.id, None)
        named = any(seat.reserved_for == player for seat in seats)
        if match.status != WAITING or not named or match.creator == player:
            self._challenges.remove(match.id)
            self._calls.pop(match.id, None)
        elif not match.tournament_id:
            self._challenges.put(match)
        # To decline would forfeit a tournament's match, for what is the host's mistake.
        elif seated or self.terms.is_lacking(match.rules.game):
            self._calls.pop(match.id, None)
        else:
            self._calls[match.id] = match
        self.review()

    def review(self) -> None:
        self._stale = True
        has_work = self._challenges or self._calls or self._seeks or self.terms.seeks_wanted
        if self._started and has_work and not self._working:
            self._working = True
            self._tasks.spawn(self._work())

    async def _work(self) -> None:
        try:
            while self._stale and self._started:
                self._stale = False
                if attempts := [self._begin(*each) for each in self._plan()]:
                    await asyncio.wait(attempts, timeout=_LONGEST_WAIT_SECONDS)
        finally:
            self._working = False
        if self._timer:
            self._timer.cancel()
        waiting = self._challenges or self._calls or self._practice.on_hold
        if self._started and (waiting or len(self.terms.seeks_wanted) > 1):
            self._timer = asyncio.get_running_loop().call_later(_LOOK_AGAIN_SECONDS, self.review)

    def _begin(self, match_id: str, change: Awaitable[MatchState]) -> asyncio.Task[None]:
        self._changing.add(match_id)
        return self._tasks.spawn(self._attempt(match_id, change))

    async def _attempt(self, match_id: str, change: Awaitable[MatchState]) -> None:
        # A refusal means that the match has changed. Its notice, or the timer, starts a new plan.
        try:
            with suppress(Refused):
                self._report(updates.summary(await change))
        finally:
            self._changing.remove(match_id)

    def _plan(self) -> list[tuple[str, Awaitable[MatchState]]]:
        terms, player, now = self.terms, self._player, time.monotonic()
        for seek in [seek for seek in self._seeks if seek.settled]:
            self._seeks.remove(seek)
            if seek.match:
                self._report(seek.match)
        room = 0 if self._practice.on_hold else max(0, terms.max_matches - len(self._active))
        if terms.ignore_challenges:
            self._keep_seeks(room, now)
            return []
        queue, seating = self._challenges, self._seating
        wanted = self._share_out(room)
        self._keep_seeks(room - len(wanted), now)
        unwanted = [each for each in queue.tried.values() if each.seated and each not in wanted]
        # A seat being left, or a seek being withdrawn, may still turn into a match.
        free = room - len(unwanted) - len(self._seeks) - sum(each.seated for each in wanted)
        unanswered = [each.match.id for each in wanted if not each.seated]
        free -= len(self._changing - {each.match.id for each in (*wanted, *unwanted)})
        if not self._house:
            del unanswered[max(0, free) :]
        fitting = [match_id for match_id, match in self._calls.items() if terms.fit(match)]
        due = [] if fitting and self._practice.is_thinking() else fitting
        changes = (
            (due, partial(seating.join, player, seat=None, any_number=True)),
            ([*queue.unwelcome, *self._calls.keys() - fitting], partial(seating.decline, player)),
            ([each.match.id for each in unwanted], partial(seating.leave, player)),
            (unanswered, partial(seating.join, player, seat=None, any_number=self._house)),
        )
        return [
            (match_id, change(match_id))
            for match_ids, change in changes
            for match_id in match_ids
            if match_id not in self._changing
        ]

    def _share_out(self, room: int) -> dict[Challenge, None]:
        """The challenges that get room, in order.

        A house bot that is full still takes one from each player who has no match with it. So
        matches that others have abandoned never keep a newcomer out.
        """
        wanted: dict[Challenge, None] = {}
        if not (room or self._house):
            return wanted
        shares = Counter(self._active.values())

        def left_for(challenger: str) -> int:
            most = self.terms.max_matches_per_challenger if len(wanted) < room else 1
            return most - shares[challenger]

        for challenge in self._challenges.by_priority(lambda name: min(room + 1, left_for(name))):
            if len(wanted) >= room and not self._house:
                break
            if left_for(challenger := challenge.match.creator) > 0:
                shares[challenger] += 1
                wanted[challenge] = None
        return wanted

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
