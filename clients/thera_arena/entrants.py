"""The bots of an arena run, and the players that take seats for them.

A player has at most one seat in a match, and a Python process thinks on one core. So a local bot is
as many processes as its matches need, each a player of its own, started on demand and reused.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from functools import cached_property

from thera_arena.organiser import DidNotConnect, Organiser, Player
from thera_arena.plan import REMOTE, Plan
from thera_arena.progress import notice
from thera_arena.sandboxed import built, find_source
from thera_bot_host.loading.registry import EXEC
from thera_bot_host.sandbox.cores import claim_core
from thera_bot_host.sandbox.limits import Limits
from thera_bot_host.sandbox.sandbox import Sandbox
from thera_bot_host.seeding import entrant_seed
from thera_bot_host.worker import Job
from thera_client import Client, TheraError
from thera_contests.causes import Cause

STALLS_TO_WITHDRAW = 3
_SPEED_SHOWS_SECONDS = 0.2


class Table(AsyncExitStack):
    """Holds what lasts for one match: its sandboxes, and the core that they share."""

    @cached_property
    def core(self) -> int:
        return self.enter_context(claim_core())


class Entrant(ABC):
    def __init__(self, organiser: Organiser, plan: Plan, index: int) -> None:
        self.label = plan.labels[index]
        self.out: Cause | None = None
        """Once set, it forfeits all its other matches."""
        self.can_share = False
        """Whether one of its processes may be in several matches, so long as it is quick."""
        self.speed = 0
        """How many choices it makes in a moment, as its worker reports. 0 if it thinks."""
        self._organiser = organiser
        self._stalls = 0
        self._has_finished = False
        self._reported: set[object] = set()
        self._spare_clients: list[Client] = []

    @abstractmethod
    async def arrive(self) -> bool:
        """Come online before the first match, or report why not."""

    @abstractmethod
    async def claim(self, seats: int, table: Table) -> list[Player]:
        """A player for each of its seats in a match, or none if it cannot play. Release each."""

    async def stand_in(self) -> Player:
        """A player to give up its seat, so that the other seats can play on."""
        client = await self._client()
        return Player((await client.sign_in()).name, client).take()

    def release(self, player: Player) -> None:
        player.load -= 1
        if player.client and not player.process:
            self._spare_clients.append(player.client)

    async def close(self) -> None:  # noqa: B027 - optional
        """Ends all that it has started."""

    def finished(self) -> None:
        self._has_finished = True

    def stalled(self) -> None:
        """Counts a match that it kept waiting. A bot that only ever stalls is withdrawn."""
        self._stalls += 1
        if self._stalls >= STALLS_TO_WITHDRAW and not self._has_finished and not self.out:
            self.out = Cause.WITHDREW
            self.report(self.out, f"stalled {self._stalls} matches, and forfeits all the rest.")

    def report(self, kind: object, predicate: str, output: Sequence[str] = ()) -> None:
        """Tell the user, once for each kind of event. The standings have the counts."""
        if kind not in self._reported:
            self._reported.add(kind)
            notice(f"{self.label} {predicate}", output)

    async def _client(self) -> Client:
        if self._spare_clients:
            return self._spare_clients.pop()
        return await self._organiser.register(self.label)


class RemoteEntrant(Entrant):
    """A player who connects from elsewhere."""

    def __init__(self, organiser: Organiser, plan: Plan, index: int) -> None:
        super().__init__(organiser, plan, index)
        self._player = Player(plan.specs[index].removeprefix(REMOTE))
        self._given_up_on = False

    async def arrive(self) -> bool:
        return await self._is_there()

    async def is_unknown(self) -> bool:
        try:
            await self._organiser.client.get_player(self._player.name)
        except TheraError as error:
            if error.reason != "PLAYER_NOT_FOUND":
                raise
            return True
        return False

    async def claim(self, seats: int, table: Table) -> list[Player]:
        return [self._player.take()] if seats and not self.out and await self._is_there() else []

    async def _is_there(self) -> bool:
        """Waits for the player, unless that was in vain last time."""
        name, wait = self._player.name, self._organiser.wait
        is_there = await self._organiser.comes_online(name, 0)
        if not (is_there or self._given_up_on):
            self.report("awaited", f"is not online; waiting up to {wait:g} s (--wait).")
            if not (is_there := await self._organiser.comes_online(name, wait)):
                self.report(Cause.ABSENT, "has not come, and forfeits its matches until it does.")
        self._given_up_on = not is_there
        return is_there


class SandboxedEntrant(Entrant):
    """A bot as it would be handed in. Each of its seats is a new sandbox."""

    def __init__(self, organiser: Organiser, plan: Plan, index: int, sandbox: Sandbox) -> None:
        super().__init__(organiser, plan, index)
        assert plan.sandbox_memory
        self._plan = plan
        self._sandbox = sandbox
        self._limits = Limits(plan.sandbox_memory)
        self._source = find_source(plan.specs[index])
        self._seed = None if plan.remote else entrant_seed(plan.seed, index)
        self._exits = AsyncExitStack()

    async def arrive(self) -> bool:
        prefix = f"{self.label}: "
        building = built(self._organiser, self._sandbox, self._limits, self._source, prefix)
        try:
            async with self._organiser.starting, Table() as table:
                self._bot = await self._exits.enter_async_context(building)
                await table.enter_async_context(self._bot.loaded(self._plan.rules, table.core))
        except DidNotConnect as failure:
            self.out = Cause.ABSENT
            self.report(self.out, f"{failure.predicate}.", failure.output)
        return not self.out

    async def claim(self, seats: int, table: Table) -> list[Player]:
        plan, players = self._plan, list[Player]()
        try:
            while len(players) < seats and not self.out:
                client = await self._client()
                table.callback(self._spare_clients.append, client)
                seat = self._bot.seated(client, plan.rules, table.core, plan.think, self._seed)
                players.append((await table.enter_async_context(seat)).take())
        except DidNotConnect as failure:
            self.report("load", f"forfeits a match, since it {failure.predicate}.", failure.output)
            self.stalled()
        return players if len(players) == seats else []

    async def close(self) -> None:
        await self._exits.aclose()


class LocalEntrant(Entrant):
    """A Python bot or a program, run on this machine."""

    def __init__(
        self, organiser: Organiser, plan: Plan, index: int, copies: int, room: Callable[[int], int]
    ) -> None:
        """It may start processes for `copies` matches at once. Each takes `room(speed)` matches."""
        super().__init__(organiser, plan, index)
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

    async def claim(self, seats: int, table: Table) -> list[Player]:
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
        if player.process and player.process.is_ending:
            self._retire(player)
        self._changed.set()

    async def close(self) -> None:
        if self._starting:
            self._starting.cancel()
            await asyncio.gather(self._starting, return_exceptions=True)
        await asyncio.gather(*(each.process.stop() for each in self._players if each.process))

    def _retire(self, player: Player) -> None:
        """Use the process no more. Once it has ended, a new process may reuse its player."""
        if player in self._players:
            self._players.remove(player)
        if player.client and player.process and player.process.exit.done() and not player.load:
            self._spare_clients.append(player.client)
            player.client = None
        self._changed.set()

    async def _start_another(self, seats: int) -> None:
        """Start another process, unless the bot proves fast enough to share those that it has."""
        if self.can_share and len(self._players) >= seats:
            self._is_faster.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_faster.wait(), _SPEED_SHOWS_SECONDS)
                return
        await self._start()

    async def _start(self) -> None:
        organiser, plan = self._organiser, self._plan
        seed = None if plan.remote else entrant_seed(plan.seed, self._index)
        job = Job(self._entry, plan.rules.game, organiser.name, plan.think, seed)
        try:
            async with organiser.starting:
                client, prefix = await self._client(), f"{self.label}: "
                player = await organiser.launch(job, client, prefix=prefix, on_pace=self._hear_pace)
        except DidNotConnect as failure:
            self._failed_to_start(failure.predicate, failure.output)
        else:
            assert player.process
            self._players.append(player)
            player.process.exit.add_done_callback(lambda _: self._retire(player))

    def _hear_pace(self, speed: int) -> None:
        if speed > self.speed:
            self._is_faster.set()
        self.speed = speed
        self._changed.set()

    def _failed_to_start(self, what: str, output: Sequence[str]) -> None:
        if len(self._players) >= self._plan.seats_per_bot:
            # Perhaps it takes a port or a lock, so that only so many copies can run.
            self._most_players = len(self._players)
            self.report("copy", f"plays on in fewer copies, since a further one {what}.", output)
        else:
            self.out = Cause.ABSENT
            self.report(self.out, f"{what}.", output)
