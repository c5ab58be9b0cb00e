"""Where an arena run is held: a server, this machine, and someone to tell."""

import asyncio
import math
import os
import re
import secrets
import sys
from collections.abc import Sequence
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Protocol

from thera_client import Client
from thera_client.addresses import parse_addresses
from thera_system.processes import Supervisor


class Reporter(Protocol):
    """Hears what happens beside the results. The text is not yet safe to show."""

    def notice(self, sentence: str, output: Sequence[str] = ()) -> None:
        """Something that the organiser should know, with the end of a bot's error output."""

    def output(self, label: str, line: str) -> None:
        """A line that a bot has printed."""


class Venue:
    """`wait` is the seconds that an entrant has to connect, and to take a seat."""

    def __init__(
        self,
        organiser: Client,
        supervisor: Supervisor,
        reporter: Reporter,
        *,
        wait: float = 30.0,
        ca: Path | None = None,
        invitation: str | None = None,
        is_throwaway: bool = False,
    ) -> None:
        self.organiser = organiser
        self.supervisor = supervisor
        self.reporter = reporter
        self.wait = wait
        self.is_throwaway = is_throwaway
        self.cores = usable_cores()
        self.starting = asyncio.Semaphore(2 * self.cores)
        """Held while a bot starts, so that a crowd of them does not use up each other's wait."""
        self._mark = supervisor.mark()
        self._ca = ca
        self._invitation = invitation
        self._clients: list[Client] = []

    async def register(self, label: str) -> Client:
        """A new player, for this run only."""
        words = re.findall("[A-Za-z0-9]+", label) or ["bot"]
        client = Client(
            self.organiser.server,
            name=f"arena-{'-'.join(words)[-17:].strip('-')}-{secrets.token_hex(4)}",
            ca=self._ca,
            invitation=self._invitation,
            remember=False,
            throwaway_of=self.organiser,
        )
        self._clients.append(client)
        await client.sign_in()
        return client

    def environment(self, player: Client, server: str | None = None) -> dict[str, str]:
        """For a program that is to be this player, at the player's server or at another address."""
        server = server or player.server
        environment = {**os.environ, **self._mark, **_past_proxies(server), "THERA_SERVER": server}
        environment["THERA_TOKEN"] = player.token or ""
        environment.pop("THERA_NAME", None)
        if self._ca:
            environment["THERA_CA"] = str(self._ca.expanduser().absolute())
        return environment

    async def is_online(self, name: str) -> bool:
        async with aclosing(self.organiser.list_online_players()) as online:
            async for each in online:
                if each.player.name.lower() == name.lower():
                    return True
        return False

    async def aclose(self) -> None:
        for client in self._clients:
            await client.close()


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
