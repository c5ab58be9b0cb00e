"""`thera export`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from thera_cli.commands import flags
from thera_cli.errors import CommandError
from thera_cli.login import Login
from thera_cli.match_access import MatchAccess, read_match_access
from thera_client import Client

app = typer.Typer(add_completion=False)


@app.command()
def export(
    matches: Annotated[
        list[str], typer.Argument(metavar="MATCH", help="Ids, or the page's links.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write to this file, which must be new.")
    ] = None,
    code: flags.Code = "",
    server: flags.Server = None,
    name: flags.Name = None,
    ca: flags.Ca = None,
) -> None:
    """Print each match's record on a line, as `thera replay` reads it."""
    accesses = [read_match_access(text, code) for text in matches]
    records = Login(server, ca, name).run(lambda client: _fetch(client, accesses))
    text = "".join(f"{_in_ascii(record)}\n" for record in records)
    if out is None:
        print(text, end="")
    else:
        with out.open("x", encoding="ascii", newline="\n") as file:
            file.write(text)


async def _fetch(client: Client, accesses: list[MatchAccess]) -> list[str]:
    return [await client.export_match(each.match_id, code=each.code) for each in accesses]


def _in_ascii(record: str) -> str:
    """The same JSON, with nothing in it that a terminal would obey."""
    try:
        return json.dumps(json.loads(record))
    except (ValueError, RecursionError):
        raise CommandError("The server sent a record that is not JSON.") from None
