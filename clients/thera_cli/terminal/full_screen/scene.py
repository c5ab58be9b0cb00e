"""What a game's painter is given, and the pieces that all games draw alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from thera_cli.terminal.full_screen.canvas import Canvas
from thera_cli.terminal.full_screen.steps import Step, Target
from thera_games.game import Action, View
from thera_games.parts import find_part

GameView = TypeVar("GameView", bound=View)

FAINT = "#8a8f98"
OFFERED = "bold not dim #ffd75f"
CURSOR = "bold reverse not dim #ffd75f on #1c1c1c"
SEAT_COLOURS = ("#5fafff", "#ff6b6b", "#d787ff", "#ffaf5f")


@dataclass(frozen=True, slots=True)
class Scene(Generic[GameView]):
    view: GameView
    names: Sequence[str]
    clocks: Sequence[str]
    step: Step
    cursor: Target | None
    last_action: Action | None
    history: Sequence[str]

    @property
    def preview(self) -> Action | None:
        return self.step.previews.get(self.cursor) or self.step.previews.get(None)


@dataclass(frozen=True, slots=True)
class GameUI(Generic[GameView]):
    """How one game looks and is played."""

    size: int
    """A square is the number `file + size * rank`."""
    square_name: Callable[[GameView, int], str]
    first_step: Callable[[GameView, Sequence[Action]], Step]
    paint_board: Callable[[Canvas, Scene[GameView]], None]
    paint_panel: Callable[[Canvas, Scene[GameView]], None]


def game_ui(game: str) -> GameUI[Any]:
    return cast("GameUI[Any]", find_part("thera_cli.terminal.{}.screen", game).GAME_UI)


def piece(side: int) -> str:
    """The style of a side's pieces. Reversed, so that they stand out with no colour too."""
    return f"bold reverse not dim {SEAT_COLOURS[side]} on #101010"


def paint_seat(
    canvas: Canvas, y: int, scene: Scene[GameView], seat: int, side: int, letter: str
) -> None:
    moving = seat == scene.view.to_move
    clock = scene.clocks[seat] if seat < len(scene.clocks) else ""
    you = " (you)" if seat == scene.view.seat else ""
    canvas.put(0, y, "►" if moving else "", OFFERED)
    canvas.put(2, y, f" {letter} ", piece(side))
    name = shorten(scene.names[seat], canvas.width - 7 - len(you) - len(clock))
    canvas.put(canvas.put(6, y, name, "bold" if moving else ""), y, you, FAINT)
    canvas.put(canvas.width - len(clock), y, clock, "bold" if moving else FAINT)


def paint_history(canvas: Canvas, y: int, bottom: int, history: Sequence[str]) -> None:
    room = bottom - y - 1
    if room > 1 and history:
        canvas.put(0, y, "Actions", "bold")
        for row, line in enumerate(history[-room:], y + 1):
            canvas.put(0, row, shorten(line, canvas.width), FAINT)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: max(0, width - 1)]}…"
