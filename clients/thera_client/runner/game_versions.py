"""Telling a bot's author, before any match, that the server has another version of its game."""

import sys
from collections.abc import Iterable
from contextlib import suppress

from thera_client.client import Client
from thera_client.connection.channels import log
from thera_client.errors import TheraError
from thera_games.generic.installed import other_version
from thera_games.parts import BUILT_IN
from thera_games.registry import installed_names


async def warn_of_other_versions(client: Client, games: Iterable[str]) -> None:
    added = set(games).difference(BUILT_IN)
    if not added or not (names := added.intersection(installed_names())):
        return
    with suppress(TheraError, OSError):  # Looking ahead makes the same check.
        here = await installed_versions(names)
        async for game in client.list_games():
            if game.version and here.get(game.name, game.version) != game.version:
                log.warning("%s", other_version(game.name, game.version, here[game.name]))


async def installed_versions(names: Iterable[str]) -> dict[str, int]:
    """A child imports the games, so that one that hangs or crashes there cannot stop the bot."""
    from thera_system.processes import Child  # Late, since few bots need what it loads.

    versions = {}

    def hear(stream: int, line: str) -> None:
        match line.split():
            case ["version", name, number] if number.isdecimal():
                versions[name] = int(number)

    child = Child([sys.executable, "-P", "-m", "thera_games.versions", *names], on_line=hear)
    try:
        await child.wait()
    finally:
        child.kill()
    return versions
