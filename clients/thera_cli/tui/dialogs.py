"""The small screens: a page of text, a question, and the wait for an opponent."""

from collections.abc import Sequence
from typing import Any, ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen, Screen
from textual.widgets import Footer, Label, OptionList, Static

from thera_cli import pairing, wording
from thera_cli.errors import CommandError
from thera_cli.pairing import Ticket, Wish
from thera_client import Client, TheraError, format_clock


class Page(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,enter,q,f1,f2", "dismiss", "Close")]

    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = text

    def compose(self) -> ComposeResult:
        with VerticalScroll():
            yield Static(Text(self._text))
        yield Footer()


class Question(ModalScreen[int | None]):
    """Gives the number of the answer picked, or None for Escape."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, question: str, answers: Sequence[str]) -> None:
        super().__init__()
        self._question, self._answers = question, answers

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Label(Text(self._question))
            yield OptionList(*map(Text, self._answers), compact=True)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option_index)


class Seeking(ModalScreen[Ticket | None]):
    """Seeks for as long as it is open, with the house bots on offer."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "Cancel")]

    def __init__(self, client: Client, wish: Wish) -> None:
        super().__init__()
        self._client, self._wish = client, wish
        self._bots: list[str] = []

    def compose(self) -> ComposeResult:
        wish = self._wish
        terms = f"{wording.rule_set(wish.rules)}, {format_clock(wish.clock)}"
        with Vertical(classes="dialog"):
            yield Label(Text(f"Looking for an opponent…\n{terms}{', rated' if wish.rated else ''}"))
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
        client, wish = self._client, self._wish
        try:
            if bot:
                self.query_one(OptionList).disabled = True
                bots = pairing.line_up(bot, self._bots, wish.rules.seats - 1)
                ticket = await pairing.create(client, wish, bots)
            else:
                self._bots = await pairing.house_bots(client, wish.rules)
                labels = [*(f"Play the house bot {bot} now" for bot in self._bots), "Stop looking"]
                self.query_one(OptionList).set_options(map(Text, labels)).highlighted = 0
                ticket = await pairing.seek(client, wish)
        except (TheraError, CommandError) as error:
            complain(self, error)
            self.dismiss(None)
        else:
            self.dismiss(ticket)


def complain(screen: "Screen[Any]", problem: Exception | str) -> None:
    screen.app.notify(wording.sentence(str(problem)), severity="error", markup=False, timeout=6)
