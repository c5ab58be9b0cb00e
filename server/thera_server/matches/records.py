"""A match's record. That of an added game comes from its log alone."""

from typing import Any

from thera.v1 import match_pb2 as pb
from thera_games.generic.plain import picture_lines
from thera_games.generic.wire import picture_from_proto
from thera_games.records import Record, outcome_to_json
from thera_server.matches import updates
from thera_server.matches.added.state import AddedState
from thera_server.matches.log_format import read_line_of_play
from thera_server.matches.state import ABORTED, FINISHED, TAKEN_BACK, MatchState


def record(match: MatchState) -> Record:
    """Holds the deal: the caller decides whether it may be shown yet."""
    setup, state = match.setup, match.state
    played = [(text, wall_ms) for text, wall_ms in _notations(match) if text]
    outcome = state.outcome if state and match.status == FINISHED else None
    extra: dict[str, Any] = {
        "id": match.id,
        "players": list(match.players),
        "outcome": outcome_to_json(outcome) if outcome else None,
        "rated": setup.rated,
        "clock": setup.clock._asdict() if setup.clock.first_ms else None,
        "created": updates.summary(match).create_time.ToJsonString(),
        "times_ms": [wall_ms - match.created_ms for _, wall_ms in played],
    }
    if setup.versions:
        extra["versions"] = [
            each._asdict() if each and each.number else None for each in setup.versions
        ]
    if match.causes:
        extra["forfeits"] = {str(seat): cause for seat, cause in sorted(match.causes)}
    if setup.training and (count := sum(each.kind == TAKEN_BACK for each in match.events())):
        extra["taken_back"] = count
    if match.status == ABORTED:
        extra["aborted"] = updates.abort_reason(match)
    if outcome and isinstance(state, AddedState) and state.pictures:
        picture = picture_from_proto(pb.Update.FromString(state.pictures[0]).picture)
        extra["last_position"] = "\n".join(picture_lines(picture)).rstrip()
        extra["position_check"] = f"{state.last_moves[-1][3]:08x}"
    return Record(setup.rules, setup.deal, tuple(text for text, _ in played), extra)


def _notations(match: MatchState) -> list[tuple[str, int]]:
    """Each event's notation and wall time. The events up to the start have no notation."""
    line = read_line_of_play(match.log)
    if match.added:
        return [(event.facts.notation, wall_ms) for _, event, wall_ms in line if event.facts]
    game = match.game
    return [(updates.notation(game, event), wall_ms) for _, event, wall_ms in line]
