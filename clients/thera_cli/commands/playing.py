"""The commands for someone who plays or watches a match."""

from contextlib import aclosing
from typing import Annotated

import typer

from thera.v1.match_pb2 import MATCH_STATUS_WAITING, Match
from thera_cli.commands import flags
from thera_cli.errors import CommandError
from thera_cli.login import Login
from thera_cli.match_access import MatchAccess, read_match_access
from thera_cli.terminal import joining, session, wording
from thera_cli.terminal.listing import match_to_json, print_list
from thera_client import Client, TheraError
from thera_games.game import Game
from thera_games.match_request import Clock, MatchRequest
from thera_games.parts import BUILT_IN
from thera_games.text import as_clause, listed, quote
from thera_system.text import tell

_SEAT_HELP = "Your seat: 1st, 2nd and so on, or its number from 0."


def _read_seat(text: str) -> int:
    if (seat := wording.read_seat(text)) is None:
        raise typer.BadParameter(f"a seat is such as 1st or 2nd, not {quote(text)}")
    return seat


@flags.as_new_player
def play(
    login: Login,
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
        typer.Option(parser=_read_seat, metavar="SEAT", help=f"{_SEAT_HELP} [default: 1st]"),
    ] = None,
    option: flags.Options = None,
    seats: flags.Seats = None,
    clock: flags.Clock = None,
    rated: Annotated[bool, typer.Option("--rated", help="Count it on the ladder.")] = False,
    plain: flags.Plain = False,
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
        flags.server_rules(game, seats, option)  # Bad rules are refused before connecting.
    control = Clock.of(flags.parse_clock(clock))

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


@flags.as_new_player
def join(
    login: Login,
    match: flags.MatchId,
    code: flags.Code = "",
    seat: Annotated[
        int | None,
        typer.Option(
            parser=_read_seat, metavar="SEAT", help=f"{_SEAT_HELP} [default: the first free one]"
        ),
    ] = None,
    plain: flags.Plain = False,
) -> None:
    """Accept a challenge, take a free seat, or go back to a match of yours."""
    access = read_match_access(match, code)

    async def sit(client: Client) -> None:
        await session.play(client, login, await joining.take_seat(client, access, seat), plain)

    login.run(sit)


@flags.as_player
def watch(
    login: Login,
    match: flags.MatchId,
    code: flags.Code = "",
    from_start: Annotated[
        bool, typer.Option("--from-start", help="Print the earlier actions too. Implies --plain.")
    ] = False,
    plain: flags.Plain = False,
) -> None:
    """Follow a match to its end."""
    access = read_match_access(match, code)
    login.run(lambda client: session.watch(client, login, access, plain, from_start))


@flags.as_player
def rematch(login: Login, match: flags.MatchId, plain: flags.Plain = False) -> None:
    """Offer a rematch, or accept the one on offer. The seats rotate."""
    match_id = read_match_access(match).match_id

    async def sit(client: Client) -> None:
        access = await joining.rematch(client, match_id)
        await session.play(client, login, access, plain)

    login.run(sit)


@flags.as_new_player
def challenges(login: Login, as_json: flags.Json = False) -> None:
    """List the challenges that wait for your answer."""

    async def fetch(client: Client) -> list[Match]:
        me = (await client.sign_in()).name
        async with aclosing(client.watch_lobby()) as lobby:
            return [match for match in await anext(lobby) if joining.is_challenge(match, me)]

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
        tell(f"Accept with `{login.command('join', 'MATCH')}`.")
        tell(f"Decline with `{login.command('decline', 'MATCH')}`.")


@flags.as_player
def decline(login: Login, match: flags.MatchId) -> None:
    """Decline a challenge."""
    match_id = read_match_access(match).match_id
    login.run(lambda client: client.decline_match(match_id))
    print(f"You have declined match {match_id}.")


@flags.as_player
def resign(login: Login, match: flags.MatchId) -> None:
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

    print(f"You have {login.run(give_up)}")
