"""Printing lists: as columns for people, or as JSON Lines for programs."""

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from thera.v1.match_pb2 import AbortReason, Match
from thera_cli.terminal import wording
from thera_client import format_clock
from thera_games.records import outcome_to_json
from thera_games.wire import outcome_from_proto
from thera_system.text import table_lines, tell

Item = TypeVar("Item")


def print_list(
    items: Sequence[Item],
    *,
    as_json: bool,
    to_json: Callable[[Item], dict[str, Any]],
    headings: Sequence[str],
    to_row: Callable[[Item], Sequence[object]],
    if_empty: str,
) -> None:
    if as_json:
        for item in items:
            print(json.dumps(to_json(item)))
    elif items:
        print_columns([[heading.upper() for heading in headings], *map(to_row, items)])
    else:
        tell(if_empty)


def print_columns(rows: Sequence[Sequence[object]]) -> None:
    for line in table_lines(rows):
        print(line)


def match_to_json(match: Match) -> dict[str, Any]:
    """The fields that a record also has are named and written as there."""
    outcome = outcome_from_proto(match.outcome) if match.HasField("outcome") else None
    abort_reason = wording.enum_word(AbortReason.DESCRIPTOR, match.abort_reason)
    return {
        "id": match.id,
        "game": match.rules.game,
        "game_version": match.rules.game_version or None,
        "seats": len(match.seats),
        "options": wording.options_of(match),
        "status": wording.status(match),
        "players": [seat.player or None for seat in match.seats],
        "reserved_for": [seat.reserved_for or None for seat in match.seats],
        "creator": match.creator or None,
        "tournament": match.tournament_id or None,
        "clock": format_clock(match.time_control),
        "rated": match.rated,
        "ladder": match.ladder_name or None,
        "invite_only": match.invite_only,
        "chosen_deal": match.chosen_deal,
        "version": match.version,
        "created": match.create_time.ToJsonString(),
        "ended": match.end_time.ToJsonString() if match.HasField("end_time") else None,
        "outcome": outcome_to_json(outcome),
        "abort_reason": abort_reason if match.abort_reason else None,
    }
