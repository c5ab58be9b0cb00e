"""`thera admin grades`: a row for each student, or a gradebook with one column filled."""

import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from thera_cli.commands import flags
from thera_cli.commands.hosting.gradebook_input import (
    Encoding,
    Key,
    apart,
    read_gradebook,
    tell_how_read,
)
from thera_cli.commands.hosting.on_store import do, on_store
from thera_cli.errors import CommandError
from thera_contests.causes import Cause
from thera_games.text import counted, listed
from thera_server.settings import Settings
from thera_system.spreadsheets import print_csv
from thera_system.text import tell

if TYPE_CHECKING:
    from thera_server.classes.gradebooks import Gradebook
    from thera_server.classes.grades import Grades

app = typer.Typer()

_COUNTED = {
    "crashes": [Cause.CRASHED],
    "timeouts": [Cause.SLOW, Cause.NO_FIRST_ACTION, Cause.FROZEN],
    "illegal": [Cause.ILLEGAL],
}
_ADDED = ("score", "score_low", "score_high", *_COUNTED, "causes", "status")


@app.command()
@on_store
def grades(
    settings: Settings,
    tournament: Annotated[str, typer.Argument(metavar="ID", help="The tournament's id.")],
    class_name: Annotated[
        str,
        typer.Option("--class", metavar="NAME", help="[default: the classes that have an entrant]"),
    ] = "",
    into: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A gradebook's export. Prints it with --column filled."),
    ] = None,
    column: Annotated[
        str, typer.Option(metavar="HEADING", help="The column to fill, or part of its heading.")
    ] = "",
    out_of: Annotated[
        float | None,
        typer.Option(
            metavar="POINTS", help="The mark for a score of 1. [default: as the file says, or 100]"
        ),
    ] = None,
    key: Key = "",
    encoding: Encoding = "",
    as_json: flags.Json = False,
) -> None:
    """Print each student's result in a tournament as CSV, or put it in a gradebook."""
    from thera_cli.commands.contests.inputs import read_id
    from thera_server.classes.grades import read_grades

    if into is None and (column or key or encoding or out_of is not None):
        raise CommandError("--column, --out-of, --key and --encoding need --into FILE.")
    if into is not None and (as_json or not column):
        raise CommandError("--into needs --column HEADING, and does not take --json.")
    if out_of is not None and not 0 < out_of < math.inf:
        raise CommandError("--out-of takes a number above 0.")
    tournament_id, book = read_id(tournament), read_gradebook(into, encoding) if into else None
    found = do(settings, lambda node: read_grades(node, tournament_id, class_name))
    if book:
        _fill(found, book, column, key, out_of)
    elif as_json:
        headings, *rows = _table(found)
        for row in rows:
            print(json.dumps(dict(zip(headings, row, strict=True))))
    else:
        print_csv(_table(found))
    _tell_what_to_check(found)


def _table(found: "Grades") -> list[list[object]]:
    """Headings, and a row for each student or, if no class took part, for each entrant."""
    from thera_cli.terminal import tournaments

    public, *rows = tournaments.to_rows(found.tournament)
    own = list(dict.fromkeys([*map(str, public), *_ADDED]))
    results = {}
    for standing, row in zip(found.tournament.standings, rows, strict=True):
        score = found.scores.get(standing.player)
        numbers = (score.mean, score.low, score.high) if score else (None,) * 3
        added = [
            *(None if each is None else round(each, 4) for each in numbers),
            *(sum(standing.causes.get(c, 0) for c in causes) for causes in _COUNTED.values()),
            "; ".join(f"{cause} {count}" for cause, count in sorted(standing.causes.items())),
            "disqualified" if standing.disqualified else "withdrawn" * standing.withdrawn,
        ]
        cells = dict(zip([*public, *_ADDED], [*row, *added], strict=True))
        results[standing.player] = [cells[heading] for heading in own]
    if not found.classes:
        return [[*own], *results.values()]
    theirs = list(dict.fromkeys(heading for student in found.entries for heading in student.row))
    return [
        [*apart(theirs, own), *own],
        *(
            [*map(student.row.get, theirs), *(results[names[0]] if names else [None] * len(own))]
            for student, names in found.entries.items()
        ),
    ]


def _fill(
    found: "Grades", book: "Gradebook", column: str, key_column: str, out_of: float | None
) -> None:
    key, scores = found.scores_in(book, key_column)
    heading = book.column_for_marks(column, key)
    out_of = out_of or book.full_marks(heading) or 100
    marks = {number: score.mean * out_of for number, score in scores.items()}
    sys.stdout.buffer.write(book.filled(heading, marks, key))
    sys.stdout.flush()
    tell_how_read(book, key)
    students = counted(len(marks), "student", "students")
    tell(f"Filled {heading!r} for {students}, with the score out of {out_of:g}.")
    if left := [row[key[0]] for number, row in book.students.items() if number not in marks]:
        tell(f"No result, so left as they were: {', '.join(left)}.")
    if not book.sheet.encoding:
        tell("The output is CSV: name it so.")


def _tell_what_to_check(found: "Grades") -> None:
    from thera_cli.terminal import tournaments

    if len(found.classes) > 1:
        tell(f"These are the classes {listed(each.name for each in found.classes)}.")
    disqualified = {each.player for each in found.tournament.standings if each.disqualified}
    for first, *others in dict.fromkeys(tuple(e) for e in found.entries.values() if len(e) > 1):
        why = "disqualified" if first in disqualified else "best"
        tell(f"{first} counts, as the {why} entry of the author who also has {listed(others)}.")
    graded = {name for names in found.entries.values() for name in names}
    strangers = [each.player for each in found.tournament.standings if each.player not in graded]
    if strangers and found.classes:
        tell(f"Left out, since no student here has them: {', '.join(strangers)}.")
    if (status := tournaments.status(found.tournament)) != "finished":
        tell(f"The tournament has not finished: it is {status}.")
    if trouble := found.tournament.trouble:
        tell(f"The results are incomplete. {trouble}")
