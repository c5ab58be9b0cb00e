"""Running a command's work against a server."""

import asyncio
import logging
import os
import re
import shlex
import subprocess
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from urllib.parse import parse_qs

from thera_cli.errors import CommandError
from thera_cli.pairing import Ticket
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

    def command(self, *words: str) -> str:
        """A command for this user to type, with the flags that they gave this one."""
        flags = {"--server": self.server, "--ca": self.ca, "--name": self.name}
        line = ["thera", *words]
        line += [word for flag, value in flags.items() if value for word in (flag, str(value))]
        return subprocess.list2cmdline(line) if os.name == "nt" else shlex.join(line)


def read_ticket(text: str, code: str = "") -> Ticket:
    """A match's id, or its link from the page, as people paste them. `code` beats the link's."""
    pasted = text.strip().strip("\ufeff'\"`.,:<>")
    route, _, query = pasted.rpartition("#/match/")[2].partition("?")
    match_id = route.removesuffix("/").lower()
    if not re.fullmatch(r"[a-z0-9]{1,64}", match_id):
        raise CommandError(f"{text[:64]!r} is no match's id; `thera matches` lists them.")
    return Ticket(match_id, code.strip() or parse_qs(query).get("code", [""])[0])
