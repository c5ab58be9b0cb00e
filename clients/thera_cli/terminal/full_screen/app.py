"""The application: the lobby at the bottom, and one match or tournament at a time over it."""

import asyncio
import logging
import os
import time
from contextlib import aclosing, suppress
from typing import ClassVar

from textual import events, work
from textual.app import App
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen, Screen

from thera_cli.errors import CommandError
from thera_cli.match_access import MatchAccess
from thera_cli.terminal import joining, wording
from thera_cli.terminal.followed_match import FollowedMatch
from thera_cli.terminal.full_screen.destinations import Destination, ToTournament
from thera_cli.terminal.full_screen.dialogs import Question, Seeking
from thera_cli.terminal.full_screen.lobby import Lobby
from thera_cli.terminal.full_screen.match import MatchScreen
from thera_cli.terminal.full_screen.notices import Complaint, NoticeBar, complain
from thera_cli.terminal.full_screen.tournament import TournamentScreen
from thera_cli.terminal.own_matches import Alert, OwnMatch, OwnMatches
from thera_client import Client, TheraError
from thera_games.game import GameError
from thera_games.match_request import Clock, MatchRequest

_COMPLAINT_SECONDS = 10


class TheraApp(App[None]):
    TITLE = "Thera"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+q", "quit", "Quit", priority=True),
        Binding("ctrl+c", "quit", "Quit", priority=True, show=False),
        Binding("ctrl+g", "attend", priority=True, show=False),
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
        self._own = OwnMatches(client, self._shown_match_id)
        self._lobby: Lobby | None = None
        self._arrived = asyncio.Event()
        self._arrived.set()
        self._complaint, self._complaint_ends = "", 0.0
        self._rung_for: set[tuple[str, int]] = set()

    @property
    def calls(self) -> list[OwnMatch]:
        """The tournaments' matches that the person has yet to take up."""
        return [each for each in self._own.by_id.values() if each.tournament and each.is_challenge]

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
        self.set_interval(0.25, self._show_notice)

    # From screen to screen

    @work
    async def _begin(self) -> None:
        first = self._first
        if isinstance(first, FollowedMatch) and self._watching:
            # A spectator is not registered unless they go on to another screen.
            await self.push_screen(MatchScreen(first, self._own, self._go, watching=True))
            return
        try:
            await self._show(
                self._match_screen(first) if isinstance(first, FollowedMatch) else None
            )
        except TheraError as error:
            self.exit(message=str(error))
            return
        if isinstance(first, MatchRequest) and (
            access := await self.push_screen_wait(Seeking(self._client, first))
        ):
            self._go(access)

    def _go(self, where: Destination) -> asyncio.Event:
        if self._arrived.is_set():
            self._arrived.clear()
            self._travel(where)
        return self._arrived

    @work
    async def _travel(self, where: Destination) -> None:
        try:
            while isinstance(self.screen, ModalScreen):
                await self.screen.dismiss()
            if isinstance(where, OwnMatch):
                where = await self._answer(where) if where.is_challenge else where.access
                if where is None:
                    return
            await self._show(await self._screen_of(where) if where else None)
        except (TheraError, GameError) as error:
            complain(self.screen, error)
        finally:
            self._arrived.set()

    async def _answer(self, own: OwnMatch) -> MatchAccess | ToTournament | None:
        """Puts a challenge to the person. Returns None if they are to stay where they are."""
        match = own.match
        terms = f"{own.rule_set}, {wording.terms(match)}"

        def question() -> str:
            return f"{own.request}\n{terms}" if match.id in self._own.by_id else ""

        answers = ["Play now", "Not yet", "Forfeit it"] if own.tournament else ["Accept", "Decline"]
        answer = await self.push_screen_wait(Question(question, answers))
        if answer == 0:
            return await joining.take_seat(self._client, own.access)
        if answer != len(answers) - 1:
            return None
        await self._client.decline_match(match.id)
        return ToTournament(match.tournament_id) if own.tournament else None

    async def _screen_of(self, where: MatchAccess | ToTournament) -> Screen[None]:
        client = self._client
        if isinstance(where, MatchAccess):
            return self._match_screen(await FollowedMatch.open(client, where))
        me, game = (await client.sign_in()).name, None
        tournament = await client.get_tournament(where.tournament_id)
        with suppress(GameError):
            game = await client.get_game(tournament.setup.rules.game)
        return TournamentScreen(client, me, self._own, self._go, tournament, game)

    def _match_screen(self, followed: FollowedMatch) -> MatchScreen:
        return MatchScreen(followed, self._own, self._go)

    async def _show(self, screen: Screen[None] | None) -> None:
        """Closes all that is over the lobby, and puts this screen there."""
        lobby = self._lobby or await self._make_lobby()
        left = self._shown_match()
        gives_up_seat = left and left.is_playing and await left.followed.leave_before_start()
        if gives_up_seat:
            self.last_played = None
        while self.screen is not lobby and len(self.screen_stack) > 1:
            await self.screen.dismiss()
        if self._lobby is None:
            self._lobby = lobby
            await self.push_screen(lobby)
            self._stay_online(lobby)
        if isinstance(screen, MatchScreen):
            self._own.forget_results()
            if screen.is_playing:
                self.last_played = screen.followed
        if screen:
            await self.push_screen(screen)

    async def _make_lobby(self) -> Lobby:
        first = self._first
        request = (
            MatchRequest(first.rules, Clock.of(first.match.time_control), first.match.rated)
            if isinstance(first, FollowedMatch)
            else first
        )
        me, games = (await self._client.sign_in()).name, await self._client.get_games()
        return Lobby(self._client, me, self._own, self._go, request, games)

    def _shown_match(self) -> MatchScreen | None:
        return next((each for each in self.screen_stack if isinstance(each, MatchScreen)), None)

    def _shown_match_id(self) -> str | None:
        return shown.followed.match.id if (shown := self._shown_match()) else None

    # Notices

    @work
    async def _stay_online(self, lobby: Lobby) -> None:
        try:
            async with aclosing(self._own.follow()) as changes:
                async for _ in changes:
                    lobby.fill_play()
                    self._ring()
                    self._show_notice()
        except TheraError as error:
            complain(self.screen, error)

    def _ring(self) -> None:
        waiting = {alert.key for alert in self._own.alerts() if alert.waiting}
        if waiting - self._rung_for and self._arrived.is_set():
            self.bell()
        self._rung_for = waiting

    def _alerts(self) -> list[Alert]:
        """A match's own screen tells of an offer to play it again."""
        shown = self._shown_match_id()
        offer = self._own.rematch_offer(shown) if shown else None
        alerts = self._own.alerts() if self._arrived.is_set() else []
        return [alert for alert in alerts if not (offer and alert.waiting is offer)]

    def _show_notice(self) -> None:
        complaint = self._complaint if time.monotonic() < self._complaint_ends else ""
        alerts = self._alerts()
        more = sum(bool(alert.waiting) for alert in alerts[1:])
        for bar in (
            bar for screen in self.screen_stack for bar in screen.query_children(NoticeBar)
        ):
            if complaint or not alerts:
                bar.show(complaint, is_complaint=True)
            else:
                advice = f"(+{more}) " * bool(more) + "[ Ctrl-G ]" * bool(alerts[0].waiting)
                bar.show(alerts[0].text, advice)

    def action_attend(self) -> None:
        if (alerts := self._alerts()) and alerts[0].waiting:
            self._go(alerts[0].waiting)

    def on_complaint(self, complaint: Complaint) -> None:
        self._complaint = complaint.text
        self._complaint_ends = time.monotonic() + _COMPLAINT_SECONDS
        self._show_notice()

    async def on_event(self, event: events.Event) -> None:
        is_input = isinstance(event, events.Key | events.MouseDown) and not event.is_forwarded
        if is_input and self._complaint:
            self.on_complaint(Complaint(""))
        await super().on_event(event)
