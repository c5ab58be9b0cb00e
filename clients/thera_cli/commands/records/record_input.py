"""The record file that the commands here read, and the flags that choose from it."""

import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from thera_cli.commands import flags
from thera_cli.commands.records.unplayable import playable_record
from thera_cli.errors import CommandError
from thera_games.game import GameError
from thera_games.record_files import DEFAULT_LIMITS, json_values
from thera_games.records import Moment, Record, RecordLimits
from thera_games.text import counted

_CHUNK = 2**20

File = Annotated[
    str, typer.Argument(metavar="FILE", help="A file of records, or - for standard input.")
]
Number = Annotated[
    int | None,
    typer.Option("--record", metavar="N", min=1, help="Only the file's Nth record, from 1."),
]
At = Annotated[
    int | None,
    typer.Option(
        "--at",
        metavar="N",
        help="The position after N actions; -1 is the one before the last. [default: the end]",
    ),
]
_MaxFileSize = Annotated[
    int,
    typer.Option(
        metavar="BYTES", min=1, envvar="THERA_MAX_FILE_SIZE", help="Refuse a larger file."
    ),
]
_MaxRecordSize = Annotated[
    int,
    typer.Option(
        metavar="CHARACTERS", min=1, envvar="THERA_MAX_RECORD_SIZE", help="Refuse a longer record."
    ),
]
_MaxNesting = Annotated[
    int,
    typer.Option(
        metavar="LEVELS",
        min=1,
        envvar="THERA_MAX_NESTING",
        help="Refuse a record whose JSON is nested deeper.",
    ),
]


@flags.group
def with_limits(
    max_file_size: _MaxFileSize = DEFAULT_LIMITS.max_file_size,
    max_record_size: _MaxRecordSize = DEFAULT_LIMITS.max_record_size,
    max_nesting: _MaxNesting = DEFAULT_LIMITS.max_depth,
) -> RecordLimits:
    return RecordLimits(max_file_size, max_record_size, max_nesting)


def replay_file(
    file: str, limits: RecordLimits, only: int | None = None, at: int | None = None
) -> Iterator[tuple[int, Moment | GameError]]:
    """Each record's number and moment, or in place of that the reason why it has none."""
    if file == "-":
        data = _read(sys.stdin.buffer, limits.max_file_size)
    else:
        with Path(file).open("rb") as stream:
            data = _read(stream, limits.max_file_size)
    number = 0
    for number, value in enumerate(json_values(data, limits), 1):
        if only in (None, number):
            try:
                if isinstance(value, GameError):
                    raise value
                yield number, moment_of(playable_record(value), at)
            except GameError as error:
                yield number, error
        if only == number:
            return
    source = "input" if file == "-" else f"file {file}"
    if not number:
        raise CommandError(f"The {source} holds no record.")
    if only:
        held = counted(number, "record", "records")
        raise CommandError(f"There is no record {only}: the {source} holds {held}.")


def moment_of(record: Record, at: int | None) -> Moment:
    count = len(record.actions)
    place = count if at is None else at + count if at < 0 else at
    if not 0 <= place <= count:
        actions = counted(count, "action", "actions")
        raise GameError(f"The record has {actions}, so --at is from {-count} to {count}.")
    return Moment(record, place, next(islice(record.states(), place, None)))


def _read(stream: BinaryIO, limit: int) -> bytes:
    """All of the stream, or enough to show that it is over the limit."""
    data = bytearray()
    while len(data) <= limit and (chunk := stream.read(_CHUNK)):
        data += chunk
    return bytes(data)
