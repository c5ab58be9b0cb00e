"""What kind of match someone asks for. The server and its clients describe that alike."""

from dataclasses import dataclass
from typing import NamedTuple

from thera.v1.match_pb2 import TimeControl
from thera_games.game import Rules


class Clock(NamedTuple):
    """The protocol's `TimeControl` as a value, which can be a key. All zero is untimed."""

    base_ms: int = 0
    increment_ms: int = 0
    per_turn_ms: int = 0

    @classmethod
    def of(cls, message: TimeControl | None) -> "Clock":
        if message is None:
            return UNTIMED
        return cls(message.base_ms, message.increment_ms, message.per_turn_ms)

    @property
    def first_ms(self) -> int:
        """What each seat starts with: zero if the match is untimed."""
        return self.base_ms or self.per_turn_ms

    def to_proto(self) -> TimeControl | None:
        return TimeControl(**self._asdict()) if self.first_ms else None


UNTIMED = Clock()


@dataclass(frozen=True, slots=True)
class MatchRequest:
    rules: Rules
    clock: Clock = UNTIMED
    rated: bool = False
