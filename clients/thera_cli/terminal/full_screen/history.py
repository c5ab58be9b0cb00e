"""What has been played in a match, to list and to step through."""

from dataclasses import dataclass

from thera.v1.match_pb2 import EVENT_KIND_ACTED, Update
from thera_cli.terminal import wording
from thera_cli.terminal.followed_match import FollowedMatch
from thera_games.game import Action

_WENT_BACK = "The server lost the newest actions."


@dataclass(frozen=True, slots=True)
class Position:
    update: Update
    lines: int
    """How many of the history's lines lead up to it."""
    action: Action | None = None
    turn: str = ""
    """The last turn, which may have had several actions."""


class History:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.positions: list[Position] = []
        """The start, and then one after each action."""
        self.remark = ""
        """What the rules or the server did by themselves to reach the newest position."""

    def note(self, update: Update, followed: FollowedMatch) -> None:
        event = update.event
        self.remark = _WENT_BACK if followed.went_back else " ".join(followed.consequences)
        if followed.went_back:
            self.lines.append(_WENT_BACK)
            self.positions = [p for p in self.positions if p.update.version < update.version]
            if update.HasField("view"):
                self.positions.append(Position(update, len(self.lines)))
        elif back := event.back_to_version:
            self.remark = wording.event(event, followed.names) or ""
            self.positions = [each for each in self.positions if each.update.version <= back]
            del self.lines[self.positions[-1].lines :]
        elif wording.notation(event) and (turn := wording.event(event, followed.names)):
            self.lines += [turn, *followed.consequences]
            if self.positions and _is_same_turn(self.positions[-1].update, update):
                turn = f"{self.positions[-1].turn} {wording.notation(event)}"
            action = followed.action_of(event)
            self.positions.append(Position(update, len(self.lines), action, turn))
        elif update.HasField("view") and not self.positions:
            self.positions.append(Position(update, 0))


def _is_same_turn(first: Update, second: Update) -> bool:
    acted = first.event.kind == second.event.kind == EVENT_KIND_ACTED
    return acted and first.event.seat == second.event.seat
