"""`thera leaderboard`."""

import typer

from thera.v1.lobby_pb2 import Rating
from thera_cli.commands import flags
from thera_cli.login import Login
from thera_cli.terminal import wording
from thera_cli.terminal.listing import print_list
from thera_client import Client

app = typer.Typer(add_completion=False)


@app.command()
def leaderboard(
    game: flags.Game,
    option: flags.Options = None,
    seats: flags.Seats = None,
    limit: flags.Limit = 50,
    as_json: flags.Json = False,
    server: flags.Server = None,
    ca: flags.Ca = None,
) -> None:
    """Show a game's ladder. Each rule set has its own."""
    rules = flags.server_rules(game, seats, option)

    async def fetch(client: Client) -> list[Rating]:
        return [rating async for rating in client.list_ratings(rules, limit=limit or None)]

    print_list(
        Login(server, ca).run(fetch),
        as_json=as_json,
        to_json=lambda rating: {
            field: getattr(rating, field)
            for field in ("rank", "player", "rating", "mu", "sigma", "matches", "wins", "draws")
        },
        headings=("Rank", "Player", "Rating", "Skill", "Matches", "Wins", "Draws"),
        to_row=lambda rating: (
            rating.rank,
            rating.player,
            f"{rating.rating:6.1f}",
            f"{rating.mu:.1f} +/- {rating.sigma:.1f}",
            rating.matches,
            rating.wins,
            rating.draws,
        ),
        if_empty=f"No rated match of {wording.rule_set(rules)} has finished yet.",
    )
