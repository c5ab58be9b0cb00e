"""Keeps a league small: deletes its old matches, and puts a checkpoint in place of its log.

Every node then finds that the log has another history, and reads it anew. Matches go first, so a
node that dies halfway leaves nothing behind that the next checkpoint would not delete.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from thera_contests.events import Shelved
from thera_contests.league.checkpoint import Checkpoint
from thera_contests.league.league import League
from thera_server.matches.listings import Listings
from thera_server.store.tournaments import Entry, TournamentLogs
from thera_server.tournaments.cache import StoredTournament, pack_events
from thera_server.tournaments.league import fits


@dataclass(frozen=True)
class Folding:
    _store: TournamentLogs
    _listings: Listings
    _drop_output: Callable[[str, Sequence[str]], Awaitable[None]]
    """Takes a tournament's id, and its matches'."""

    async def fold(self, tournament: StoredTournament, league: League) -> None:
        """Call while it is opened and running. The log stays if another node adds to it first."""
        for board in league.boards.values():
            if board.ratings.unfitted:
                await fits.fit(league, board)
        checkpoint = Checkpoint(tournament, league)
        for pairings in checkpoint.dropped():
            match_ids = [
                tournament.match_id(replace(pairing, attempt=attempt + 1))
                for pairing in pairings
                for attempt in range(pairing.attempt)
            ]
            await self._listings.delete(match_ids)
            await self._drop_output(tournament.id, match_ids)
            await asyncio.sleep(0)
        entries, now_ms = [tournament.first_entry], await self._store.now_ms()
        for time_ms, events in checkpoint.parts():
            entries.append(Entry.new(time_ms or now_ms, pack_events(events)))
            await asyncio.sleep(0)
        if blamed := _shelved_by_runners(tournament):
            entries.append(Entry.new(now_ms, pack_events(blamed)))
        await self._store.replace(tournament.id, tournament.position, entries)


def _shelved_by_runners(tournament: StoredTournament) -> list[Shelved]:
    """A pairing does not say who failed in it, so these events are repeated."""
    return [
        Shelved(number, min(pairing.failed_editions), by_runners=True)
        for number, pairing in tournament.shelved.items()
        if number in tournament.hand_ins.lost_by_runners
    ]
