"""`thera admin`: the host's commands. The server is imported late, so that `health` is quick."""

import asyncio
import contextlib
import json
import shutil
import signal
import sys
import tempfile
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from thera_cli.errors import CommandError
from thera_server.hosting.logging_setup import configure_logging
from thera_server.hosting.options import with_settings
from thera_server.settings import Settings

if TYPE_CHECKING:
    from thera_server.node import Node

_Result = TypeVar("_Result")

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    help="Manage players, matches and backups, in the store that the server's settings name. "
    "The server may be running or not.",
)

_on_store = with_settings(("data", "redis", "replicas", "download"), CommandError)
_Player = Annotated[str, typer.Argument(metavar="NAME", help="The player's name.")]
_STANDARD_STREAM = Path("-")


def _do(
    settings: Settings, work: "Callable[[Node], Awaitable[_Result]]", *, create: bool = False
) -> _Result:
    if sys.platform == "win32":
        raise CommandError("Hosting needs Linux or macOS: on Windows, use WSL.")
    from thera_server.admin.access import opened

    async def run() -> _Result:
        async with opened(settings, create=create) as node:
            return await work(node)

    configure_logging(settings)
    # As for Ctrl-C: remove a half-written file, and stop a store that was started for the command.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    return asyncio.run(run())


def _tell(sentence: str) -> None:
    print(sentence, file=sys.stderr)


@app.command()
@_on_store
def invite(
    settings: Settings,
    count: Annotated[
        int, typer.Option(metavar="N", min=1, max=10_000, help="How many codes to make.")
    ] = 1,
    uses: Annotated[
        int, typer.Option(metavar="N", min=1, max=10**9, help="How many may register with each.")
    ] = 1,
) -> None:
    """Print invitation codes, one a line.

    They are needed on a server with --registration invitation.
    """

    async def make(node: "Node") -> None:
        for _ in range(count):
            print(await node.accounts.invite(uses))

    _do(settings, make)


@app.command()
@_on_store
def players(
    settings: Settings,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
) -> None:
    """List every player."""
    from thera_server.store.backup import Contents

    for account in _do(settings, lambda node: Contents(node.store).accounts()):
        since = datetime.fromtimestamp(account.created_ms // 1000, UTC)
        marks = {"house": account.house, "banned": account.banned}
        if as_json:
            print(json.dumps({"name": account.name, "registered": since.isoformat(), **marks}))
        else:
            print(f"{account.name:<32}  {since:%Y-%m-%d}", *filter(marks.get, marks), sep="  ")


@app.command()
@_on_store
def ban(settings: Settings, name: _Player) -> None:
    """Refuse a player's calls, and end their streams."""
    _do(settings, lambda node: node.accounts.set_banned(name, True))
    _tell(f"{name} is banned.")


@app.command()
@_on_store
def unban(settings: Settings, name: _Player) -> None:
    """Let a banned player back in, with the token they had."""
    _do(settings, lambda node: node.accounts.set_banned(name, False))
    _tell(f"{name} is not banned.")


@app.command("replace-token")
@_on_store
def replace_token(settings: Settings, name: _Player) -> None:
    """Print a new token for a player, and end the old one."""
    print(_do(settings, lambda node: node.accounts.reissue_token(name)))
    _tell(f"Give it to {name}, who sets it as THERA_TOKEN.")


@app.command()
@_on_store
def abort(
    settings: Settings, match: Annotated[str, typer.Argument(metavar="MATCH", help="Its id.")]
) -> None:
    """End a match with no result."""
    match_id = match.strip().lower()
    _do(settings, lambda node: node.repairs.abort(match_id))
    _tell(f"Match {match_id} is aborted.")


@app.command()
@_on_store
def backup(
    settings: Settings,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Or - for standard output.")],
) -> None:
    """Save every player and match in a file, while play goes on."""
    from thera_server.admin.archive import replacing
    from thera_server.admin.backup import back_up

    piped = file == _STANDARD_STREAM
    if piped and sys.stdout.isatty():
        raise CommandError("A backup is not text: name a file, or redirect the output.")
    with contextlib.nullcontext(sys.stdout.buffer) if piped else replacing(file) as output:
        counts = _do(settings, lambda node: back_up(node, output))
    _tell(f"Backed up {counts}.")


@app.command()
@_on_store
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
        _do(settings, lambda node: restoring.restore(node, checked), create=True)
    _tell(f"Restored {checked.counts}.")


@app.command()
@with_settings(("listen", "web", "tls_cert", "tls_key"), CommandError)
def health(settings: Settings) -> None:
    """Succeed only if the server on this machine can serve."""
    from thera_server.admin.health import check_health

    check_health(settings)
    print("Serving.")
