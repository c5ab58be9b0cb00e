"""Rates a ladder anew, from all its matches, once a ruling or a failover has changed some.

A rating rests on every match before it, so none can be taken back by itself.
"""

import asyncio
from collections.abc import Iterable, Sequence

from thera.v1.match_pb2 import Match
from thera_server.matches.listings import listing, read_summary
from thera_server.matches.ratings import Tally
from thera_server.store import Store
from thera_server.store.backup import StoreContents, batches
from thera_server.store.stale_ladders import Journal, stale_ladders


async def rerate_stale_ladders(store: Store) -> None:
    for ladder in await stale_ladders(store.redis):
        if await (journal := Journal(store.redis, ladder)).claim():
            await _Rerating(store, ladder, journal).run()


class _Rerating:
    def __init__(self, store: Store, ladder: str, journal: Journal) -> None:
        self._store = store
        self._ladder = ladder
        self._journal = journal
        self._tally = Tally()
        self._found: dict[str, tuple[int, bytes]] = {}
        """Each of the ladder's matches, with the time of its end and its summary."""
        self._meanwhile: list[str] = []

    async def run(self) -> None:
        """If the attempt is lost the ladder stays stale, so that another is made."""
        async for summaries in StoreContents(self._store).summaries():
            self._note(summaries)
            if not await self._read_journal():
                return
        for match_ids in batches(
            sorted(self._found, key=lambda each: (self._found[each][0], each))
        ):
            await self._count(match_ids)
            if not await self._read_journal():
                return
        while await self._read_journal():
            match_ids, self._meanwhile = self._meanwhile, []
            stored = await self._store.directory.summaries(match_ids)
            await self._count(self._note(zip(match_ids, stored, strict=True)))
            if await self._journal.finish(self._tally.stored()):
                return

    def _note(self, summaries: Iterable[tuple[str, bytes | None]]) -> list[str]:
        """Returns the ladder's matches that are new."""
        new = []
        for match_id, stored in summaries:
            if not stored or match_id in self._found:
                continue
            match = read_summary(match_id, stored)
            if match and match.rated and listing(match).ladder == self._ladder:
                self._found[match_id] = match.end_time.ToMilliseconds(), stored
                new.append(match_id)
        return new

    async def _count(self, match_ids: Sequence[str]) -> None:
        matches = [Match.FromString(self._found[each][1]) for each in match_ids]
        overruled = await self._store.directory.overruled(match_ids)
        await asyncio.to_thread(self._tally.count, matches, overruled)

    async def _read_journal(self) -> bool:
        news = await self._journal.read()
        self._meanwhile += news or ()
        return news is not None
