"""`thera view`."""

import asyncio
import sys
import threading
import webbrowser
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlencode

import typer

from thera_cli.commands.records.record_details import Details
from thera_cli.commands.records.record_input import (
    File,
    RecordReader,
    moment_of,
    with_reader,
)
from thera_cli.commands.records.reviewing import DEFAULT_SECONDS, Analyst, BotName, Think
from thera_cli.commands.records.unplayable import Unplayable
from thera_cli.commands.records.viewer.collection import Entry
from thera_cli.commands.records.viewer.plain import PlainViewer
from thera_cli.commands.records.viewer.web_server import ViewerServer
from thera_cli.errors import CommandError
from thera_games.game import GameError
from thera_games.text import as_clause, listed, quote, tidy
from thera_system.text import printable

_NAMES_SUGGESTED = 10


@with_reader
def view(
    reader: RecordReader,
    file: File,
    loser: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only the matches that this player lost. Part will do."),
    ] = None,
    forfeits: Annotated[
        bool, typer.Option("--forfeits", help="Only the matches with a forfeit.")
    ] = False,
    record: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Open the file's Nth record, from 1.")
    ] = None,
    at: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Open at the position after N actions; -1 is the one before the last. "
            "[default: a forfeit, or else the loser's last turn, or else the end]",
        ),
    ] = None,
    plain: Annotated[
        bool, typer.Option("--plain", help="Step through in the terminal, not in a browser.")
    ] = False,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The viewer's port; 0 for any.")
    ] = 0,
    browser: Annotated[
        bool, typer.Option(help="Whether to open a browser, or only print the address.")
    ] = True,
    analyse: Annotated[
        bool, typer.Option(help="Whether the browser shows chances and better actions.")
    ] = True,
    think: Think = DEFAULT_SECONDS,
    bot: BotName = None,
) -> None:
    """Step through a match or a file's records, with each seat's view and what its bot noted."""
    analyst = Analyst(bot, think) if analyse else None
    entries, errors = _read(file, reader)
    loser = _player(loser, entries) if loser else None
    fitting = [number for number, entry in entries.items() if entry.fits(loser, forfeits)]
    if not fitting:
        what = f"a {'forfeit' if forfeits else 'loss'}{f' by {loser}' if loser else ''}"
        raise CommandError(f"No record has {what}.")
    if at is not None and record is None:
        record = fitting[0]
    if record is not None:
        if record not in entries:
            raise CommandError(f"There is no record {record} that can be shown.")
        if entries[record].last:
            at = at and moment_of(entries[record].details.record, at).at
    if plain:
        asyncio.run(PlainViewer(entries, loser, forfeits).run(record, at))
        return
    place = {"loser": loser, "forfeits": 1 if forfeits else None, "record": record, "at": at}
    query = urlencode({name: value for name, value in place.items() if value is not None})
    with ViewerServer(port, printable(file), entries, errors, analyst) as server:
        url = server.url + (query and f"#{query}")
        print(url, flush=True)
        print("The viewer is at that address until Ctrl-C.", file=sys.stderr)
        if browser and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.serve_forever()


def _read(file: str, reader: RecordReader) -> tuple[dict[int, Entry], list[str]]:
    entries, errors, source = {}, [], reader.words_for(file)
    for number, found in reader.replay(file):
        if isinstance(found, Unplayable):
            entries[number] = Entry(source, number, Details(found.record), None, found.why)
        elif isinstance(found, GameError):
            errors.append(f"Record {number}: {as_clause(found)}")
            print(f"thera: {errors[-1]}", file=sys.stderr)
        else:
            entries[number] = Entry(source, number, Details(found.record), found.state)
    if not entries:
        raise CommandError("There is no record that can be shown.")
    return entries, errors


def _player(typed: str, entries: Mapping[int, Entry]) -> str:
    """The one name in the file that is, or else that has, what was typed."""
    players = [player for entry in entries.values() for player in entry.details.players]
    found = (
        {name for name, given in players if typed in (name, given)}
        or {name for name, given in players if tidy(typed) == tidy(given)}
        or {name for name, given in players if tidy(typed) in tidy(given)}
    )
    if len(found) == 1:
        return found.pop()
    choices = listed(sorted(found or dict(players))[:_NAMES_SUGGESTED], "or")
    problem = "could be several players" if found else "is no player in these records"
    raise CommandError(f"The name {quote(typed)} {problem}: try {choices}.")
