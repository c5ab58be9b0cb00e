"""The arena as a player on a server, who registers the bots' players and starts their processes."""

import asyncio
import math
import os
import re
import secrets
import sys
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from thera_arena.plan import ArenaError
from thera_arena.progress import notice
from thera_arena.throwaway_server import throwaway_server
from thera_bot_host.bot_process import BotProcess, RunningBot
from thera_bot_host.loading.registry import HOUSE_BOTS
from thera_bot_host.worker import Job
from thera_client import Client
from thera_client.connection.addresses import parse_addresses
from thera_system.processes import Supervisor, describe_exit

_GRACE_SECONDS = 5
_HOUSE_BOT_WAIT = 600.0
"""Seconds. The search bots compile when they are first used."""


@dataclass(eq=False, slots=True)
class Player:
    name: str
    client: Client | None = None
    """None unless the arena holds its token."""
    process: RunningBot | None = None
    load: int = 0
    """How many matches it is in."""
    peak: int = 0
    """Its highest load since it was last idle."""

    @property
    def is_model(self) -> bool:
        return self.process is not None and self.process.is_model

    def take(self) -> "Player":
        self.load += 1
        self.peak = max(self.peak, self.load) if self.load > 1 else 1
        return self


@dataclass
class DidNotConnect(Exception):
    predicate: str
    """What happened, to follow the bot's name."""
    output: Sequence[str]


class Wait:
    """The time that a bot is given. It starts again after each outage of the server."""

    def __init__(self, client: Client, seconds: float) -> None:
        self._client = client
        self._seconds = seconds
        self.restart()

    def restart(self) -> None:
        self._began = time.monotonic()

    def is_over(self) -> bool:
        if self._client.lost_touch_since(self._began):
            self.restart()
        return time.monotonic() - self._began >= self._seconds


@dataclass
class Organiser:
    """Made by `open_organiser`."""

    client: Client
    name: str
    wait: float
    """The seconds that a bot has to connect, and to take a seat."""
    is_throwaway: bool
    _supervisor: Supervisor
    _exits: AsyncExitStack
    _ca: Path | None
    _invitation: str | None
    _show_output: bool

    def __post_init__(self) -> None:
        self.cores = usable_cores()
        self.starting = asyncio.Semaphore(2 * self.cores)
        """Held while a bot starts, so that a crowd of them does not use up each other's wait."""
        self._mark = self._supervisor.mark()

    async def register(self, label: str) -> Client:
        """A new player, for this run only."""
        words = re.findall("[A-Za-z0-9]+", label) or ["bot"]
        client = Client(
            self.client.server,
            name=f"arena-{'-'.join(words)[-17:].strip('-')}-{secrets.token_hex(4)}",
            ca=self._ca,
            invitation=self._invitation,
            remember=False,
            throwaway_of=self.client,
            patience=math.inf,
        )
        self._exits.push_async_callback(client.close)
        await client.sign_in()
        return client

    async def launch(
        self,
        job: Job,
        client: Client,
        *,
        prefix: str = "",
        server: str | None = None,
        on_pace: Callable[[int], object] = lambda speed: None,
    ) -> Player:
        """Starts a bot as the client's player, and waits until it is online.

        It connects to `server`, if that is given. What it prints is shown after `prefix`.
        """
        name = (await client.sign_in()).name
        environment = self._environment(client, server or client.server)
        wait = max(self.wait, _HOUSE_BOT_WAIT) if job.bot in HOUSE_BOTS else self.wait
        while True:
            began = time.monotonic()
            process = BotProcess(
                job, self._supervisor, environment, lambda line: self.show(prefix + line), on_pace
            )
            if await self.comes_online(name, wait, process):
                return Player(name, client, process)
            # A bot that starts during an outage finds no server, through no fault of its own.
            if not (process.exit.done() and self.client.lost_touch_since(began)):
                break
            await process.child.stop(grace=0)
        if process.exit.done():
            what = f"{describe_exit(process.exit.result())} before it connected"
        else:
            what = f"did not connect within {wait:g} s (--wait)"
        output = process.child.take_tail()
        await process.child.stop(grace=0)
        if process.is_bad_bot and output:
            raise ArenaError(output[-1])
        if process.is_model:  # Its server may be the cause, so it must not forfeit.
            raise ArenaError(f"The bot {job.bot} {what}.")
        raise DidNotConnect(what, output)

    def show(self, line: str) -> None:
        """Passes on a line that a bot has printed, if the user has asked for those."""
        if self._show_output:
            notice(line)

    def remove_at_exit(self, folder: str) -> None:
        self._supervisor.remove_at_exit(folder)

    async def comes_online(self, name: str, wait: float, process: BotProcess | None = None) -> bool:
        """False after `wait` seconds, or as soon as the player's process has ended."""
        waiting = Wait(self.client, wait)
        while not await self._is_online(name):
            if waiting.is_over() or (process and process.exit.done()):
                return False
            await asyncio.sleep(0.05 if process else 0.25)
        return True

    def _environment(self, player: Client, server: str) -> dict[str, str]:
        environment = {**os.environ, **self._mark, **_past_proxies(server), "THERA_SERVER": server}
        environment["THERA_TOKEN"] = player.token or ""
        environment.pop("THERA_NAME", None)
        if self._ca:
            environment["THERA_CA"] = str(self._ca.expanduser().absolute())
        return environment

    async def _is_online(self, name: str) -> bool:
        async with aclosing(self.client.list_online_players()) as online:
            async for each in online:
                if each.player.name.lower() == name.lower():
                    return True
        return False


@asynccontextmanager
async def open_organiser(
    server: str | None,
    name: str | None,
    wait: float,
    ca: Path | None,
    invitation: str | None,
    show_output: bool,
) -> AsyncIterator[Organiser]:
    """On that server, or else on a throwaway one. Its processes end with the block."""
    async with AsyncExitStack() as stack:
        supervisor = await stack.enter_async_context(Supervisor(_GRACE_SECONDS))
        if server:
            client = Client(server, name=name, ca=ca, invitation=invitation, patience=math.inf)
        else:
            address = await stack.enter_async_context(throwaway_server(supervisor))
            client = Client(address, name="arena", remember=False)
        await stack.enter_async_context(client)
        name = (await client.sign_in()).name
        yield Organiser(
            client, name, wait, not server, supervisor, stack, ca, invitation, show_output
        )


def _past_proxies(server: str) -> dict[str, str]:
    """The variables that keep a program's calls to this machine from going to a proxy."""
    hosts = [address.host for address in parse_addresses(server) if address.is_local]
    if not hosts:
        return {}
    usual = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    # gRPC reads its own variable in place of the others, if that is set.
    names = ["no_proxy", "NO_PROXY", *({"no_grpc_proxy"} & os.environ.keys())]
    lists = {name: os.environ.get(name, usual) for name in names}
    return {name: ",".join(filter(None, [old, *hosts])) for name, old in lists.items()}


def usable_cores() -> int:
    """The cores that this process may use, within a container's quota."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, max(1, math.floor(quota / period)))
    return cores
