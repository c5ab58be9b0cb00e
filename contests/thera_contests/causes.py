"""Why a seat lost a match off the board, or never played it. Records and logs store the values."""

from enum import StrEnum


class Cause(StrEnum):
    description: str
    """For people, to follow the player's name."""

    def __new__(cls, value: str, description: str = "") -> "Cause":
        cause = str.__new__(cls, value)
        cause._value_, cause.description = value, description or value
        return cause

    # In a match
    CRASHED = "crashed"
    ILLEGAL = "illegal", "chose illegally"
    SLOW = "slow", "ran out of time"
    RESIGNED = "resigned"
    NO_FIRST_ACTION = "no_first_action", "made no first action"
    DISCONNECTED = "disconnected", "went offline in the match"
    FROZEN = "frozen", "stopped answering in the match"

    # Before it
    ABSENT = "absent", "did not come"
    OFFLINE = "offline", "was offline"
    TERMS = "terms", "had terms that do not fit"
    UNANSWERED = "unanswered", "did not take the seat"
    DECLINED = "declined"
    NO_VERSION = "no_version", "had no accepted version"
    WITHDREW = "withdrew", "was withdrawn"
    DISQUALIFIED = "disqualified", "was disqualified"


LOST_IN_PLAY = frozenset({Cause.CRASHED, Cause.ILLEGAL, Cause.SLOW, Cause.RESIGNED})
"""A seat that lost for one of these was there to the end. Every other cause is a forfeit."""
LEFT_IN_PLAY = frozenset({Cause.DISCONNECTED, Cause.FROZEN})
"""The forfeits of a match that had begun. A bot that is losing could choose these."""


def describe(stored: str) -> str:
    """The description of a cause's value. Any other text is returned as it is."""
    return Cause(stored).description if stored in list(Cause) else stored
