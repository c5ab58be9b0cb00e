"""The bots of an arena run, and the players that take seats for them.

A player has at most one seat in a match, and a Python process thinks on one core. So a local bot is
as many processes as its matches need, each a player of its own, started on demand and reused.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from thera_arena.bot_process import BotProcess
from thera_arena.plan import EXEC, REMOTE, ArenaError, Plan
from thera_arena.venue import Venue
from thera_arena.worker import Job
from thera_bots.registry import HOUSE_BOTS
from thera_bots.seeding import entrant_seed
from thera_client import Client, TheraError
from thera_contests.causes import Cause
from thera_system.processes import describe_exit

STALLS_TO_WITHDRAW = 3
HOUSE_BOT_WAIT = 600.0
"""Seconds. The search bots compile when they are first used."""
_SPEED_SHOWS_SECONDS = 0.2


@dataclass(eq=False, slots=True)
class Player:
    name: str
    client: Client | None = None
    """If the arena holds its token."""
    process: BotProcess | None = None
    load: int = 0
    """The matches that it is in."""
    peak: int = 0
    """Its highest load since it was last idle."""

    def take(self) -> "Player":
        self.load += 1
        self.peak = max(self.peak, self.load) if self.load > 1 else 1
        return self


class Entrant(ABC):
    def __init__(self, venue: Venue, plan: Plan, index: int) -> None:
        self.label = plan.labels[index]
        self.out: Cause | None = None
        """Once set, it forfeits all its other matches."""
        self.can_share = False
        """Whether one of its processes may be in several matches, so long as it is quick."""
        self.speed = 0
        """As a worker's `Pace` tells it."""
        self._venue = venue
        self._stalls = 0
        self._has_finished = False
        self._reported: set[object] = set()
        self._spare_clients: list[Client] = []

    @abstractmethod
    async def arrive(self) -> bool:
        """Come online before the first match, or report why not."""

    @abstractmethod
    async def claim(self, seats: int) -> list[Player]:
        """A player for each of its seats in a match, or none if it cannot play. Release each."""

    async def stand_in(self) -> Player:
        """A player to give up its seat, so that the other seats can play on."""
        client = await self._client()
        return Player((await client.sign_in()).name, client).take()

    def release(self, player: Player) -> None:
        player.load -= 1
        if player.client and not player.process:
            self._spare_clients.append(player.client)

    def finished(self) -> None:
        self._has_finished = True

    def stalled(self) -> None:
        """It kept a match waiting. One that does nothing else must not do so for ever."""
        self._stalls += 1
        if self._stalls >= STALLS_TO_WITHDRAW and not self._has_finished and not self.out:
            self.out = Cause.WITHDREW
            self.report(self.out, f"stalled {self._stalls} matches, and forfeits all the rest.")

    def report(self, kind: object, predicate: str, output: Sequence[str] = ()) -> None:
        """Tell the reporter, once for each kind of event. The standings have the counts."""
        if kind not in self._reported:
            self._reported.add(kind)
            self._venue.reporter.notice(f"{self.label} {predicate}", output)

    async def _client(self) -> Client:
        if self._spare_clients:
            return self._spare_clients.pop()
        return await self._venue.register(self.label)


class RemoteEntrant(Entrant):
    """A player who connects from elsewhere."""

    def __init__(self, venue: Venue, plan: Plan, index: int) -> None:
        super().__init__(venue, plan, index)
        self._player = Player(plan.specs[index].removeprefix(REMOTE))
        self._given_up_on = False

    async def arrive(self) -> bool:
        return await self._is_there()

    async def is_unknown(self) -> bool:
        try:
            await self._venue.organiser.get_player(self._player.name)
        except TheraError as error:
            if error.reason != "PLAYER_NOT_FOUND":
                raise
            return True
        return False

    async def claim(self, seats: int) -> list[Player]:
        return [self._player.take()] if seats and not self.out and await self._is_there() else []

    async def _is_there(self) -> bool:
        """Waits once for each absence."""
        deadline = time.monotonic() + self._venue.wait
        while not await self._venue.is_online(self._player.name):
            if self._given_up_on:
                return False
            if time.monotonic() >= deadline:
                self._given_up_on = True
                self.report(Cause.ABSENT, "has not come, and forfeits its matches until it does.")
                return False
            self.report("awaited", f"is not online; waiting up to {self._venue.wait:g} s (--wait).")
            await asyncio.sleep(0.25)
        self._given_up_on = False
        return True


class LocalEntrant(Entrant):
    """A Python bot or a program, run on this machine."""

    def __init__(
        self, venue: Venue, plan: Plan, index: int, copies: int, room: Callable[[int], int]
    ) -> None:
        """It gets processes for `copies` matches at once. Each may take `room` for its speed."""
        super().__init__(venue, plan, index)
        self._plan = plan
        self._index = index
        self._entry = plan.specs[index]
        # Waiting one's turn in a shared process would be charged to a real clock.
        self.can_share = not (self._entry.startswith(EXEC) or plan.clock or plan.remote)
        self._room = room
        self._players: list[Player] = []
        self._most_players = copies * plan.seats_per_bot
        self._starting: asyncio.Task[None] | None = None
        self._changed = asyncio.Event()
        self._is_faster = asyncio.Event()

    async def arrive(self) -> bool:
        await self._start()
        return not self.out

    async def claim(self, seats: int) -> list[Player]:
        while not self.out:
            room = self._room(self.speed if self.can_share else 0)
            free = sorted((p for p in self._players if p.load < room), key=lambda p: p.load)
            if len(free) >= seats:
                return [player.take() for player in free[:seats]]
            if self._starting and self._starting.done():
                self._starting.result()  # raises what went wrong
                self._starting = None
            if not self._starting and len(self._players) < self._most_players:
                self._starting = asyncio.create_task(self._start_another(seats))
                self._starting.add_done_callback(lambda _: self._changed.set())
            self._changed.clear()
            await self._changed.wait()
        return []

    def release(self, player: Player) -> None:
        super().release(player)
        if player.process and player.process.child.ending:
            self._retire(player)
        self._changed.set()

    async def close(self) -> None:
        if self._starting:
            self._starting.cancel()
            await asyncio.gather(self._starting, return_exceptions=True)
        await asyncio.gather(*(each.process.stop() for each in self._players if each.process))

    def _enlist(self, player: Player, process: BotProcess) -> None:
        self._players.append(player)
        process.exit.add_done_callback(lambda _: self._retire(player))

    def _retire(self, player: Player) -> None:
        """Use the process no more. Once nothing is left of it, the next one can be its player."""
        if player in self._players:
            self._players.remove(player)
        if player.client and player.process and player.process.exit.done() and not player.load:
            self._spare_clients.append(player.client)
            player.client = None
        self._changed.set()

    async def _start_another(self, seats: int) -> None:
        """Unless its next turns show that it is faster, so that the processes it has may do."""
        if self.can_share and len(self._players) >= seats:
            self._is_faster.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_faster.wait(), _SPEED_SHOWS_SECONDS)
                return
        await self._start()

    async def _start(self) -> None:
        venue, plan = self._venue, self._plan
        wait = max(venue.wait, HOUSE_BOT_WAIT) if self._entry in HOUSE_BOTS else venue.wait
        async with venue.starting:
            client = await self._client()
            name = (await client.sign_in()).name
            organiser = (await venue.organiser.sign_in()).name
            seed = None if plan.remote else entrant_seed(plan.seed, self._index)
            job = Job(self._entry, plan.rules.game, organiser, plan.think, seed)
            process = BotProcess(venue, self.label, client, job, on_pace=self._hear_pace)
            if await process.comes_online(name, wait):
                self._enlist(Player(name, client, process), process)
                return
        await self._failed_to_start(process, wait)

    def _hear_pace(self, speed: int) -> None:
        if speed > self.speed:
            self._is_faster.set()
        self.speed = speed
        self._changed.set()

    async def _failed_to_start(self, process: BotProcess, wait: float) -> None:
        if process.exit.done():
            what = f"{describe_exit(process.exit.result())} before it connected"
        else:
            what = f"did not connect within {wait:g} s (--wait)"
        output = process.child.take_tail()
        await process.child.stop(grace=0)
        if process.is_bad_bot and output:
            raise ArenaError(output[-1])
        if len(self._players) >= self._plan.seats_per_bot:
            # Perhaps it takes a port or a lock, so that only so many copies can run.
            self._most_players = len(self._players)
            self.report("copy", f"plays on in fewer copies, since a further one {what}.", output)
        else:
            self.out = Cause.ABSENT
            self.report(self.out, f"{what}.", output)
