"""Running a command's work against a server."""

import asyncio
import logging
import os
import shlex
import subprocess
from collections.abc import AsyncIterable, Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from thera_client import Client

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Login:
    """The flags that say where to connect and as whom."""

    server: str | None
    ca: Path | None
    name: str | None = None
    invitation: str | None = None

    def client(self, role: str = "") -> Client:
        return Client(
            self.server, name=self.name, ca=self.ca, invitation=self.invitation, role=role
        )

    def run(self, work: Callable[[Client], Awaitable[Result]]) -> Result:
        async def connected() -> Result:
            async with self.client() as client:
                return await work(client)

        logging.basicConfig(format="%(message)s")
        return asyncio.run(connected())

    def collect(self, listing: Callable[[Client], AsyncIterable[Result]]) -> list[Result]:
        async def fetch(client: Client) -> list[Result]:
            return [item async for item in listing(client)]

        return self.run(fetch)

    def command(self, *words: str) -> str:
        """A command for this user to type, with the flags that they gave this one."""
        flags = {"--server": self.server, "--ca": self.ca, "--name": self.name}
        line = ["thera", *words]
        line += [word for flag, value in flags.items() if value for word in (flag, str(value))]
        return subprocess.list2cmdline(line) if os.name == "nt" else shlex.join(line)
