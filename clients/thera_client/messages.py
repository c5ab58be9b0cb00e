"""Between the protocol's messages and the games' own types."""

from thera.v1.error_pb2 import ErrorReason
from thera.v1.match_pb2 import (
    MATCH_STATUS_ABORTED,
    MATCH_STATUS_FINISHED,
    Match,
    Seek,
    TimeControl,
    Update,
)
from thera_client.clocks import parse_clock
from thera_games import wire
from thera_games.game import Rules, View
from thera_games.generic import GenericView
from thera_games.generic.wire import complete_view
from thera_games.registry import rules_for_server

_REASONS = {number: name.removeprefix("ERROR_REASON_") for name, number in ErrorReason.items()}


def is_over(subject: Match | Update) -> bool:
    """Whether the match has finished or was aborted."""
    return subject.status in (MATCH_STATUS_FINISHED, MATCH_STATUS_ABORTED)


def reason_name(reason: ErrorReason.ValueType) -> str:
    """As `TheraError.reason` has it. A newer server may have reasons that are not known here."""
    return _REASONS.get(reason, "UNSPECIFIED")


def read_rules(match: Match) -> Rules:
    return wire.sent_rules(match.rules)


def read_view(update: Update, rules: Rules) -> View:
    """The view in an update of a match that has started."""
    seat = update.seat if update.HasField("seat") else None
    to_move = update.to_move if update.HasField("to_move") else None
    view = wire.view_from_proto(update.view, rules, seat, to_move)
    return complete_view(view, update) if isinstance(view, GenericView) else view


def make_seek(
    rules: Rules | str, *, clock: TimeControl | str | None = None, rated: bool = False
) -> Seek:
    """A seek, for a bot's `Terms`."""
    return Seek(
        rules=wire.rules_to_proto(as_rules(rules)), time_control=as_clock(clock), rated=rated
    )


def as_rules(rules: Rules | str) -> Rules:
    """A game's name stands for its default rules."""
    return rules_for_server(rules) if isinstance(rules, str) else rules


def as_clock(clock: TimeControl | str | None) -> TimeControl | None:
    return parse_clock(clock) if isinstance(clock, str) else clock
