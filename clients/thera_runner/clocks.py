"""The clock of a handed-in bot. Only its own thinking runs it down."""

from thera.v1.match_pb2 import TimeControl
from thera_client.runner.turns import MARGIN_SECONDS, share_of


class Clock:
    def __init__(self, control: TimeControl) -> None:
        self._control = control
        self._answered: int | None = None
        self.left = (control.per_turn_ms or control.base_ms) / 1000

    def start(self, version: int) -> None:
        """The bot is to answer this version of the match."""
        # If its own action is the only event since its last answer, its turn goes on.
        if self._answered is not None and version > self._answered + 1:
            control = self._control
            self.left = control.per_turn_ms / 1000 or self.left + control.increment_ms / 1000
        self._answered = version

    @property
    def budget(self) -> float:
        control = self._control
        return max(0.0, share_of(self.left - MARGIN_SECONDS, control.base_ms, control.increment_ms))

    def charge(self, seconds: float) -> None:
        self.left = max(0.0, self.left - seconds)
