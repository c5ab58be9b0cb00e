"""`thera play`."""

from typing import Annotated

import typer

from thera_cli.commands import flags
from thera_cli.errors import CommandError
from thera_cli.login import Login
from thera_cli.match_access import MatchAccess
from thera_cli.terminal import joining, session
from thera_client import Client, TheraError
from thera_games.game import Game
from thera_games.match_request import Clock, MatchRequest
from thera_games.parts import BUILT_IN
from thera_games.text import as_clause, listed, quote

app = typer.Typer(add_completion=False)


@app.command()
def play(
    game: Annotated[
        str | None,
        typer.Argument(metavar="GAME", help="One of `thera games`. Without it, the lobby."),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Challenge this player or house bot. Repeatable."),
    ] = None,
    open_seats: Annotated[
        bool, typer.Option("--open", help="Create a match that anyone may join, and wait.")
    ] = False,
    invite_only: Annotated[
        bool, typer.Option("--invite-only", help="Others need its code to join or watch.")
    ] = False,
    seat: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Your seat; 0 moves first. [default: 0]"),
    ] = None,
    option: flags.Options = None,
    seats: flags.Seats = None,
    clock: flags.Clock = None,
    rated: Annotated[bool, typer.Option("--rated", help="Count it on the ladder.")] = False,
    plain: flags.Plain = False,
    server: flags.Server = None,
    name: flags.Name = None,
    ca: flags.Ca = None,
    invitation: flags.Invitation = None,
) -> None:
    """Play a match. With no opponent named, look for one, with a house bot on offer."""
    opponents = [each.strip() for names in against or () for each in names.split(",")]
    creating = bool(opponents or open_seats or invite_only)
    if not all(opponents):
        raise CommandError("The flag --against needs a player's name.")
    if game is None and (creating or option or seats or clock or rated):
        raise CommandError("Name a game, as in `thera play santorini`.")
    if seat is not None and not creating:
        raise CommandError("The flag --seat needs --against, --open or --invite-only.")
    if seats is None and len(opponents) > 1:
        seats = 1 + len(opponents)
    if game is not None:
        flags.server_rules(game, seats, option)  # What can be refused with no server is.
    control = Clock.of(flags.parse_clock(clock))
    login = Login(server, ca, name, invitation)

    async def sit(client: Client) -> None:
        request = None
        if game is not None:
            rules = (await _find_game(client, game)).rules(seats, flags.parse_options(option))
            request = MatchRequest(rules, control, rated)
        start: MatchAccess | MatchRequest | None = request
        if request and creating:
            start = await joining.create(client, request, opponents, seat or 0, invite_only)
        await session.play(client, login, start, plain)

    login.run(sit)


async def _find_game(client: Client, name: str) -> Game:
    try:
        return await client.get_game(name)
    except TheraError as error:
        raise CommandError(
            f"Only a server can tell if {quote(name)} is a game, unlike {listed(BUILT_IN)},"
            f" but {as_clause(error)}"
        ) from None
