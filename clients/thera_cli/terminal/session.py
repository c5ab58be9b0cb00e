"""One sitting at the terminal, for `play`, `join`, `rematch` and `watch`."""

import asyncio
import codecs
import os
import sys
from contextlib import suppress

from thera_cli.errors import CommandError
from thera_cli.login import Login
from thera_cli.match_access import MatchAccess
from thera_cli.terminal import joining, line_mode, wording
from thera_cli.terminal.followed_match import FollowedMatch
from thera_cli.terminal.typed_lines import TypedLines
from thera_client import Client, TheraError
from thera_games.game import GameError
from thera_games.match_request import MatchRequest
from thera_system.text import printable, tell


def has_screen(plain: bool) -> bool:
    """The full screen draws with characters that only UTF-8 is sure to have."""
    is_terminal = os.isatty(0) and sys.stdout.isatty() and os.getenv("TERM") != "dumb"
    return not plain and is_terminal and codecs.lookup(sys.stdout.encoding).name == "utf-8"


async def play(
    client: Client, login: Login, start: MatchAccess | MatchRequest | None, plain: bool
) -> None:
    """Play a match, or seek one; with neither, open the lobby."""
    await client.sign_in()
    if has_screen(plain):
        await _full_screen(client, login, start)
        return
    if start is None:
        raise CommandError(
            "Name a game, as in `thera play santorini`; "
            "the lobby needs a terminal with a UTF-8 locale."
        )
    lines = TypedLines()
    access = (
        await line_mode.find_opponent(client, start, lines)
        if isinstance(start, MatchRequest)
        else start
    )
    followed = await FollowedMatch.open(client, access)
    try:
        await line_mode.Dialogue(followed, login, lines).run()
    finally:
        await _say_goodbye(followed, login)
    if followed.is_over and not followed.has_result:
        raise CommandError("The match was not played.")


async def watch(
    client: Client, login: Login, access: MatchAccess, plain: bool, from_start: bool
) -> None:
    if has_screen(plain or from_start):
        await _full_screen(client, login, access, watching=True)
    else:
        await line_mode.watch(await FollowedMatch.open(client, access), from_start=from_start)


async def _full_screen(
    client: Client,
    login: Login,
    start: MatchAccess | MatchRequest | None,
    *,
    watching: bool = False,
) -> None:
    # A match that cannot be shown gets its one sentence before the screen is taken over.
    first = await FollowedMatch.open(client, start) if isinstance(start, MatchAccess) else start

    from thera_cli.terminal.full_screen.app import TheraApp

    app = TheraApp(client, first, watching=watching)
    await app.take_terminal()
    if app.last_played:
        await _sum_up(app.last_played, login)
    for call in app.calls:
        tell(f"{call.request} Go there with `{login.command('join', call.match.id)}`.")


async def _sum_up(last: FollowedMatch, login: Login) -> None:
    with suppress(TheraError, GameError, TimeoutError):  # It may have ended out of sight.
        async with asyncio.timeout(joining.GOODBYE_SECONDS):
            last = await FollowedMatch.open(last.client, last.access)
            await last.learn_result()
    if last.is_over:
        ratings = wording.ratings(last.rating_changes, last.seat)
        print(f"{printable(last.match.id)}: {last.result()} {ratings}".rstrip())
    await _say_goodbye(last, login)


async def _say_goodbye(followed: FollowedMatch, login: Login) -> None:
    match = followed.match
    if followed.is_over and followed.tournament:
        command = login.command("tournament", "show", match.tournament_id, "--watch")
        tell(f"`{command}` shows {followed.tournament.title}, and calls you to any next match.")
    elif followed.is_over:
        if followed.has_result:
            tell(f"Play again with `{login.command('rematch', match.id)}`.")
    elif await followed.leave_before_start():
        tell("You have left before the start.")
    else:
        cost = (
            f" If your time runs out, you lose it in {followed.tournament.title}."
            if followed.tournament
            else ""
        )
        tell(f"The match goes on. Resume it with `{login.command('join', match.id)}`.{cost}")
