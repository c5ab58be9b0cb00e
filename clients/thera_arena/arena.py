"""Playing a plan's pairings, as many at once as is fair to the bots."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext

from thera_arena.contest import Contest
from thera_arena.entrants import Entrant, LocalEntrant, RemoteEntrant, SandboxedEntrant
from thera_arena.fixtures import play_fixture
from thera_arena.organiser import Organiser
from thera_arena.plan import ArenaError, Plan
from thera_arena.progress import notice
from thera_arena.results import conclude
from thera_bot_host.sandbox.sandbox import Sandbox
from thera_bot_host.worker import TOP_SPEED
from thera_contests.director import ANY_NUMBER
from thera_contests.tallies import Fixture, Result
from thera_games.records import Record
from thera_games.text import listed

_QUICK_MATCHES_PER_CORE = 16
_MOST_QUICK_MATCHES = 64
_INSTANT_MATCHES = 512
"""The most on a throwaway server. A shared one may limit open matches, and serves others too."""


class Arena:
    """Starts the matches that the contest's director calls, and gives it their results.

    By default there is a match for each core, since one seat thinks at a time. While all the bots
    answer at once, there are many more, and a remote bot is in one at a time. `concurrency` sets
    one number in place of all that.
    """

    def __init__(
        self,
        organiser: Organiser,
        plan: Plan,
        contest: Contest,
        *,
        concurrency: int | None = None,
        sandbox: Sandbox | None = None,
        on_result: Callable[[Result, Record], object],
    ) -> None:
        self._organiser = organiser
        self._plan = plan
        self._contest = contest
        self._concurrency = concurrency
        self._on_result = on_result
        self._running: set[asyncio.Task[None]] = set()
        self._begun: Counter[int] = Counter()
        """For each bot, its matches in which every seat is taken."""
        self._cores = asyncio.Semaphore(organiser.cores)
        self._changed = asyncio.Event()
        cores = organiser.cores
        quick = max(cores, min(_QUICK_MATCHES_PER_CORE * cores, _MOST_QUICK_MATCHES))
        instant = _INSTANT_MATCHES if organiser.is_throwaway else _MOST_QUICK_MATCHES
        self._least_room = math.ceil((concurrency or quick) / cores)
        self._most = concurrency or max(quick, instant)

        def entrant(index: int) -> Entrant:
            if index in plan.remote:
                return RemoteEntrant(organiser, plan, index)
            if index in plan.sandboxed:
                assert sandbox
                return SandboxedEntrant(organiser, plan, index, sandbox)
            return LocalEntrant(organiser, plan, index, concurrency or cores, self._room)

        self._entrants = list(map(entrant, range(len(plan.bots))))

    async def run(self) -> None:
        """Results are in the standings as they end, so cancelling loses only matches under way."""
        try:
            await self._assemble()
            test = self._contest.tallies.test
            while not (test and test.accepted):
                self._start_what_fits()
                if not self._running:
                    return
                await self._changed.wait()
                self._changed.clear()
                for task in [task for task in self._running if task.done()]:
                    self._running.remove(task)
                    task.result()
                if all(entrant.out for entrant in self._entrants):
                    raise ArenaError("No bot is left that can play.")
        finally:
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)
            await asyncio.gather(*(entrant.close() for entrant in self._entrants))

    async def _assemble(self) -> None:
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
        if game.is_generic and not self._organiser.is_throwaway:
            theirs = (await self._organiser.client.get_game(game.name)).version
            if theirs != game.version:
                raise ArenaError(
                    f"The server plays version {theirs} of {game.name}, but version {game.version}"
                    " is installed here: install the server's version."
                )

    async def _check_names(self) -> None:
        """A bot that is starting may not have registered yet, so unknown names are waited for."""
        organiser, told = self._organiser, False
        deadline = time.monotonic() + organiser.wait
        unknown = [each for each in self._entrants if isinstance(each, RemoteEntrant)]
        while unknown := [each for each in unknown if await each.is_unknown()]:
            names = listed((each.label for each in unknown), "or")
            who = f"{names} at {organiser.client.server}"
            if time.monotonic() >= deadline:
                raise ArenaError(f"There is no player {who}.")
            if not told:
                told = True
                waiting = f"waiting up to {organiser.wait:g} s (--wait)"
                notice(f"There is no player {who} yet; {waiting}.")
            # Each unknown name is a refusal, and servers limit those.
            await asyncio.sleep(min(max(1, len(unknown) / 4), deadline - time.monotonic()))

    def _start_what_fits(self) -> None:
        room = dict.fromkeys(range(len(self._entrants)), ANY_NUMBER)
        # One challenge at a time: two matches could each seat one bot and wait for the other.
        for bot in self._plan.remote:
            room[bot] = 1 + (self._begun[bot] if self._concurrency else 0)
        most = ANY_NUMBER if self._is_limited_by_cores else self._limit()
        if self._is_limited_by_cores:
            room |= dict.fromkeys(room.keys() - self._plan.remote, self._organiser.cores)
        for fixture in self._contest.start(room, most):
            self._running.add(task := asyncio.create_task(self._play(fixture)))
            task.add_done_callback(lambda _: self._changed.set())

    @property
    def _is_limited_by_cores(self) -> bool:
        """With remote bots, only the matches that use this machine count towards the limit."""
        return bool(self._plan.remote) and not self._concurrency

    def _limit(self) -> int:
        if self._concurrency:
            return self._concurrency
        speeds = [each.speed * each.can_share for each in self._entrants if not each.out]
        return min(self._most, self._organiser.cores * self._room(min(speeds, default=0)))

    def _room(self, speed: int) -> int:
        """How many matches one process may be in. More is cheaper, since turns share messages."""
        return max(self._least_room, self._most * speed // TOP_SPEED) if speed else 1

    async def _play(self, fixture: Fixture) -> None:
        begun: list[int] = []

        def on_start() -> None:
            if self._plan.remote and not begun:
                begun.extend(fixture.entrants)
                self._begun.update(begun)
                self._changed.set()

        is_local = not self._plan.remote.issuperset(fixture.entrants)
        async with self._cores if self._is_limited_by_cores and is_local else nullcontext():
            record, forfeits = await play_fixture(
                self._organiser, self._plan, self._entrants, fixture, on_start
            )
        self._begun.subtract(begun)
        result, record = conclude(self._plan, fixture, record, forfeits)
        self._contest.add(result)
        self._on_result(result, record)
