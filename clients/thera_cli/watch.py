"""`thera watch`."""

from typing import Annotated

import typer

from thera_cli import flags, sitting
from thera_cli.connect import Login, read_ticket

app = typer.Typer(add_completion=False)


@app.command()
def watch(
    match: flags.MatchId,
    code: flags.Code = "",
    from_start: Annotated[
        bool, typer.Option("--from-start", help="Print the earlier actions too. Implies --plain.")
    ] = False,
    plain: flags.Plain = False,
    server: flags.Server = None,
    name: flags.Name = None,
    ca: flags.Ca = None,
) -> None:
    """Follow a match to its end."""
    ticket = read_ticket(match, code)
    login = Login(server, ca, name)
    login.run(lambda client: sitting.watch(client, login, ticket, plain, from_start))
