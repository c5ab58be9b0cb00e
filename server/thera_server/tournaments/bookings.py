"""Has each entrant play for one tournament at a time. Tournaments that share one take turns."""

import time
from collections.abc import Collection

from thera_contests.events import Called, Event
from thera_server.store.bookings import PlayerBookings
from thera_server.tournaments.cache import StoredTournament

_ASK_AGAIN_SECONDS = 0.25
_RENEW_SECONDS = 1.0


class Bookings:
    def __init__(self, store: PlayerBookings, tournament: StoredTournament) -> None:
        self._store = store
        self._tournament = tournament
        self._booked: set[str] = set()
        self._busy: set[str] = set()
        self._ask_again_at = self._renew_at = 0.0
        self._waiting_since_ms = time.time_ns() // 1_000_000
        """It decides only whose turn is next, so nodes' clocks need not agree."""

    def busy(self) -> Collection[str]:
        """The entrants who were found to be another tournament's a moment ago."""
        if time.monotonic() > self._ask_again_at:
            self._busy.clear()
        return self._busy

    async def book(self, orders: list[Event], exempt: Collection[str]) -> list[Event]:
        """The orders, without the calls that must wait for another tournament."""
        pairings = self._tournament.pairings
        calls = {
            each.pairing: [p for p in pairings.numbered(each.pairing).players if p not in exempt]
            for each in orders
            if isinstance(each, Called)
        }
        if not any(calls.values()):
            return orders
        matches = list(calls.values())
        busy = await self._store.book(self._tournament.id, self._waiting_since_ms, matches)
        if busy and not self._busy:
            self._ask_again_at = time.monotonic() + _ASK_AGAIN_SECONDS
        self._busy |= busy
        booked = {number: names for number, names in calls.items() if busy.isdisjoint(names)}
        if any(booked.values()):
            self._booked.update(*booked.values())
            self._waiting_since_ms = time.time_ns() // 1_000_000
        return [each for each in orders if not isinstance(each, Called) or each.pairing in booked]

    async def update(self, exempt: Collection[str]) -> None:
        """Keeps the entrants who are in a match, and lets the others go."""
        pairings, now = self._tournament.called.values(), time.monotonic()
        playing = {name for each in pairings for name in each.players if name not in exempt}
        kept, freed = playing if now > self._renew_at else (), self._booked - playing
        if kept or freed:
            await self._store.rebook(self._tournament.id, kept, freed)
        if kept:
            self._renew_at = now + _RENEW_SECONDS
        self._booked = playing
