"""What a person may do only in a training match: take an action back, and ask for a hint."""

from thera.v1 import error_pb2 as why
from thera_server.errors import LimitReached, Refused
from thera_server.matches import decisions
from thera_server.matches.log_format import Event, Facts, read_line_of_play
from thera_server.matches.state import ACTED, TAKEN_BACK, MatchState

_MOST_TAKEN_BACK = 100
"""Each costs a replay of the match, whenever its log is read."""


def take_back(match: MatchState, player: str, version: int) -> Event | None:
    """`version` is the last that the player has seen. The bots may have acted since."""
    seat = _own_seat(match, player)
    decisions.check_version(match, version)
    events = match.events()
    since = {event.kind for event in events[max(version, 0) :] if event.seat == seat}
    if TAKEN_BACK in since:
        return None
    decisions.running(match)
    if ACTED in since:
        raise Refused(why.ERROR_REASON_STALE_VERSION, f"You have acted since version {version}.")
    if sum(event.kind == TAKEN_BACK for event in events) >= _MOST_TAKEN_BACK:
        raise LimitReached(f"At most {_MOST_TAKEN_BACK} actions of a match can be taken back.")
    line = read_line_of_play(match.log)
    while line and line[-1].event.kind == ACTED:
        undone = line.pop()
        if undone.event.seat == seat:
            before = line[-1].event.facts
            return Event(TAKEN_BACK, seat, undone.version - 1, "", before and Facts(*before[:2]))
    raise Refused(why.ERROR_REASON_NO_HELP, "You have no action that can be taken back.")


def version_of_taking_back(match: MatchState, after: int) -> int:
    events = enumerate(match.events(), 1)
    return next(n for n, event in events if n > after and event.kind == TAKEN_BACK)


def check_hint(match: MatchState, player: str) -> None:
    if _own_seat(match, player) != decisions.running(match).to_move:
        raise Refused(why.ERROR_REASON_NOT_YOUR_TURN, "There is a hint only on your turn.")


def _own_seat(match: MatchState, player: str) -> int:
    seat = decisions.own_seat(match, player)
    if not match.setup.training or player != match.setup.creator:
        raise Refused(
            why.ERROR_REASON_NO_HELP,
            "Hints and taking back are for unrated matches against house bots, in games without "
            "secrets.",
        )
    return seat
