"""The screen of one tournament: how it stands, where the person stands in it, and its matches."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing
from copy import copy
from functools import partial
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Footer, Label, Static

from thera.v1 import tournament_pb2 as pb
from thera_cli.match_access import MatchAccess
from thera_cli.terminal import tournaments, wording
from thera_cli.terminal.full_screen.destinations import Go
from thera_cli.terminal.full_screen.dialogs import Question
from thera_cli.terminal.full_screen.menu import Entry, Menu, MenuScreen
from thera_cli.terminal.full_screen.notices import NoticeBar, complain
from thera_cli.terminal.own_matches import OwnMatches
from thera_client import Client, TheraError
from thera_games.game import Game
from thera_games.text import counted, ordinal
from thera_system.text import printable

_LONGEST_LIST = 200


class TournamentScreen(MenuScreen):
    AUTO_FOCUS = "Menu"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "app.focus_next", "Standings or list"),
        Binding("ctrl+l,escape", "lobby", "Lobby"),
    ]

    def __init__(
        self,
        client: Client,
        me: str,
        own: OwnMatches,
        go: Go,
        tournament: pb.Tournament,
        game: Game | None,
    ) -> None:
        super().__init__(go)
        self._client, self._me, self._own = client, me, own
        self._tournament, self._game = tournament, game
        self._chosen_player = ""
        self._pairings: dict[str, list[pb.Pairing]] = {}
        """Those of the person and of the entrant whom they chose, newest first."""
        self._loaded_at: dict[str, object] = {}
        self._title = Label(id="title", markup=False)
        self._standings = Static(markup=False)
        self._place = Static(id="place", markup=False)
        self._menu = Menu("tournament")

    @property
    def game(self) -> Game | None:
        return self._game

    def compose(self) -> ComposeResult:
        yield self._title
        with VerticalScroll(id="standings"):
            yield self._standings
        yield self._place
        yield self._menu
        yield Footer()
        yield NoticeBar()

    def on_mount(self) -> None:
        self._follow()
        self.set_interval(0.5, self._fill)

    def action_lobby(self) -> None:
        self._go(None)

    @work(group="follow", exclusive=True)
    async def _follow(self) -> None:
        try:
            async with aclosing(self._client.watch_tournament(self._tournament.id)) as changes:
                async for self._tournament in changes:
                    for player in {self._me, self._player}:
                        await self._load_pairings(player)
                    self._describe()
                    self._fill()
        except TheraError as error:
            complain(self, error)

    def _standing(self, player: str) -> pb.Standing | None:
        return next((each for each in self._tournament.standings if each.player == player), None)

    @property
    def _player(self) -> str:
        """Whose matches are listed."""
        names = [each.player for each in self._tournament.standings]
        return next((name for name in (self._chosen_player, self._me, *names) if name in names), "")

    async def _load_pairings(self, player: str) -> None:
        """Only after a change that can concern them, since a large tournament changes often."""
        now = self._tournament
        if standing := self._standing(player):
            playing = [each.match_id for each in now.under_way if player in each.players]
            stage = standing.played, playing, now.round, now.status, len(now.rulings)
            if stage != self._loaded_at.get(player):
                found = [each async for each in self._client.list_pairings(now.id, player=player)]
                self._pairings[player], self._loaded_at[player] = found[::-1][:_LONGEST_LIST], stage

    def _describe(self) -> None:
        """The title and the matches under way have places of their own."""
        rest = copy(self._tournament)
        rest.ClearField("under_way")
        self._standings.update("\n".join(tournaments.as_lines(rest, ())[1:]))
        pairings = self._pairings.get(self._me, [])
        self._place.update(_place(self._tournament, self._standing(self._me), pairings))

    def _fill(self) -> None:
        now, player = self._tournament, self._player
        where = "" if self._client.connected else " · reconnecting…"
        if (title := printable(f" {now.setup.title}{where}")) != self._title.content:
            self._title.update(title)
        mine = [each for each in self._own.by_id.values() if each.match.tournament_id == now.id]
        others = [each for each in now.under_way if each.match_id not in self._own.by_id]
        past = [
            each
            for each in self._pairings.get(player, ())
            if each.status != pb.PAIRING_STATUS_CALLED
        ]
        self._menu.fill(
            {
                "Your match": [self.own_entry(each) for each in mine],
                "Your matches" if player == self._me else f"Matches of {printable(player)}": [
                    self._entry(each) for each in past
                ],
                "Watch": [self._entry(each) for each in others[:_LONGEST_LIST]],
                "Do": self._commands(),
            }
        )

    def _entry(self, pairing: pb.Pairing) -> Entry:
        *_, players, result = tournaments.pairing_row(pairing)
        text = f"Round {pairing.round}: {players}, {result}"
        return f"pairing-{pairing.number}", text, partial(self._look, pairing)

    def _commands(self) -> list[Entry]:
        now, standing = self._tournament, self._standing(self._me)
        is_open, organises = now.status == pb.TOURNAMENT_STATUS_OPEN, now.organiser == self._me
        may_enter = is_open and (now.setup.open or organises) and not now.setup.HasField("hand_in")
        may_leave = standing and not standing.withdrawn and not now.HasField("end_time")
        enter = partial(self._change, self._client.join_tournament)
        start = partial(self._change, self._client.start_tournament)
        commands: list[tuple[object, Entry]] = [
            (may_enter and not standing, ("enter", "Enter this tournament", enter)),
            (not is_open, ("player", "List another entrant's matches", self._choose_player)),
            (True, ("lobby", "Go back to the lobby", partial(self.visit, None))),
            (is_open and organises, ("start", "Start it now", start)),
            (may_leave, ("leave", "Withdraw", self._withdraw)),
        ]
        return [entry for is_offered, entry in commands if is_offered]

    async def _look(self, pairing: pb.Pairing) -> None:
        if pairing.match_id:
            await self.visit(self._own.by_id.get(pairing.match_id) or MatchAccess(pairing.match_id))
        else:
            complain(self, "That pairing has no match to show.")

    async def _change(self, change: Callable[[str], Awaitable[object]]) -> None:
        await change(self._tournament.id)

    async def _withdraw(self) -> None:
        started = self._tournament.status != pb.TOURNAMENT_STATUS_OPEN
        cost = " Your results stand, and you forfeit the matches that you were due to play."
        question = Question(f"Withdraw?{cost * started}", ["No, stay in", "Yes, withdraw"])
        if await self.app.push_screen_wait(question) == 1:
            await self._change(self._client.leave_tournament)

    async def _choose_player(self) -> None:
        names = [each.player for each in self._tournament.standings]
        question = Question("Whose matches?", list(map(printable, names)))
        if (answer := await self.app.push_screen_wait(question)) is not None:
            self._chosen_player = names[answer]
            await self._load_pairings(self._chosen_player)
            self._fill()


def _place(
    tournament: pb.Tournament, standing: pb.Standing | None, pairings: list[pb.Pairing]
) -> str:
    """Where the person stands, and what they must do."""
    setup, is_open = tournament.setup, tournament.status == pb.TOURNAMENT_STATUS_OPEN
    is_over = tournament.HasField("end_time")
    grace = wording.time_left(setup.grace_ms / 1000)
    terms = f"Each pairing plays {counted(setup.matches_per_pair, 'match', 'matches')}."
    if standing is None and setup.open and setup.HasField("hand_in") and not is_over:
        return (
            f"You are not entered. To hand in a bot: thera submit {printable(tournament.id)} PATH"
        )
    if standing is None:
        return f"You are not entered. {terms}" if is_open else "You are not entered."
    if standing.withdrawn:
        return f"You are {tournaments.readiness(standing)}."
    place = f"{ordinal(standing.rank - 1)} of {tournament.entrant_count}"
    if is_over:
        return "You won." if standing.player in tournament.winners else f"You ended {place}."
    where = f"You are entered. {terms}" if not tournament.decided_count else f"You are {place}."
    if setup.HasField("hand_in"):
        return where
    if not is_open and _has_played_all(tournament, standing, pairings):
        return f"{where} You have no more matches to play."
    if tournament.status == pb.TOURNAMENT_STATUS_PAUSED:
        return f"{where} No match starts until the organiser resumes."
    return f"{where} Stay online: a match that you do not take up within {grace} is forfeited."


def _has_played_all(
    tournament: pb.Tournament, standing: pb.Standing, pairings: list[pb.Pairing]
) -> bool:
    ended = pb.PAIRING_STATUS_DECIDED, pb.PAIRING_STATUS_BYE, pb.PAIRING_STATUS_ANNULLED
    if not pairings or any(each.status not in ended for each in pairings):
        return False
    match tournament.setup.format:
        case pb.TOURNAMENT_FORMAT_KNOCKOUT:  # The first tie-break is the round reached.
            return standing.tie_breaks[0] <= pairings[0].round
        case pb.TOURNAMENT_FORMAT_SWISS:
            return pairings[0].round >= tournament.round_count
    seats_to_fill = tournament.match_count * len(pairings[0].players)
    return standing.played * tournament.entrant_count >= seats_to_fill
