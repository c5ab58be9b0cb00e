"""`thera challenges`."""

import sys
from contextlib import aclosing

import typer

from thera.v1.match_pb2 import Match
from thera_cli.commands import flags
from thera_cli.login import Login
from thera_cli.terminal import wording
from thera_cli.terminal.joining import is_challenge
from thera_cli.terminal.listing import match_to_json, print_list
from thera_client import Client

app = typer.Typer(add_completion=False)


@app.command()
def challenges(
    as_json: flags.Json = False,
    server: flags.Server = None,
    name: flags.Name = None,
    ca: flags.Ca = None,
    invitation: flags.Invitation = None,
) -> None:
    """List the challenges that wait for your answer."""

    async def fetch(client: Client) -> list[Match]:
        me = (await client.sign_in()).name
        async with aclosing(client.watch_lobby()) as lobby:
            return [match for match in await anext(lobby) if is_challenge(match, me)]

    login = Login(server, ca, name, invitation)
    found = login.run(fetch)
    print_list(
        found,
        as_json=as_json,
        to_json=match_to_json,
        headings=("Match", "Age", "From", "Game", "Terms"),
        to_row=lambda match: (
            match.id,
            wording.age(match),
            match.creator,
            wording.game_of(match),
            wording.terms(match),
        ),
        if_empty="Nobody has challenged you.",
    )
    if found and not as_json:
        print(f"Accept with `{login.command('join', 'MATCH')}`.", file=sys.stderr)
        print(f"Decline with `{login.command('decline', 'MATCH')}`.", file=sys.stderr)
