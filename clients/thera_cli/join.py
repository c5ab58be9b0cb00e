"""`thera join`."""

from typing import Annotated

import typer

from thera_cli import flags, pairing, sitting
from thera_cli.connect import Login, read_ticket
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
    ticket = read_ticket(match, code)
    login = Login(server, ca, name, invitation)

    async def sit(client: Client) -> None:
        await sitting.play(client, login, await pairing.sit_down(client, ticket, seat), plain)

    login.run(sit)
