"""The commands of `thera admin` for a class: invitations and grades."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from thera_cli.commands import flags
from thera_cli.commands.hosting.on_store import do, on_store, tell
from thera_cli.errors import CommandError
from thera_games.text import counted
from thera_server.settings import Settings
from thera_system.spreadsheets import print_csv
from thera_system.text import printable

if TYPE_CHECKING:
    from thera_server.admin.classes import Invitation

app = typer.Typer()

_Tournament = Annotated[str, typer.Argument(metavar="ID", help="The tournament's id.")]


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
            metavar="FILE", help="A class list in CSV. Prints it with a code on each row."
        ),
    ] = None,
) -> None:
    """Print invitation codes, one a line.

    They are needed on a server with --registration invitation.
    """
    if roster is None:
        print(*do(settings, lambda node: node.accounts.invite_each([{}] * count, uses)), sep="\n")
        return
    if (count, uses) != (1, 1):
        raise CommandError(
            "Each row of --roster gets one code for one use: leave out --count and --uses."
        )
    from thera_cli.commands.contests.inputs import read_roster

    rows = read_roster(roster)
    codes = do(settings, lambda node: node.accounts.invite_each(rows))
    headings = [*_apart(list(rows[0]), ["code"]), "code"]
    print_csv([headings, *([*row.values(), code] for row, code in zip(rows, codes, strict=True))])
    tell(f"Made {counted(len(codes), 'code', 'codes')}. Keep this list: it cannot be shown again.")


@app.command()
@on_store
def invitations(settings: Settings, as_json: flags.Json = False) -> None:
    """List the invitations, and who has used them."""
    from thera_cli.terminal.listing import print_list
    from thera_server.admin.classes import list_invitations

    def to_json(each: "Invitation") -> dict[str, Any]:
        made = datetime.fromtimestamp(each.note.created_ms // 1000, UTC).isoformat()
        return {
            "id": each.id,
            "created": made if each.note.created_ms else None,
            "uses_left": each.uses_left,
            "revoked": each.note.revoked,
            "players": each.players,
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
    from thera_server.admin.classes import revoke_invitations

    count = do(settings, lambda node: revoke_invitations(node, codes))
    tell(f"Revoked {counted(count, 'invitation', 'invitations')}.")


@app.command()
@on_store
def grades(settings: Settings, tournament: _Tournament, as_json: flags.Json = False) -> None:
    """Print a tournament's standings as CSV, each with its row of the class list."""
    from thera_cli.commands.contests.inputs import read_id
    from thera_cli.terminal import tournaments
    from thera_server.admin.classes import read_grades

    tournament_id = read_id(tournament)
    found = do(settings, lambda node: read_grades(node, tournament_id))
    own, *results = tournaments.to_rows(found.tournament)
    results += [[None] * len(own)] * len(found.missing)
    rows = [*found.rows, *found.missing]
    theirs = list(dict.fromkeys(heading for row in rows for heading in row))
    headings = [*_apart(theirs, list(map(str, own))), *own]
    table = [[*map(row.get, theirs), *result] for row, result in zip(rows, results, strict=True)]
    if as_json:
        for cells in table:
            print(json.dumps(dict(zip(headings, cells, strict=True))))
    else:
        print_csv([headings, *table])
    if (status := tournaments.status(found.tournament)) != "finished":
        tell(f"The tournament has not finished: it is {status}.")
    if trouble := found.tournament.trouble:
        tell(printable(f"The results are incomplete. {trouble}"))


def _apart(theirs: list[str], own: list[str]) -> list[str]:
    """The class list's headings, with none the same as one of ours."""
    return [f"{each} (class list)" if each.lower() in own else each for each in theirs]
