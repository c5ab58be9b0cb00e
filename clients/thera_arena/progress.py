"""What `thera arena` says on standard error while it runs."""

import sys
import time
from collections.abc import Sequence
from contextlib import suppress

import rich.progress
from rich.console import Console

from thera_contests.statistics import LLR_BOUND
from thera_contests.tallies import Tallies
from thera_system.text import printable, tell

_LOG_SECONDS = 15


def notice(sentence: str, output: Sequence[str] = ()) -> None:
    """Says something beside the results, with the end of a bot's error output."""
    with suppress(OSError):  # The terminal may have gone.
        for line in [sentence, *(f"  | {line}" for line in output)]:
            tell(line)


class Progress:
    """A bar on a terminal, and elsewhere a line now and then."""

    def __init__(self, tallies: Tallies, labels: Sequence[str], matches: int | None) -> None:
        self._tallies = tallies
        self._labels = labels
        self._matches = matches
        self._logged = time.monotonic()
        console = Console(stderr=True)
        self._bar = rich.progress.Progress(
            rich.progress.BarColumn(bar_width=24),
            rich.progress.TimeRemainingColumn() if matches else rich.progress.TimeElapsedColumn(),
            rich.progress.TextColumn("{task.description}", markup=False),
            console=console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            disable=not (sys.stderr.isatty() and console.is_interactive),
        )

    def __enter__(self) -> None:
        done = len(self._tallies.played)
        self._task = self._bar.add_task("Starting the bots", total=self._matches, completed=done)
        self._bar.start()

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # the terminal has gone
            self._bar.stop()

    def advance(self) -> None:
        self._bar.update(self._task, advance=1, description=self._standing())
        if self._bar.disable and time.monotonic() - self._logged >= _LOG_SECONDS:
            self._logged = time.monotonic()
            notice(self._standing())

    def _standing(self) -> str:
        tallies = self._tallies
        parts = [f"{len(tallies.played)}{f'/{self._matches}' if self._matches else ''} matches"]
        if tallies.test:
            parts.append(f"LLR {tallies.test.llr:+.2f} of ±{LLR_BOUND:.2f}")
        shown = tallies.ranking()[0] if tallies.bots > 2 else 0
        parts.append(
            f"{printable(self._labels[shown])[-30:]} {tallies.tally(shown).score or 0:.1%}"
        )
        return ", ".join(parts)
