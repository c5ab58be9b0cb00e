"""What surrounds the board, in any game: the title, the prompt and what has been played."""

import textwrap
from collections.abc import Sequence

from thera.v1.match_pb2 import EVENT_KIND_ACTED, Event
from thera_cli.terminal import wording
from thera_cli.terminal.followed_match import FollowedMatch
from thera_cli.terminal.full_screen.canvas import Canvas
from thera_cli.terminal.full_screen.scene import CURSOR, FAINT, OFFERED, shorten
from thera_cli.terminal.full_screen.steps import Target
from thera_games import endings
from thera_games.game import Action
from thera_games.text import ordinal
from thera_system.text import printable


class History:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.last_action: Action | None = None
        self._last_turn = ""
        self._last_seat: int | None = None

    def note(self, event: Event, followed: FollowedMatch) -> None:
        if not wording.notation(event) or not (text := wording.event(event, followed.names)):
            return
        self.lines += [text, *followed.consequences]
        acted = event.kind == EVENT_KIND_ACTED
        if acted and event.seat == self._last_seat:
            self._last_turn += f" {wording.notation(event)}"
        else:
            self._last_turn = text
        self._last_seat = event.seat if acted else None
        self.last_action = followed.action_of(event)

    def paint_last_turn(self, canvas: Canvas) -> None:
        text = shorten(self._last_turn, canvas.width - 1)
        canvas.put(canvas.width - len(text) - 1, 0, text, FAINT)


def paint_title(followed: FollowedMatch, canvas: Canvas) -> None:
    connected = followed.client.connected
    right = printable(f"match {followed.match.id}") if connected else "reconnecting…"
    if deadline := followed.deadline():
        right = f"{deadline} {right}"
    canvas.put(1, 0, shorten(followed.heading(), canvas.width - len(right) - 4), "bold")
    canvas.put(canvas.width - len(right) - 1, 0, right, FAINT if connected else CURSOR)


def standing(followed: FollowedMatch) -> str:
    """One line for a person who cannot see the board."""
    if followed.is_over:
        return f" {endings.sentence(followed.match)}"
    if followed.to_move is None:
        return f" {wording.awaited(followed.match)} {followed.deadline()}"
    who = "Your turn." if followed.is_my_turn else f"{followed.names[followed.to_move]} is to move."
    return f" {who} {followed.deadline() or followed.clocks()[followed.to_move]}"


def paint_seats(canvas: Canvas, followed: FollowedMatch) -> None:
    """In place of the board, for a match that has not started."""
    lines = [f"{ordinal(seat)} seat: {name}" for seat, name in enumerate(followed.names)]
    if followed.is_waiting and (invitation := followed.invitation()):
        command = textwrap.wrap(invitation, max(20, canvas.width - 1), break_on_hyphens=False)
        lines += ["", "To join, a friend types:", "", *command]
    for text in followed.absences:
        lines += ["", *textwrap.wrap(text, max(20, canvas.width - 1))]
    for y, line in enumerate(lines, 2):
        canvas.put(1, y, line)


def paint_prompt(
    canvas: Canvas, prompt: str, buttons: Sequence[str], cursor: Target | None, urgent: bool
) -> None:
    room = canvas.width - 2 - sum(len(label) + 5 for label in buttons)
    x = canvas.put(1, 0, shorten(prompt, room), "bold" if urgent else FAINT)
    for label in buttons:
        x = canvas.put(x + 1, 0, f"[ {label} ]", CURSOR if label == cursor else OFFERED, label)
