"""The screen of one match, for a player or a spectator."""

from collections.abc import Callable
from contextlib import aclosing
from functools import partial
from typing import Any, ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Footer, Input, Static

from thera_cli.match_access import MatchAccess
from thera_cli.terminal import joining, wording
from thera_cli.terminal.followed_match import FollowedMatch
from thera_cli.terminal.full_screen import frame
from thera_cli.terminal.full_screen.canvas import Canvas, Picture
from thera_cli.terminal.full_screen.dialogs import Page, Question, complain
from thera_cli.terminal.full_screen.scene import Scene, game_ui
from thera_cli.terminal.full_screen.steps import Step, Target, nearest
from thera_client import TheraError
from thera_games import boards, endings
from thera_games.game import Action, GameError
from thera_games.text import listed
from thera_system.text import printable

BACK, REMATCH, LOBBY = "Back", "Rematch", "Lobby"

_CONTROLS = """\
Click what is marked ●, or reach it with the arrows or Tab and press Enter.
Escape takes a step back. You can also type an action as above, or moves,
resign, rematch, lobby or quit. F2 shows the whole board and every action."""

_WENT_BACK = "The match went back: the server lost its newest actions."


class MatchScreen(Screen[MatchAccess | None]):
    """It is dismissed with the rematch to show next, or with None to go back to the lobby."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f1", "help", "Rules"),
        Binding("f2", "details", "Details"),
        Binding("ctrl+r", "resign", "Resign"),
        Binding("ctrl+l", "lobby", "Lobby"),
        Binding("escape", "back", "Back", show=False),
        Binding("tab", "cycle(1)", "Next", show=False, priority=True),
        Binding("shift+tab", "cycle(-1)", "Previous", show=False, priority=True),
        Binding("up", "arrow(0, 1)", show=False, priority=True),
        Binding("down", "arrow(0, -1)", show=False, priority=True),
        Binding("left", "arrow(-1, 0)", show=False, priority=True),
        Binding("right", "arrow(1, 0)", show=False, priority=True),
    ]

    def __init__(self, followed: FollowedMatch, *, watching: bool = False) -> None:
        super().__init__()
        self.followed = followed
        self.is_playing = followed.seat is not None and not watching
        self.step = Step("")
        self.cursor: Target | None = None
        self._game_ui = game_ui(followed.rules.game)
        self._history = frame.History()
        self._ticked: object = None
        self._may_resign = False
        self._refused = False
        # These are kept here because a query finds no widget while the application quits.
        self._panel = Picture(self._paint_panel, id="panel")
        self._why_no_view = Static(id="why-no-view", markup=False)
        self._input = Input(compact=True, max_length=80, select_on_focus=False)
        self._input.set_reactive(Input.cursor_blink, False)

    def compose(self) -> ComposeResult:
        yield Picture(partial(frame.paint_title, self.followed), id="title")
        with Horizontal(id="play-area"):
            yield Picture(self._paint_board, id="board")
            yield self._panel
        yield self._why_no_view
        yield Picture(self._paint_prompt, id="prompt")
        with Horizontal(id="typing"):
            yield self._input
            yield Picture(self._history.paint_last_turn, id="last")
        yield Footer()

    def on_mount(self) -> None:
        self._begin_turn()
        self._follow()
        self._explain_absences()
        self.set_interval(0.1, self._tick)

    # What the server says

    @work(group="follow")
    async def _follow(self) -> None:
        present = self.followed.update.version
        try:
            async with aclosing(self.followed.updates(with_past=True)) as updates:
                async for update in updates:
                    if self.followed.went_back:
                        self._history.lines.append(_WENT_BACK)
                        self.notify(_WENT_BACK, severity="warning")
                    else:
                        self._history.note(update.event, self.followed)
                    for text in self.followed.consequences:
                        self.notify(text, markup=False)
                    if update is self.followed.update:
                        self._begin_turn()
                    elif update.version == present:
                        self._repaint()
        except (TheraError, GameError) as error:
            complain(self, error)
            self._show(Step("The match cannot be followed any further."))

    @work(group="absences")
    async def _explain_absences(self) -> None:
        await self.followed.explain_absences(lambda _: self._repaint())

    def _begin_turn(self) -> None:
        followed = self.followed
        if followed.is_over:
            step = Step(endings.sentence(followed.match))
        elif followed.is_waiting:
            step = Step(wording.awaited(followed.match))
        elif followed.is_my_turn and self.is_playing:
            step = self._game_ui.first_step(followed.view, followed.legal)
        else:
            step = Step(f"{followed.names[followed.to_move or 0]} is thinking…")
        self._panel.display = followed.view is not None
        if self._may_resign != (self.is_playing and followed.to_move is not None):
            self._may_resign = not self._may_resign
            self.refresh_bindings()
        self._input.placeholder = "or type an action" if step.offers else "type help, lobby or quit"
        self._show(step)

    def _show(self, step: Step, cursor: Target | None = None) -> None:
        self.step, self.cursor = step, cursor
        self._repaint()

    def _repaint(self) -> None:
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

    # What the person does

    @property
    def _buttons(self) -> list[str]:
        if not self.followed.is_over:
            return [*self.step.buttons, *([BACK] if self.step.back else [])]
        return [REMATCH, LOBBY] if self.is_playing else [LOBBY]

    @property
    def _targets(self) -> list[Target]:
        own = [label for label in self._buttons if label not in self.step.buttons]
        return [*self.step.offers, *own]

    def on_picture_pointed(self, event: Picture.Pointed) -> None:
        target = event.target if event.target in self._targets else None
        if event.clicked and target is not None:
            self._pick(target, by_key=False)
        elif event.clicked and event.target in self.step.chosen:
            self.action_back()
        elif target != self.cursor:
            self._show(self.step, target)

    def _refuse(self, problem: Exception | str) -> None:
        self._refused = True
        complain(self, problem)

    def _drop_refusal(self) -> None:
        """It covers part of the board, so it goes as soon as the person does something else."""
        if self._refused:
            self._refused = False
            self.app.clear_notifications()

    def on_screen_suspend(self) -> None:
        self._drop_refusal()

    def _pick(self, target: Target, *, by_key: bool) -> None:
        self._drop_refusal()
        commands: dict[str, Callable[[], object]] = {
            BACK: self.action_back,
            REMATCH: self._rematch,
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
        except TheraError as error:
            self._refuse(error)
            self._begin_turn()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        typed, text = event.value, event.value.strip().lower()
        event.input.clear()
        self._drop_refusal()
        commands: dict[str, Callable[[], object]] = {
            **dict.fromkeys(("help", "rules", "?"), self.action_help),
            **dict.fromkeys(("quit", "exit"), self.app.exit),
            "board": self.action_details,
            "moves": self._list_moves,
            "resign": self.action_resign,
            "rematch": self._rematch,
            "lobby": self.action_lobby,
        }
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
            self._refuse("The match is over." if self.followed.is_over else "It is not your turn.")
            return
        try:
            self._send(self.followed.view.parse(text))
        except GameError as error:
            self._refuse(error)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "arrow" and parameters[0]:
            return not self._input.value  # left and right also edit what is typed
        return action != "resign" or self._may_resign

    def action_cycle(self, by: int) -> None:
        if targets := self._targets:
            index = targets.index(self.cursor) + by if self.cursor in targets else min(by, 0)
            self._show(self.step, targets[index % len(targets)])

    def action_arrow(self, east: int, north: int) -> None:
        squares, size = self.step.squares, self._game_ui.size
        if isinstance(self.cursor, int):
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
        self._drop_refusal()
        if typed := self._input.value:
            self._input.clear()
        if not typed and self.step.back:
            self._show(self.step.back)

    def action_help(self) -> None:
        self._open_page(f"{boards.guide(self.followed.game)}\n\n{_CONTROLS}")

    def action_details(self) -> None:
        heading, board = self.followed.heading(), self.followed.board()
        self._open_page("\n".join([heading, "", board, "", *self._history.lines]))

    def _list_moves(self) -> None:
        lines = boards.list_actions(self.followed.legal, self.size.width - 4)
        self._open_page("\n".join(lines) or "It is not your turn.")

    def _open_page(self, text: str) -> None:
        self.app.push_screen(Page(text, partial(frame.standing, self.followed)))

    @work(group="leave", exclusive=True)
    async def action_resign(self) -> None:
        partners = wording.partners(self.followed.match, self.followed.seat)
        loss = f" Your partner {listed(partners)} loses too." if partners else ""
        question = Question(f"Resign this match?{loss}", ["No, play on", "Yes, resign"])
        try:
            if await self.app.push_screen_wait(question) == 1:
                await self.followed.client.resign(self.followed.match.id)
        except TheraError as error:
            complain(self, error)

    @work(group="leave", exclusive=True)
    async def action_lobby(self) -> None:
        if self.is_playing and self.followed.is_waiting:
            await joining.leave_before_start(self.followed.client, self.followed.match.id)
        self.dismiss(None)

    @work(group="leave", exclusive=True)
    async def _rematch(self) -> None:
        try:
            access = await joining.rematch(self.followed.client, self.followed.match.id)
        except TheraError as error:
            complain(self, error)
        else:
            self.dismiss(access)

    # What is shown

    def _scene(self) -> Scene[Any]:
        followed = self.followed
        return Scene(
            followed.view,
            followed.names,
            followed.clocks(),
            self.step,
            self.cursor,
            self._history.last_action,
            self._history.lines,
        )

    def _paint_board(self, canvas: Canvas) -> None:
        if self.followed.has_board:
            self._game_ui.paint_board(canvas, self._scene())
        elif not self.followed.view:
            frame.paint_seats(canvas, self.followed)

    def _paint_panel(self, canvas: Canvas) -> None:
        if self.followed.view:
            self._game_ui.paint_panel(canvas, self._scene())

    def _paint_prompt(self, canvas: Canvas) -> None:
        frame.paint_prompt(
            canvas, self.step.prompt, self._buttons, self.cursor, bool(self._targets)
        )
