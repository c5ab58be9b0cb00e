"""The one error that the SDK raises for a call that fails."""

from collections.abc import Awaitable

from thera_system.text import printable

OVERTAKEN = frozenset(
    {"MATCH_OVER", "MATCH_STARTED", "NOT_YOUR_TURN", "OUT_OF_TIME", "SEAT_TAKEN", "STALE_VERSION"}
)
"""The reasons that mean only that the match moved on before a request arrived."""


class TheraError(Exception):
    """A call was refused or could not be made. `str(error)` is for people, and safe to print.

    `reason` is for programs. It is the server's `ErrorReason` without its prefix, such as
    "ILLEGAL_ACTION"; or "UNREACHABLE" if no server answered; or "BAD_SETTING" for an address, CA
    file or saved token that cannot be used; or "BAD_BOT" for a bot that cannot be loaded or
    prepared; or else the name of the gRPC status code.
    """

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = printable(reason)
        self.message = printable(message)

    def __str__(self) -> str:
        return self.message


def bad_bot(sentence: str) -> TheraError:
    return TheraError("BAD_BOT", sentence)


async def unless_overtaken(call: Awaitable[object]) -> None:
    """Make a call that need not be made if its match has moved on."""
    try:
        await call
    except TheraError as error:
        if error.reason not in OVERTAKEN:
            raise
