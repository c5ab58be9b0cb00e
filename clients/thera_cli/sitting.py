"""One sitting at the terminal, for `play`, `join`, `rematch` and `watch`."""

import os
import sys

from thera_cli import line_mode, pairing, wording
from thera_cli.connect import Login
from thera_cli.errors import CommandError
from thera_cli.following import Following
from thera_cli.line_mode import remark
from thera_cli.pairing import Ticket, Wish
from thera_cli.typed_lines import TypedLines
from thera_client import Client
from thera_client.text import printable


def has_screen(plain: bool) -> bool:
    return not plain and os.isatty(0) and sys.stdout.isatty() and os.getenv("TERM") != "dumb"


async def play(client: Client, login: Login, start: Ticket | Wish | None, plain: bool) -> None:
    """Play a match, or seek one; with neither, open the lobby."""
    await client.sign_in()
    if has_screen(plain):
        await _full_screen(client, login, start)
        return
    if start is None:
        raise CommandError("Name a game, as in `thera play santorini`; the lobby needs a terminal.")
    lines = TypedLines()
    ticket = (
        await line_mode.find_opponent(client, start, lines) if isinstance(start, Wish) else start
    )
    following = await Following.open(client, ticket)
    try:
        await line_mode.Dialogue(following, login, lines).run()
    finally:
        await _part(following, login)
    if following.is_over and not following.match.HasField("outcome"):
        raise CommandError("The match was not played.")


async def watch(
    client: Client, login: Login, ticket: Ticket, plain: bool, from_start: bool
) -> None:
    if has_screen(plain or from_start):
        await _full_screen(client, login, ticket, watching=True)
    else:
        await line_mode.watch(await Following.open(client, ticket), from_start=from_start)


async def _full_screen(
    client: Client, login: Login, start: Ticket | Wish | None, *, watching: bool = False
) -> None:
    # A match that cannot be shown gets its one sentence before the screen is taken over.
    first = await Following.open(client, start) if isinstance(start, Ticket) else start

    from thera_cli.tui.app import TheraApp

    app = TheraApp(client, first, watching=watching)
    await app.take_terminal()
    if (last := app.last_played) is not None:
        if last.is_over:
            print(f"{printable(last.match.id)}: {wording.result(last.match)}")
        await _part(last, login)


async def _part(following: Following, login: Login) -> None:
    match_id = following.match.id
    if following.is_over:
        if following.match.HasField("outcome"):
            remark(f"Play again with `{login.command('rematch', match_id)}`.")
    elif following.is_waiting and await pairing.walk_away(following.client, match_id):
        remark("You have left before the start.")
    else:
        remark(f"The match goes on. Resume it with `{login.command('join', match_id)}`.")
