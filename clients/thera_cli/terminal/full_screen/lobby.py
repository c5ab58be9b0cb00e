"""The lobby: opponents, one's own matches, other people's, the ladder and tournaments."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.css.query import NoMatches
from textual.widgets import Footer, Label, TabbedContent, TabPane

from thera.v1 import match_pb2
from thera.v1.match_pb2 import Match
from thera.v1.tournament_pb2 import TOURNAMENT_STATUS_OPEN, Tournament
from thera_cli.errors import CommandError
from thera_cli.match_access import MatchAccess
from thera_cli.terminal import joining, tournaments, wording
from thera_cli.terminal.full_screen.destinations import Go, ToTournament
from thera_cli.terminal.full_screen.dialogs import Question, Seeking
from thera_cli.terminal.full_screen.match_form import MatchForm
from thera_cli.terminal.full_screen.menu import Entry, Menu, MenuScreen
from thera_cli.terminal.full_screen.notices import NoticeBar, complain
from thera_cli.terminal.own_matches import OwnMatches
from thera_cli.terminal.tournament_match import Titles
from thera_client import Client, TheraError
from thera_games.game import Game, GameError
from thera_games.match_request import MatchRequest
from thera_system.text import printable

_REFRESH_SECONDS = 3
_LONGEST_LIST = 50


class _TabMenu(Menu):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "screen.turn_tab(-1)", "Tabs", key_display="←→"),
        Binding("right", "screen.turn_tab(1)", show=False),
    ]


class Lobby(MenuScreen):
    """It stays open under the other screens."""

    AUTO_FOCUS = "#play"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "app.focus_next", "Next field")]

    def __init__(
        self,
        client: Client,
        me: str,
        own: OwnMatches,
        go: Go,
        request: MatchRequest | None,
        games: Sequence[Game],
    ) -> None:
        super().__init__(go)
        self._client, self._me, self._own = client, me, own
        self._games = {game.name: game for game in games}
        self._form = MatchForm(games, request)
        self._opponents: Sequence[Entry] = ()
        self._bots: list[str] = []
        self._titles = Titles(client)
        self._title = Label(id="title", markup=False)
        self._menus = {
            name: _TabMenu(name) for name in ("play", "matches", "ladder", "tournaments")
        }

    @property
    def game(self) -> Game:
        return self._form.game

    def compose(self) -> ComposeResult:
        yield self._title
        with Horizontal():
            yield self._form
            with TabbedContent():
                for name, menu in self._menus.items():
                    yield TabPane(name.capitalize(), menu, id=f"{name}-tab")
        yield Footer()
        yield NoticeBar()

    def on_mount(self) -> None:
        self.fill_play()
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
        load = {
            "matches-tab": self._load_matches,
            "ladder-tab": self._load_ladder,
            "tournaments-tab": self._load_tournaments,
        }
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
        self.fill_play()

    def fill_play(self) -> None:
        start: list[Entry] = [
            ("seek", "Find an opponent", self._seek),
            ("invite", "Invite a friend, with a code", partial(self._create, invite_only=True)),
            ("open", "Open a match that anyone may join", partial(self._create, invite_only=False)),
        ]
        if len(self._bots) > 1:
            start.append(("bots", "Watch house bots play", self._watch_bots))
        own = self._own.by_id.values()
        asked = [each for each in own if each.is_challenge and not each.tournament]
        self._menus["play"].fill(
            {
                "Challenges to you": [self.own_entry(each) for each in asked],
                "Your matches": [self.own_entry(each) for each in own if each not in asked],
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
            found = [m async for m in self._client.list_matches(status=status, limit=_LONGEST_LIST)]
            await self._titles.learn(found)
            sections[heading] = [self._entry(match, handler) for match in found]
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

    async def _load_tournaments(self) -> None:
        own = [t async for t in self._client.list_tournaments(player=self._me, limit=_LONGEST_LIST)]
        every = [t async for t in self._client.list_tournaments(limit=_LONGEST_LIST)]
        sections = {
            "Yours": [each for each in own if not each.HasField("end_time")],
            "Not started": [each for each in every if each.status == TOURNAMENT_STATUS_OPEN],
            "Under way": [each for each in every if not each.HasField("end_time")],
            "Over": [*own, *every],
        }
        self._menus["tournaments"].fill(
            {name: list(map(self._tournament_entry, found)) for name, found in sections.items()},
            "There are no tournaments yet.",
        )

    def _tournament_entry(self, tournament: Tournament) -> Entry:
        setup = tournament.setup
        is_waiting = tournament.status == TOURNAMENT_STATUS_OPEN
        before_start = "open to all" if setup.open else "not started"
        status = before_start if is_waiting else tournaments.status(tournament)
        visit = partial(self.visit, ToTournament(tournament.id))
        return f"tournament-{tournament.id}", f"{setup.title}: {status}", visit

    def _rule_set(self, match: Match) -> str:
        return wording.game_of(match, self._games.get(match.rules.game))

    def _entry(self, match: Match, handler: Callable[[Match], Awaitable[None]]) -> Entry:
        what = self._titles.of(match) or self._rule_set(match)
        finished = match.HasField("outcome")
        who = wording.result_in_brief(match) if finished else " v ".join(wording.names(match))
        age = f", {wording.age(match.end_time)} ago" if finished else ""
        return f"match-{match.id}", f"{what}: {who}{age}", partial(handler, match)

    # What picking a line does

    async def _seek(self) -> None:
        if access := await self.app.push_screen_wait(Seeking(self._client, self._form.request())):
            await self.visit(access)

    async def _create(self, *, invite_only: bool) -> None:
        request = self._form.request()
        await self.visit(await joining.create(self._client, request, invite_only=invite_only))

    async def _challenge(self, name: str) -> None:
        request, against = self._form.request(), [name]
        if name in self._bots:
            against = joining.line_up(name, self._bots, request.rules)
        await self.visit(await joining.create(self._client, request, against))

    async def _watch_bots(self) -> None:
        request = self._form.request()
        if len(self._bots) < request.rules.seats:
            raise CommandError(f"There are too few house bots for {request.rules.seats} seats.")
        bots = self._bots[-request.rules.seats :]
        clock = request.clock.to_proto()
        created = await self._client.create_match(request.rules, bots, clock=clock)
        await self.visit(MatchAccess(created.match.id))

    async def _join(self, match: Match) -> None:
        if match.id in self._own.by_id or all(s.player or s.reserved_for for s in match.seats):
            await self._look(match)
            return
        terms = f"{self._rule_set(match)}, {wording.terms(match)}"
        answer = await self.app.push_screen_wait(Question(terms, ["Take a seat", "Watch"]))
        if answer == 0:
            await joining.take_seat(self._client, MatchAccess(match.id))
        if answer is not None:
            await self.visit(MatchAccess(match.id))

    async def _look(self, match: Match) -> None:
        await self.visit(self._own.by_id.get(match.id) or MatchAccess(match.id))
