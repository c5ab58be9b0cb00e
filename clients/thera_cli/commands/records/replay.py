"""`thera replay`."""

import json
import sys

import typer

from thera_cli.commands import flags
from thera_cli.commands.records.moment_text import describe_moment
from thera_cli.commands.records.record_details import Details
from thera_cli.commands.records.record_input import (
    At,
    File,
    Number,
    RecordReader,
    with_reader,
)
from thera_games.game import GameError
from thera_games.records import Moment, outcome_to_json
from thera_games.text import as_clause


@with_reader
def replay(
    reader: RecordReader,
    file: File,
    record: Number = None,
    at: At = None,
    as_json: flags.Json = False,
) -> None:
    """Replay each record of a file, and show how it stands after its last action, or --at one."""
    failed = False
    for number, result in reader.replay(file, record, at):
        if not isinstance(result, GameError):
            gap = "\n" * (number > 1 and not record)
            print(_as_json(result) if as_json else gap + describe_moment(number, result))
            continue
        failed = True
        if as_json:
            print(json.dumps({"error": str(result)}))
        else:
            print(f"thera: Record {number}: {as_clause(result)}", file=sys.stderr)
    if failed:
        raise typer.Exit(1)


def _as_json(moment: Moment) -> str:
    record, at, state = moment
    legal = [str(action) for action in state.legal_actions()]
    fields = {"to_move": state.to_move, "legal": legal, "outcome": outcome_to_json(state.outcome)}
    aborted = Details(record).aborted if at == len(record.actions) else None
    return json.dumps(fields | ({"aborted": aborted} if aborted else {}))
