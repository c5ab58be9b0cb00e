"""The commands that show what a server has."""

import dataclasses
import json
import os
from enum import StrEnum
from typing import Annotated

import typer

from thera.v1.game_pb2 import Game
from thera.v1.lobby_pb2 import Rating
from thera.v1.match_pb2 import MatchStatus
from thera_cli.commands import flags
from thera_cli.errors import CommandError
from thera_cli.login import Login
from thera_cli.terminal import tournament_match, wording
from thera_cli.terminal.listing import match_to_json, print_columns, print_list
from thera_cli.terminal.tournament_match import Titles
from thera_client import Client
from thera_games.parts import BUILT_IN
from thera_games.text import listed, ordinal, quote
from thera_system.text import printable, tell

_RATING_FIELDS = (
    *("rank", "player", "rating", "display_rating"),
    *("mu", "sigma", "matches", "wins", "draws"),
)


@flags.as_visitor
def games(login: Login, as_json: flags.Json = False) -> None:
    """List the server's games, with the values that --seats and --option take."""
    for index, game in enumerate(login.collect(Client.list_games)):
        if as_json:
            print(json.dumps(_game_to_json(game)))
            continue
        seats = listed([str(count) for count in game.seat_counts], "or")
        print(("\n" if index else "") + printable(f"{game.name}, for {seats}: {game.summary}"))
        if labels := _seat_labels(game):
            print(f"  Seats: {labels}")
        rows = []
        for option in game.options:
            others = [value for value in option.values if value != option.default_value]
            rows.append(("", f"{option.name}={option.default_value}", option.description))
            rows.append(("", "", f"Also: {', '.join(others)}"))
        print_columns(rows)


def _seat_labels(game: Game) -> str:
    """Such as "1st Black, 2nd White (starts)". Empty if the game has no names for its seats."""
    starts = game.starting_seat if game.HasField("starting_seat") else None
    return ", ".join(
        f"{ordinal(seat)} {printable(label.name)}{' (starts)' * (seat == starts)}"
        for seat, label in enumerate(game.seat_labels)
        if label.name
    )


def _game_to_json(game: Game) -> dict[str, object]:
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


@flags.as_visitor
def online(login: Login, limit: flags.Limit = 0, as_json: flags.Json = False) -> None:
    """List the people and bots who are online."""
    print_list(
        login.collect(lambda client: client.list_online_players(limit=limit or None)),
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


class Status(StrEnum):
    WAITING = "waiting"
    ACTIVE = "active"
    FINISHED = "finished"
    ABORTED = "aborted"


@flags.as_player
def matches(
    login: Login,
    game: Annotated[str, typer.Option(metavar="GAME", help="Only this game's.")] = "",
    status: Annotated[
        Status | None, typer.Option(case_sensitive=False, help="Only those that are so.")
    ] = None,
    player: Annotated[str, typer.Option(metavar="NAME", help="Only this player's.")] = "",
    mine: Annotated[bool, typer.Option("--mine", help="Only your own.")] = False,
    limit: flags.Limit = 50,
    as_json: flags.Json = False,
) -> None:
    """List matches, newest first."""
    if mine and player:
        raise CommandError("Give --mine or --player, not both.")
    wanted = MatchStatus.Value(f"MATCH_STATUS_{status.name if status else 'UNSPECIFIED'}")

    async def show(client: Client) -> None:
        pages = client.list_matches(
            game=game.strip().lower(),
            status=wanted,
            player=(await client.sign_in()).name if mine else player.strip(),
            limit=limit or None,
        )
        found, titles = [match async for match in pages], Titles(client)
        in_words = [] if as_json else found
        await titles.learn(in_words)
        standings = {each.id: await tournament_match.standing(client, each) for each in in_words}
        print_list(
            found,
            as_json=as_json,
            to_json=match_to_json,
            headings=("Match", "Age", "Game", "Players", "Terms", "Status"),
            to_row=lambda match: (
                match.id,
                wording.age(match.create_time),
                wording.game_of(match),
                ", ".join(wording.names(match)),
                wording.terms(match) + (f", in {titles.of(match)}" if match.tournament_id else ""),
                standings[match.id],
            ),
            if_empty="There are no such matches.",
        )

    login.run(show)


@flags.as_visitor
def leaderboard(
    login: Login,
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
) -> None:
    """Show a game's ladder. Each rule set has its own, and so has each version of a game."""
    rules = dataclasses.replace(flags.server_rules(game, seats, option), version=game_version or 0)
    is_added = rules.game not in BUILT_IN
    if rules.version > 1 and not is_added:
        raise CommandError(f"The game {rules.game} has only one version: leave out --game-version.")

    async def fetch(client: Client) -> tuple[list[Rating], list[int]]:
        ratings = [rating async for rating in client.list_ratings(rules, limit=limit or None)]
        return ratings, await _versions(client, rules.game) if is_added and not game_version else []

    ratings, versions = login.run(fetch)
    if versions:
        rules = dataclasses.replace(rules, version=versions.pop())
    print_list(
        ratings,
        as_json=as_json,
        to_json=lambda rating: {field: getattr(rating, field) for field in _RATING_FIELDS},
        headings=("Rank", "Player", "Rating", "Matches", "Wins", "Draws"),
        to_row=lambda rating: (
            rating.rank,
            rating.player,
            rating.display_rating,
            rating.matches,
            rating.wins,
            rating.draws,
        ),
        if_empty=f"No rated match of {wording.rule_set(rules)} has finished yet.",
    )
    if versions:
        tell(
            f"This is the ladder of version {rules.version}. For an earlier one, add --game-version"
            f" {listed(map(str, versions), 'or')}."
        )


async def _versions(client: Client, game: str) -> list[int]:
    """In order: the earlier versions that have ladders, and then the newest."""
    ladders = client.list_ladders()
    rated = {each.rules.game_version async for each in ladders if each.rules.game == game}
    offered = [each.version async for each in client.list_games() if each.name == game]
    newest = max(offered or rated, default=0)
    return [*sorted(version for version in rated if version < newest), newest]


@flags.as_new_player
def token(
    login: Login,
    replace: Annotated[
        bool,
        typer.Option(
            "--replace", help="Make a new token. The old one and your apps' stop working."
        ),
    ] = False,
    as_json: flags.Json = False,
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
            tell(f"The {which} of {player.name} at {client.server}:")
            print(client.token)
        if replace and os.environ.get("THERA_TOKEN", "").strip() == old:
            tell("THERA_TOKEN holds the old token: set it to the new one.")

    login.run(fetch)


@flags.as_new_player
def apps(
    login: Login,
    add: Annotated[
        str | None, typer.Option(metavar="APP", help="Make a token for this app, and print it.")
    ] = None,
    revoke: Annotated[str | None, typer.Option(metavar="APP", help="End this app's token.")] = None,
    as_json: flags.Json = False,
) -> None:
    """List your apps. An app's token can play as you, but not manage your account or organise."""
    if add is not None and revoke is not None:
        raise CommandError("Give --add or --revoke, not both.")
    if add is not None:
        made = login.run(lambda client: client.create_app_token(add))
        tell("Give the app this token. It cannot be shown again.")
        print(json.dumps({"app": add.strip(), "token": made}) if as_json else made)
    elif revoke is not None:
        login.run(lambda client: _revoke(client, revoke.strip()))
        tell(f"The token of {quote(revoke)} is revoked.")
    else:
        print_list(
            login.run(Client.list_app_tokens),
            as_json=as_json,
            to_json=lambda each: {"app": each.app, "created": each.create_time.ToJsonString()},
            headings=["app", "created"],
            to_row=lambda each: [printable(each.app), each.create_time.ToDatetime().date()],
            if_empty="No app has a token of yours: make one with --add APP.",
        )


async def _revoke(client: Client, app: str) -> None:
    # The server takes an unknown name for a repeat, which would hide a slip of the keyboard.
    if app not in [each.app for each in await client.list_app_tokens()]:
        raise CommandError(f"You have no app named {quote(app)}: `thera apps` lists them.")
    await client.revoke_app_token(app)
