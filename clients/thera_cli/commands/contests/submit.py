"""`thera submit`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from thera.v1.submission_pb2 import VERSION_STATUS_ACCEPTED, VERSION_STATUS_PENDING, Version
from thera_cli.commands import flags
from thera_cli.commands.contests.inputs import read_id
from thera_cli.commands.contests.options import TournamentId
from thera_cli.login import Login
from thera_cli.terminal import submissions
from thera_client import Client
from thera_games.text import counted, listed
from thera_system.text import tell

_SHOW_PROGRESS_FROM = 1 << 20


@flags.as_new_player
def submit(
    login: Login,
    tournament: TournamentId,
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A file, a folder or a zip.")],
    run: Annotated[
        str,
        typer.Option(
            metavar="BOT",
            help="What to run in its folder, such as main.py or stdio:./bot. "
            "[default: what bot.toml says, or else bot.py]",
            show_default=False,
        ),
    ] = "",
    build: Annotated[
        str,
        typer.Option(
            metavar="COMMAND",
            help="A shell command to run once in its folder. [default: what bot.toml says]",
            show_default=False,
        ),
    ] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdict as JSON.")] = False,
) -> None:
    """Hand in a bot, and wait while it is built and plays a trial match.

    The status is 0 if it is accepted. If not, the version before it stays in play.
    """
    tournament_id = read_id(tournament)

    async def hand_in(client: Client) -> bool:
        stored = await client.submit(
            tournament_id, path, run=run, build=build, progress=_show_progress
        )
        _tell_stored(stored)
        async for version in client.watch_version(tournament_id, stored.number):
            if version.status == VERSION_STATUS_PENDING:
                tell(version.verdict)
        accepted = version.status == VERSION_STATUS_ACCEPTED
        if as_json:
            print(json.dumps(submissions.to_json(version)), flush=True)
        else:
            logs = [] if accepted else submissions.log_lines(version)
            print(*logs, submissions.verdict_line(version), sep="\n", flush=True)
        if not accepted:
            await _tell_what_next(login, client, tournament_id, version)
        return accepted

    if not login.run(hand_in):
        raise typer.Exit(1)


def _show_progress(sent: int, total: int) -> None:
    if total >= _SHOW_PROGRESS_FROM and sys.stderr.isatty():
        line = f"\rSent {sent / total:.0%} of {submissions.size(total)}."
        print(line, end="\n" if sent == total else "", file=sys.stderr, flush=True)


def _tell_stored(version: Version) -> None:
    if version.left_out:
        tell(f"Left out {listed(list(version.left_out))}.")
    files = counted(len(version.files), "file", "files")
    tell(
        f"Handed in version {version.number} of {version.player}: {files}, "
        f"{submissions.size(version.size)}. It is tried even if you stop waiting."
    )


async def _tell_what_next(
    login: Login, client: Client, tournament_id: str, version: Version
) -> None:
    versions = client.list_versions(tournament_id, player=version.player)
    in_play = [each.number async for each in versions if each.in_play]
    tell(f"Version {in_play[0]} stays in play." if in_play else "No version is in play yet.")
    if version.trial_match_id:
        tell(f"To see the trial: {login.command('watch', version.trial_match_id, '--from-start')}")
