"""Following one match: its past by replay, then each update as it comes.

All who see a match alike share one feed, so an update is built once however many spectators it has.
"""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Iterable, Iterator

from thera_server.errors import BadRequest, Refused
from thera_server.matches import decisions, updates
from thera_server.matches.cache import Cache, Live
from thera_server.matches.table import Table
from thera_server.matches.updates import Forms
from thera_server.players.streams import Stream
from thera_server.tasks import Tasks


class _Link:
    """A place in a feed. A reader holds its place, and what all have passed is freed."""

    __slots__ = ("next", "response")

    def __init__(self, response: bytes = b"") -> None:
        self.response = response
        self.next: _Link | None = None


class _Pacer:
    """Wakes one spectator in every other turn of the event loop, so that players go between them.

    grpc.aio gets a byte from its poller for each finished write, and reads one a turn. Any faster,
    and that socket fills, so that the players' calls queue behind the spectators'.
    """

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._queue: deque[Stream] = deque()

    def wake(self, streams: Iterable[Stream]) -> None:
        idle = not self._queue
        self._queue.extend(streams)
        if idle and self._queue:
            self._tasks.spawn(self._run())

    async def _run(self) -> None:
        while self._queue:
            await asyncio.sleep(0)
            await asyncio.sleep(0)
            self._queue.popleft().wake()


class _Feed:
    __slots__ = ("forms", "last", "pacer", "readers", "seat", "waiting")

    def __init__(self, seat: int | None, forms: Forms, pacer: _Pacer) -> None:
        self.seat = seat
        self.forms = forms
        self.pacer = pacer
        self.last = _Link()
        self.readers: set[Stream] = set()
        self.waiting: set[Stream] = set()

    def advanced(self, table: Table, shared: bytes) -> None:
        link = _Link(updates.framed(shared + updates.own_part(table, self.seat, self.forms)))
        self.last.next = self.last = link
        waiting, self.waiting = self.waiting, set()
        if self.seat is None:
            self.pacer.wake(waiting)
            return
        for stream in waiting:
            (stream.wake if table.to_move == self.seat else stream.wake_after_others)()

    def lost(self, error: Refused) -> None:
        for stream in list(self.readers):
            stream.end(error)


class Watching:
    def __init__(self, cache: Cache, tasks: Tasks) -> None:
        self._cache = cache
        self._pacer = _Pacer(tasks)

    async def get(self, player: str | None, match_id: str, code: str, forms: Forms) -> bytes:
        table = await self._cache.fresh(match_id)
        decisions.check_access(table, player, code)
        return self.newest(table, table.seat_of(player), forms)

    def newest(self, table: Table, seat: int | None, forms: Forms) -> bytes:
        """The table's update as the first that a receiver gets."""
        return _response(
            table, seat, forms, updates.first_part(table, self._cache.elapsed_ms(table))
        )

    async def watch(
        self, stream: Stream, match_id: str, after: int, code: str, forms: Forms
    ) -> AsyncGenerator[bytes]:
        if after < 0:
            raise BadRequest("after_version cannot be negative")
        player, sent = stream.player, after
        table = await self._cache.fresh(match_id, listen=True)
        # One round for each seat that the watcher has: until the start, that can change.
        while True:
            decisions.check_access(table, player, code)
            decisions.check_version(table, sent)
            seat = table.seat_of(player)
            feed = self._join(table, seat, forms if seat is not None else Forms(), stream)
            try:
                link, reached = feed.last, table.version
                for response in self._past(table, sent, seat, forms):
                    yield response
                    stream.check()
                sent = reached
                while sent < table.version or not table.over:
                    if link.next is None:
                        feed.waiting.add(stream)
                        if not await stream.wait():
                            yield b""
                        continue
                    if table.seat_of(player) != seat or sent == after:
                        break
                    link, sent = link.next, sent + 1
                    yield link.response
                    stream.check()
                    if seat is None and link.next is not None:
                        self._pacer.wake([stream])
                        await stream.wait()
                else:
                    return
            finally:
                self._leave(table, feed, stream)

    def _past(self, table: Table, after: int, seat: int | None, forms: Forms) -> Iterator[bytes]:
        """The updates from `after` to the table's version now, each built when it is asked for."""
        if after == table.version:
            return iter(())
        newest = self.newest(table, seat, forms)
        if after == table.version - 1:
            return iter([newest])
        return _replayed(table.id, table.log, range(after + 1, table.version), seat, forms, newest)

    def _join(self, table: Live, seat: int | None, forms: Forms, stream: Stream) -> _Feed:
        for feed in table.followers:
            if isinstance(feed, _Feed) and (feed.seat, feed.forms) == (seat, forms):
                break
        else:
            feed = _Feed(seat, forms, self._pacer)
            self._cache.follow(table, feed)
        feed.readers.add(stream)
        return feed

    def _leave(self, table: Live, feed: _Feed, stream: Stream) -> None:
        feed.readers.discard(stream)
        feed.waiting.discard(stream)
        if not feed.readers:
            self._cache.unfollow(table, feed)


def _response(table: Table, seat: int | None, forms: Forms, more: bytes = b"") -> bytes:
    return updates.framed(updates.shared_part(table) + updates.own_part(table, seat, forms) + more)


def _replayed(
    match_id: str, log: bytes, versions: range, seat: int | None, forms: Forms, newest: bytes
) -> Iterator[bytes]:
    for table in Table.replay(match_id, log):
        if table.version in versions:
            more = updates.first_part(table, 0) if table.version == versions.start else b""
            yield _response(table, seat, forms, more)
    yield newest
