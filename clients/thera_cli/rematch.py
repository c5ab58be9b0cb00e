"""`thera rematch`."""

import typer

from thera_cli import flags, pairing, sitting
from thera_cli.connect import Login, read_ticket
from thera_client import Client

app = typer.Typer(add_completion=False)


@app.command()
def rematch(
    match: flags.MatchId,
    plain: flags.Plain = False,
    server: flags.Server = None,
    name: flags.Name = None,
    ca: flags.Ca = None,
) -> None:
    """Offer a rematch, or accept the one on offer. The seats rotate."""
    match_id = read_ticket(match).match_id
    login = Login(server, ca, name)

    async def sit(client: Client) -> None:
        ticket = pairing.Ticket((await client.rematch(match_id)).id)
        await sitting.play(client, login, ticket, plain)

    login.run(sit)
