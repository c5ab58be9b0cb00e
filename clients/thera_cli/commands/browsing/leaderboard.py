"""`thera leaderboard`."""

import sys
from dataclasses import replace
from typing import Annotated

import typer

from thera.v1.lobby_pb2 import Rating
from thera_cli.commands import flags
from thera_cli.errors import CommandError
from thera_cli.login import Login
from thera_cli.terminal import wording
from thera_cli.terminal.listing import print_list
from thera_client import Client
from thera_games.parts import BUILT_IN
from thera_games.text import listed

app = typer.Typer(add_completion=False)


@app.command()
def leaderboard(
    game: flags.Game,
    option: flags.Options = None,
    seats: flags.Seats = None,
    game_version: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=2**31 - 1,
            help="A version of an added game. [default: the newest]",
        ),
    ] = None,
    limit: flags.Limit = 50,
    as_json: flags.Json = False,
    server: flags.Server = None,
    ca: flags.Ca = None,
) -> None:
    """Show a game's ladder. Each rule set has its own, and so has each version of a game."""
    rules = replace(flags.server_rules(game, seats, option), version=game_version or 0)
    is_added = rules.game not in BUILT_IN
    if rules.version > 1 and not is_added:
        raise CommandError(f"The game {rules.game} has only one version: leave out --game-version.")

    async def fetch(client: Client) -> tuple[list[Rating], list[int]]:
        ratings = [rating async for rating in client.list_ratings(rules, limit=limit or None)]
        return ratings, await _versions(client, rules.game) if is_added and not game_version else []

    ratings, versions = Login(server, ca).run(fetch)
    if versions:
        rules = replace(rules, version=versions.pop())
    print_list(
        ratings,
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
    if versions:
        print(
            f"This is the ladder of version {rules.version}. For an earlier one, add --game-version"
            f" {listed(map(str, versions), 'or')}.",
            file=sys.stderr,
        )


async def _versions(client: Client, game: str) -> list[int]:
    """In order: the earlier versions that have ladders, and then the newest."""
    ladders = client.list_ladders()
    rated = {each.rules.game_version async for each in ladders if each.rules.game == game}
    offered = [each.version async for each in client.list_games() if each.name == game]
    newest = max(offered or rated, default=0)
    return [*sorted(version for version in rated if version < newest), newest]
