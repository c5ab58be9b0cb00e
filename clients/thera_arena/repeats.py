"""The commands that repeat the turns with which bots forfeited."""

import os
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

from thera_arena.plan import REMOTE
from thera_bot_host.loading.registry import EXEC, STDIO
from thera_contests.causes import Cause
from thera_games.records import Record
from thera_system.text import printable

_WORDS = {Cause.CRASHED: "crashed", Cause.SLOW: "was too slow", Cause.ILLEGAL: "chose illegally"}


def repeat_command(
    file: str | Path, number: int, at: int, bot: str | None, seed: int | None, think: float | None
) -> str:
    """For record `number` of the file.

    The position is only shown if the bot needs a server, or is None since it needs a sandbox.
    """
    place = [str(file), "--record", str(number), "--at", str(at)]
    if bot is None or bot.startswith((EXEC, REMOTE)):
        return shlex.join(["thera", "replay", *place])
    words = ["thera", "hint", *place, "--bot", bot]
    words += [] if think is None else ["--think", f"{think:g}"]
    if bot.startswith(STDIO):
        return shlex.join(words)
    words += ["--from-start"] + ([] if seed is None else ["--seed", str(seed)])
    # The order of a set of strings depends on it, and it cannot change once Python has started.
    return f"PYTHONHASHSEED={os.environ.get('PYTHONHASHSEED', '0')} {shlex.join(words)}"


class Repeats:
    """Keeps each bot's first forfeit of each cause. With no file of results, it writes its own."""

    def __init__(self, file: Path | None, think: float | None) -> None:
        self._file = file if file is None or file.is_file() else None
        self._is_own_file = self._file is None
        self._think = think
        self._written = 0
        self._commands: dict[tuple[str, str], str] = {}

    def add(
        self, record: Record, number: int, bots: dict[int, tuple[str, str | None]], seed: int | None
    ) -> None:
        """`number` is its place in the file of results. `bots` has seats' labels and entries."""
        for fault in record.extra.get("faults", ()):
            words = _WORDS.get(fault["cause"])
            if not words or fault["seat"] not in bots:
                continue
            label, bot = bots[fault["seat"]]
            if (label, words) not in self._commands:
                place = self._write(record) if self._is_own_file else number
                assert self._file
                command = repeat_command(self._file, place, fault["at"], bot, seed, self._think)
                debug = "" if bot is None or bot.startswith((EXEC, REMOTE)) else " --debug"
                self._commands[label, words] = command + debug

    def lines(self) -> Iterator[str]:
        for (label, words), command in self._commands.items():
            verb = "repeat" if command.endswith(" --debug") else "see"
            yield printable(f"To {verb} the first turn in which {label} {words}:")
            yield f"  {printable(command)}"

    def _write(self, record: Record) -> int:
        if self._file is None:
            descriptor, name = tempfile.mkstemp(prefix="thera-forfeits-", suffix=".jsonl")
            os.close(descriptor)
            self._file = Path(name)
        with self._file.open("a", encoding="ascii") as file:
            print(record.to_json(), file=file)
        self._written += 1
        return self._written
