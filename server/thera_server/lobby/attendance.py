"""The players who are online at this node, and the news of their matches."""

import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from thera.v1 import match_pb2 as pb
from thera.v1.error_pb2 import ERROR_REASON_STREAM_REPLACED
from thera_server.errors import Refused, StoreUnavailable
from thera_server.matches.listings import Listings, members
from thera_server.matches.table import ACTIVE, WAITING
from thera_server.players.streams import Stream
from thera_server.store import Store, presence
from thera_server.tasks import Batcher, Tasks, due

_AUDIT_EVERY_SECONDS = 5.0
_AUDITED_AT_ONCE = 4


class Agenda:
    """One stream's knowledge of a player's matches. News may come twice or late; it leaves once."""

    __slots__ = ("_changed", "_ended", "_ended_earlier", "_open", "games", "player", "stream")

    def __init__(
        self, stream: Stream, player: str, changed: Callable[[pb.Match, bool], None]
    ) -> None:
        """`changed` gets a match, and whether it was last reported as active."""
        self.stream = stream
        self.player = player
        self.games: Sequence[str] | None = None
        """What a Play stream accepts. None for other streams."""
        self._changed = changed
        self._open: dict[str, tuple[int, int]] = {}
        self._ended: dict[str, None] = {}
        self._ended_earlier: dict[str, None] = {}

    def notice(self, match: pb.Match) -> None:
        version, status = self._open.get(match.id, (0, 0))
        if match.version <= version or match.id in self._ended or match.id in self._ended_earlier:
            return
        if self.player not in members(match):
            if self._open.pop(match.id, None) is None:
                return
        elif match.status not in (WAITING, ACTIVE):
            self._open.pop(match.id, None)
            self._ended[match.id] = None
        elif status == ACTIVE:
            return
        else:
            self._open[match.id] = (match.version, match.status)
        self._changed(match, status == ACTIVE)

    def unsure_of(self, open_now: set[str]) -> set[str]:
        """The matches that may have changed unnoticed, given those that the directory has open."""
        active = {match_id for match_id, (_, status) in self._open.items() if status == ACTIVE}
        return (open_now | self._open.keys()) - (open_now & active)

    def age(self) -> None:
        """Forget matches that ended two calls ago: no news of them is still on its way."""
        self._ended, self._ended_earlier = {}, self._ended


@dataclass(slots=True)
class _Attendee:
    agendas: list[Agenda] = field(default_factory=list)
    bot: Agenda | None = None
    announced_bot: Agenda | None = None


def _replaced() -> Refused:
    return Refused(ERROR_REASON_STREAM_REPLACED, "this player has opened a newer Play stream")


class Attendance:
    def __init__(self, store: Store, tasks: Tasks, listings: Listings) -> None:
        self._store = store
        self._listings = listings
        self._announcements = Batcher(tasks, self._announce)
        self._reviews = Batcher(tasks, self._review)
        self.attendees: dict[str, _Attendee] = {}
        """By name in lower case."""
        self._audits: dict[str, float] = {}
        self._doubtful: set[str] = set()

    @asynccontextmanager
    async def attend(self, agenda: Agenda) -> AsyncIterator[None]:
        """Keep a player online. On entry the agenda has heard of all their open matches."""
        name = agenda.player.lower()
        attendee = self.attendees.setdefault(name, _Attendee())
        attendee.agendas.append(agenda)
        self._audits.setdefault(name, time.monotonic() + _AUDIT_EVERY_SECONDS)
        if agenda.games is not None:
            if attendee.bot:
                attendee.bot.stream.end(_replaced())
            attendee.bot = agenda
        try:
            await self._announcements.submit([name])
            await self._reviews.submit([name])
            yield
        finally:
            attendee.agendas.remove(agenda)
            if attendee.bot is agenda:
                attendee.bot = attendee.announced_bot = None
            if not attendee.agendas:
                del self.attendees[name], self._audits[name]
            self.announce(name)

    def announce(self, player: str) -> None:
        self._announcements.post([player.lower()])

    def notice(self, players: list[str], summary: bytes) -> None:
        if not summary:
            self._announcements.post(players)
            return
        match = pb.Match.FromString(summary)
        for name in players:
            if attendee := self.attendees.get(name):
                for agenda in attendee.agendas:
                    agenda.notice(match)

    def doubt(self, names: Iterable[str] | None = None) -> None:
        """Have these players, or all, announced and their matches read again soon."""
        self._doubtful.update(self.attendees if names is None else names)

    async def tend(self) -> None:
        """Announce and review doubtful players, and a few others in case a notice was lost."""
        for name in due(self._audits, _AUDITED_AT_ONCE):
            del self._audits[name]
            self._audits[name] = time.monotonic() + _AUDIT_EVERY_SECONDS
            self._doubtful.add(name)
            for agenda in self.attendees[name].agendas:
                agenda.age()
        names, self._doubtful = list(self._doubtful), set()
        try:
            await self._announcements.submit(names)
            await self._reviews.submit(names)
        except StoreUnavailable:
            self.doubt(names)
            raise

    async def _announce(self, names: list[str]) -> list[None]:
        attendees = {name: self.attendees.get(name, _Attendee()) for name in names}
        bots = [attendee.bot for attendee in attendees.values()]
        entries = [
            presence.Attendance(
                name,
                online=bool(each.agendas),
                games=each.bot.games if each.bot else None,
                new_stream=each.bot is not each.announced_bot,
            )
            for name, each in attendees.items()
        ]
        try:
            elsewhere = await self._store.presence.announce(entries)
        except StoreUnavailable:
            self.doubt(names)
            raise
        for attendee, bot, replaced in zip(attendees.values(), bots, elsewhere, strict=True):
            if bot and attendee.bot is bot:
                attendee.announced_bot = bot
                if replaced:
                    bot.stream.end(_replaced())
        return [None] * len(names)

    async def _review(self, names: list[str]) -> list[None]:
        present = [name for name in dict.fromkeys(names) if name in self.attendees]
        lists = await self._store.directory.open_matches(present) if present else []
        questions = [
            (agenda, agenda.unsure_of(open_now))
            for name, open_now in zip(present, lists, strict=True)
            for agenda in self.attendees.get(name, _Attendee()).agendas
        ]
        match_ids = list({match_id for _, unsure in questions for match_id in unsure})
        matches = dict(zip(match_ids, await self._listings.summaries(match_ids), strict=True))
        for agenda, unsure in questions:
            for match in filter(None, map(matches.get, unsure)):
                agenda.notice(match)
        return [None] * len(names)
