"""`thera games`."""

import json

import typer

from thera.v1.game_pb2 import Game
from thera_cli.commands import flags
from thera_cli.login import Login
from thera_cli.terminal.listing import print_columns
from thera_client import Client
from thera_games.text import listed
from thera_system.text import printable

app = typer.Typer(add_completion=False)


@app.command()
def games(as_json: flags.Json = False, server: flags.Server = None, ca: flags.Ca = None) -> None:
    """List the server's games, with the values that --seats and --option take."""

    async def fetch(client: Client) -> list[Game]:
        return [game async for game in client.list_games()]

    for index, game in enumerate(Login(server, ca).run(fetch)):
        if as_json:
            print(json.dumps(_to_json(game)))
            continue
        seats = listed([str(count) for count in game.seat_counts], "or")
        print(("\n" if index else "") + printable(f"{game.name}, for {seats}: {game.summary}"))
        rows = []
        for option in game.options:
            others = [value for value in option.values if value != option.default_value]
            rows.append(("", f"{option.name}={option.default_value}", option.description))
            rows.append(("", "", f"Also: {', '.join(others)}"))
        print_columns(rows)


def _to_json(game: Game) -> dict[str, object]:
    return {
        "name": game.name,
        "title": game.title,
        "summary": game.summary,
        "seat_counts": list(game.seat_counts),
        "options": [
            {
                "name": option.name,
                "description": option.description,
                "values": list(option.values),
                "default": option.default_value,
            }
            for option in game.options
        ],
    }
