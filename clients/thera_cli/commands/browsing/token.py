"""`thera token`."""

import json
import os
import sys
from typing import Annotated

import typer

from thera_cli.commands import flags
from thera_cli.login import Login
from thera_client import Client
from thera_system.text import printable

app = typer.Typer(add_completion=False)


@app.command()
def token(
    replace: Annotated[
        bool, typer.Option("--replace", help="Make a new token. The old one stops working.")
    ] = False,
    as_json: flags.Json = False,
    server: flags.Server = None,
    name: flags.Name = None,
    ca: flags.Ca = None,
    invitation: flags.Invitation = None,
) -> None:
    """Print your token, registering first if need be. Whoever has it can play as you."""

    async def fetch(client: Client) -> None:
        player = await client.sign_in()
        old = client.token
        if replace:
            await client.replace_token()
        if as_json:
            print(json.dumps({"name": player.name, "server": client.server, "token": client.token}))
        else:
            which = "new token" if replace else "token"
            print(f"The {which} of {printable(player.name)} at {client.server}:", file=sys.stderr)
            print(client.token)
        if replace and os.environ.get("THERA_TOKEN", "").strip() == old:
            print("THERA_TOKEN holds the old token: set it to the new one.", file=sys.stderr)

    Login(server, ca, name, invitation).run(fetch)
