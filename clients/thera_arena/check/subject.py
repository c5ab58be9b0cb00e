"""The bot that is checked: one process, as in a contest, or a player who connects from afar."""

import asyncio
import time

from thera_arena.bot_process import BotProcess
from thera_arena.check.relay import Relay
from thera_arena.entrants import HOUSE_BOT_WAIT
from thera_arena.plan import REMOTE, ArenaError
from thera_arena.venue import Venue
from thera_arena.worker import Job
from thera_bots.registry import HOUSE_BOTS
from thera_client import Client
from thera_system.processes import describe_exit


class Subject:
    def __init__(self, venue: Venue, spec: str, think: float, relay: Relay | None) -> None:
        """A local bot reaches the server through the relay."""
        self.spec = spec
        self.name = spec.removeprefix(REMOTE)
        self.process: BotProcess | None = None
        self.client: Client | None = None
        self.relay = relay
        self._venue = venue
        self._think = think

    async def arrive(self) -> None:
        """Have it online, started afresh if its process has gone, or raise `ArenaError`."""
        if self.relay is None:
            await self._await_player()
        elif self.process is None or self.process.child.ending:
            await self._start(self.relay)

    async def close(self) -> None:
        if self.process:
            await self.process.stop()

    async def _await_player(self) -> None:
        venue = self._venue
        await venue.organiser.get_player(self.name)
        deadline = time.monotonic() + venue.wait
        while not await venue.is_online(self.name):
            if time.monotonic() >= deadline:
                raise ArenaError(f"The player {self.name} is not online: start the bot first.")
            await asyncio.sleep(0.25)

    async def _start(self, relay: Relay) -> None:
        venue = self._venue
        self.client = await venue.register(self.spec)
        self.name = (await self.client.sign_in()).name
        job = Job(self.spec, None, (await venue.organiser.sign_in()).name, self._think, None)
        process = BotProcess(venue, self.spec, self.client, job, server=relay.address)
        self.process = process
        wait = max(venue.wait, HOUSE_BOT_WAIT) if self.spec in HOUSE_BOTS else venue.wait
        if await process.comes_online(self.name, wait):
            return
        output = process.child.take_tail()
        if process.is_bad_bot and output:
            raise ArenaError(output[-1])
        if output:
            venue.reporter.notice("The bot's last output:", output)
        if process.exit.done():
            raise ArenaError(f"The bot {describe_exit(process.exit.result())} before it connected.")
        raise ArenaError(f"The bot did not connect within {wait:g} s (--wait).")
