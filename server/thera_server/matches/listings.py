"""Carries changes from matches to the directory, and reads its lists.

The commit of a change also puts it in its bucket's outbox. Its node lists it at once; if that node
dies first, another finds the entry. Listing is idempotent, so a rated match counts exactly once.
"""

import asyncio
import logging
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from google.protobuf.message import DecodeError

from thera.v1 import match_pb2 as pb
from thera_games import endings
from thera_server.errors import BadRequest
from thera_server.games.rule_sets import read_built_in
from thera_server.matches.ratings import Rating, display_rating, rate
from thera_server.matches.state import FINISHED
from thera_server.store import Store
from thera_server.store.directory import Listing, RatingChange
from thera_server.tasks import Batcher, Tasks

log = logging.getLogger(__name__)

_PAGE_TOKEN = re.compile(r"([0-9a-f]{11}:[0-9a-z]{14})?")
_MOST_ROUNDS = 20
_RETIRED_AT_ONCE = 200
_RATING_POLLS, _RATING_POLL_SECONDS = 100, 0.05


class _Change(NamedTuple):
    match: pb.Match
    departed: Sequence[str]
    outbox_entry: int
    done: asyncio.Event
    """Shared by all the changes of its batch."""


def engaged(match: pb.Match) -> set[str]:
    return _engaged_and_named(match)[0]


def members(match: pb.Match) -> set[str]:
    return set.union(*_engaged_and_named(match))


def _engaged_and_named(match: pb.Match) -> tuple[set[str], set[str]]:
    taking_part, named, seats = {match.creator}, set(), match.seats[:]
    if match.invite_only and any(seat.version for seat in seats):  # A trial is its author's alone.
        return {seat.player for seat in seats if seat.version}, set()
    for seat in seats:
        taking_part.add(seat.player)
        named.add(seat.reserved_for)
    taking_part.discard("")
    named.discard("")
    return taking_part, named


def listing(match: pb.Match, departed: Sequence[str] = (), *, rated: bool = True) -> Listing:
    """Without `rated`, the match is left off its ladder."""
    taking_part, named = _engaged_and_named(match)
    counts = rated and match.rated and match.status == FINISHED
    return Listing(
        match.id,
        match.version,
        match.SerializeToString(),
        match.create_time.ToMilliseconds(),
        match.end_time.ToMilliseconds() if match.HasField("end_time") else None,
        match.rules.game,
        match.status,
        public=not match.invite_only,
        engaged=taking_part,
        invited=named - taking_part,
        departed=set(departed) - named - taking_part if departed else (),
        ladder=_ladder(match) if counts else None,
        rules=match.rules.SerializeToString() if counts else b"",
    )


def _ladder(match: pb.Match) -> str:
    return match.ladder_name or read_built_in(match.rules).ladder


def read_summary(match_id: str, stored: bytes | None) -> pb.Match | None:
    try:
        return pb.Match.FromString(stored) if stored else None
    except DecodeError:
        log.error("A match's summary is damaged, and is passed over", extra={"match_id": match_id})
        return None


class Listings:
    def __init__(
        self, store: Store, tasks: Tasks, tell: Callable[[Iterable[str], pb.Match], None]
    ) -> None:
        """`tell` passes a change to this node's players. Other nodes get a notice from Redis."""
        self._tell = tell
        self._store = store
        self._directory = store.directory
        self._changes: Batcher[_Change, None] = Batcher(tasks, self._flush)
        self._pending: dict[str, _Change] = {}
        self._next_done = asyncio.Event()

    def publish(self, match: pb.Match, departed: Sequence[str], outbox_entry: int) -> None:
        self._pending[match.id] = change = _Change(match, departed, outbox_entry, self._next_done)
        self._changes.post([change])

    async def caught_up(self, match_id: str) -> None:
        """Wait for what this node has published of a match. If that fails, the outbox has it."""
        if change := self._pending.get(match_id):
            await change.done.wait()

    async def apply(self, matches: Sequence[tuple[pb.Match, Sequence[str]]]) -> None:
        """List matches, each with those who have left it. Rated ones count in the order given."""
        await self._apply([(match, listing(match, departed)) for match, departed in matches])

    async def apply_history(self, batches: Iterable[Iterable[pb.Match]]) -> None:
        """As `apply` for each batch in turn, but one is rated while Redis stores the one before."""

        async def store(entries: list[tuple[pb.Match, Listing]]) -> None:
            done = await self._directory.update([entry for _, entry in entries])
            if refused := [each for each, listed in zip(entries, done, strict=True) if not listed]:
                await self._apply(refused)

        async def prepare(batch: Iterable[pb.Match]) -> list[tuple[pb.Match, Listing]]:
            await asyncio.sleep(0)  # The batch before this one must be sent first.
            entries = [(match, listing(match)) for match in batch]
            await self._rate(entries, stored)
            return entries

        stored: dict[tuple[str, str], str] = {}
        entries: list[tuple[pb.Match, Listing]] = []
        for batch in batches:
            _, entries = await asyncio.gather(store(entries), prepare(batch))
        await store(entries)

    async def summaries(self, match_ids: Sequence[str]) -> list[pb.Match | None]:
        found = await self._directory.summaries(match_ids)
        return list(map(read_summary, match_ids, found))

    async def ending(self, match: pb.Match) -> pb.Ending:
        """For a match that is over. It waits for the ratings, which any node may be working out."""
        ending = pb.Ending(sentence=endings.sentence(match))
        if not (match.rated and match.status == FINISHED):
            return ending
        await self.caught_up(match.id)
        for _ in range(_RATING_POLLS):
            (listed,) = await self.summaries([match.id])
            if listed and listed.HasField("end_time"):
                break
            await asyncio.sleep(_RATING_POLL_SECONDS)
        changes = await self._directory.rating_changes(match.id)
        for seat, (before, after) in zip(match.seats, changes, strict=False):
            ending.rating_changes.add(
                player=seat.player,
                before=before,
                after=after,
                display_before=display_rating(before),
                display_after=display_rating(after),
            )
        return ending

    async def page(
        self, viewer: str | None, player: str | None, game: str, status: int, token: str, size: int
    ) -> tuple[list[pb.Match], str]:
        """Matches that the viewer may see, newest first, and the token of the next page."""
        if not _PAGE_TOKEN.fullmatch(token):
            raise BadRequest(
                "That page_token is not from a list of matches: start again without one."
            )

        def is_wanted(match: pb.Match) -> bool:
            if match.invite_only:
                names = {name.lower() for name in members(match)}
                if not (viewer and {viewer.lower(), (player or viewer).lower()} <= names):
                    return False
            return game in ("", match.rules.game) and status in (0, match.status)

        found: list[pb.Match] = []
        for _round in range(_MOST_ROUNDS):
            entries = await self._directory.page(viewer, player, game, status, token, size + 1)
            matches = await self.summaries([match_id for _, match_id in entries])
            for (entry, _), match in zip(entries, matches, strict=True):
                if match and is_wanted(match):
                    if len(found) == size:
                        return found, token
                    found.append(match)
                token = entry
            if len(entries) <= size:
                return found, ""
        return found, token

    async def retire(self, age_ms: int) -> None:
        """Delete matches that ended longer ago than that."""
        while match_ids := await self._directory.ended_before(age_ms, _RETIRED_AT_ONCE):
            if not await self.delete(match_ids):
                return  # Another node has just retired them.

    async def delete(self, match_ids: Sequence[str]) -> bool:
        """Whether any of these ended matches was left. Logs go first, so none is left behind."""
        if matches := [match for match in await self.summaries(match_ids) if match]:
            await self._store.logs.delete([match.id for match in matches])
            await self._directory.retire([listing(match) for match in matches])
        return bool(matches)

    async def _flush(self, changes: list[_Change]) -> None:
        done, self._next_done = self._next_done, asyncio.Event()
        try:
            entries = [(each.match, listing(each.match, each.departed)) for each in changes]
            await self._apply(entries, spared=self._store.node)
            for change, (match, entry) in zip(changes, entries, strict=True):
                self._store.logs.mark_listed(entry.match_id, change.outbox_entry)
                self._tell((*entry.engaged, *entry.invited, *entry.departed), match)
        finally:
            done.set()
            for change in changes:
                if self._pending.get(change.match.id) is change:
                    del self._pending[change.match.id]

    async def _apply(self, waiting: list[tuple[pb.Match, Listing]], spared: str = "") -> None:
        while waiting:
            await self._rate(waiting, {})
            done = await self._directory.update([entry for _, entry in waiting], spared)
            waiting = [each for each, listed in zip(waiting, done, strict=True) if not listed]

    async def _rate(
        self, matches: list[tuple[pb.Match, Listing]], stored: dict[tuple[str, str], str]
    ) -> None:
        """Compute each match's ratings from those that the matches before it will leave.

        `stored` has those that are known, by ladder and player, and is brought up to date.
        """
        refereed = [match.id for match, entry in matches if entry.ladder and match.tournament_id]
        overruled = await self._directory.overruled(refereed)
        for match, entry in matches:
            if (ladder := entry.ladder) is None:
                continue
            players = [seat.player for seat in match.seats]
            if unread := [player for player in players if (ladder, player) not in stored]:
                found = await self._directory.ratings(ladder, unread)
                stored.update(zip([(ladder, player) for player in unread], found, strict=True))
            before = [Rating.unpack(stored[ladder, each], each) for each in players]
            entry.overruled = overruled.get(match.id)
            entry.ratings = [
                RatingChange(
                    new.player, stored[ladder, new.player], new.pack(), new.score, old.score
                )
                for old, new in zip(before, rate(match, before, overruled), strict=False)
            ]
            stored.update({(ladder, change.player): change.new for change in entry.ratings})
