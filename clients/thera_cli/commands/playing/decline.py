"""`thera decline`."""

import typer

from thera_cli.commands import flags
from thera_cli.login import Login
from thera_cli.match_access import read_match_access

app = typer.Typer(add_completion=False)


@app.command()
def decline(
    match: flags.MatchId, server: flags.Server = None, name: flags.Name = None, ca: flags.Ca = None
) -> None:
    """Decline a challenge."""
    match_id = read_match_access(match).match_id
    Login(server, ca, name).run(lambda client: client.decline_match(match_id))
    print(f"You have declined match {match_id}.")
