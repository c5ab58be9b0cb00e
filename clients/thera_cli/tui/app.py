"""The application: the lobby at the bottom, and one match at a time over it."""

import logging
import os
from contextlib import aclosing
from typing import ClassVar

from textual import work
from textual.app import App
from textual.binding import Binding, BindingType

from thera_cli import pairing, wording
from thera_cli.errors import CommandError
from thera_cli.following import Following
from thera_cli.pairing import Ticket, Wish
from thera_cli.tui.dialogs import Seeking, complain
from thera_cli.tui.lobby import Lobby
from thera_cli.tui.match import MatchScreen
from thera_client import Client, TheraError
from thera_client.text import printable
from thera_games.game import GameError


class TheraApp(App[None]):
    TITLE = "Thera"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+q", "quit", "Quit", priority=True),
        Binding("ctrl+c", "quit", "Quit", priority=True, show=False),
    ]

    def __init__(
        self, client: Client, first: Following | Wish | None = None, *, watching: bool = False
    ) -> None:
        # With NO_COLOR, Textual paints in greys unless it is set to the terminal's own colours.
        colourless = "NO_COLOR" in os.environ
        super().__init__(ansi_color=colourless or None)
        if colourless:
            self.theme = "ansi-dark"
        self.animation_level = "none"
        self.last_played: Following | None = None
        self._client, self._first, self._watching = client, first, watching
        self._lobby: Lobby | None = None

    async def take_terminal(self) -> None:
        logging.disable(logging.WARNING)  # the title tells of a lost connection
        try:
            await self.run_async()
        finally:
            logging.disable(logging.NOTSET)
        if self.return_code:
            raise CommandError("The full screen failed; --plain does without it.")

    def on_mount(self) -> None:
        self._begin()

    @work
    async def _begin(self) -> None:
        first = self._first
        try:
            if isinstance(first, Following) and self._watching:
                # A spectator is not registered unless they go on to the lobby.
                await self.push_screen_wait(MatchScreen(first, watching=True))
                first = None
            me = (await self._client.sign_in()).name
        except TheraError as error:
            self.exit(message=str(error))
            return
        wish = (
            Wish(first.rules, first.match.time_control, first.match.rated)
            if isinstance(first, Following)
            else first
        )
        self._lobby = Lobby(self._client, me, self._enter, wish)
        await self.push_screen(self._lobby)
        self._stay_online(self._lobby, me)
        start = (
            await self.push_screen_wait(Seeking(self._client, first))
            if isinstance(first, Wish)
            else first
        )
        if start:
            await self._enter(start)

    async def _enter(self, start: Following | Ticket) -> None:
        """Show a match, and its rematches, until the person goes back to the lobby."""
        following: Following | Ticket | None = start
        while following:
            if isinstance(following, Ticket):
                try:
                    following = await Following.open(self._client, following)
                except (TheraError, GameError) as error:
                    complain(self.screen, error)
                    return
            if following.seat is not None:
                self.last_played = following
            shown, following = following, await self.push_screen_wait(MatchScreen(following))
            if shown is self.last_played and shown.is_waiting:
                self.last_played = None  # going to the lobby has left it

    @work
    async def _stay_online(self, lobby: Lobby, me: str) -> None:
        told: set[str] = set()
        try:
            async with aclosing(self._client.watch_lobby()) as news:
                async for matches in news:
                    lobby.show_own(matches)
                    challenges = [match for match in matches if pairing.is_challenge(match, me)]
                    for match in challenges:
                        if match.id not in told:
                            what = "a rematch" if match.rematch_of else wording.game_of(match)
                            self.notify(printable(f"{match.creator} offers {what}."), markup=False)
                    told = {match.id for match in challenges}
        except TheraError as error:
            complain(self.screen, error)
