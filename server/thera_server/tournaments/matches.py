"""A tournament's matches under way: making them, and turning their ends into its events."""

import asyncio
import time
from dataclasses import dataclass, replace
from functools import partial

from thera.v1 import match_pb2 as pb
from thera.v1.error_pb2 import ERROR_REASON_MATCH_NOT_FOUND
from thera_contests.causes import Cause
from thera_contests.events import Decided, Event, PutOff, Shelved, Status
from thera_contests.pairings import Pairing
from thera_games.game import GameError
from thera_server.errors import Refused, StoreUnavailable
from thera_server.games.catalogue import Catalogue
from thera_server.games.rule_sets import RuleSet
from thera_server.limits import Limits
from thera_server.matches import decisions, log_format, updates
from thera_server.matches.cache import Cache
from thera_server.matches.listings import Listings
from thera_server.matches.log_format import NO_SEAT
from thera_server.matches.referee import Referee
from thera_server.matches.state import ACTIVE, FINISHED, WAITING, MatchState
from thera_server.store import Store
from thera_server.store.submissions.work import ATTEMPTS, Work
from thera_server.tournaments.attendance import Attendance
from thera_server.tournaments.cache import StoredTournament

_AUDIT_SECONDS, _TROUBLED_AUDIT_SECONDS = 5.0, 0.25
_AUDITED_AT_ONCE = 16
_ATTEMPTS_OF_A_FAILING_GAME = 3
_SILENCE_SECONDS = 5.0
"""A bot that sends nothing for so long after its time has run out counts as frozen."""


def run_of(rule_set: RuleSet, store: Store) -> str:
    """A game's edition on this run of this node: a restart may mend what no digest covers."""
    return f"{rule_set.edition} {store.node}"


@dataclass(slots=True)
class _Call:
    match_id: str
    audited: float = -_AUDIT_SECONDS
    silent_since: float | None = None


class TournamentMatches:
    def __init__(
        self,
        store: Store,
        limits: Limits,
        catalogue: Catalogue,
        cache: Cache,
        referee: Referee,
        listings: Listings,
        tournament: StoredTournament,
        attendance: Attendance,
    ) -> None:
        self._store = store
        self._limits = limits
        self._catalogue = catalogue
        self._cache = cache
        self._referee = referee
        self._listings = listings
        self._tournament = tournament
        self._attendance = attendance
        self._calls: dict[tuple[Pairing, int], _Call] = {}

    async def create(self, pairings: list[Pairing]) -> None:
        """The matches of pairings that have just been called. An audit makes up for a failure.

        One with handed-in bots is only queued, and begins when a runner takes it.
        """
        await asyncio.gather(*map(self._create, pairings))

    async def results(self) -> list[Event]:
        """What has become of the matches.

        The directory tells which have ended. A failover can part it from the logs, so each match
        is also read now and then.
        """
        tournament, now = self._tournament, time.monotonic()
        self._calls = {
            (each, each.attempt): self._calls.get((each, each.attempt))
            or _Call(tournament.match_id(each))
            for each in tournament.called.values()
        }
        pairings = {call.match_id: pairing for (pairing, _), call in self._calls.items()}
        events: list[Event] = []
        to_read = []
        for summary in await self._store.tournaments.ended_matches(list(pairings)):
            match = pb.Match.FromString(summary)
            pairing = pairings.pop(match.id)
            if match.status != FINISHED:
                to_read.append(pairing)
            elif result := self._played(pairing, match):
                events.append(result)
        for (pairing, _), call in self._calls.items():
            waited = now - call.audited
            if call.match_id not in pairings or waited < _TROUBLED_AUDIT_SECONDS:
                continue
            due = waited > _AUDIT_SECONDS or self._unwanted(pairing) or self._gone(pairing)
            if due and len(to_read) < _AUDITED_AT_ONCE:
                call.audited = now
                to_read.append(pairing)
        return events + [each for each in await asyncio.gather(*map(self._read, to_read)) if each]

    async def _create(self, pairing: Pairing) -> None:
        tournament = self._tournament
        match_id = tournament.match_id(pairing)
        rule_set, fault = tournament.setup.rule_set, None
        try:
            rule_set = await tournament.setup.rules_today(self._catalogue)
            deal = await tournament.setup.deal(self._catalogue, rule_set, pairing)
        except GameError as error:
            deal, fault = {}, error
        setup = tournament.setup.of_match(tournament.id, pairing, rule_set, deal, self._limits)
        setup = replace(setup, versions=tournament.versions(pairing))
        if setup.versions and not (fault or self._unwanted(pairing)):
            memory_bytes = tournament.setup.message.hand_in.memory_bytes
            work = Work(tournament.id, memory_bytes, match_id, setup.pack().hex())
            await self._store.work.add(work)
        else:
            await self._referee.create(match_id, setup, fault)
        self._calls[pairing, pairing.attempt] = _Call(match_id, time.monotonic())

    def _gone(self, pairing: Pairing) -> list[int]:
        """The seats of bots that have gone offline. A person can play without being online."""
        return [seat for seat in pairing.bots if self._attendance.is_offline(pairing.players[seat])]

    def _unwanted(self, pairing: Pairing) -> bool:
        tournament = self._tournament
        withdrawn = any(tournament.entrants[name].withdrawn for name in pairing.players)
        return withdrawn or tournament.status is not Status.RUNNING

    async def _read(self, pairing: Pairing) -> Event | None:
        match_id = self._tournament.match_id(pairing)
        try:
            match = await self._cache.fresh(match_id)
        except Refused as error:
            if error.reason != ERROR_REASON_MATCH_NOT_FOUND:
                raise
            # A log that the directory knows of has been lost, and its id is spent.
            if any(await self._listings.summaries([match_id])):
                return PutOff(pairing.number)
            await self._create(pairing)
            return None
        step_in = partial(self._step_in, pairing)
        if reason := await self._why_no_runner(match):
            await self._store.work.drop(match_id)
            step_in = partial(decisions.abort, reason=reason)
        if step_in(match):
            try:
                match = await self._referee.change(match_id, step_in, any_time=True)
            except StoreUnavailable:
                raise
            except Refused:
                return None
        if not match.over:
            return None
        await self._listings.apply([(updates.summary(match), match.departed)])
        if match.status != FINISHED:
            return self._aborted(pairing, match)
        return self._played(pairing, updates.summary(match))

    async def _why_no_runner(self, match: MatchState) -> int:
        """The reason to abort a match of handed-in bots that no runner has, or else zero."""
        if match.over or not match.setup.versions:
            return 0
        if not match.setup.request:  # It was made with no lease, so that no runner can begin it.
            return pb.ABORT_REASON_CANCELLED
        return 0 if await self._store.work.is_leased(match.id) else pb.ABORT_REASON_RUNNER_LOST

    def _step_in(self, pairing: Pairing, match: MatchState) -> log_format.Event | None:
        """Takes back a challenge that is in vain, and times out a bot that has had its grace."""
        gone = self._gone(pairing)
        if match.status == WAITING and (gone or self._unwanted(pairing)):
            return decisions.abort(match, pb.ABORT_REASON_CANCELLED)
        paused = self._tournament.status is Status.PAUSED
        if match.status == ACTIVE and match.to_move in gone and not paused:
            assert match.to_move is not None
            if self._attendance.is_overdue(pairing.players[match.to_move]):
                return decisions.expiry(match)
        return None

    def _played(self, pairing: Pairing, match: pb.Match) -> Event | None:
        """None while it is not yet clear why a bot ran out of time."""
        forfeits = []
        for seat, name in enumerate(pairing.players):
            if seat not in pairing.bots:
                self._attendance.has_played_in_person(name)
            if logged := match.seats[seat].cause:
                if (cause := self._true_cause(pairing, seat, Cause(logged))) is None:
                    return None
                forfeits.append((seat, cause))
        return Decided(pairing.number, tuple(match.outcome.ranks), match.outcome.reason, forfeits)

    def _true_cause(self, pairing: Pairing, seat: int, logged: Cause) -> Cause | None:
        """A bot that ran out of time was slow if it is heard from afterwards. None until then."""
        name, call = pairing.players[seat], self._calls[pairing, pairing.attempt]
        is_late_bot = seat in pairing.bots and logged in (Cause.SLOW, Cause.NO_FIRST_ACTION)
        if not is_late_bot or self._attendance.was_heard_after(name, call.match_id):
            return logged
        if self._attendance.is_offline(name):
            return Cause.DISCONNECTED
        call.silent_since = call.silent_since or time.monotonic()
        if time.monotonic() - call.silent_since < _SILENCE_SECONDS:
            return None
        self._attendance.has_frozen(name)
        return Cause.FROZEN

    def _aborted(self, pairing: Pairing, match: MatchState) -> Event | None:
        reason, seat = match.event.value, match.event.seat
        causes: dict[int, Cause] = {}
        if reason == pb.ABORT_REASON_NEVER_FILLED:
            # The server seats a bot, so only a person can be at fault.
            unseated = (n for n, name in enumerate(match.players) if not name)
            causes = {n: Cause.UNANSWERED for n in unseated if n not in pairing.bots}
        elif reason in (pb.ABORT_REASON_GAME_FAILED, pb.ABORT_REASON_RULES_CHANGED):
            if pairing.failures + 1 < _ATTEMPTS_OF_A_FAILING_GAME:
                return PutOff(pairing.number, game_failed=True)
            return Shelved(pairing.number, run_of(match.setup.rule_set, self._store))
        elif reason == pb.ABORT_REASON_RUNNER_LOST:
            if pairing.failures + 1 < ATTEMPTS:
                return PutOff(pairing.number, game_failed=True)
            return Shelved(pairing.number, run_of(match.setup.rule_set, self._store), True)
        elif reason == pb.ABORT_REASON_NO_FIRST_ACTION:
            if (cause := self._true_cause(pairing, seat, Cause.NO_FIRST_ACTION)) is None:
                return None
            causes = {seat: cause}
        elif seat != NO_SEAT:
            causes = {seat: Cause.DECLINED}
        if not causes:
            return PutOff(pairing.number)
        others = dict.fromkeys(self._gone(pairing), Cause.OFFLINE)
        return Decided(pairing.number, (), "", sorted((others | causes).items()))
