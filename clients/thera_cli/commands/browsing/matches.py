"""`thera matches`."""

from enum import StrEnum
from typing import Annotated

import typer

from thera.v1.match_pb2 import Match, MatchStatus
from thera_cli.commands import flags
from thera_cli.errors import CommandError
from thera_cli.login import Login
from thera_cli.terminal import wording
from thera_cli.terminal.listing import match_to_json, print_list
from thera_client import Client

app = typer.Typer(add_completion=False)


class Status(StrEnum):
    WAITING = "waiting"
    ACTIVE = "active"
    FINISHED = "finished"
    ABORTED = "aborted"


@app.command()
def matches(
    game: Annotated[str, typer.Option(metavar="GAME", help="Only this game's.")] = "",
    status: Annotated[
        Status | None, typer.Option(case_sensitive=False, help="Only those that are so.")
    ] = None,
    player: Annotated[str, typer.Option(metavar="NAME", help="Only this player's.")] = "",
    mine: Annotated[bool, typer.Option("--mine", help="Only your own.")] = False,
    limit: flags.Limit = 50,
    as_json: flags.Json = False,
    server: flags.Server = None,
    name: flags.Name = None,
    ca: flags.Ca = None,
) -> None:
    """List matches, newest first."""
    if mine and player:
        raise CommandError("Give --mine or --player, not both.")
    wanted = MatchStatus.Value(f"MATCH_STATUS_{status.name if status else 'UNSPECIFIED'}")

    async def fetch(client: Client) -> list[Match]:
        found = client.list_matches(
            game=game.strip().lower(),
            status=wanted,
            player=(await client.sign_in()).name if mine else player.strip(),
            limit=limit or None,
        )
        return [match async for match in found]

    print_list(
        Login(server, ca, name).run(fetch),
        as_json=as_json,
        to_json=match_to_json,
        headings=("Match", "Age", "Game", "Players", "Terms", "Status"),
        to_row=lambda match: (
            match.id,
            wording.age(match),
            wording.game_of(match),
            ", ".join(wording.names(match)),
            wording.terms(match),
            wording.standing(match),
        ),
        if_empty="There are no such matches.",
    )
