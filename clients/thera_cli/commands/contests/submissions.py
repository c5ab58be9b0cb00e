"""`thera submissions`."""

import json
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from thera.v1.submission_pb2 import Version
from thera_cli.commands import flags
from thera_cli.commands.contests.inputs import read_id
from thera_cli.commands.contests.options import TournamentId
from thera_cli.errors import CommandError
from thera_cli.login import Login
from thera_cli.terminal import submissions as shown
from thera_cli.terminal.listing import print_columns, print_list
from thera_client import Client
from thera_games.text import counted, listed
from thera_system.text import tell

_LARGEST_NUMBER = 2**31 - 1


@flags.as_player
def submissions(
    login: Login,
    tournament: TournamentId,
    player: Annotated[str, typer.Option(metavar="NAME", help="Only this entrant's.")] = "",
    number: Annotated[
        int | None,
        typer.Option(
            "--version",
            metavar="N",
            min=1,
            max=_LARGEST_NUMBER,
            help="Only this version, with its files and logs.",
        ),
    ] = None,
    choose: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=_LARGEST_NUMBER, help="Put this version of yours back in play."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Write each entrant's code in a folder of their name, in this new folder: the "
            "version in play, or else their last.",
        ),
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """List your versions of a handed-in bot, and their verdicts. The organiser sees everyone's."""
    tournament_id, player = read_id(tournament), player.strip()
    if choose and (player or number or out):
        raise typer.BadParameter("--choose goes without --player, --version and --out")
    if out and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise CommandError(f"Something is at {out} already: name a new folder.")
    if choose:
        version = login.run(lambda client: client.choose_version(tournament_id, choose))
        print(json.dumps(shown.to_json(version)) if as_json else f"Version {choose} is in play.")
        return
    if number:
        versions = [login.run(lambda c: c.get_version(tournament_id, number, player=player))]
    else:
        versions = login.collect(lambda client: client.list_versions(tournament_id, player=player))
    if out and versions:
        versions = _one_for_each_entrant(versions)
        login.run(lambda client: _download(client, tournament_id, versions, out))
    if number and not (out or as_json):
        _print_details(versions[0])
        return
    print_list(
        versions,
        as_json=as_json,
        to_json=shown.to_json,
        headings=shown.HEADINGS,
        to_row=shown.to_row,
        if_empty="There are no versions for you to see: hand one in with `thera submit`.",
    )


def _one_for_each_entrant(versions: Sequence[Version]) -> list[Version]:
    by_entrant = groupby(versions, lambda version: version.player)
    return [max(own, key=lambda each: (each.in_play, each.number)) for _, own in by_entrant]


async def _download(
    client: Client, tournament_id: str, versions: Sequence[Version], out: Path
) -> None:
    """Nothing else goes in the folder, since JPlag takes all that is there for entrants' work."""
    failed = []
    for version in versions:
        folder = out / version.player
        if folder.parent != out or not version.player[:1].isalnum():
            raise CommandError(f"The server names an entrant {version.player!r}, which is no name.")
        try:
            await client.download_version(
                tournament_id, version.number, folder, player=version.player
            )
        except OSError as error:  # One entrant's names may not suit this file system.
            tell(f"Cannot write {error.filename or folder}: {error.strerror}.")
            failed.append(version.player)
    if failed:
        raise CommandError(f"The code of {listed(failed)} is not whole. All the rest is in {out}.")
    tell(f"Wrote the code of {counted(len(versions), 'entrant', 'entrants')} in {out}.")


def _print_details(version: Version) -> None:
    rows = [
        ("Entrant", version.player),
        ("Digest", version.digest),
        ("Run", version.run),
        ("Build", version.build),
        *(("File", f"{file.path} ({shown.size(file.size)})") for file in version.files),
        *(("Left out", path) for path in version.left_out),
        ("Trial", version.trial_match_id),
    ]
    print_columns([row for row in rows if row[1]])
    print(*shown.log_lines(version), shown.verdict_line(version), sep="\n")
