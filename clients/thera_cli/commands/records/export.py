"""`thera export`."""

import json
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from thera.v1.match_pb2 import MATCH_STATUS_FINISHED
from thera_cli.commands import flags
from thera_cli.errors import CommandError
from thera_cli.login import Login
from thera_cli.match_access import MatchAccess, read_match_access
from thera_client import Client

Out = Annotated[
    Path | None,
    typer.Option("--out", metavar="FILE", help="Write to this file, which must be new."),
]


@flags.as_player
def export(
    login: Login,
    matches: Annotated[
        list[str] | None, typer.Argument(metavar="[MATCH]...", help="Ids, or the page's links.")
    ] = None,
    player: Annotated[
        str, typer.Option(metavar="NAME", help="Every finished match of this player, newest first.")
    ] = "",
    out: Out = None,
    code: flags.Code = "",
) -> None:
    """Print each match's record on a line, as `thera replay` reads it."""
    if not (matches or player.strip()):
        raise typer.BadParameter("name a MATCH, or give --player NAME")
    accesses = [read_match_access(text, code) for text in matches or ()]
    login.run(lambda client: write_records(_fetch(client, accesses, player.strip()), out))


async def write_records(records: AsyncIterator[str], out: Path | None) -> None:
    """All of them or, if one cannot be had, none."""
    with tempfile.TemporaryFile("w+", encoding="ascii", newline="\n") as draft:
        async for record in records:
            print(_in_ascii(record), file=draft)
        draft.seek(0)
        target = out.open("x", encoding="ascii", newline="\n") if out else nullcontext(sys.stdout)
        with target as file:
            shutil.copyfileobj(draft, file)


async def _fetch(client: Client, accesses: list[MatchAccess], player: str) -> AsyncIterator[str]:
    for each in accesses:
        yield await client.export_match(each.match_id, code=each.code)
    if player:
        async for match in client.list_matches(player=player, status=MATCH_STATUS_FINISHED):
            if any(seat.player.lower() == player.lower() for seat in match.seats):
                yield await client.export_match(match.id)


def _in_ascii(record: str) -> str:
    """The same JSON, with nothing in it that a terminal would obey."""
    try:
        return json.dumps(json.loads(record))
    except (ValueError, RecursionError):
        raise CommandError("The server sent a record that is not JSON.") from None
