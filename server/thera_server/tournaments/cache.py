"""A node's copies of tournaments. As with a match, the version check catches a stale one.

A log's first entry is the set-up. Each other is JSON: a list of events, each its name and fields.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TypeAlias, get_args

from thera.v1 import tournament_pb2 as pb
from thera.v1.error_pb2 import ERROR_REASON_TOURNAMENT_NOT_FOUND
from thera_contests import events
from thera_contests.events import Event, Status
from thera_contests.pairings import Pairing, Ruling, Stage
from thera_contests.tournament import Tournament
from thera_server.errors import LimitReached, Refused, StoreUnavailable, UnsupportedMatch
from thera_server.matches.setup import SeatVersion
from thera_server.store import keys
from thera_server.store.tournaments import Entry, Index, Obstacle, Position, TournamentLogs
from thera_server.tournaments import terms
from thera_server.tournaments.deadlines import Deadlines
from thera_server.tournaments.league.summary import league_message
from thera_server.tournaments.setup import TournamentSetup

_EVENTS = {kind.__name__: kind for kind in get_args(Event)}
_LINGER_SECONDS = 60.0
_LONGEST_HOLD_SECONDS = 0.005
_PAIRINGS_AT_ONCE = 250


class Overtaken(Exception):
    """Another node has added to the log first."""


class StoredTournament(Tournament):
    def __init__(self, tournament_id: str, first: Entry) -> None:
        self.id = tournament_id
        self.setup = TournamentSetup.unpack(first.text)
        super().__init__(self.setup.shape)
        self.first_entry = first
        self.created_ms = first.wall_ms
        self.ended_ms: int | None = None
        self.position = Position(1, first.mark)
        self.indexed = Position()
        self.fresh_starts = 0
        """How often it has been paused, resumed or ruled on. Each gives everyone a new grace."""
        self.unindexed: set[str] = set()
        """Players whose lists may be wrong about this tournament."""
        self.overruled: dict[str, Sequence[int]] = {}
        """The matches that rulings have set aside, each with any ranks that count in its place."""
        self.hand_ins = Deadlines(self)

    def take(self, entry: Entry, news: Sequence[Event] | None = None) -> None:
        rulings = len(self.rulings)
        for event in news or _unpack(entry.text):
            self.apply(event, entry.wall_ms)
            self.hand_ins.take(event, entry.wall_ms)
            if isinstance(event, events.Entered):
                self.unindexed.update(event.players)
            elif isinstance(event, events.Withdrew):
                self.unindexed.add(event.player)
            elif isinstance(event, events.Edited):
                message = terms.edited(self.setup.message, event.terms)
                self.setup = replace(self.setup, message=message)
            self.fresh_starts += isinstance(event, events.Changed | events.Reopened | events.Ruled)
        for ruling in self.rulings[rulings:]:
            for before in ruling.annulled:
                if before.was_played or before.stage is Stage.CALLED:
                    now = self.pairings.numbered(before.number)
                    self.overruled[self.match_id(before)] = _given(now)
        self.ended_ms = (self.ended_ms or entry.wall_ms) if self.over else None
        self.position = Position(self.position.length + 1, entry.mark)

    def is_due_to_start(self, now_ms: int) -> bool:
        start_ms = self.setup.start_ms
        return (
            len(self.entrants) >= self.shape.seats and start_ms is not None and start_ms <= now_ms
        )

    def match_id(self, pairing: Pairing) -> str:
        """Of its latest attempt. The players count, since a failover may undo a pairing."""
        seed = f"{self.setup.secret} {pairing.number} {pairing.attempt} {' '.join(pairing.players)}"
        return keys.match_id(seed.encode(), buckets=self.setup.buckets)

    def versions(self, pairing: Pairing) -> tuple[SeatVersion | None, ...]:
        """Those of its latest attempt, by seat. Empty if no handed-in bot plays in it."""
        if not any(pairing.versions):
            return ()
        return tuple(
            SeatVersion(number, self.digests[name, number]) if number else None
            for name, number in zip(pairing.players, pairing.versions, strict=True)
        )

    def summary(self) -> pb.Tournament:
        message = pb.Tournament(
            id=self.id,
            setup=self.setup.message,
            organiser=self.setup.organiser,
            status=pb.TournamentStatus.Value(f"TOURNAMENT_STATUS_{self.status.name}"),
            entrant_count=len(self.entrants),
            round=self.round,
            round_count=self.rounds or self.shape.round_count(len(self.entrants)),
            match_count=self.match_count,
            decided_count=self.decided,
        )
        if self.league:
            message.league.CopyFrom(league_message(self, self.league))
        message.create_time.FromMilliseconds(self.created_ms)
        if self.ended_ms is not None:
            message.end_time.FromMilliseconds(self.ended_ms)
        return message

    def index(self, players: set[str]) -> Index:
        due_ms = 0 if self.status is Status.RUNNING or self.called else None
        if self.status is Status.OPEN and len(self.entrants) >= self.shape.seats:
            due_ms = self.setup.start_ms
        if self.hand_ins.pending:
            due_ms = 0
        return Index(
            self.id,
            self.summary().SerializeToString(),
            self.setup.organiser,
            self.created_ms,
            self.ended_ms,
            due_ms,
            entered=players & self.entrants.keys(),
            left=players - self.entrants.keys(),
            ladder=self.setup.rule_set.ladder,
            overruled=self.overruled if self.setup.message.rated else {},
        )


Decide: TypeAlias = Callable[[StoredTournament], Awaitable[list[Event]]]


def _given(pairing: Pairing) -> Sequence[int]:
    """The ranks that a referee gave its match. One lost to a disqualification shows no skill."""
    result = pairing.result
    return result.ranks if result and pairing.was_played and not result.forfeits else ()


async def search(
    pairings: Iterable[Pairing], is_wanted: Callable[[Pairing], object], most: int | None = None
) -> list[Pairing]:
    """Call within `opened`. A league has so many pairings that this must let matches go on."""
    found = []
    for count, pairing in enumerate(pairings, 1):
        if is_wanted(pairing):
            found.append(pairing)
        if len(found) == most:
            break
        if count % _PAIRINGS_AT_ONCE == 0:
            await asyncio.sleep(0)
    return found


def pack_events(news: Sequence[Event]) -> bytes:
    return json.dumps([(type(e).__name__, *e) for e in news], separators=(",", ":")).encode()


def _unpack(text: bytes) -> list[Event]:
    """Fields that a later release adds are left out."""
    stored = ((_EVENTS[name], fields) for name, *fields in json.loads(text))
    return [kind(*fields[: len(kind._fields)]) for kind, fields in stored]


@dataclass(slots=True)
class _Copy:
    tournament: StoredTournament | None = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    used: float = 0.0


def _not_found() -> Refused:
    return Refused(ERROR_REASON_TOURNAMENT_NOT_FOUND, "There is no tournament with that id.")


class TournamentCache:
    def __init__(self, store: TournamentLogs) -> None:
        self._store = store
        self._copies: dict[str, _Copy] = {}

    async def create(self, tournament_id: str, setup: TournamentSetup, most_open: int) -> None:
        """Does nothing if there is a tournament with that id."""
        text, organiser = setup.pack(), setup.organiser
        outcome = await self._store.append(tournament_id, organiser, Position(), text, most_open)
        if outcome is Obstacle.LIMIT:
            raise LimitReached(
                f"A player may organise {most_open} tournaments at once (max_open_tournaments): "
                "finish or cancel one."
            )

    @asynccontextmanager
    async def opened(self, tournament_id: str) -> AsyncIterator[StoredTournament]:
        """The tournament as the store has it now. No other task changes it meanwhile."""
        if not keys.is_match_id(tournament_id):
            raise _not_found()
        copy = self._copies.setdefault(tournament_id, _Copy())
        copy.used = time.monotonic()
        async with copy.lock:
            await self._catch_up(tournament_id, copy)
            if copy.tournament is None:
                self._copies.pop(tournament_id, None)
                raise _not_found()
            yield copy.tournament

    async def change(
        self, tournament_id: str, decide: Decide
    ) -> tuple[StoredTournament, Ruling | None]:
        """Read, decide and commit, until no other event gets in between. Returns any new ruling."""
        while True:
            with suppress(Overtaken):
                async with self.opened(tournament_id) as tournament:
                    rulings = len(tournament.rulings)
                    await self.commit(tournament, await decide(tournament))
                    await self.index(tournament)
                    return tournament, next(iter(tournament.rulings[rulings:]), None)

    async def try_out(
        self, tournament_id: str, decide: Decide
    ) -> tuple[StoredTournament, Ruling | None]:
        """As `change`, but nothing is stored."""
        async with self.opened(tournament_id) as tournament:
            news = await decide(tournament)
            if not any(isinstance(event, events.Ruled) for event in news):
                return tournament, None
            trial = await self.with_events(tournament, news)
            return trial, trial.rulings[-1]

    async def with_events(
        self, tournament: StoredTournament, news: Sequence[Event]
    ) -> StoredTournament:
        """A copy, as the events would leave it. Call within `opened`."""
        log = await self._store.whole_log(tournament.id)
        await _take_all(tournament.id, copy := _Copy(), log[: tournament.position.length])
        if copy.tournament is None or copy.tournament.position != tournament.position:
            raise StoreUnavailable("The store has lost events of this tournament: try again.")
        for event in news:
            copy.tournament.apply(event)
        return copy.tournament

    async def commit(self, tournament: StoredTournament, news: Sequence[Event]) -> None:
        """Call within `opened`. Raises `Overtaken`."""
        if not news:
            return
        text, organiser = pack_events(news), tournament.setup.organiser
        entry = await self._store.append(tournament.id, organiser, tournament.position, text)
        if not isinstance(entry, Entry):
            raise Overtaken
        tournament.take(entry, news)

    async def index(self, tournament: StoredTournament) -> None:
        """Call within `opened`. If this fails, the tournament is still on the agenda."""
        if await self._store.index(tournament.index(tournament.unindexed), tournament.position):
            tournament.indexed = tournament.position
            tournament.unindexed.clear()

    async def forget_unused(self) -> None:
        oldest = time.monotonic() - _LINGER_SECONDS
        self._copies = {
            key: copy
            for key, copy in self._copies.items()
            if copy.used > oldest or copy.lock.locked()
        }

    async def _catch_up(self, tournament_id: str, copy: _Copy) -> None:
        more = True
        while more:
            known = copy.tournament.position if copy.tournament else Position()
            if (found := await self._store.read(tournament_id, known)) is None:
                copy.tournament = None
                continue
            entries, more = found
            await _take_all(tournament_id, copy, entries)


async def _take_all(tournament_id: str, copy: _Copy, entries: Sequence[Entry]) -> None:
    rested = time.monotonic()
    for entry in entries:
        _take(tournament_id, copy, entry)
        if time.monotonic() - rested > _LONGEST_HOLD_SECONDS:
            await asyncio.sleep(0)  # A long log must not hold up matches.
            rested = time.monotonic()


def _take(tournament_id: str, copy: _Copy, entry: Entry) -> None:
    tournament, copy.tournament = copy.tournament, None  # None is left if this fails halfway.
    try:
        if tournament is None:
            tournament = StoredTournament(tournament_id, entry)
        else:
            tournament.take(entry)
    except (ValueError, LookupError, TypeError):
        message = "The tournament's log is damaged, or was written by a newer Thera."
        raise UnsupportedMatch(message) from None
    copy.tournament = tournament
