"""`thera watch`."""

from typing import Annotated

import typer

from thera_cli.commands import flags
from thera_cli.login import Login
from thera_cli.match_access import read_match_access
from thera_cli.terminal import session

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
    access = read_match_access(match, code)
    login = Login(server, ca, name)
    login.run(lambda client: session.watch(client, login, access, plain, from_start))
