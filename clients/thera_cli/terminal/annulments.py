"""Saying which matches a referee's ruling would annul, and asking first."""

import signal
import sys
from collections.abc import Sequence

import typer

from thera.v1.tournament_pb2 import Pairing
from thera_cli.errors import CommandError
from thera_cli.terminal import tournaments
from thera_games.text import counted
from thera_system.text import table_lines, tell


def confirm(annulled: Sequence[Pairing], *, yes: bool) -> None:
    """Returns only if the ruling is to go ahead."""
    if not annulled:
        return
    tell(f"This annuls the result of {counted(len(annulled), 'match', 'matches')}:")
    for line in table_lines(
        [tournaments.PAIRING_HEADINGS, *map(tournaments.pairing_row, annulled)]
    ):
        tell(f"  {line}")
    if yes:
        return
    if not sys.stdin.isatty():
        raise CommandError("Nothing was changed: add --yes to go ahead.")
    # asyncio's own handler would put Ctrl-C off until the question was answered.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        if not typer.confirm("Go ahead?", err=True):
            raise CommandError("Nothing was changed.")
    finally:
        signal.signal(signal.SIGINT, handler)
