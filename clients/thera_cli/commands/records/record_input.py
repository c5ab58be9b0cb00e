"""The records that the commands here read, from a file or a server, and the flags that choose."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from thera_cli.commands import flags
from thera_cli.commands.records.unplayable import playable_record
from thera_cli.errors import CommandError
from thera_cli.match_access import MatchAccess, read_match_access
from thera_client.errors import TheraError
from thera_games.game import GameError
from thera_games.record_files import DEFAULT_LIMITS, json_values
from thera_games.records import Moment, Record, RecordLimits
from thera_games.text import as_clause, counted
from thera_system.text import tell

if TYPE_CHECKING:
    from thera_client import Client

_CHUNK = 2**20

File = Annotated[
    str,
    typer.Argument(
        metavar="FILE|MATCH",
        help="A file of records, - for standard input, or a match's id or link.",
    ),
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


@dataclass(frozen=True)
class RecordReader:
    limits: RecordLimits
    server: str | None
    ca: Path | None
    name: str | None
    code: str

    def replay(
        self, file: str, only: int | None = None, at: int | None = None
    ) -> Iterator[tuple[int, Moment | GameError]]:
        """Each record's number and moment, or in place of that the reason why it has none."""
        source, data = self._load(file)
        number = 0
        for number, value in enumerate(json_values(data, self.limits), 1):
            if only in (None, number):
                try:
                    if isinstance(value, GameError):
                        raise value
                    yield number, moment_of(playable_record(value), at)
                except GameError as error:
                    yield number, error
            if only == number:
                return
        if not number:
            raise CommandError(f"The {source} holds no record.")
        if only:
            held = counted(number, "record", "records")
            raise CommandError(f"There is no record {only}: the {source} holds {held}.")

    def words_for(self, file: str) -> list[str]:
        """The arguments with which another command would read the same records."""
        given = {"--server": self.server, "--ca": self.ca, "--name": self.name, "--code": self.code}
        pairs = ((flag, str(value)) for flag, value in given.items() if value)
        return ["FILE" if file == "-" else file, *chain.from_iterable(pairs)]

    def _load(self, file: str) -> tuple[str, bytes]:
        """What the source is called, and its bytes. A file comes before a match of its name."""
        if file == "-":
            return "input", _read(sys.stdin.buffer, self.limits.max_file_size)
        try:
            with Path(file).open("rb") as stream:
                return f"file {file}", _read(stream, self.limits.max_file_size)
        except FileNotFoundError as missing:
            try:
                access = read_match_access(file, self.code)
            except CommandError:
                if "://" in file:
                    raise
                raise missing from None
        return "match", self._fetch(access).encode()

    def _fetch(self, access: MatchAccess) -> str:
        from thera_cli.login import Login  # It loads gRPC, which files do without.
        from thera_cli.terminal.tournament_match import TournamentMatch

        async def export(client: "Client") -> str:
            # A match's own record names no tournament, and has a forfeit as an aborted match.
            match = (await client.get_match(access.match_id, code=access.code)).match
            if tournament := await TournamentMatch.read(client, match):
                forfeit = tournament.result(match) if match.abort_reason else ""
                tell(f"This match is part of {tournament.name}. {forfeit}".rstrip())
            return await client.export_match(access.match_id, code=access.code)

        try:
            return Login(self.server, self.ca, self.name).run(export)
        except TheraError as error:
            raise CommandError(
                f"There is no file {access.match_id}, and as for a match, {as_clause(error)}"
            ) from None


@flags.group
def with_reader(
    code: flags.Code = "",
    server: flags.Server = None,
    name: flags.Name = None,
    ca: flags.Ca = None,
    max_file_size: _MaxFileSize = DEFAULT_LIMITS.max_file_size,
    max_record_size: _MaxRecordSize = DEFAULT_LIMITS.max_record_size,
    max_nesting: _MaxNesting = DEFAULT_LIMITS.max_depth,
) -> RecordReader:
    limits = RecordLimits(max_file_size, max_record_size, max_nesting)
    return RecordReader(limits, server, ca, name, code)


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
