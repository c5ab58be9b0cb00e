"""`thera export`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from thera_cli import flags
from thera_cli.connect import Login, read_match_id
from thera_cli.errors import CommandError
from thera_client import Client

app = typer.Typer(add_completion=False)


@app.command()
def export(
    match_ids: Annotated[list[str], typer.Argument(metavar="MATCH...", help="The matches' ids.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write to this file, which must be new.")
    ] = None,
    code: flags.Code = "",
    server: flags.Server = None,
    name: flags.Name = None,
    ca: flags.Ca = None,
) -> None:
    """Print each match's record on a line, as `thera replay` reads it."""
    ids = [read_match_id(text) for text in match_ids]
    records = Login(server, ca, name).run(lambda client: _fetch(client, ids, code.strip()))
    text = "".join(f"{_in_ascii(record)}\n" for record in records)
    if out is None:
        print(text, end="")
    else:
        with out.open("x", encoding="ascii", newline="\n") as file:
            file.write(text)


async def _fetch(client: Client, match_ids: list[str], code: str) -> list[str]:
    return [await client.export_match(match_id, code=code) for match_id in match_ids]


def _in_ascii(record: str) -> str:
    """The same JSON, with nothing in it that a terminal would obey."""
    try:
        return json.dumps(json.loads(record))
    except (ValueError, RecursionError):
        raise CommandError("The server sent a record that is not JSON.") from None
