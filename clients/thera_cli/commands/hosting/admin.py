"""`thera admin`: the host's commands. The server is imported late, so that `health` is quick."""

import contextlib
import json
import shutil
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from thera_cli.commands.hosting import classes, grades, tournaments
from thera_cli.commands.hosting.on_store import do, on_store, tell
from thera_cli.errors import CommandError
from thera_server.hosting.logging_setup import configure_logging
from thera_server.hosting.options import with_settings
from thera_server.settings import Settings

if TYPE_CHECKING:
    from thera_server.node import Node

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    help="Manage players, classes, matches and backups, in the store that the server's settings "
    "name. The server may be running or not.",
)

app.add_typer(classes.app)
app.add_typer(grades.app)
app.add_typer(tournaments.app)

_Player = Annotated[str, typer.Argument(metavar="NAME", help="The player's name.")]
_STANDARD_STREAM = Path("-")


@app.command()
@on_store
def players(
    settings: Settings,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
) -> None:
    """List every player."""
    from thera_server.store.backup import StoreContents

    for account in do(settings, lambda node: StoreContents(node.store).accounts()):
        since = datetime.fromtimestamp(account.created_ms // 1000, UTC)
        marks = {"house": account.house, "banned": account.banned}
        if as_json:
            print(
                json.dumps(
                    {
                        "name": account.name,
                        "registered": since.isoformat(),
                        **marks,
                        "owner": account.owner or None,
                    }
                )
            )
        else:
            owner = [f"bot of {account.owner}"] if account.owner else []
            print(
                f"{account.name:<32}  {since:%Y-%m-%d}", *filter(marks.get, marks), *owner, sep="  "
            )


@app.command()
@on_store
def ban(settings: Settings, name: _Player) -> None:
    """Refuse the calls of a player and their bots, and end their streams."""
    do(settings, lambda node: node.accounts.set_banned(name, True))
    tell(f"{name} is banned.")


@app.command()
@on_store
def unban(settings: Settings, name: _Player) -> None:
    """Let a banned player back in, with the token they had."""
    do(settings, lambda node: node.accounts.set_banned(name, False))
    tell(f"{name} is not banned.")


@app.command("replace-token")
@on_store
def replace_token(settings: Settings, name: _Player) -> None:
    """Print a new token for a player, and end the old one and those of their bots."""

    async def work(node: "Node") -> tuple[str, list[str]]:
        return await node.accounts.reissue_token(name), await node.accounts.release_bots(name)

    token, bots = do(settings, work)
    print(token)
    tell(f"Give it to {name}, who sets it as THERA_TOKEN.")
    if bots:
        tell(f"Their bots are shut out until they start them with it: {', '.join(bots)}.")


@app.command("runner-token")
@on_store
def runner_token(
    settings: Settings,
    revoke: Annotated[
        bool, typer.Option("--revoke", help="First end every runner's token so far.")
    ] = False,
) -> None:
    """Print a new token for `thera runner`. Whoever has it can read all handed-in code."""

    async def work(node: "Node") -> str:
        if revoke:
            await node.runner_tokens.revoke_all()
        return await node.runner_tokens.issue()

    print(do(settings, work))
    tell("Give it to your runners as THERA_RUNNER_TOKEN.")


@app.command()
@on_store
def abort(
    settings: Settings, match: Annotated[str, typer.Argument(metavar="MATCH", help="Its id.")]
) -> None:
    """End a match with no result."""
    match_id = match.strip().lower()
    do(settings, lambda node: node.repairs.abort(match_id))
    tell(f"Match {match_id} is aborted.")


@app.command()
@on_store
def backup(
    settings: Settings,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Or - for standard output.")],
) -> None:
    """Save every player, match, tournament and handed-in bot in a file, while play goes on."""
    from thera_server.admin.archive import replacing
    from thera_server.admin.backup import back_up

    piped = file == _STANDARD_STREAM
    if piped and sys.stdout.isatty():
        raise CommandError("A backup is not text: name a file, or redirect the output.")
    with contextlib.nullcontext(sys.stdout.buffer) if piped else replacing(file) as output:
        counts = do(settings, lambda node: back_up(node, output))
    tell(f"Backed up {counts}.")


@app.command()
@on_store
def restore(
    settings: Settings,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Or - for standard input.")],
) -> None:
    """Fill an empty store from a backup."""
    from thera_server.admin import restore as restoring

    configure_logging(settings)
    piped = file == _STANDARD_STREAM
    # A copy, because it is read more than once and may be a pipe.
    with tempfile.TemporaryFile() as copy:
        with contextlib.nullcontext(sys.stdin.buffer) if piped else file.open("rb") as source:
            shutil.copyfileobj(source, copy)
        checked = restoring.Backup.check(copy, "The input" if piped else f"The file {file}")
        do(settings, lambda node: restoring.restore(node, checked), create=True)
    tell(f"Restored {checked.counts}.")


@app.command()
@with_settings(("listen", "web", "tls_cert", "tls_key"), CommandError)
def health(settings: Settings) -> None:
    """Succeed only if the server on this machine can serve."""
    from thera_server.admin.health import check_health

    check_health(settings)
    print("Serving.")
