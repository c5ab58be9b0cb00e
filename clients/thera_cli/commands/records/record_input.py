"""The record file that `replay` and `hint` read, and the flags that limit it."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from thera_cli.errors import CommandError
from thera_games.game import GameError, State
from thera_games.records import Record, RecordLimits, read_records

_CHUNK = 2**20

File = Annotated[
    str, typer.Argument(metavar="FILE", help="A file of records, or - for standard input.")
]
MaxFileSize = Annotated[
    int,
    typer.Option(
        metavar="BYTES", min=1, envvar="THERA_MAX_FILE_SIZE", help="Refuse a larger file."
    ),
]
MaxRecordSize = Annotated[
    int,
    typer.Option(
        metavar="CHARACTERS", min=1, envvar="THERA_MAX_RECORD_SIZE", help="Refuse a longer record."
    ),
]
MaxNesting = Annotated[
    int,
    typer.Option(
        metavar="LEVELS",
        min=1,
        envvar="THERA_MAX_NESTING",
        help="Refuse a record whose JSON is nested deeper.",
    ),
]


def replay_file(file: str, limits: RecordLimits) -> Iterator[tuple[Record, State] | GameError]:
    """Each record with its last state, or in its place the reason why it has none."""
    if file == "-":
        data = _read(sys.stdin.buffer, limits.max_file_size)
    else:
        with Path(file).open("rb") as stream:
            data = _read(stream, limits.max_file_size)
    empty = True
    for record in read_records(data, limits):
        empty = False
        try:
            yield record if isinstance(record, GameError) else (record, record.replay())
        except GameError as error:
            yield error
    if empty:
        source = "input" if file == "-" else f"file {file}"
        raise CommandError(f"The {source} holds no record.")


def _read(stream: BinaryIO, limit: int) -> bytes:
    """All of the stream, or enough to show that it is over the limit."""
    data = bytearray()
    while len(data) <= limit and (chunk := stream.read(_CHUNK)):
        data += chunk
    return bytes(data)
