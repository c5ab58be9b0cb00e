"""One sitting at the terminal, for `play`, `join`, `rematch` and `watch`."""

import codecs
import os
import sys

from thera_cli.errors import CommandError
from thera_cli.login import Login
from thera_cli.match_access import MatchAccess
from thera_cli.terminal import joining, line_mode
from thera_cli.terminal.followed_match import FollowedMatch
from thera_cli.terminal.typed_lines import TypedLines
from thera_client import Client
from thera_games import endings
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
    if followed.is_over and not followed.match.HasField("outcome"):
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
    if (last := app.last_played) is not None:
        if last.is_over:
            print(f"{printable(last.match.id)}: {endings.sentence(last.match)}")
        await _say_goodbye(last, login)


async def _say_goodbye(followed: FollowedMatch, login: Login) -> None:
    match_id = followed.match.id
    if followed.is_over:
        if followed.match.HasField("outcome"):
            tell(f"Play again with `{login.command('rematch', match_id)}`.")
    elif followed.is_waiting and await joining.leave_before_start(followed.client, match_id):
        tell("You have left before the start.")
    else:
        tell(f"The match goes on. Resume it with `{login.command('join', match_id)}`.")
