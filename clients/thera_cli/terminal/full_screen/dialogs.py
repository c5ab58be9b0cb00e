"""The small screens: a page of text, a question, and the wait for an opponent."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen, Screen
from textual.widgets import Footer, Label, OptionList, Static

from thera_cli.errors import CommandError
from thera_cli.match_access import MatchAccess
from thera_cli.terminal import joining, wording
from thera_cli.terminal.full_screen.notices import NoticeBar, complain
from thera_client import Client, TheraError, format_clock
from thera_games.match_request import MatchRequest


class Page(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,enter,q,f1,f2,question_mark", "dismiss", "Close")
    ]

    def __init__(self, text: str, status: Callable[[], str] | None = None) -> None:
        """`status` gives a top line that is kept up to date, for a match that the page hides."""
        super().__init__()
        self._text = text
        self._status = status
        self._title = Label(id="title", markup=False)

    def on_mount(self) -> None:
        if status := self._status:
            self._title.update(status())
            self.set_interval(0.5, lambda: self._title.update(status()))

    def compose(self) -> ComposeResult:
        if self._status:
            yield self._title
        with VerticalScroll():
            yield Static(Text(self._text))
        yield Footer()
        yield NoticeBar()


class Question(ModalScreen[int | None]):
    """Gives the number of the answer picked, or None for Escape."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, question: str | Callable[[], str], answers: Sequence[str]) -> None:
        """A function's question is kept up to date, and is withdrawn when it becomes empty."""
        super().__init__()
        self._question = question if callable(question) else lambda: question
        self._answers = answers
        self._label = Label(self._question(), markup=False)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield self._label
            yield OptionList(*map(Text, self._answers), compact=True)

    def on_mount(self) -> None:
        self.set_interval(0.25, self._keep_up)

    def _keep_up(self) -> None:
        if not (question := self._question()):
            if self.is_active:
                self.dismiss(None)
        elif question != self._label.content:
            self._label.update(question)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option_index)


class Seeking(ModalScreen[MatchAccess | None]):
    """Seeks for as long as it is open, with the house bots on offer."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, client: Client, request: MatchRequest) -> None:
        super().__init__()
        self._client, self._request = client, request
        self._bots: list[str] = []

    def compose(self) -> ComposeResult:
        request = self._request
        terms = f"{wording.rule_set(request.rules)}, {format_clock(request.clock.to_proto())}"
        with Vertical(classes="dialog"):
            yield Label(
                Text(f"Looking for an opponent…\n{terms}{', rated' if request.rated else ''}")
            )
            yield OptionList(compact=True)

    def on_mount(self) -> None:
        self._find(None)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if event.option_index < len(self._bots):
            self._find(self._bots[event.option_index])
        else:
            self.dismiss(None)

    @work(exclusive=True)
    async def _find(self, bot: str | None) -> None:
        client, request = self._client, self._request
        try:
            if bot:
                self.query_one(OptionList).disabled = True
                bots = joining.line_up(bot, self._bots, request.rules)
                access = await joining.create(client, request, bots)
            else:
                self._bots = await joining.house_bots(client, request.rules)
                labels = [*(f"Play the house bot {bot} now" for bot in self._bots), "Stop looking"]
                self.query_one(OptionList).set_options(map(Text, labels)).highlighted = 0
                access = await joining.seek(client, request)
        except (TheraError, CommandError) as error:
            complain(self, error)
            self.dismiss(None)
        else:
            self.dismiss(access)
