"""What surrounds the board, in any game: the title, the prompt and the line beside it."""

import textwrap
from collections.abc import Sequence

from thera_cli.terminal import wording
from thera_cli.terminal.followed_match import FollowedMatch
from thera_cli.terminal.full_screen.canvas import Canvas
from thera_cli.terminal.full_screen.scene import CURSOR, FAINT, OFFERED, shorten
from thera_cli.terminal.full_screen.steps import Target
from thera_games.text import ordinal
from thera_system.text import printable


def paint_title(followed: FollowedMatch, canvas: Canvas) -> None:
    connected, heading, deadline = (
        followed.client.connected,
        followed.heading(),
        followed.deadline(),
    )
    right = (
        f"{deadline} {printable(f'match {followed.match.id}') if connected else 'reconnecting…'}"
    )
    if connected and len(heading + right) + 4 > canvas.width:
        right = deadline
    canvas.put(1, 0, shorten(heading, canvas.width - len(right) - 4), "bold")
    canvas.put(canvas.width - len(right) - 1, 0, right, FAINT if connected else CURSOR)


def paint_aside(canvas: Canvas, text: str, style: str) -> None:
    text = shorten(text, canvas.width - 1)
    canvas.put(canvas.width - len(text) - 1, 0, text, style)


def standing(followed: FollowedMatch) -> str:
    """One line for a person who cannot see the board."""
    if followed.is_over:
        return f" {followed.result()}"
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
    for text in [followed.result()] if followed.is_over else followed.absences:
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
