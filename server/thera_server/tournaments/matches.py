"""A tournament's matches under way: making them, and turning their ends into its events."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from thera.v1 import match_pb2 as pb
from thera.v1.error_pb2 import ERROR_REASON_MATCH_NOT_FOUND
from thera_contests.causes import Cause
from thera_contests.events import Decided, Event, PutOff, Shelved, Status
from thera_contests.tournament import Pairing
from thera_games.game import GameError
from thera_server.errors import Refused, StoreUnavailable
from thera_server.games.catalogue import Catalogue
from thera_server.games.messages import WITHDRAWALS
from thera_server.games.rule_sets import RuleSet
from thera_server.limits import Limits
from thera_server.matches import decisions, log_format, updates
from thera_server.matches.cache import Cache
from thera_server.matches.listings import Listings
from thera_server.matches.log_format import NO_SEAT
from thera_server.matches.referee import Referee
from thera_server.matches.state import ACTIVE, FINISHED, WAITING, MatchState
from thera_server.store import Store
from thera_server.tournaments.attendance import Attendance
from thera_server.tournaments.cache import StoredTournament

_AUDIT_SECONDS, _TROUBLED_AUDIT_SECONDS = 5.0, 0.25
_AUDITED_AT_ONCE = 16
_ATTEMPTS_OF_A_FAILING_GAME = 3


def run_of(rule_set: RuleSet, store: Store) -> str:
    """A game's edition on this run of this node: a restart may mend what no digest covers."""
    return f"{rule_set.edition} {store.node}"


@dataclass(slots=True)
class _Call:
    match_id: str
    audited: float = -_AUDIT_SECONDS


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
        """The matches of pairings that have just been called. An audit makes up for a failure."""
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
            if match.status == FINISHED and not self._gone(pairing):
                events.append(self._played(pairing, match))
            else:
                to_read.append(pairing)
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
        if self._step_in(pairing, match):
            try:
                match = await self._referee.change(
                    match_id, partial(self._step_in, pairing), any_time=True
                )
            except StoreUnavailable:
                raise
            except Refused:
                return None
        if not match.over:
            return None
        await self._listings.apply([(updates.summary(match), match.departed)])
        if match.status != FINISHED:
            return self._aborted(pairing, match)
        out = {event.seat for event in match.events() if event.kind in WITHDRAWALS}
        lost_touch = [seat for seat in self._gone(pairing) if seat in out]
        return self._played(pairing, updates.summary(match), lost_touch)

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

    def _played(self, pairing: Pairing, match: pb.Match, gone: Sequence[int] = ()) -> Event:
        for seat, name in enumerate(pairing.players):
            self._attendance.has_played(name, as_bot=seat in pairing.bots)
        forfeits = [(seat, Cause.DISCONNECTED) for seat in gone]
        return Decided(pairing.number, tuple(match.outcome.ranks), match.outcome.reason, forfeits)

    def _aborted(self, pairing: Pairing, match: MatchState) -> Event:
        reason, seat = match.event.value, match.event.seat
        if reason == pb.ABORT_REASON_NEVER_FILLED:
            for name, seated in zip(pairing.players, match.players, strict=True):
                if not seated:
                    self._attendance.did_not_answer(name)
        elif reason in (pb.ABORT_REASON_GAME_FAILED, pb.ABORT_REASON_RULES_CHANGED):
            if pairing.failures + 1 < _ATTEMPTS_OF_A_FAILING_GAME:
                return PutOff(pairing.number, game_failed=True)
            return Shelved(pairing.number, run_of(match.setup.rule_set, self._store))
        elif seat != NO_SEAT:
            if reason == pb.ABORT_REASON_NO_FIRST_ACTION:
                cause = Cause.DISCONNECTED if seat in self._gone(pairing) else Cause.NO_FIRST_ACTION
            else:
                cause = Cause.DECLINED
            others = dict.fromkeys(self._gone(pairing), Cause.OFFLINE)
            return Decided(pairing.number, (), "", sorted((others | {seat: cause}).items()))
        return PutOff(pairing.number)
