"""Getting into a match. The line mode and the full screen both do it this way."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from thera.v1.match_pb2 import MATCH_STATUS_WAITING, Match
from thera_cli.errors import CommandError
from thera_cli.match_access import MatchAccess
from thera_cli.terminal import wording
from thera_client import Client, TheraError, is_over
from thera_games.game import Rules
from thera_games.match_request import MatchRequest

HOUSE_ORDER = ("random", "greedy", "mcts", "search-easy", "search-medium", "search")
"""Weakest first."""
GOODBYE_SECONDS = 3


def is_challenge(match: Match, me: str) -> bool:
    return match.status == MATCH_STATUS_WAITING and any(
        seat.reserved_for.lower() == me.lower() and not seat.player for seat in match.seats
    )


async def create(
    client: Client,
    request: MatchRequest,
    against: Sequence[str] = (),
    seat: int = 0,
    invite_only: bool = False,
) -> MatchAccess:
    """Sit down with these opponents. Seats that are left over are open."""
    me, seats = (await client.sign_in()).name, request.rules.seats
    if any(name.lower() == me.lower() for name in against):
        raise CommandError(f"You are {me}, and cannot play yourself: give one side a --name.")
    if len(against) >= seats:
        raise CommandError(f"The {seats} seats are too few for you and {len(against)} opponents.")
    if seat >= seats:
        raise CommandError(wording.no_such_seat(seat, seats))
    players: list[str | None] = [*against, *[None] * (seats - 1 - len(against))]
    players.insert(seat, me)
    try:
        created = await client.create_match(
            request.rules,
            players,
            clock=request.clock.to_proto(),
            rated=request.rated,
            invite_only=invite_only,
        )
    except TheraError as error:
        if error.reason != "PLAYER_NOT_FOUND":
            raise
        house = any(name.lower() in HOUSE_ORDER for name in against)
        advice = "House bots need `thera serve --house-bots`." if house else "See `thera online`."
        raise CommandError(f"{error.message} {advice}") from None
    return MatchAccess(created.match.id, created.invitation_code)


async def seek(client: Client, request: MatchRequest) -> MatchAccess:
    match = await client.seek(request.rules, clock=request.clock.to_proto(), rated=request.rated)
    return MatchAccess(match.id)


async def take_seat(client: Client, access: MatchAccess, seat: int | None = None) -> MatchAccess:
    """Take a seat, or go back to one's own, even in a match that is over."""
    await client.sign_in()
    update = await client.get_match(access.match_id, code=access.code)
    if not update.HasField("seat"):
        if seat is not None and seat >= len(update.match.seats):
            raise CommandError(wording.no_such_seat(seat, len(update.match.seats)))
        await client.join_match(access.match_id, seat=seat, code=access.code)
    return access


async def rematch(client: Client, match_id: str) -> MatchAccess:
    """A match has only one rematch. If that is over too, this asks for its rematch, and so on."""
    while is_over(match := await client.rematch(match_id)):
        match_id = match.id
    return MatchAccess(match.id)


async def leave_before_start(client: Client, match_id: str) -> bool:
    """Leave a match that has not started, so that nobody starts it against an empty chair."""
    with suppress(TheraError, TimeoutError):
        async with asyncio.timeout(GOODBYE_SECONDS):
            await client.leave_match(match_id)
        return True
    return False


async def house_bots(client: Client, rules: Rules) -> list[str]:
    """Those that are online and play the game, if there are enough to fill the other seats."""
    online = {
        each.player.name
        async for each in client.list_online_players()
        if each.player.house and each.bot and (not each.games or rules.game in each.games)
    }
    bots = [name for name in HOUSE_ORDER if name in online]
    return bots if len(bots) >= rules.seats - 1 else []


def line_up(first: str, bots: Sequence[str], rules: Rules) -> list[str]:
    """House bots for the other seats: this one, and those nearest to it in strength."""
    return sorted(bots, key=lambda bot: abs(bots.index(bot) - bots.index(first)))[: rules.seats - 1]
