"""The application: the lobby at the bottom, and one match at a time over it."""

import logging
import os
from contextlib import aclosing
from typing import ClassVar

from textual import work
from textual.app import App
from textual.binding import Binding, BindingType

from thera_cli.errors import CommandError
from thera_cli.match_access import MatchAccess
from thera_cli.terminal import alerts
from thera_cli.terminal.followed_match import FollowedMatch
from thera_cli.terminal.full_screen.dialogs import Seeking, complain
from thera_cli.terminal.full_screen.lobby import Lobby
from thera_cli.terminal.full_screen.match import MatchScreen
from thera_client import Client, TheraError
from thera_games.game import GameError
from thera_games.match_request import Clock, MatchRequest


class TheraApp(App[None]):
    TITLE = "Thera"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+q", "quit", "Quit", priority=True),
        Binding("ctrl+c", "quit", "Quit", priority=True, show=False),
    ]

    def __init__(
        self,
        client: Client,
        first: FollowedMatch | MatchRequest | None = None,
        *,
        watching: bool = False,
    ) -> None:
        # With NO_COLOR, Textual paints in greys unless it is set to the terminal's own colours.
        colourless = "NO_COLOR" in os.environ
        super().__init__(ansi_color=colourless or None)
        if colourless:
            self.theme = "ansi-dark"
        self.animation_level = "none"
        self.last_played: FollowedMatch | None = None
        self._client, self._first, self._watching = client, first, watching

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
            if isinstance(first, FollowedMatch) and self._watching:
                # A spectator is not registered unless they go on to the lobby.
                await self.push_screen_wait(MatchScreen(first, watching=True))
                first = None
            me = (await self._client.sign_in()).name
            games = await self._client.get_games()
        except TheraError as error:
            self.exit(message=str(error))
            return
        request = (
            MatchRequest(first.rules, Clock.of(first.match.time_control), first.match.rated)
            if isinstance(first, FollowedMatch)
            else first
        )
        lobby = Lobby(self._client, me, self._enter, request, games)
        await self.push_screen(lobby)
        self._stay_online(lobby)
        start = (
            await self.push_screen_wait(Seeking(self._client, first))
            if isinstance(first, MatchRequest)
            else first
        )
        if start:
            await self._enter(start)

    async def _enter(self, start: FollowedMatch | MatchAccess) -> None:
        """Show a match, and its rematches, until the person goes back to the lobby."""
        followed: FollowedMatch | MatchAccess | None = start
        while followed:
            if isinstance(followed, MatchAccess):
                try:
                    followed = await FollowedMatch.open(self._client, followed)
                except (TheraError, GameError) as error:
                    complain(self.screen, error)
                    return
            if followed.seat is not None:
                self.last_played = followed
            self.clear_notifications()  # They may be calling the person to this match.
            shown, followed = followed, await self.push_screen_wait(MatchScreen(followed))
            if shown is self.last_played and shown.is_waiting:
                self.last_played = None  # Going back to the lobby gave up the seat.

    def _shown_match_id(self) -> str | None:
        shown = (each for each in self.screen_stack if isinstance(each, MatchScreen))
        return next((screen.followed.match.id for screen in shown), None)

    @work
    async def _stay_online(self, lobby: Lobby) -> None:
        try:
            async with aclosing(alerts.follow(self._client, self._shown_match_id)) as stream:
                async for entries, news in stream:
                    lobby.show_own(entries)
                    for alert in news:
                        where = " It is in the lobby's list." if alert.needs_player else ""
                        self.notify(f"{alert.text}.{where}", markup=False, timeout=15)
                        if alert.needs_player:
                            self.bell()
        except TheraError as error:
            complain(self.screen, error)
