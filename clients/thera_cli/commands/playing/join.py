"""`thera join`."""

from typing import Annotated

import typer

from thera_cli.commands import flags
from thera_cli.login import Login
from thera_cli.match_access import read_match_access
from thera_cli.terminal import joining, session
from thera_client import Client

app = typer.Typer(add_completion=False)


@app.command()
def join(
    match: flags.MatchId,
    code: flags.Code = "",
    seat: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=255, help="The seat. [default: the first free one]"),
    ] = None,
    plain: flags.Plain = False,
    server: flags.Server = None,
    name: flags.Name = None,
    ca: flags.Ca = None,
    invitation: flags.Invitation = None,
) -> None:
    """Accept a challenge, take a free seat, or go back to a match of yours."""
    access = read_match_access(match, code)
    login = Login(server, ca, name, invitation)

    async def sit(client: Client) -> None:
        await session.play(client, login, await joining.take_seat(client, access, seat), plain)

    login.run(sit)
