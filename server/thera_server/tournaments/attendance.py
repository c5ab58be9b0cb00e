"""Which entrants could play now, and for how long the others have been missed."""

import math
import time
from functools import lru_cache
from typing import NamedTuple

from thera.v1 import match_pb2
from thera.v1 import tournament_pb2 as pb
from thera_contests.causes import Cause
from thera_contests.director import Turnout
from thera_server.bots.terms import Terms
from thera_server.store.tournaments import Online, TournamentLogs
from thera_server.tournaments.cache import StoredTournament

_EVERY_SECONDS = 0.25
_OUTAGE_SECONDS = 2.0
"""A longer gap between two looks means that the server was not serving."""
_SETTLE_SECONDS = 3.0
"""For clients to reconnect after that."""


class Readiness(NamedTuple):
    kind: pb.Readiness.ValueType
    room: int = 0
    """For how many of the tournament's matches at once."""
    misfit: str = ""


OFFLINE, _PERSON = Readiness(pb.READINESS_OFFLINE), Readiness(pb.READINESS_PERSON, 1)
_WITHOUT_TERMS = {Online.NO: OFFLINE, Online.WITHOUT_PLAY: _PERSON}


async def look(store: TournamentLogs, tournament: StoredTournament) -> dict[str, Readiness]:
    setup, names = tournament.setup, list(tournament.entrants)
    challenge = match_pb2.Match(
        rules=setup.message.rules,
        seats=[match_pb2.Seat()] * setup.rules.seats,
        time_control=setup.message.time_control,
        rated=setup.message.rated,
        creator=setup.organiser,
    ).SerializeToString()
    return {
        name: _judge(found, challenge) if isinstance(found, bytes) else _WITHOUT_TERMS[found]
        for name, found in zip(names, await store.attendance(names), strict=True)
    }


@lru_cache(maxsize=1024)
def _judge(packed_terms: bytes, challenge: bytes) -> Readiness:
    terms = Terms.unpack(packed_terms)
    if terms.ignore_challenges:
        return _PERSON
    if misfit := terms.misfit(match := match_pb2.Match.FromString(challenge)):
        lacking = terms.is_lacking(match.rules.game)
        return Readiness(
            pb.READINESS_NODE_LACKS_GAME if lacking else pb.READINESS_MISFIT, 0, misfit
        )
    return Readiness(pb.READINESS_BOT, min(terms.max_matches, terms.max_matches_per_challenger))


class Attendance:
    """Kept only in memory: a node that takes over gives everyone the whole grace again."""

    def __init__(self, store: TournamentLogs, tournament: StoredTournament) -> None:
        self._store = store
        self._tournament = tournament
        self._grace = tournament.setup.message.grace_ms / 1000
        self._readiness: dict[str, Readiness] = {}
        self._missed: dict[str, float] = {}
        """Seconds for which each has been away with a match due."""
        self._unanswered: dict[str, float] = {}
        """Those who are online but let a challenge lapse, each with when to try them again."""
        self._tried_again: set[str] = set()
        self._looked = self._settled = -_OUTAGE_SECONDS

    async def refresh(self) -> None:
        entrants, before = self._tournament.entrants, self._readiness
        if time.monotonic() - self._looked < _EVERY_SECONDS and len(before) == len(entrants):
            return
        self._readiness = await look(self._store, self._tournament)
        now = time.monotonic()
        passed, self._looked = now - self._looked, now
        if passed > _OUTAGE_SECONDS:
            passed, self._settled = 0, now + _SETTLE_SECONDS
        self._missed = {
            name: self._missed.get(name, 0) + passed * bool(entrants[name].due)
            for name, readiness in self._readiness.items()
            if not readiness.room and readiness.kind != pb.READINESS_NODE_LACKS_GAME
        }
        self._unanswered = {
            name: until
            for name, until in self._unanswered.items()
            if now < until and self._readiness[name] == before[name]
        }

    def turnout(self, most: int, edition: str | None) -> Turnout:
        readiness = self._readiness
        room = {name: 0 if name in self._unanswered else readiness[name].room for name in readiness}
        absent = (name for name in readiness if not room[name])
        overdue = {name: self._cause(name) for name in absent if self.is_overdue(name)}
        bots = {name for name, each in readiness.items() if each.kind == pb.READINESS_BOT}
        return Turnout(room, most, overdue, bots, edition)

    def is_offline(self, name: str) -> bool:
        return self._readiness[name] == OFFLINE

    def _cause(self, absent: str) -> Cause:
        if absent in self._unanswered:
            return Cause.UNANSWERED
        return Cause.OFFLINE if self.is_offline(absent) else Cause.TERMS

    def is_overdue(self, name: str) -> bool:
        """Whether an absent entrant has had their grace."""
        if self._tournament.entrants[name].withdrawn:
            return True
        if self._readiness[name].kind == pb.READINESS_NODE_LACKS_GAME:
            return False
        waited = name in self._unanswered or self._missed.get(name, 0) >= self._grace
        return waited and self._looked >= self._settled

    def did_not_answer(self, name: str) -> None:
        """An entrant who lets a challenge lapse is challenged once more, after the grace.

        Without that limit, absent entrants whose graces overlap would keep their table waiting
        for ever, since they would never all be overdue at once.
        """
        if self._readiness[name].room and name not in self._unanswered:
            again = time.monotonic() + self._grace + _SETTLE_SECONDS
            self._unanswered[name] = math.inf if name in self._tried_again else again
            self._tried_again.add(name)

    def has_played(self, name: str, *, as_bot: bool) -> None:
        """A person who plays at a terminal seems to be offline meanwhile."""
        self._tried_again.discard(name)
        self._unanswered.pop(name, None)
        if not as_bot:
            self._missed.pop(name, None)

    def before_pairing(self) -> None:
        """Those who let the last round's challenges lapse are offered the next one's."""
        entrants = self._tournament.entrants
        self._unanswered = {n: until for n, until in self._unanswered.items() if entrants[n].due}
