"""Refusals, and the one table that gives each its status code."""

from grpc import StatusCode

from thera.v1 import error_pb2 as reasons
from thera.v1.error_pb2 import ErrorReason
from thera_games.game import GameError, IllegalAction, UnreadableAction

_REASONS_BY_CODE = {
    StatusCode.INVALID_ARGUMENT: (
        "BAD_REQUEST BAD_RULES BAD_NAME UNREADABLE_ACTION ILLEGAL_ACTION"
    ),
    StatusCode.UNAUTHENTICATED: "BAD_TOKEN",
    StatusCode.PERMISSION_DENIED: "BANNED INVITATION_NEEDED NOT_SEATED NOT_ORGANISER APP_TOKEN",
    StatusCode.NOT_FOUND: "MATCH_NOT_FOUND PLAYER_NOT_FOUND TOURNAMENT_NOT_FOUND VERSION_NOT_FOUND",
    StatusCode.ALREADY_EXISTS: "NAME_TAKEN TOKEN_TAKEN REQUEST_ID_REUSED",
    StatusCode.FAILED_PRECONDITION: (
        "SEAT_TAKEN MATCH_NOT_STARTED MATCH_STARTED MATCH_OVER MATCH_NOT_OVER NOT_YOUR_TURN "
        "NO_HELP OUT_OF_TIME UNSUPPORTED_MATCH TOURNAMENT_STATUS LEASE_LOST"
    ),
    StatusCode.ABORTED: "STALE_VERSION STREAM_REPLACED",
    StatusCode.OUT_OF_RANGE: "VERSION_AHEAD",
    StatusCode.RESOURCE_EXHAUSTED: "LIMIT_REACHED RATE_LIMITED SLOW_READER",
    StatusCode.UNAVAILABLE: "STORE_UNAVAILABLE NODE_DRAINING",
}
_CODES = {name: code for code, names in _REASONS_BY_CODE.items() for name in names.split()}


class StartupError(Exception):
    """The server cannot start. The message is one sentence for the host."""


class StoreAway(StartupError):
    """The store does not answer yet, as when it is starting again."""


class Refused(Exception):
    """A call that will not be served. The message is a sentence: the cause, and any remedy."""

    def __init__(self, reason: ErrorReason.ValueType, message: str) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message

    @property
    def reason_name(self) -> str:
        return ErrorReason.Name(self.reason).removeprefix("ERROR_REASON_")

    @property
    def code(self) -> StatusCode:
        return _CODES[self.reason_name]

    @staticmethod
    def by_rules(error: GameError) -> "Refused":
        if isinstance(error, IllegalAction):
            return Refused(reasons.ERROR_REASON_ILLEGAL_ACTION, str(error))
        if isinstance(error, UnreadableAction):
            return Refused(reasons.ERROR_REASON_UNREADABLE_ACTION, str(error))
        return Refused(reasons.ERROR_REASON_BAD_RULES, str(error))


class BadRequest(Refused):
    def __init__(self, message: str) -> None:
        super().__init__(reasons.ERROR_REASON_BAD_REQUEST, message)


class LimitReached(Refused):
    def __init__(self, message: str) -> None:
        super().__init__(reasons.ERROR_REASON_LIMIT_REACHED, message)


class MessageTooLarge(LimitReached):
    def __init__(self, max_kb: int) -> None:
        super().__init__(f"A message may have at most {max_kb} KiB (max_message_kb).")


class UnsupportedMatch(Refused):
    """This node lacks a match's rules. The match is left whole, for a node that has them."""

    def __init__(self, message: str) -> None:
        super().__init__(reasons.ERROR_REASON_UNSUPPORTED_MATCH, message)


class StoreUnavailable(Refused):
    """Redis did not answer. What was asked of it may or may not have been done."""

    def __init__(self, message: str = "The server cannot reach its store: try again.") -> None:
        super().__init__(reasons.ERROR_REASON_STORE_UNAVAILABLE, message)
