"""Which entrants could play now, and for how long the others have been missed."""

import time
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from thera.v1 import match_pb2
from thera.v1 import tournament_pb2 as pb
from thera_contests.causes import Cause
from thera_contests.director import Turnout
from thera_games.match_request import Clock
from thera_server.bots.pace import Conduct, kind_of_match
from thera_server.bots.terms import Terms
from thera_server.store import Store
from thera_server.store.tournaments import Online
from thera_server.tournaments.cache import StoredTournament

_EVERY_SECONDS = 0.25
_OUTAGE_SECONDS = 2.0
"""A longer gap between two looks means that the server was not serving."""
_SETTLE_SECONDS = 3.0
"""For clients to reconnect after that."""
_FROZEN_SECONDS = 45.0
"""By then, gRPC's keepalive has ended a connection whose other end is dead."""


class Readiness(NamedTuple):
    kind: pb.Readiness.ValueType
    room: int = 0
    """For how many of the tournament's matches at once."""
    misfit: str = ""
    conduct: Conduct = Conduct()


OFFLINE, _PERSON = Readiness(pb.READINESS_OFFLINE), Readiness(pb.READINESS_PERSON, 1)
_WITHOUT_TERMS = {Online.NO: OFFLINE, Online.WITHOUT_PLAY: _PERSON}


async def look(store: Store, tournament: StoredTournament) -> dict[str, Readiness]:
    """Of the entrants who must be online. Where bots are handed in, only house bots must."""
    setup, names = tournament.setup, list(tournament.entrants)
    if setup.has_hand_ins:
        others = await store.players.by_name(
            [n for n in names if not tournament.entrants[n].version]
        )
        names = [account.name for account in others if account and account.house]
    challenge = match_pb2.Match(
        rules=setup.message.rules,
        seats=[match_pb2.Seat()] * setup.rules.seats,
        time_control=setup.message.time_control,
        rated=setup.message.rated,
        creator=setup.organiser,
    ).SerializeToString()
    kind = kind_of_match(setup.rules, Clock.of(setup.message.time_control))
    return {
        name: _judge(found, challenge, kind) if isinstance(found, bytes) else _WITHOUT_TERMS[found]
        for name, found in zip(names, await store.tournaments.attendance(names), strict=True)
    }


@lru_cache(maxsize=1024)
def _judge(packed_terms: bytes, challenge: bytes, kind: str) -> Readiness:
    terms, conduct = Terms.unpack(packed_terms), Conduct.unpack(packed_terms)
    if terms.ignore_challenges:
        return _PERSON
    if misfit := terms.misfit(match := match_pb2.Match.FromString(challenge)):
        lacking = terms.is_lacking(match.rules.game)
        return Readiness(
            pb.READINESS_NODE_LACKS_GAME if lacking else pb.READINESS_MISFIT, 0, misfit, conduct
        )
    paced = terms.max_matches if conduct.house else conduct.room.get(kind, 1)
    return Readiness(pb.READINESS_BOT, min(paced, terms.max_matches_per_challenger), "", conduct)


class Attendance:
    """Kept only in memory: a node that takes over gives everyone the whole grace again."""

    def __init__(self, store: Store, tournament: StoredTournament) -> None:
        self._store = store
        self._tournament = tournament
        self._grace = tournament.setup.message.grace_ms / 1000
        self._readiness: dict[str, Readiness] = {}
        self._entrants = 0
        self._missed: dict[str, float] = {}
        """Seconds for which each has been away with a match due."""
        self._frozen: dict[str, float] = {}
        """Bots that seem to be online but have stopped answering, each with when to try again."""
        self.house_bots: set[str] = set()
        self._looked = self._settled = -_OUTAGE_SECONDS

    async def refresh(self) -> None:
        entrants, before = self._tournament.entrants, self._readiness
        if time.monotonic() - self._looked < _EVERY_SECONDS and self._entrants == len(entrants):
            return
        self._readiness = await look(self._store, self._tournament)
        self._entrants = len(entrants)
        self.house_bots = {name for name, each in self._readiness.items() if each.conduct.house}
        absent = [
            name
            for name, each in self._readiness.items()
            if not each.room and each.kind != pb.READINESS_NODE_LACKS_GAME
        ]
        elsewhere = await self._store.bookings.elsewhere(self._tournament.id, absent)
        now = time.monotonic()
        passed, self._looked = now - self._looked, now
        if passed > _OUTAGE_SECONDS:
            passed, self._settled = 0, now + _SETTLE_SECONDS
        self._missed = {
            name: self._missed.get(name, 0) + passed * bool(entrants[name].due)
            for name in absent
            if name not in elsewhere
        }
        self._frozen = {
            name: until
            for name, until in self._frozen.items()
            if now < until and self._readiness[name] == before[name]
        }

    def turnout(self, most: int, edition: str | None, busy: Collection[str]) -> Turnout:
        """Those who are `busy` in another tournament have no room, but are not absent."""
        readiness, resting = self._readiness, {*busy, *self._frozen}
        room = {name: 0 if name in resting else readiness[name].room for name in readiness}
        absent = (name for name in readiness if not readiness[name].room)
        overdue = {name: self._cause(name) for name in absent if self.is_overdue(name)}
        bots = {name for name, each in readiness.items() if each.kind == pb.READINESS_BOT}
        return Turnout(room, most, overdue, bots, edition)

    def is_offline(self, name: str) -> bool:
        return self._readiness[name] == OFFLINE

    def _cause(self, absent: str) -> Cause:
        return Cause.OFFLINE if self.is_offline(absent) else Cause.TERMS

    def is_overdue(self, name: str) -> bool:
        """Whether an absent entrant has had their grace."""
        if self._tournament.entrants[name].withdrawn:
            return True
        if self._readiness[name].kind == pb.READINESS_NODE_LACKS_GAME:
            return False
        return self._missed.get(name, 0) >= self._grace and self._looked >= self._settled

    def was_heard_after(self, name: str, match_id: str) -> bool:
        """Whether a bot that ran out of time in that match has shown since that it is there."""
        return match_id in self._readiness[name].conduct.heard_after

    def has_frozen(self, name: str) -> None:
        """It gets no match until it stirs, or its connection has had the time to fail."""
        self._frozen[name] = time.monotonic() + _FROZEN_SECONDS

    def has_played_in_person(self, name: str) -> None:
        """A person who plays at a terminal seems to be offline meanwhile."""
        self._missed.pop(name, None)
