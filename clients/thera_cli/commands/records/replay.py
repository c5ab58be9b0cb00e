"""`thera replay`."""

import json
import sys

import typer

from thera_cli.commands import flags
from thera_cli.commands.records.record_input import (
    File,
    MaxFileSize,
    MaxNesting,
    MaxRecordSize,
    replay_file,
)
from thera_client.text import printable
from thera_games.game import GameError, Outcome, State
from thera_games.record_files import DEFAULT_LIMITS
from thera_games.records import Record, RecordLimits, outcome_to_json
from thera_games.registry import find_game
from thera_games.text import as_clause, counted

app = typer.Typer(add_completion=False)

_NAME_LENGTH = 40


@app.command()
def replay(
    file: File,
    as_json: flags.Json = False,
    max_file_size: MaxFileSize = DEFAULT_LIMITS.max_file_size,
    max_record_size: MaxRecordSize = DEFAULT_LIMITS.max_record_size,
    max_nesting: MaxNesting = DEFAULT_LIMITS.max_depth,
) -> None:
    """Replay each record of a file, and show how it stands after its last action."""
    limits = RecordLimits(max_file_size, max_record_size, max_nesting)
    failed = False
    for number, result in enumerate(replay_file(file, limits), 1):
        if not isinstance(result, GameError):
            print(_as_json(result[1]) if as_json else _as_text(number, *result))
            continue
        failed = True
        if as_json:
            print(json.dumps({"error": str(result)}))
        else:
            print(f"thera: Record {number}: {as_clause(result)}", file=sys.stderr)
    if failed:
        raise typer.Exit(1)


def _as_json(state: State) -> str:
    legal = [str(action) for action in state.legal_actions()]
    outcome = outcome_to_json(state.outcome)
    return json.dumps({"to_move": state.to_move, "legal": legal, "outcome": outcome})


def _as_text(number: int, record: Record, state: State) -> str:
    from thera_cli.terminal.boards import draw

    names, count = _names(record), len(record.actions)
    game = find_game(record.rules.game)
    heading = f"Record {number}: {game.title}, after {counted(count, 'action', 'actions')}"
    if state.outcome:
        standing = _result(state.outcome, names)
    else:
        assert state.to_move is not None
        standing = f"To move: {names[state.to_move]}."
    board = draw(state.view(state.to_move if game.has_secrets else None), names).rstrip()
    return "\n" * (number > 1) + f"{heading}\n\n{board}\n\n{standing}"


def _names(record: Record) -> list[str]:
    """The record's players, where it names them. That field is unchecked: it may be anything."""
    players = record.extra.get("players")
    given = dict(enumerate(players)) if isinstance(players, list) else {}
    return [
        printable(name[:_NAME_LENGTH])
        if isinstance(name := given.get(seat), str) and name.strip()
        else f"seat {seat}"
        for seat in range(record.rules.seats)
    ]


def _result(outcome: Outcome, names: list[str]) -> str:
    labels = [
        name if names.count(name) == 1 else f"{name} (seat {seat})"
        for seat, name in enumerate(names)
    ]
    winners = [label for label, rank in zip(labels, outcome.ranks, strict=True) if rank == 1]
    verdict = "A draw" if len(winners) == len(names) else f"Won by {' and '.join(winners)}"
    scores = f", {' to '.join(map(str, outcome.scores))}" if outcome.scores else ""
    return f"{verdict} ({outcome.reason}){scores}."
