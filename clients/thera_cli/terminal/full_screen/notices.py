"""The bottom line of every screen, which says what went wrong or what needs the person."""

from dataclasses import dataclass
from typing import Any

from textual.message import Message
from textual.screen import Screen
from textual.widgets import Static

from thera_cli.terminal.full_screen.scene import shorten
from thera_system.text import printable


@dataclass
class Complaint(Message):
    """It takes the place of the one before. An empty one only takes that away."""

    text: str


def complain(screen: "Screen[Any]", problem: Exception | str) -> None:
    screen.app.post_message(Complaint(printable(str(problem))))


class NoticeBar(Static):
    """It lies over the list of keys, so it covers no board or clock, and moves nothing."""

    def __init__(self) -> None:
        super().__init__(markup=False)
        self.text = ""

    def show(self, text: str, advice: str = "", *, is_complaint: bool = False) -> None:
        """A complaint may also take the two lines above, since the next key ends it."""
        if text and not is_complaint:
            room = self.screen.size.width - 2 - len(advice)
            text = shorten(text, room - 1).ljust(room) + advice
        if text != self.text:
            self.text, self.display = text, bool(text)
            self.set_class(is_complaint, "complaint")
            self.update(text)

    async def on_click(self) -> None:
        if not self.has_class("complaint"):
            await self.app.run_action("attend")
