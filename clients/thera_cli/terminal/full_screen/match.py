"""The screen of one match, for a player or a spectator."""

from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Footer, Input, Static

from thera_cli.terminal import joining, wording
from thera_cli.terminal.followed_match import FollowedMatch
from thera_cli.terminal.full_screen import frame
from thera_cli.terminal.full_screen.canvas import Canvas, Picture
from thera_cli.terminal.full_screen.destinations import Go, ToTournament
from thera_cli.terminal.full_screen.dialogs import Page, Question
from thera_cli.terminal.full_screen.history import History, Position
from thera_cli.terminal.full_screen.keys import KEYS
from thera_cli.terminal.full_screen.notices import NoticeBar, complain
from thera_cli.terminal.full_screen.scene import CURSOR, FAINT, Scene, game_ui
from thera_cli.terminal.full_screen.steps import Step, Target, nearest
from thera_cli.terminal.own_matches import OwnMatches
from thera_client import TheraError, read_view
from thera_games import boards
from thera_games.game import Action, GameError
from thera_system.text import printable

BACK, LOBBY, TOURNAMENT = "Back", "Lobby", "Tournament"
REMATCH, ACCEPT_REMATCH = "Rematch", "Accept rematch"
_HINT = "Hint: "

_ALL = 10**9
"""More steps than any match has."""


class MatchScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f1", "help", "Rules"),
        Binding("f2", "details", "Details"),
        Binding("f3", "undo", "Undo"),
        Binding("f4", "hint", "Hint"),
        Binding("ctrl+r", "resign", "Resign"),
        Binding("ctrl+t", "tournament", "Tournament"),
        Binding("ctrl+l", "lobby", "Lobby"),
        Binding("escape", "back", "Back", show=False),
        Binding("tab", "cycle(1)", "Next", show=False, priority=True),
        Binding("shift+tab", "cycle(-1)", "Previous", show=False, priority=True),
        Binding("up", "arrow(0, 1)", show=False, priority=True),
        Binding("down", "arrow(0, -1)", show=False, priority=True),
        Binding("left", "arrow(-1, 0)", show=False, priority=True),
        Binding("right", "arrow(1, 0)", show=False, priority=True),
        Binding("pageup", "step(-1)", show=False, priority=True),
        Binding("pagedown", "step(1)", show=False, priority=True),
        Binding("home", f"step({-_ALL})", show=False, priority=True),
        Binding("end", f"step({_ALL})", show=False, priority=True),
    ]

    def __init__(
        self, followed: FollowedMatch, own: OwnMatches, go: Go, *, watching: bool = False
    ) -> None:
        super().__init__()
        self.followed = followed
        self.is_playing = followed.seat is not None and not watching
        self.step = Step("")
        self.cursor: Target | None = None
        self._game_ui = game_ui(followed.rules.game)
        self._own, self._go = own, go
        self._history = History()
        self._past: int | None = None
        """Which of the history's positions is shown in place of the present one."""
        self._has_whole_past = False
        self._ticked: object = None
        self._offered_by = ""
        self._may_resign = False
        # These are kept here because a query finds no widget while the application quits.
        self._board = Picture(self._paint_board, id="board")
        self._panel = Picture(self._paint_panel, id="panel")
        self._why_no_view = Static(id="why-no-view", markup=False)
        self._input = Input(compact=True, max_length=80, select_on_focus=False)
        self._input.set_reactive(Input.cursor_blink, False)

    def compose(self) -> ComposeResult:
        yield Picture(partial(frame.paint_title, self.followed), id="title")
        with Horizontal(id="play-area"):
            yield self._board
            yield self._panel
        yield self._why_no_view
        yield Picture(self._paint_prompt, id="prompt")
        with Horizontal(id="typing"):
            yield self._input
            yield Picture(self._paint_aside, id="last")
        yield Footer()
        yield NoticeBar()

    def on_mount(self) -> None:
        self._begin_turn()
        self._follow()
        self._explain_absences()
        self.set_interval(0.1, self._tick)

    def on_resize(self) -> None:
        self.call_after_refresh(self._repaint)

    # What the server says

    @work(group="follow")
    async def _follow(self) -> None:
        present = self.followed.update.version
        try:
            async with aclosing(self.followed.updates(with_past=True)) as updates:
                async for update in updates:
                    self._history.note(update, self.followed)
                    self._has_whole_past = update.version == self.followed.update.version
                    if update is self.followed.update:
                        complain(self, "")  # What was refused may be possible now.
                        self._begin_turn()
                    elif update.version == present:
                        self._repaint()
            await self.followed.learn_result()
            if self._past is None:
                self._show(Step(self.followed.result()), self.cursor)
        except (TheraError, GameError) as error:
            complain(self, error)
            self._show(Step("The match cannot be followed any further."))

    @work(group="absences")
    async def _explain_absences(self) -> None:
        await self.followed.explain_absences(lambda _: self._repaint())

    def _begin_turn(self) -> None:
        followed = self.followed
        if followed.went_back or (followed.is_my_turn and self.is_playing):
            self._past = None
        if self._past is not None:
            step = self._past_step()
        elif followed.is_over:
            step = Step(followed.result())
        elif followed.is_waiting:
            step = Step(wording.awaited(followed.match))
        elif followed.is_my_turn and self.is_playing:
            step = self._game_ui.first_step(followed.view, followed.legal)
        else:
            out = "You are out. " * followed.is_out
            step = Step(f"{out}{followed.names[followed.to_move or 0]} is thinking…")
        self._panel.display = followed.view is not None
        is_in = self.is_playing and followed.to_move is not None and not followed.is_out
        if self._may_resign != is_in:
            self._may_resign = not self._may_resign
            self.refresh_bindings()
        self._show(step)

    def _past_step(self) -> Step:
        mine = " to your turn" if self.followed.is_my_turn and self.is_playing else ""
        return Step(f"After {self._past} of {len(self._history.positions) - 1}. End returns{mine}.")

    def _show(self, step: Step, cursor: Target | None = None) -> None:
        self.step, self.cursor = step, cursor
        self._repaint()

    def _repaint(self) -> None:
        may_step = self._may_step and not self.step.offers
        other = "an action, or " if self.step.offers else "← → step, or " * may_step
        self._input.placeholder = f"{other}? for keys"
        if why := self.followed.why_no_view:
            self._why_no_view.update(why)
            self._why_no_view.display = True
        for picture in self.query(Picture):
            picture.repaint()

    def _tick(self) -> None:
        now = (self.followed.clocks(), self.followed.deadline(), self.followed.client.connected)
        if now != self._ticked:
            self._ticked = now
            for picture in self.query("#title, #panel").results(Picture):
                picture.repaint()
        if self._offered_by != (name := self._who_offers_rematch()):
            self._offered_by = name
            self._repaint()

    def _who_offers_rematch(self) -> str:
        offer = self._own.rematch_offer(self.followed.match.id)
        return printable(offer.match.creator) if offer else ""

    # What the person does

    @property
    def _buttons(self) -> list[str]:
        if not self.followed.is_over:
            return [*self.step.buttons, *([BACK] if self.step.back else [])]
        if self.followed.tournament:
            return [TOURNAMENT]
        rematch = ACCEPT_REMATCH if self._offered_by else REMATCH
        return [rematch, LOBBY] if self.is_playing else [LOBBY]

    @property
    def _targets(self) -> list[Target]:
        own = [label for label in self._buttons if label not in self.step.buttons]
        return [*self.step.offers, *own]

    def on_picture_pointed(self, event: Picture.Pointed) -> None:
        target = event.target if event.target in self._targets else None
        sends = target in self.step.offers and not callable(self.step.offers[target])
        if event.again and sends:
            return  # A quick opponent may have answered, and one double click is one action.
        if event.clicked and target is not None:
            self._pick(target, by_key=False)
        elif event.clicked and event.target in self.step.chosen:
            self.action_back()
        elif target != self.cursor:
            self._show(self.step, target)

    def _pick(self, target: Target, *, by_key: bool) -> None:
        commands: dict[str, Callable[[], object]] = {
            BACK: self.action_back,
            REMATCH: self._rematch,
            ACCEPT_REMATCH: self._rematch,
            TOURNAMENT: self.action_tournament,
            LOBBY: self.action_lobby,
        }
        chosen = self.step.offers.get(target)
        if chosen is None:
            commands[str(target)]()
        elif not callable(chosen):
            self._send(chosen)
        else:
            step = chosen()
            stays = target in step.buttons or (not by_key and target in step.offers)
            first = next(iter(step.offers)) if by_key else None
            self._show(step, target if stays else first)

    def _send(self, action: Action) -> None:
        self._show(Step(printable(f"{action}…")))
        self.run_worker(self._act(action, self.followed.update.version))

    async def _act(self, action: Action, version: int) -> None:
        try:
            if self.followed.update.version == version:
                await self.followed.act(action)
                await self.followed.confirm_action()
        except TheraError as error:
            complain(self, error)
            self._begin_turn()

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.value == "?":
            event.input.clear()
            self._open_page(KEYS)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        typed, text = event.value, event.value.strip().lower()
        event.input.clear()
        commands: dict[str, Callable[[], object]] = {
            **dict.fromkeys(("help", "rules"), self.action_help),
            **dict.fromkeys(("quit", "exit"), self.app.exit),
            "board": self.action_details,
            "moves": self._list_moves,
            "undo": self.action_undo,
            "hint": self.action_hint,
            "resign": self.action_resign,
            "rematch": self._rematch,
            "lobby": self.action_lobby,
        }
        if self._past is not None and (text or not self.cursor):
            self.action_step(_ALL)
        squares = {
            self._game_ui.square_name(self.followed.view, square): square
            for square in self.step.squares
        }
        if text in commands:
            commands[text]()
        elif text in squares:
            self._pick(squares[text], by_key=True)
        elif text:
            self._send_typed(typed)
        elif self.cursor is None:
            self.action_cycle(1)
        else:
            self._pick(self.cursor, by_key=True)

    def _send_typed(self, text: str) -> None:
        if not (self.step.offers and self.followed.view):
            complain(
                self, "The match is over." if self.followed.is_over else "It is not your turn."
            )
            return
        try:
            self._send(self.followed.view.parse(text))
        except GameError as error:
            complain(self, error)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "step" or (action == "arrow" and parameters[0]):
            return not self._input.value  # These keys also edit what is typed.
        if action == "tournament":
            return self.followed.tournament is not None
        if action in ("undo", "hint"):
            return self._may_resign and self.followed.match.training
        return action != "resign" or self._may_resign

    @property
    def _may_step(self) -> bool:
        has_views = self._has_whole_past and not self.followed.why_no_view
        return has_views and len(self._history.positions) > 1

    def action_step(self, by: int) -> None:
        newest = len(self._history.positions) - 1
        index = max(0, (newest if self._past is None else self._past) + by)
        if self._may_step and index < newest:
            self._past = index
            self._show(self._past_step())
        elif self._past is not None:
            self._past = None
            self._begin_turn()

    def action_cycle(self, by: int) -> None:
        if targets := self._targets:
            index = targets.index(self.cursor) + by if self.cursor in targets else min(by, 0)
            self._show(self.step, targets[index % len(targets)])

    def action_arrow(self, east: int, north: int) -> None:
        squares, size = self.step.squares, self._game_ui.size
        if east and not self.step.offers:
            self.action_step(east)
        elif isinstance(self.cursor, int):
            square = nearest(squares, self.cursor, east, north, size)
            if square is not None:
                self._show(self.step, square)
            elif north < 0 and self._buttons:
                self._show(self.step, self._buttons[0])
        elif squares and (self.cursor is None or north > 0):
            self._show(self.step, next(iter(squares)))
        else:
            self.action_cycle(east - north)

    def action_back(self) -> None:
        if self._input.value:
            self._input.clear()
        elif self.step.back:
            self._show(self.step.back)
        else:
            self.action_step(_ALL)

    def action_help(self) -> None:
        self._open_page(boards.guide(self.followed.game))

    def action_details(self) -> None:
        heading, board = self.followed.heading(), self.followed.board()
        ratings = wording.ratings(self.followed.rating_changes, None)
        self._open_page("\n".join([heading, "", board, "", *self._history.lines, ratings]))

    def _list_moves(self) -> None:
        lines = boards.list_actions(self.followed.legal, self.size.width - 4)
        self._open_page("\n".join(lines) or "It is not your turn.")

    def _open_page(self, text: str) -> None:
        self.app.push_screen(Page(text, partial(frame.standing, self.followed)))

    @work(group="undo", exclusive=True)
    async def action_undo(self) -> None:
        try:
            await self.followed.take_back()
        except TheraError as error:
            complain(self, error)

    @work(group="hint", exclusive=True)
    async def action_hint(self) -> None:
        self._input.placeholder = "thinking of a hint…"
        try:
            if (hint := await self.followed.hint()) and self.followed.view:
                self.action_step(_ALL)
                self._offer_hint(self.followed.view.parse(hint))
        except (TheraError, GameError) as error:
            complain(self, error)
        self._repaint()

    def _offer_hint(self, action: Action) -> None:
        """As a button, which goes with the turn. It takes the cursor only if that is not in use."""
        label = printable(f"{_HINT}{action}")
        others = {text: to for text, to in self.step.buttons.items() if not text.startswith(_HINT)}
        step = replace(self.step, buttons={label: action, **others})
        self._show(step, self.cursor if self.cursor in step.offers else label)

    @work(group="leave", exclusive=True)
    async def action_resign(self) -> None:
        asked = f"Resign this match?{self.followed.cost_of_resigning()}"
        question = Question(lambda: asked * self._may_resign, ["No, play on", "Yes, resign"])
        try:
            if await self.app.push_screen_wait(question) == 1:
                await self.followed.client.resign(self.followed.match.id)
        except TheraError as error:
            complain(self, error)

    def action_lobby(self) -> None:
        self._go(None)

    def action_tournament(self) -> None:
        self._go(ToTournament(self.followed.match.tournament_id))

    @work(group="leave", exclusive=True)
    async def _rematch(self) -> None:
        try:
            access = await joining.rematch(self.followed.client, self.followed.match.id)
        except TheraError as error:
            complain(self, error)
        else:
            self._go(access)

    # What is shown

    @property
    def _position(self) -> Position:
        """The one that is shown."""
        positions = self._history.positions or [Position(self.followed.update, 0)]
        return positions[-1 if self._past is None else self._past]

    def _scene(self) -> Scene[Any]:
        followed, position, is_past = self.followed, self._position, self._past is not None
        return Scene(
            read_view(position.update, followed.rules) if is_past else followed.view,
            followed.names,
            [] if is_past and followed.is_over else followed.clocks(),
            self.step,
            self.cursor,
            position.action,
            self._history.lines[: position.lines],
        )

    def _paint_board(self, canvas: Canvas) -> None:
        if self.followed.has_board:
            self._game_ui.paint_board(canvas, self._scene())
        elif not self.followed.view:
            frame.paint_seats(canvas, self.followed)

    def _paint_panel(self, canvas: Canvas) -> None:
        if self.followed.view:
            self._game_ui.paint_panel(canvas, self._scene())

    def _paint_aside(self, canvas: Canvas) -> None:
        seat = self.followed.seat if self.is_playing else None
        offer = self._offered_by and f"{self._offered_by} offers a rematch."
        end = f"{wording.ratings(self.followed.rating_changes, seat)} {offer}".strip()
        is_present = self._past is None
        if is_present and end:
            frame.paint_aside(canvas, end, "bold")
        elif self._board.canvas.is_cut_off or self._panel.canvas.is_cut_off:
            frame.paint_aside(canvas, "Cut off: enlarge, or press F2", CURSOR)
        elif is_present and self._history.remark:
            frame.paint_aside(canvas, self._history.remark, "bold")
        else:
            frame.paint_aside(canvas, self._position.turn, FAINT)

    def _paint_prompt(self, canvas: Canvas) -> None:
        frame.paint_prompt(
            canvas, self.step.prompt, self._buttons, self.cursor, bool(self._targets)
        )
