"""Playing a plan's pairings, as many at once as is fair to the bots."""

import asyncio
import itertools
import math
import time
from collections.abc import Callable, Iterator
from functools import partial

from thera_arena.attempts import play_pairing
from thera_arena.entrants import Entrant, LocalEntrant, RemoteEntrant
from thera_arena.plan import ArenaError, Plan
from thera_arena.results import conclude
from thera_arena.rounds import Rounds
from thera_arena.venue import Venue
from thera_arena.worker import TOP_SPEED
from thera_contests.schedule import Pairing
from thera_contests.standings import Result, Standings
from thera_games.records import Record
from thera_games.text import listed

_QUICK_MATCHES_PER_CORE = 16
_MOST_QUICK_MATCHES = 64
_INSTANT_MATCHES = 512
"""Only on a throwaway server. Another may limit open matches, and has more players to serve."""
_LOOK_AHEAD = 256
"""How far down the schedule to look for a match whose remote bots are free."""


class Arena:
    """Plays the matches up to number `matches` that have no result, or until the test decides.

    Given `rounds`, it plays what they pair instead.

    By default there is a match for each core, since one seat thinks at a time. While all the bots
    answer at once, there are many more, and a remote bot is in one at a time. `concurrency` sets
    one number in place of all that.
    """

    def __init__(
        self,
        venue: Venue,
        plan: Plan,
        standings: Standings,
        *,
        matches: int | None,
        rounds: Rounds | None = None,
        concurrency: int | None = None,
        on_result: Callable[[Result, Record], object],
    ) -> None:
        self._venue = venue
        self._plan = plan
        self._standings = standings
        self._rounds = rounds
        self._concurrency = concurrency
        self._on_result = on_result
        numbers = itertools.count(1) if matches is None else range(1, matches + 1)
        self._unplayed: Iterator[Pairing] = (
            plan.schedule.pairing(number) for number in numbers if number not in standings.played
        )
        if rounds:
            self._unplayed = iter(())
        self._next: list[Pairing] = []
        self._running: dict[asyncio.Task[None], Pairing] = {}
        self._holding: set[Pairing] = set()
        """The pairings that keep their remote bots from being challenged again."""
        self._changed = asyncio.Event()
        cores = venue.cores
        quick = max(cores, min(_QUICK_MATCHES_PER_CORE * cores, _MOST_QUICK_MATCHES))
        instant = _INSTANT_MATCHES if venue.is_throwaway else _MOST_QUICK_MATCHES
        self._least_room = math.ceil((concurrency or quick) / cores)
        self._most = concurrency or max(quick, instant)
        self._entrants: list[Entrant] = [
            RemoteEntrant(venue, plan, index)
            if index in plan.remote
            else LocalEntrant(venue, plan, index, concurrency or cores, self._room)
            for index in range(len(plan.bots))
        ]

    async def run(self) -> None:
        """Results are in the standings as they end, so cancelling loses only matches under way."""
        try:
            await self._assemble()
            while not (self._standings.test and self._standings.test.accepted):
                self._start_what_fits()
                if not self._running:
                    return
                await self._changed.wait()
                self._changed.clear()
                for task in [task for task in self._running if task.done()]:
                    self._holding.discard(self._running.pop(task))
                    task.result()
                if all(entrant.out for entrant in self._entrants):
                    raise ArenaError("No bot is left that can play.")
        finally:
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)
            local = [each for each in self._entrants if isinstance(each, LocalEntrant)]
            await asyncio.gather(*(entrant.close() for entrant in local))

    async def _assemble(self) -> None:
        await self._venue.organiser.sign_in()
        await self._check_version()
        await self._check_names()
        arrivals = [asyncio.create_task(entrant.arrive()) for entrant in self._entrants]
        try:
            present = await asyncio.gather(*arrivals)
        finally:
            for arrival in arrivals:
                arrival.cancel()
            await asyncio.gather(*arrivals, return_exceptions=True)
        if sum(present) < 2 or (self._plan.gauntlet and not present[0]):
            missing = [e.label for e, came in zip(self._entrants, present, strict=True) if not came]
            raise ArenaError(f"There is nothing to play without {' or '.join(missing)}.")

    async def _check_version(self) -> None:
        """The arena deals and reads records by the installed rules."""
        game = self._plan.game
        if game.is_generic and not self._venue.is_throwaway:
            theirs = (await self._venue.organiser.get_game(game.name)).version
            if theirs != game.version:
                raise ArenaError(
                    f"The server plays version {theirs} of {game.name}, but version {game.version}"
                    " is installed here: install the server's version."
                )

    async def _check_names(self) -> None:
        """A bot that is starting may not have registered yet, so unknown names are waited for."""
        venue, told = self._venue, False
        deadline = time.monotonic() + venue.wait
        unknown = [each for each in self._entrants if isinstance(each, RemoteEntrant)]
        while unknown := [each for each in unknown if await each.is_unknown()]:
            names = listed((each.label for each in unknown), "or")
            who = f"{names} at {venue.organiser.server}"
            if time.monotonic() >= deadline:
                raise ArenaError(f"There is no player {who}.")
            if not told:
                told = True
                waiting = f"waiting up to {venue.wait:g} s (--wait)"
                venue.reporter.notice(f"There is no player {who} yet; {waiting}.")
            # Each unknown name is a refusal, and servers limit those.
            await asyncio.sleep(min(max(1, len(unknown) / 4), deadline - time.monotonic()))

    def _start_what_fits(self) -> None:
        if self._rounds and not (self._next or self._running):
            self._unplayed = iter(self._rounds.due().values())
        self._next += itertools.islice(self._unplayed, _LOOK_AHEAD - len(self._next))
        remote = self._plan.remote
        counted = sum(map(self._counts, self._running.values())) if remote else len(self._running)
        room = self._limit() - counted
        held = remote and {bot for pairing in self._holding for bot in pairing.entrants} & remote
        for pairing in list(self._next):
            if held.isdisjoint(pairing.entrants) and (room > 0 or not self._counts(pairing)):
                room -= self._counts(pairing)
                held |= remote.intersection(pairing.entrants)
                self._next.remove(pairing)
                self._holding.add(pairing)
                task = asyncio.create_task(self._play(pairing))
                task.add_done_callback(lambda _: self._changed.set())
                self._running[task] = pairing
            elif not remote:
                break

    def _limit(self) -> int:
        if self._concurrency:
            return self._concurrency
        speeds = [each.speed * each.can_share for each in self._entrants if not each.out]
        return min(self._most, self._venue.cores * self._room(min(speeds, default=0)))

    def _room(self, speed: int) -> int:
        """The matches that one process may be in. A message costs less the more turns it holds."""
        return max(self._least_room, self._most * speed // TOP_SPEED) if speed else 1

    def _counts(self, pairing: Pairing) -> bool:
        """By default, only what uses this machine's cores counts towards the limit."""
        return bool(self._concurrency) or not self._plan.remote.issuperset(pairing.entrants)

    def _started(self, pairing: Pairing) -> None:
        # Never before the start: two matches could each seat one bot and wait for the other.
        if self._concurrency:
            self._holding.discard(pairing)
            self._changed.set()

    async def _play(self, pairing: Pairing) -> None:
        on_start = partial(self._started, pairing)
        record, forfeits = await play_pairing(
            self._venue, self._plan, self._entrants, pairing, on_start
        )
        result, record = conclude(self._plan, pairing, record, forfeits)
        self._standings.add(result)
        if self._rounds:
            self._rounds.add(result)
        self._on_result(result, record)
