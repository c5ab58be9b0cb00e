"""A position of an added game as the node knows it: what the log says, and what it was shown."""

from thera_games.game import Outcome
from thera_server.games.messages import Move, Scene
from thera_server.matches.added.seals import read_seal
from thera_server.matches.log_format import Event


class AddedState:
    __slots__ = (
        *("count", "draws", "last_moves", "outcome", "pictures", "scene", "to_move", "typed_legal"),
        *("excused_ms", "excused_until", "granted_ms"),
    )

    def __init__(self, before: "AddedState | None", event: Event) -> None:
        if (facts := event.facts) is None:
            raise ValueError("an event of an added game has no facts")
        move = (event.kind, event.seat, event.value, facts.check)
        self.count: int = before.count + 1 if before else 1
        """The moves so far. The start counts as one."""
        self.last_moves: tuple[Move, ...] = (before.last_moves[-1], move) if before else (move,)
        self.to_move = facts.to_move
        self.outcome: Outcome | None = None
        self.scene: Scene | None = None
        """None until the game's process has been asked for it."""
        self.pictures: dict[int, bytes] = {}
        """`Update.picture` for the viewers who have wanted it."""
        self.typed_legal: bytes | None = None
        """`LegalActions.actions`, once it has been wanted."""
        self.draws: bool = before.draws if before else True
        """False once drawing a position of this match has cost a process."""
        self.excused_ms = self.granted_ms = 0
        """How long the seat to move has waited for the game, and how far its deadline is moved."""
        self.excused_until = 0.0
        if facts.seal:
            self.outcome, self.scene, pictures = read_seal(facts.seal)
            self.pictures = dict(enumerate(pictures))


def viewer_of(seat: int | None) -> int:
    return 0 if seat is None else seat + 1
