"""The lobby: opponents, one's own matches, other people's, and the ladder."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import ClassVar, TypeAlias

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.css.query import NoMatches
from textual.screen import Screen
from textual.widgets import Footer, Label, OptionList, TabbedContent, TabPane
from textual.widgets.option_list import Option

from thera.v1 import match_pb2
from thera.v1.match_pb2 import Match
from thera_cli.errors import CommandError
from thera_cli.match_access import MatchAccess
from thera_cli.terminal import alerts, joining, wording
from thera_cli.terminal.full_screen.dialogs import Page, Question, Seeking, complain
from thera_cli.terminal.full_screen.match_form import MatchForm
from thera_client import Client, TheraError
from thera_games import boards
from thera_games.game import Game, GameError
from thera_games.match_request import MatchRequest
from thera_system.text import printable

Handler: TypeAlias = Callable[[], Awaitable[MatchAccess | None]]
Entry: TypeAlias = tuple[str, str, Handler]
"""A line's lasting id, its text, and what picking it does."""

_REFRESH_SECONDS = 3
_LONGEST_LIST = 50


class Menu(OptionList):
    """Lines under headings. The highlight stays on its line as others come and go."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "screen.turn_tab(-1)", "Tabs", key_display="←→"),
        Binding("right", "screen.turn_tab(1)", show=False),
    ]

    def __init__(self, id: str) -> None:
        super().__init__(id=id, compact=True)
        self.handlers: dict[str, Handler] = {}
        self._shown: list[tuple[str, str | None]] = []

    def fill(self, sections: dict[str, Sequence[Entry]], if_empty: str = "") -> None:
        lines: list[tuple[str, str | None]] = []
        self.handlers = {}
        for heading, entries in sections.items():
            if entries:
                lines += [("", None), (heading, None)] if lines else [(heading, None)]
            for key, text, handler in entries:
                if key not in self.handlers:
                    self.handlers[key] = handler
                    lines.append((f" {printable(text)}", key))
        lines = lines or [(if_empty, None)]
        if lines != self._shown:
            self._shown = lines
            kept = self.highlighted_option.id if self.highlighted_option else None
            self.set_options(Option(Text(text), key, disabled=not key) for text, key in lines)
            key_now = kept if kept in self.handlers else next(iter(self.handlers), None)
            self.highlighted = self.get_option_index(key_now) if key_now else None


class Lobby(Screen[None]):
    """It stays open under other screens, and calls `enter` with each match that is picked."""

    AUTO_FOCUS = "#play"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f1", "help", "Rules"),
        Binding("tab", "app.focus_next", "Next field"),
    ]

    def __init__(
        self,
        client: Client,
        me: str,
        enter: Callable[[MatchAccess], Awaitable[None]],
        request: MatchRequest | None,
        games: Sequence[Game],
    ) -> None:
        super().__init__()
        self._client, self._me, self._enter = client, me, enter
        self._form = MatchForm(games, request)
        self._mine: Sequence[Match] = ()
        self._my_turn: set[str] = set()
        self._opponents: Sequence[Entry] = ()
        self._bots: list[str] = []
        self._busy = False
        self._title = Label(id="title", markup=False)
        self._menus = {name: Menu(name) for name in ("play", "matches", "ladder")}

    def compose(self) -> ComposeResult:
        yield self._title
        with Horizontal():
            yield self._form
            with TabbedContent():
                for name, menu in self._menus.items():
                    yield TabPane(name.capitalize(), menu, id=f"{name}-tab")
        yield Footer()

    def on_mount(self) -> None:
        self._fill_play()
        self.set_interval(_REFRESH_SECONDS, self._poll)

    def on_screen_resume(self) -> None:
        self._load()

    def on_match_form_changed(self) -> None:
        self._load()

    def on_tabbed_content_tab_activated(self, event: TabbedContent.TabActivated) -> None:
        event.pane.query_one(Menu).focus()
        self._load()

    def action_turn_tab(self, by: int) -> None:
        tabs, panes = self.query_one(TabbedContent), [pane.id or "" for pane in self.query(TabPane)]
        self.set_focus(None)  # a tab that holds the focus makes itself active again
        tabs.active = panes[(panes.index(tabs.active) + by) % len(panes)]

    def action_help(self) -> None:
        self.app.push_screen(Page(boards.guide(self._form.game)))

    def show_own(self, entries: Sequence[alerts.Entry]) -> None:
        self._mine = [entry.match for entry in entries]
        self._my_turn = {entry.match.id for entry in entries if entry.is_my_turn}
        if self.is_mounted:
            self._fill_play()

    # Lists

    def _poll(self) -> None:
        self._fill_title()
        loading = any(each.group == "load" and each.is_running for each in self.workers)
        if self.is_active and not loading:
            self._load()

    def _fill_title(self) -> None:
        where = f"at {self._client.server}" if self._client.connected else "reconnecting…"
        self._title.update(printable(f" Thera · {self._me} · {where}"))

    @work(group="load", exclusive=True)
    async def _load(self) -> None:
        self._fill_title()
        load = {"matches-tab": self._load_matches, "ladder-tab": self._load_ladder}
        try:
            await load.get(self.query_one(TabbedContent).active, self._load_opponents)()
        except NoMatches:
            pass  # the application is quitting
        except GameError as error:
            self._menus["ladder"].fill({}, printable(str(error)))
        except TheraError as error:
            if self._client.connected:
                complain(self, error)

    async def _load_opponents(self) -> None:
        rules = self._form.request().rules
        self._bots = await joining.house_bots(self._client, rules)
        others = [
            (each.player.name, wording.kind(each))
            async for each in self._client.list_online_players(limit=200)
            if not each.player.house and (not each.games or rules.game in each.games)
        ]
        self._opponents = [
            (f"player-{name}", f"{name:<20} {kind}", partial(self._challenge, name))
            for name, kind in [*((bot, "house bot") for bot in self._bots), *others]
            if name != self._me
        ]
        self._fill_play()

    def _fill_play(self) -> None:
        start: list[Entry] = [
            ("seek", "Find an opponent", self._seek),
            ("invite", "Invite a friend, with a code", partial(self._create, invite_only=True)),
            ("open", "Open a match that anyone may join", partial(self._create, invite_only=False)),
        ]
        if len(self._bots) > 1:
            start.append(("bots", "Watch house bots play", self._watch_bots))
        asked = [match for match in self._mine if joining.is_challenge(match, self._me)]
        self._menus["play"].fill(
            {
                "Challenges to you": [self._entry(match, self._answer) for match in asked],
                "Your matches": [self._entry(m, self._look) for m in self._mine if m not in asked],
                "Start": start,
                "Challenge": self._opponents,
            }
        )

    async def _load_matches(self) -> None:
        sections: dict[str, Sequence[Entry]] = {}
        for heading, status, handler in (
            ("Waiting for players", match_pb2.MATCH_STATUS_WAITING, self._join),
            ("Under way", match_pb2.MATCH_STATUS_ACTIVE, self._look),
            ("Finished", match_pb2.MATCH_STATUS_FINISHED, self._look),
        ):
            found = self._client.list_matches(status=status, limit=_LONGEST_LIST)
            sections[heading] = [self._entry(match, handler) async for match in found]
        self._menus["matches"].fill(sections, "There are no matches yet.")

    async def _load_ladder(self) -> None:
        rules = self._form.request().rules
        ratings = [each async for each in self._client.list_ratings(rules, limit=_LONGEST_LIST)]
        if own := await self._client.get_rating(rules, self._me):
            ratings.append(own)  # The menu shows a player once.
        entries: list[Entry] = [
            (
                f"player-{each.player}",
                f"{each.rank:>3} {each.player[:20]:<20}{each.display_rating:>7}{each.matches:>8}",
                partial(self._challenge, each.player),
            )
            for each in ratings
        ]
        heading = f"{wording.rule_set(rules)}\n{'Rating':>32}{'Matches':>8}"
        empty = f"No rated match of {wording.rule_set(rules)} has finished yet."
        self._menus["ladder"].fill({heading: entries}, empty)

    def _entry(
        self, match: Match, handler: Callable[[Match], Awaitable[MatchAccess | None]]
    ) -> Entry:
        text = f"{wording.game_of(match)}: {' v '.join(wording.names(match))}"
        mark = "Your turn. " if match.id in self._my_turn else ""
        return f"match-{match.id}", mark + text, partial(handler, match)

    # What picking a line does

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        menu = event.option_list
        if isinstance(menu, Menu) and not self._busy and event.option_id in menu.handlers:
            self._busy = True  # a double click must not make two matches
            self._pick(menu.handlers[event.option_id])

    @work(group="pick")
    async def _pick(self, handler: Handler) -> None:
        try:
            if access := await handler():
                await self._enter(access)
        except (TheraError, GameError, CommandError) as error:
            complain(self, error)
        finally:
            self._busy = False

    async def _seek(self) -> MatchAccess | None:
        return await self.app.push_screen_wait(Seeking(self._client, self._form.request()))

    async def _create(self, *, invite_only: bool) -> MatchAccess:
        return await joining.create(self._client, self._form.request(), invite_only=invite_only)

    async def _challenge(self, name: str) -> MatchAccess:
        request, against = self._form.request(), [name]
        if name in self._bots:
            against = joining.line_up(name, self._bots, request.rules)
        return await joining.create(self._client, request, against)

    async def _watch_bots(self) -> MatchAccess:
        request = self._form.request()
        if len(self._bots) < request.rules.seats:
            raise CommandError(f"There are too few house bots for {request.rules.seats} seats.")
        bots = self._bots[-request.rules.seats :]
        clock = request.clock.to_proto()
        created = await self._client.create_match(request.rules, bots, clock=clock)
        return MatchAccess(created.match.id)

    async def _answer(self, match: Match) -> MatchAccess | None:
        asked = f"{printable(match.creator)} challenges you:\n"
        answer = await self._ask(match, ["Accept", "Decline"], asked)
        if answer == 1:
            await self._client.decline_match(match.id)
        return await joining.take_seat(self._client, MatchAccess(match.id)) if answer == 0 else None

    async def _join(self, match: Match) -> MatchAccess | None:
        answer = await self._ask(match, ["Take a seat", "Watch"])
        if answer == 0:
            await joining.take_seat(self._client, MatchAccess(match.id))
        return None if answer is None else MatchAccess(match.id)

    async def _ask(self, match: Match, answers: Sequence[str], opening: str = "") -> int | None:
        terms = f"{wording.game_of(match)}, {wording.terms(match)}"
        return await self.app.push_screen_wait(Question(opening + terms, answers))

    async def _look(self, match: Match) -> MatchAccess:
        return MatchAccess(match.id)
