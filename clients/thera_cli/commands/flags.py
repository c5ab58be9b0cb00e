"""Flags that several commands share. Use one as a parameter's type, or a group as a decorator."""

import inspect
import re
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from thera_cli.errors import CommandError
from thera_games.game import Rules

if TYPE_CHECKING:
    from thera.v1.match_pb2 import TimeControl
    from thera_cli.login import Login

# The SDK reads the environment variables, so that they mean the same with and without a command.
Server = Annotated[
    str | None,
    typer.Option(
        "--server",
        metavar="ADDRESS",
        help="HOST:PORT, or grpcs://HOST:PORT for TLS; several with commas between. "
        "[env: THERA_SERVER; default: 127.0.0.1:50051]",
    ),
]
Name = Annotated[
    str | None,
    typer.Option(
        "--name",
        metavar="NAME",
        help="The player to be. [env: THERA_NAME; default: from your login name]",
    ),
]
Ca = Annotated[
    Path | None,
    typer.Option(
        "--ca", metavar="FILE", help="Trust the certificates in this PEM file. [env: THERA_CA]"
    ),
]
Invitation = Annotated[
    str | None,
    typer.Option(
        "--invitation",
        metavar="CODE",
        help="The host's code, where registering needs one. [env: THERA_INVITATION]",
    ),
]
Game = Annotated[str, typer.Argument(metavar="GAME", help="A game, as `thera games` lists them.")]
MatchId = Annotated[
    str, typer.Argument(metavar="MATCH", help="A match's id, or its link from the page.")
]
Code = Annotated[
    str,
    typer.Option(
        "--code", metavar="CODE", help="The code of an invite-only match.", show_default=False
    ),
]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="KEY=VALUE", help="One of the game's options. Repeatable."),
]
Seats = Annotated[
    int | None,
    typer.Option("--seats", metavar="N", help="The number of players. [default: the fewest]"),
]
Clock = Annotated[
    str | None,
    typer.Option(
        "--clock",
        metavar="CLOCK",
        help="A base and an increment (5m+3s), a time for each turn (30s/turn), or none.",
    ),
]
Sandbox = Annotated[
    bool,
    typer.Option(
        "--sandbox",
        help="Build and play as for a bot that is handed in. A BOT is then a file, folder or zip.",
    ),
]
Memory = Annotated[
    str | None,
    typer.Option(
        "--memory",
        metavar="SIZE",
        help="The memory of a bot in a sandbox, as in 512M. [default: 1G]",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object on each line.")]
Limit = Annotated[
    int, typer.Option("--limit", metavar="N", min=0, help="The most to list; 0 for all.")
]
Plain = Annotated[bool, typer.Option("--plain", help="Print lines, not a full screen.")]

_Command = Callable[..., None]


def group(make: Callable[..., object], *left_out: str) -> Callable[[_Command], _Command]:
    """A decorator that gives a command the parameters of `make` as flags, after its own.

    What `make` returns for them becomes the command's first argument.
    """
    shared = [p for p in inspect.signature(make).parameters.values() if p.name not in left_out]

    def decorate(command: _Command) -> _Command:
        @wraps(command)
        def run(**given: object) -> None:
            made = make(**{each.name: given.pop(each.name) for each in shared})
            command(made, **given)

        _, *own = inspect.signature(command).parameters.values()
        run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        return run

    return decorate


def _login(
    server: Server = None, name: Name = None, ca: Ca = None, invitation: Invitation = None
) -> "Login":
    from thera_cli.login import Login  # It loads gRPC, which commands for files do without.

    return Login(server, ca, name, invitation)


as_visitor = group(_login, "name", "invitation")
as_player = group(_login, "invitation")
as_new_player = group(_login)


def parse_options(pairs: Sequence[str] | None) -> dict[str, str]:
    options = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals:
            raise CommandError(f"An option is written KEY=VALUE, not {pair!r}.")
        options[key.strip()] = value.strip()
    return options


def parse_rules(game: str, seats: int | None, options: Sequence[str] | None) -> Rules:
    """The rule set that GAME, --seats and --option describe."""
    from thera_games.registry import find_game

    return find_game(game).rules(seats, parse_options(options))


def server_rules(game: str, seats: int | None, options: Sequence[str] | None) -> Rules:
    """The same, to send to a server, whose game need not be installed here. Seats may be 0."""
    from thera_games.registry import rules_for_server

    return rules_for_server(game, seats, parse_options(options))


def parse_memory(text: str) -> int:
    """The bytes that --memory describes."""
    found = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]{1,3})?) ?([MG])(?:I?B)?", text.strip().upper())
    size = round(float(found[1]) * (2**30 if found[2] == "G" else 2**20)) if found else 0
    if not 2**25 <= size <= 2**36:
        raise CommandError(f"The flag --memory takes 32M to 64G, as in 512M or 2G, not {text!r}.")
    return size


def sandbox_memory(sandbox: bool, memory: str | None) -> int | None:
    """What --sandbox and --memory give each bot: None if there is no sandbox."""
    if memory is not None and not sandbox:
        raise CommandError("The flag --memory needs --sandbox.")
    return parse_memory("1G" if memory is None else memory) if sandbox else None


def parse_clock(text: str | None) -> "TimeControl | None":
    """The time control that --clock describes: None if untimed."""
    from thera_client import clocks

    try:
        return None if text is None else clocks.parse_clock(text)
    except ValueError as error:
        raise CommandError(str(error)) from None
