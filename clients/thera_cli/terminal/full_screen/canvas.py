"""A grid of characters that knows what a click on each would pick. It reads no markup."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from thera_cli.terminal.full_screen.steps import Target


class Canvas:
    """Drawing outside it is ignored. Every character is taken to be one cell wide."""

    def __init__(self, width: int, height: int, *, colourless: bool = False) -> None:
        self.width, self.height, self.colourless = width, height, colourless
        self._rows = [[(" ", Style.null())] * width for _ in range(height)]
        self.targets: dict[tuple[int, int], Target] = {}
        self.is_cut_off = False
        """Whether anything that could be seen was drawn outside it."""

    def put(self, x: int, y: int, text: str, style: str = "", target: Target | None = None) -> int:
        """Write over what is there, keeping any colour that the style lacks. Returns the end."""
        added = Style.parse(style)
        for column, character in enumerate(text, x):
            if 0 <= column < self.width and 0 <= y < self.height:
                self._rows[y][column] = (character, self._rows[y][column][1] + added)
                if target is not None:
                    self.targets[column, y] = target
            elif character != " ":
                self.is_cut_off = True
        return x + len(text)

    def segments(self, y: int, base: Style) -> list[Segment]:
        runs = groupby(self._rows[y], key=lambda cell: cell[1])
        return [Segment("".join(c for c, _ in cells), base + style) for style, cells in runs]


class Picture(Widget):
    """Shows whatever a function paints, at the widget's size."""

    ALLOW_SELECT = False

    @dataclass
    class Pointed(Message):
        target: Target | None
        clicked: bool
        again: bool = False
        """Whether it is the second half of a double click."""

    def __init__(self, paint: Callable[[Canvas], None], *, id: str) -> None:
        super().__init__(id=id)
        self._paint = paint
        self._canvas: Canvas | None = None
        self._clicked: Target | None = None

    @property
    def canvas(self) -> Canvas:
        if self._canvas is None or (self._canvas.width, self._canvas.height) != self.size:
            self._canvas = Canvas(*self.size, colourless=self.app.no_color)
            self._paint(self._canvas)
        return self._canvas

    def repaint(self) -> None:
        self._canvas = None
        self.refresh()

    def render_line(self, y: int) -> Strip:
        canvas = self.canvas
        if y >= canvas.height:
            return Strip.blank(canvas.width, self.rich_style)
        return Strip(canvas.segments(y, self.rich_style))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        self.post_message(self.Pointed(self.canvas.targets.get((event.x, event.y)), False))

    def on_click(self, event: events.Click) -> None:
        target = self.canvas.targets.get((event.x, event.y))
        # The second half of a double click is not meant for whatever the first has put there.
        if event.chain == 1 or target == self._clicked:
            self._clicked = target
            self.post_message(self.Pointed(target, True, again=event.chain > 1))
