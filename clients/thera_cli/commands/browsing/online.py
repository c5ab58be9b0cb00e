"""`thera online`."""

import typer

from thera.v1.lobby_pb2 import OnlinePlayer
from thera_cli.commands import flags
from thera_cli.login import Login
from thera_cli.terminal import wording
from thera_cli.terminal.listing import print_list
from thera_client import Client

app = typer.Typer(add_completion=False)


@app.command()
def online(
    limit: flags.Limit = 0,
    as_json: flags.Json = False,
    server: flags.Server = None,
    ca: flags.Ca = None,
) -> None:
    """List the people and bots who are online."""

    async def fetch(client: Client) -> list[OnlinePlayer]:
        return [each async for each in client.list_online_players(limit=limit or None)]

    print_list(
        Login(server, ca).run(fetch),
        as_json=as_json,
        to_json=lambda each: {
            "name": each.player.name,
            "bot": each.bot,
            "house": each.player.house,
            "games": list(each.games),
        },
        headings=("Name", "Kind", "Accepts"),
        to_row=lambda each: (each.player.name, wording.kind(each), ", ".join(each.games)),
        if_empty="Nobody is online.",
    )
