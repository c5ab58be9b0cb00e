"""Lists to pick from, and what the screens that have them share."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import ClassVar, TypeAlias

from rich.text import Text
from textual import work
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from thera.v1.match_pb2 import MATCH_STATUS_WAITING
from thera_cli.errors import CommandError
from thera_cli.terminal.full_screen.destinations import Destination, Go
from thera_cli.terminal.full_screen.dialogs import Page
from thera_cli.terminal.full_screen.keys import KEYS
from thera_cli.terminal.full_screen.notices import complain
from thera_cli.terminal.own_matches import OwnMatch
from thera_client import TheraError
from thera_games import boards
from thera_games.game import Game, GameError
from thera_system.text import printable

Handler: TypeAlias = Callable[[], Awaitable[None]]
Entry: TypeAlias = tuple[str, str, Handler]
"""A line's lasting id, its text, and what picking it does."""


class Menu(OptionList):
    """Lines under headings. The highlight stays on its line as others come and go."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id, compact=True)
        self.handlers: dict[str, Handler] = {}
        self._shown: list[tuple[str, str | None]] = []

    def fill(self, sections: dict[str, Sequence[Entry]], if_empty: str = "") -> None:
        """An entry is shown only in the first section that has it."""
        lines: list[tuple[str, str | None]] = []
        self.handlers = {}
        for heading, entries in sections.items():
            if any(key not in self.handlers for key, _, _ in entries):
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


class MenuScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark", "keys", "Keys"),
        Binding("f1", "help", "Rules"),
    ]

    def __init__(self, go: Go) -> None:
        super().__init__()
        self._go = go
        self._busy = False

    @property
    def game(self) -> Game | None:
        """The one whose rules F1 shows. None if the server no longer has it."""
        raise NotImplementedError

    def action_keys(self) -> None:
        self.app.push_screen(Page(KEYS))

    def action_help(self) -> None:
        if self.game:
            self.app.push_screen(Page(boards.guide(self.game)))

    async def visit(self, destination: Destination) -> None:
        await self._go(destination).wait()

    def own_entry(self, own: OwnMatch) -> Entry:
        mark = "Your turn. " * own.is_my_turn
        if own.is_challenge:
            mark = "Play now. " if own.tournament else ""
        elif own.match.status == MATCH_STATUS_WAITING:
            mark = "Not started. "
        return f"match-{own.match.id}", mark + own.subject, partial(self.visit, own)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        menu = event.option_list
        if isinstance(menu, Menu) and not self._busy and event.option_id in menu.handlers:
            self._busy = True  # A double click must not make two matches.
            self._pick(menu.handlers[event.option_id])

    @work(group="pick")
    async def _pick(self, handler: Handler) -> None:
        try:
            await handler()
        except (TheraError, GameError, CommandError) as error:
            complain(self, error)
        finally:
            self._busy = False
