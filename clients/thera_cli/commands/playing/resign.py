"""`thera resign`."""

import typer

from thera.v1.match_pb2 import MATCH_STATUS_WAITING
from thera_cli.commands import flags
from thera_cli.errors import CommandError
from thera_cli.login import Login
from thera_cli.match_access import read_match_access
from thera_cli.terminal import wording
from thera_client import Client
from thera_games.text import listed

app = typer.Typer(add_completion=False)


@app.command()
def resign(
    match: flags.MatchId, server: flags.Server = None, name: flags.Name = None, ca: flags.Ca = None
) -> None:
    """Resign a match, or leave one that has not started."""
    match_id = read_match_access(match).match_id

    async def give_up(client: Client) -> str:
        update = await client.get_match(match_id)
        if update.status != MATCH_STATUS_WAITING:
            await client.resign(match_id)
            partners = wording.partners(update.match, update.seat)
            loss = f" Your partner {listed(partners)} loses too." if partners else ""
            return f"resigned match {match_id}.{loss}"
        if not update.HasField("seat") and update.match.creator != (await client.sign_in()).name:
            raise CommandError(f"You have no seat in match {match_id}.")
        await client.leave_match(match_id)
        return f"left match {match_id}."

    print(f"You have {Login(server, ca, name).run(give_up)}")
