"""The commands of `thera admin` for a class: invitations and class lists."""

import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
from thera_games.text import counted
from thera_server.settings import Settings
from thera_system.spreadsheets import print_csv
from thera_system.text import printable, tell

if TYPE_CHECKING:
    from thera_server.classes.enrolment import Enrolment
    from thera_server.classes.invitations import Invitation
    from thera_server.classes.students import Class

app = typer.Typer()


@app.command()
@on_store
def invite(
    settings: Settings,
    count: Annotated[
        int, typer.Option(metavar="N", min=1, max=10_000, help="How many codes to make.")
    ] = 1,
    uses: Annotated[
        int, typer.Option(metavar="N", min=1, max=10**9, help="How many may register with each.")
    ] = 1,
    roster: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A class list or a gradebook, in CSV or .xlsx. Prints it with a code for each "
            "student who is new to the class.",
        ),
    ] = None,
    class_name: Annotated[
        str,
        typer.Option(
            "--class",
            metavar="NAME",
            help="[default: the class that has these students, or else the file's name]",
        ),
    ] = "",
    key: Key = "",
    team: Annotated[
        str, typer.Option(metavar="COLUMN", help="The file's column that names each one's team.")
    ] = "",
    encoding: Encoding = "",
    new_codes: Annotated[
        bool, typer.Option("--new-codes", help="Replace the codes of those yet to register.")
    ] = False,
) -> None:
    """Print invitation codes, one a line.

    They are needed on a server with --registration invitation.
    """
    from thera_server.classes.enrolment import enrol
    from thera_server.store.players import InvitationNote

    if roster is None:
        if class_name or key or team or encoding or new_codes:
            raise CommandError(
                "--class, --key, --team, --encoding and --new-codes need --roster FILE."
            )
        notes = [InvitationNote(uses=uses)] * count
        print(*do(settings, lambda node: node.accounts.invite_each(notes)), sep="\n")
        return
    if (count, uses) != (1, 1):
        raise CommandError(
            "Each row of --roster gets one code for one use: leave out --count and --uses."
        )
    book = read_gradebook(roster, encoding)
    done = do(
        settings,
        lambda node: enrol(
            node,
            book,
            class_name=class_name,
            key_column=key,
            team_column=team,
            reread=bool(encoding),
            new_codes=new_codes,
        ),
    )
    rows = ([*row.values(), done.codes.get(n)] for n, row in book.students.items())
    print_csv([[*apart(book.headings, ["code"]), "code"], *rows])
    tell_how_read(book, done.key)
    _tell_changes(done, len(book.students))


def _tell_changes(done: "Enrolment", listed: int) -> None:
    new = counted(listed - done.known, "new student", "new students")
    tell(f"The class {done.class_name} has {new}, and had {done.known} of this list already.")
    if replaced := len(done.codes) - (listed - done.known):
        tell(f"{counted(replaced, 'old code no longer works', 'old codes no longer work')}.")
    elif done.known:
        tell("Their codes still work, and are not shown. If you have lost them, add --new-codes.")
    if sizes := done.team_sizes:
        tell(f"The list has {counted(len(sizes), 'team', 'teams')}, the largest of {max(sizes)}.")
    if done.moved:
        tell(f"{counted(done.moved, 'student has', 'students have')} changed team.")
    if done.absent and listed > 1:
        tell(f"It keeps {counted(done.absent, 'student', 'students')} whom this list lacks.")
    if done.codes:
        codes = counted(len(done.codes), "code", "codes")
        tell(f"Made {codes}. Keep this list: it cannot be shown again.")


@app.command("replace-code")
@on_store
def replace_code(
    settings: Settings,
    student: Annotated[str, typer.Argument(metavar="STUDENT", help="Their id, login or email.")],
    class_name: Annotated[
        str, typer.Option("--class", metavar="NAME", help="Needed if they are in several.")
    ] = "",
) -> None:
    """Print a new code for a student who has lost theirs, and end the old one."""
    from thera_server.classes import enrolment

    print(do(settings, lambda node: enrolment.replace_code(node, student, class_name)))


@app.command()
@on_store
def classes(settings: Settings, as_json: flags.Json = False) -> None:
    """List the classes."""
    from thera_cli.terminal.listing import print_list
    from thera_server.classes.students import read_classes

    def to_json(group: "Class") -> dict[str, Any]:
        students = [each for each in group.students if not each.has_left]
        return {
            "name": group.name,
            "students": len(students),
            "registered": sum(bool(each.players) for each in students),
            "teams": len({each.note.team for each in students} - {""}),
            "key": ", ".join(students[0].key if students else ()),
        }

    print_list(
        do(settings, read_classes),
        as_json=as_json,
        to_json=to_json,
        headings=("Class", "Students", "Registered", "Teams", "Key"),
        to_row=lambda group: list(to_json(group).values()),
        if_empty="There are no classes: make one with `thera admin invite --roster FILE`.",
    )


@app.command("delete-class")
@on_store
def delete_class(
    settings: Settings,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The class's name.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete a class's list, codes, teams and handed-in bots. Players and results stay."""
    from thera_server.classes import enrolment
    from thera_server.classes.students import find_class, read_classes

    group = find_class(do(settings, read_classes), name)
    students = counted(len(group.students), "student", "students")
    warning = printable(
        f"This deletes {group.name}, whose {students} can then not be graded, with any bots that "
        "they have handed in"
    )
    if not yes and not sys.stdin.isatty():
        raise CommandError(f"{warning}: add --yes to go ahead.")
    if not yes and not typer.confirm(f"{warning}. Go ahead?", err=True):
        raise CommandError("Nothing was deleted.")
    do(settings, lambda node: enrolment.delete_class(node, name))
    tell(f"Deleted {group.name}. Backups from before now still have it.")


@app.command()
@on_store
def invitations(settings: Settings, as_json: flags.Json = False) -> None:
    """List the invitations, and who has used them."""
    from thera_cli.terminal.listing import print_list
    from thera_server.classes.invitations import list_invitations

    def to_json(each: "Invitation") -> dict[str, Any]:
        made = datetime.fromtimestamp(each.note.created_ms // 1000, UTC).isoformat()
        return {
            "id": each.id,
            "created": made if each.note.created_ms else None,
            "uses_left": each.uses_left,
            "revoked": each.note.revoked,
            "players": each.players,
            "class": each.note.class_name or None,
            "row": each.note.row,
        }

    print_list(
        do(settings, list_invitations),
        as_json=as_json,
        to_json=to_json,
        headings=("Id", "Uses left", "Used by", "For"),
        to_row=lambda each: (
            each.id,
            "revoked" if each.note.revoked else each.uses_left,
            ", ".join(each.players) if len(each.players) < 3 else f"{len(each.players)} players",
            ", ".join(filter(None, each.note.row.values())),
        ),
        if_empty="There are no invitations.",
    )


@app.command()
@on_store
def revoke(
    settings: Settings,
    codes: Annotated[
        list[str], typer.Argument(metavar="CODE...", help="Codes, or their ids from `invitations`.")
    ],
) -> None:
    """Make invitation codes useless. Players who have used them stay."""
    from thera_server.classes.invitations import revoke_invitations

    count = do(settings, lambda node: revoke_invitations(node, codes))
    tell(f"Revoked {counted(count, 'invitation', 'invitations')}.")
