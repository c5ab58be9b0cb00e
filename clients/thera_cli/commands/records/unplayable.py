"""Records of added games that cannot be stepped through. What they state still stands."""

from thera_cli.commands.records.record_details import Details
from thera_games.game import GameError
from thera_games.parts import BUILT_IN
from thera_games.record_results import check_replay
from thera_games.records import Record, read_record, record_as_written
from thera_games.registry import is_installed
from thera_games.text import as_clause, quote
from thera_system.text import printable

_STATEMENTS = {"outcome", "aborted", "last_position"}
"""A record with none of these fields says nothing of how its match went."""


class Unplayable(GameError):
    """Its message has the cause and the recorded result."""

    def __init__(self, record: Record, cause: GameError) -> None:
        self.record = record
        self.why = printable(f"The match cannot be stepped through: {as_clause(cause)}")
        result = Details(record).recorded_standing()
        super().__init__(
            " ".join([self.why, "Its recorded result:", result[0].lower() + result[1:]])
        )


def playable_record(fields: object) -> Record:
    """Raises `Unplayable`, or another `GameError` for a record that has nothing to show."""
    written = record_as_written(fields)
    name = written.rules.game
    if name in BUILT_IN or _STATEMENTS.isdisjoint(written.extra):
        return read_record(fields)
    try:
        record = read_record(fields)
        check_replay(record)
    except GameError as error:
        missing = GameError(f"The game {quote(name)} is not installed here.")
        raise Unplayable(written, error if is_installed(name) else missing) from None
    return record
