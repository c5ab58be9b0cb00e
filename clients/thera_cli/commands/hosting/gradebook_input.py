"""What `invite` and `grades` share: the flags for a class list, reading it, and saying how."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from thera_games.text import listed
from thera_system.text import tell

if TYPE_CHECKING:
    from thera_server.classes.gradebooks import Gradebook

Key = Annotated[
    str,
    typer.Option(
        metavar="COLUMN", help="The file's column that tells students apart: an id or an email."
    ),
]
Encoding = Annotated[
    str, typer.Option(metavar="NAME", help="The file's encoding, such as cp1250, if it is misread.")
]


def read_gradebook(path: Path, encoding: str) -> "Gradebook":
    from thera_cli.commands.contests.inputs import read_table
    from thera_server.classes.gradebooks import Gradebook

    return Gradebook(read_table(path, encoding), str(path))


def tell_how_read(book: "Gradebook", key: Sequence[str]) -> None:
    encoding = book.sheet.encoding or "a workbook"
    tell(f"Read {book.title} as {encoding}, with {listed(key)} as the key.")
    if book.sheet.encoding and not encoding.lower().startswith("utf"):
        cells = (cell for row in book.sheet.rows.values() for cell in row if not cell.isascii())
        if samples := [repr(cell) for cell in dict.fromkeys(cells)][:3]:
            tell(f"If this is garbled, run it again with --encoding: {', '.join(samples)}.")
    for number, row in book.others.items():
        tell(f"Row {number} is no student: {', '.join(filter(None, row.values()))[:60]}")


def apart(theirs: Sequence[str], own: Collection[str]) -> list[str]:
    """The class list's headings, with none the same as one of ours."""
    return [f"{each} (class list)" if each.lower() in own else each for each in theirs]
