"""The commands for someone who plays or watches a match."""

import sys
from contextlib import aclosing
from typing import Annotated

import typer

from thera.v1.match_pb2 import MATCH_STATUS_WAITING
from thera_cli.commands import flags
from thera_cli.errors import CommandError
from thera_cli.login import Login
from thera_cli.match_access import MatchAccess, read_match_access
from thera_cli.terminal import joining, session, wording
from thera_cli.terminal.followed_match import FollowedMatch
from thera_cli.terminal.listing import match_to_json, print_list
from thera_cli.terminal.own_matches import OwnMatch
from thera_cli.terminal.tournament_match import TournamentMatch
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
    match: Annotated[
        str | None,
        typer.Argument(
            metavar="MATCH", help="A match's id, or its link from the page. Without it, your own."
        ),
    ] = None,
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
    named = None if match is None else read_match_access(match, code)

    async def sit(client: Client) -> None:
        access = named or await _own_match(client, login, session.has_screen(plain))
        access = access and await joining.take_seat(client, access, seat)
        await session.play(client, login, access, plain)

    login.run(sit)


async def _own_match(client: Client, login: Login, has_lobby: bool) -> MatchAccess | None:
    """The match that the person sits in, or is called to by a tournament, which comes first.

    If there are several, None stands for the lobby, which lists them.
    """
    own = await _open_matches(client) if await client.signed_in_as() else []
    found = [each for each in own if each.tournament] or [each for each in own if each.is_seated]
    if len(found) == 1:
        return found[0].access
    if not found and any(each.is_challenge for each in own):
        raise CommandError(f"You are in no match, but `{login.command('challenges')}` has offers.")
    if not found:
        raise CommandError(f"You are in no match: find one with `{login.command('play')}`.")
    if has_lobby:
        return None
    choices = listed([f"{each.match.id} ({each.subject})" for each in found], "or")
    raise CommandError(f"You are in {len(found)} matches, so name one: {choices}.")


async def _open_matches(client: Client) -> list[OwnMatch]:
    me = (await client.sign_in()).name
    async with aclosing(client.watch_lobby()) as lobby:
        return [await OwnMatch.read(client, match, me) for match in await anext(lobby)]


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
    found = [each for each in login.run(_open_matches) if each.is_challenge]
    print_list(
        found,
        as_json=as_json,
        to_json=lambda own: match_to_json(own.match),
        headings=("Match", "Age", "From", "Game", "Terms"),
        to_row=lambda own: (
            own.match.id,
            wording.age(own.match.create_time),
            own.tournament.title if own.tournament else own.match.creator,
            own.rule_set,
            wording.terms(own.match),
        ),
        if_empty="Nobody has challenged you.",
    )
    if found and not as_json:
        for call in (each for each in found if each.tournament):
            tell(f"{call.match.id}: {call.request} Declining forfeits it too.")
        tell(f"Accept with `{login.command('join', 'MATCH')}`.")
        tell(f"Decline with `{login.command('decline', 'MATCH')}`.")


@flags.as_player
def decline(
    login: Login,
    match: flags.MatchId,
    yes: Annotated[
        bool, typer.Option("--yes", help="Do not ask before forfeiting a tournament's match.")
    ] = False,
) -> None:
    """Decline a challenge."""
    match_id = read_match_access(match).match_id

    async def tournament_of(client: Client) -> TournamentMatch | None:
        update = await client.get_match(match_id)
        is_waiting = update.status == MATCH_STATUS_WAITING
        return await TournamentMatch.read(client, update.match) if is_waiting else None

    tournament = login.run(tournament_of)
    cost = f" That forfeits it in {tournament.name}." if tournament else ""
    if cost and not yes and sys.stdin.isatty() and not typer.confirm(f"Decline?{cost}", err=True):
        raise CommandError("Nothing was changed.")
    login.run(lambda client: client.decline_match(match_id))
    print(f"You have declined match {match_id}.{cost}")


@flags.as_player
def resign(login: Login, match: flags.MatchId) -> None:
    """Resign a match, or leave one that has not started."""
    match_id = read_match_access(match).match_id

    async def give_up(client: Client) -> str:
        followed = await FollowedMatch.open(client, MatchAccess(match_id))
        if not followed.is_waiting:
            await client.resign(match_id)
            return f"resigned match {match_id}.{followed.cost_of_resigning()}"
        if followed.tournament:
            raise CommandError(
                f"The match is part of {followed.tournament.title}, and has not started:"
                f" `{login.command('decline', match_id)}` forfeits it."
            )
        if followed.seat is None and followed.match.creator != (await client.sign_in()).name:
            raise CommandError(f"You have no seat in match {match_id}.")
        await client.leave_match(match_id)
        return f"left match {match_id}."

    print(f"You have {login.run(give_up)}")
