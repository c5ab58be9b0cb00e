"""The backup file: gzip around lines of JSON. The first is a `Head` and the last an `End`."""

import contextlib
import gzip
import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Annotated, Literal, TypeAlias

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter

from thera_server.errors import StartupError
from thera_server.store.keys import MAX_BUCKETS, is_match_id
from thera_server.store.players import Account, InvitationNote
from thera_server.store.submissions.versions import Version

FORMAT = 2
"""Format 1 has no summaries beside its logs, and those of added games need `migration`."""

_GZIP_MAGIC = b"\x1f\x8b"
_LONGEST_LINE = 1 << 24


def _match_id(text: str) -> str:
    if not is_match_id(text):
        raise ValueError("not a match's id")
    return text


_MatchId: TypeAlias = Annotated[str, AfterValidator(_match_id)]


class _Line(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Head(_Line):
    kind: Literal["thera-backup"] = "thera-backup"
    format: int = FORMAT
    id: str
    time: str


class Player(_Line):
    kind: Literal["player"] = "player"
    account: Account


class Invitation(_Line):
    kind: Literal["invitation"] = "invitation"
    hash: str
    uses: int


class Note(_Line):
    kind: Literal["invitation-note"] = "invitation-note"
    hash: str
    note: InvitationNote


class RunnerToken(_Line):
    kind: Literal["runner-token"] = "runner-token"
    hash: str


class TournamentEntry(_Line):
    """One entry of a tournament's log. They come in order."""

    kind: Literal["tournament"] = "tournament"
    tournament_id: _MatchId
    entry: bytes


class Piece(_Line):
    """Part of a handed-in file. It comes once for each author who has it."""

    kind: Literal["piece"] = "piece"
    author: str
    data: bytes


class HandedIn(_Line):
    """A version of a bot. Its pieces come before it."""

    kind: Literal["version"] = "version"
    version: Version


class Output(_Line):
    """What the handed-in bots of one match printed: a thera.v1.GetOutputResponse."""

    kind: Literal["output"] = "output"
    tournament_id: _MatchId
    match_id: _MatchId
    outputs: bytes


class Log(_Line):
    kind: Literal["log"] = "log"
    match_id: _MatchId
    log: bytes
    summary: bytes = b""
    """The thera.v1.Match that was listed, which spares a restore the replay of an ended match."""


class Result(_Line):
    """A rated match that retention has deleted: a thera.v1.Match, on which ratings rest."""

    kind: Literal["result"] = "result"
    match_id: _MatchId
    summary: bytes


class Overruled(_Line):
    """The ranks by which a referee has a rated match count: none, if it is annulled."""

    kind: Literal["overruled"] = "overruled"
    match_id: _MatchId
    ranks: list[int]


class Clocks(_Line):
    """The playing time of each bucket, which says how long the seats to move had been thinking."""

    kind: Literal["clocks"] = "clocks"
    playing_ms: list[Annotated[int, Field(ge=0, lt=1 << 48)]] = Field(max_length=MAX_BUCKETS)


class End(_Line):
    kind: Literal["end"] = "end"
    lines: int
    """How many come before this one."""


Line: TypeAlias = (
    Head | Player | Invitation | Note | TournamentEntry | Log | Result | Overruled | Clocks | End
) | (Piece | HandedIn | Output | RunnerToken)
_LINE: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(discriminator="kind")])


class Writer:
    def __init__(self, output: IO[bytes], head: Head) -> None:
        self._file = gzip.GzipFile("", "wb", 6, output)
        self._lines = 0
        self.write(head)

    def write(self, line: Line) -> None:
        self._file.write(line.model_dump_json().encode() + b"\n")
        self._lines += 1

    def finish(self) -> None:
        self.write(End(lines=self._lines))

    def close(self) -> None:
        self._file.close()


def read(source: IO[bytes], title: str) -> Iterator[Line]:
    """Each line, from the start. Raises StartupError, at the latest after the last one."""
    count, last = 0, None
    try:
        for text in _texts(source):
            if count == 0:
                _check_head(text, title)
            last = _LINE.validate_json(text.removeprefix(b"\xef\xbb\xbf"))
            count += 1
            yield last
    except EOFError:
        last = None
    except (ValueError, zlib.error, gzip.BadGzipFile):
        raise StartupError(f"{title} is damaged, at or before line {count + 1}.") from None
    if not isinstance(last, End):
        raise StartupError(f"{title} is cut short: it is not a whole backup.")
    if last.lines != count - 1:
        raise StartupError(f"{title} is damaged: lines have been added or removed.")


def _texts(source: IO[bytes]) -> Iterator[bytes]:
    """Browsers and archivers may have unpacked it on its way."""
    source.seek(0)
    packed = source.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
    source.seek(0)
    file = gzip.GzipFile(mode="rb", fileobj=source) if packed else source
    return filter(bytes.strip, iter(lambda: file.readline(_LONGEST_LINE), b""))


def _format_of(first_line: bytes) -> object:
    """None unless the line heads a backup. Later formats keep these two fields."""
    with contextlib.suppress(ValueError, RecursionError):
        match json.loads(first_line):
            case {"kind": "thera-backup", "format": number}:
                return number
    return None


def _check_head(text: bytes, title: str) -> None:
    if (number := _format_of(text)) is None:
        raise StartupError(f"{title} is not a Thera backup.")
    if number not in (1, FORMAT):
        raise StartupError(
            f"{title} has format {number!r:.20}, but Thera reads format {FORMAT}: upgrade Thera."
        )


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A private file that takes the path, on disk, only if the block completes."""
    path = path.resolve()
    if path.exists() and not _may_replace(path):
        raise StartupError(f"The file {path} exists and is not a backup: choose another name.")
    try:
        descriptor, draft = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    except OSError as error:
        raise StartupError(f"Cannot write in {path.parent}: {error.strerror}.") from None
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def _may_replace(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        try:
            first = next(_texts(file), None)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            return False
    return first is None or _format_of(first) is not None
