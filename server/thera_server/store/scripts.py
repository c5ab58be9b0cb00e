"""The Lua scripts, as commands."""

import hashlib
from collections.abc import Sequence
from importlib.resources import files

from thera_server.store.connection.pipelined_connection import Argument, Command


class Script:
    """A file of lua/. A line `--include NAME` stands for that file.

    A script that serves what is under way has the flag allow-oom. See `memory.py`.
    """

    sources: dict[Argument, str] = {}  # noqa: RUF012 - all scripts, by hash

    def __init__(self, name: str) -> None:
        source = self._read(name)
        self._hash = hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()
        self.sources[self._hash] = source

    def __call__(self, keys: Sequence[str], *arguments: Argument) -> Command:
        return ("EVALSHA", self._hash, len(keys), *keys, *arguments)

    @classmethod
    def _read(cls, name: str) -> str:
        lines = (files(__package__) / "lua" / f"{name}.lua").read_text().splitlines()
        return "\n".join(
            cls._read(line.split()[1]) if line.startswith("--include ") else line for line in lines
        )


_SMALL_WRITE = Script("small_write")


def small_write(name: str, key: str, *arguments: Argument) -> Command:
    """The command, in a form that a Redis at its maxmemory still runs."""
    return _SMALL_WRITE([key], name, *arguments)


def with_source(command: Command) -> Command:
    """The same call for a server that lacks the script, as after a restart or a failover."""
    return ("EVAL", Script.sources[command[1]], *command[2:])
