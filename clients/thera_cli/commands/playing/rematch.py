"""`thera rematch`."""

import typer

from thera_cli.commands import flags
from thera_cli.login import Login
from thera_cli.match_access import read_match_access
from thera_cli.terminal import joining, session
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
    match_id = read_match_access(match).match_id
    login = Login(server, ca, name)

    async def sit(client: Client) -> None:
        access = await joining.rematch(client, match_id)
        await session.play(client, login, access, plain)

    login.run(sit)
