"""The players who are online at this node, and the news of their matches."""

import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from thera.v1 import match_pb2 as pb
from thera.v1.error_pb2 import ERROR_REASON_STREAM_REPLACED
from thera_server.errors import Refused, StoreUnavailable
from thera_server.matches.listings import members, read_summary
from thera_server.matches.state import ACTIVE, WAITING
from thera_server.players.streams import Stream
from thera_server.store import Store, online
from thera_server.tasks import Batcher, Tasks, due

_AUDIT_EVERY_SECONDS = 5.0
_AUDITED_AT_ONCE = 4


@dataclass(eq=False, slots=True)
class Subscription:
    """Tells one stream of each change to its player's matches, and drops repeated or late news."""

    stream: Stream
    player: str
    _changed: Callable[[pb.Match, bool], None]
    """Gets a match, and whether it was last reported as active."""
    offer: online.Offer | None = None
    """Only a Play stream has one."""
    _open: dict[str, tuple[int, int]] = field(default_factory=dict)
    _ended: dict[str, None] = field(default_factory=dict)
    _ended_earlier: dict[str, None] = field(default_factory=dict)

    def notice(self, match: pb.Match) -> None:
        match_id = match.id
        version, status = self._open.get(match_id, (0, 0))
        if match.version <= version or match_id in self._ended or match_id in self._ended_earlier:
            return
        if any(seat.version and seat.player == self.player for seat in match.seats):
            return  # Their handed-in bot plays it.
        if self.player not in members(match):
            if self._open.pop(match_id, None) is None:
                return
        elif match.status not in (WAITING, ACTIVE):
            self._open.pop(match_id, None)
            self._ended[match_id] = None
        elif status == ACTIVE:
            return
        else:
            self._open[match_id] = (match.version, match.status)
        self._changed(match, status == ACTIVE)

    def unsure_of(self, open_now: set[str]) -> set[str]:
        """The matches that may have changed unnoticed, given those that the directory has open."""
        active = {match_id for match_id, (_, status) in self._open.items() if status == ACTIVE}
        return (open_now | self._open.keys()) - (open_now & active)

    def age(self) -> None:
        """Forget matches that ended two calls ago: no news of them is still on its way."""
        self._ended, self._ended_earlier = {}, self._ended


@dataclass(slots=True)
class _PresentPlayer:
    subscriptions: list[Subscription] = field(default_factory=list)
    bot: Subscription | None = None
    announced_bot: Subscription | None = None


def _replaced() -> Refused:
    return Refused(ERROR_REASON_STREAM_REPLACED, "This player has opened a newer Play stream.")


class Presence:
    def __init__(self, store: Store, tasks: Tasks) -> None:
        self._store = store
        self._announcements: Batcher[str, None] = Batcher(tasks, self._announce)
        self._reviews: Batcher[str, None] = Batcher(tasks, self._review)
        self.players: dict[str, _PresentPlayer] = {}
        """By name in lower case."""
        self._audits: dict[str, float] = {}
        self._stale: set[str] = set()

    @asynccontextmanager
    async def keep_online(self, subscription: Subscription) -> AsyncIterator[None]:
        """Keep a player online. On entry the subscription has heard of all their open matches."""
        name = subscription.player.lower()
        present = self.players.setdefault(name, _PresentPlayer())
        present.subscriptions.append(subscription)
        self._audits.setdefault(name, time.monotonic() + _AUDIT_EVERY_SECONDS)
        if subscription.offer:
            if present.bot:
                present.bot.stream.end(_replaced())
            present.bot = subscription
        try:
            await self._announcements.submit([name])
            await self._reviews.submit([name])
            yield
        finally:
            present.subscriptions.remove(subscription)
            if present.bot is subscription:
                present.bot = present.announced_bot = None
            if not present.subscriptions:
                del self.players[name], self._audits[name]
            self._announcements.post([name])

    def change_offer(self, subscription: Subscription, offer: online.Offer) -> None:
        subscription.offer = offer
        self._announcements.post([subscription.player.lower()])

    def notice(self, players: list[str], summary: bytes) -> None:
        if summary:
            self.tell(players, pb.Match.FromString(summary))
        else:
            self._announcements.post(players)

    def tell(self, players: Iterable[str], match: pb.Match) -> None:
        for name in players:
            if present := self.players.get(name.lower()):
                for subscription in present.subscriptions:
                    subscription.notice(match)

    def mark_stale(self, names: Iterable[str] | None = None) -> None:
        """Have these players, or all, announced and their matches read again soon."""
        self._stale.update(self.players if names is None else names)

    async def refresh(self) -> None:
        """Announce and review stale players, and a few others in case a notice was lost."""
        for name in due(self._audits, _AUDITED_AT_ONCE):
            del self._audits[name]
            self._audits[name] = time.monotonic() + _AUDIT_EVERY_SECONDS
            self._stale.add(name)
            for subscription in self.players[name].subscriptions:
                subscription.age()
        names, self._stale = list(self._stale), set()
        try:
            await self._announcements.submit(names)
            await self._reviews.submit(names)
        except StoreUnavailable:
            self.mark_stale(names)
            raise

    async def _announce(self, names: list[str]) -> None:
        announced = {name: self.players.get(name, _PresentPlayer()) for name in names}
        bots = [present.bot for present in announced.values()]
        entries = [
            online.Announcement(
                name,
                online=bool(each.subscriptions),
                offer=each.bot.offer if each.bot else None,
                new_stream=each.bot is not each.announced_bot,
            )
            for name, each in announced.items()
        ]
        try:
            elsewhere = await self._store.online.announce(entries)
        except StoreUnavailable:
            self.mark_stale(names)
            raise
        for present, bot, replaced in zip(announced.values(), bots, elsewhere, strict=True):
            if bot and present.bot is bot:
                present.announced_bot = bot
                if replaced:
                    bot.stream.end(_replaced())

    async def _review(self, names: list[str]) -> None:
        here = [name for name in dict.fromkeys(names) if name in self.players]
        lists = await self._store.directory.open_matches(here) if here else []
        questions = [
            (subscription, subscription.unsure_of(open_now))
            for name, open_now in zip(here, lists, strict=True)
            for subscription in self.players.get(name, _PresentPlayer()).subscriptions
        ]
        match_ids = list({match_id for _, unsure in questions for match_id in unsure})
        stored = await self._store.directory.summaries(match_ids)
        matches = dict(zip(match_ids, map(read_summary, match_ids, stored), strict=True))
        for subscription, unsure in questions:
            for match in filter(None, map(matches.get, unsure)):
                subscription.notice(match)
