"""The terms of a tournament that can change after its creation, since no result rests on them."""

import unicodedata
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TypeAlias

from google.protobuf.timestamp_pb2 import Timestamp

from thera.v1 import tournament_pb2 as pb
from thera_games.text import listed
from thera_server.errors import BadRequest

Changes: TypeAlias = Mapping[str, str | int | None]
"""By the name of a field of thera.v1.TournamentSetup. A time is in milliseconds, or None."""

START = "start_time"

_LONGEST_TITLE, _MOST_ENTRIES_PER_AUTHOR = 100, 1000
_DEFAULT_GRACE_MS, _SHORTEST_GRACE_MS, _LONGEST_GRACE_MS = 120_000, 1000, 7 * 86_400_000
_YEAR_3000 = 32_503_680_000
_LEEWAY_MS = 120_000
"""A caller's "now" may be this far behind the store's."""


def read_line(text: str, what: str, longest: int) -> str:
    line = " ".join(text.split())
    if len(line) > longest:
        raise BadRequest(f"A {what} has at most {longest} characters.")
    if any(unicodedata.category(character) == "Cc" for character in line):
        raise BadRequest(f"A {what} cannot have control characters.")
    return line


def read_title(text: str) -> str:
    return read_line(text, "title", _LONGEST_TITLE)


def read_grace(grace_ms: int) -> int:
    if grace_ms and not _SHORTEST_GRACE_MS <= grace_ms <= _LONGEST_GRACE_MS:
        raise BadRequest("The grace must be from 1 second to 7 days.")
    return grace_ms or _DEFAULT_GRACE_MS


def read_entries_per_author(count: int) -> int:
    if not 0 <= count <= _MOST_ENTRIES_PER_AUTHOR:
        raise BadRequest(f"An author may be allowed 1 to {_MOST_ENTRIES_PER_AUTHOR} entries.")
    return count or 1


def read_start(start: Timestamp) -> Timestamp:
    if not (0 <= start.seconds < _YEAR_3000 and 0 <= start.nanos < 10**9):
        raise BadRequest("The start time must be between the years 1970 and 3000.")
    return start


def start_ms(setup: pb.TournamentSetup) -> int | None:
    return setup.start_time.ToMilliseconds() if setup.HasField("start_time") else None


def check_ahead(start_ms: int, now_ms: int) -> None:
    if start_ms < now_ms - _LEEWAY_MS:
        raise BadRequest(
            f"The start time, {_time(start_ms)}, has passed: the server's time is {_time(now_ms)}."
        )


def changes(setup: pb.TournamentSetup, request: pb.EditTournamentRequest) -> Changes:
    """What the request asks for that is not so already, or a refusal."""
    found: dict[str, str | int | None] = {}
    if request.HasField("title"):
        if not (title := read_title(request.title)):
            raise BadRequest("A title cannot be empty.")
        found["title"] = title
    if request.HasField("grace_ms"):
        found["grace_ms"] = read_grace(request.grace_ms)
    if request.HasField("entries_per_author"):
        found["entries_per_author"] = read_entries_per_author(request.entries_per_author)
    if request.HasField("start_time"):
        if request.start_by_hand:
            raise BadRequest("Give a start time or a start by hand, not both.")
        found[START] = read_start(request.start_time).ToMilliseconds()
    elif request.start_by_hand:
        found[START] = None
    return {
        name: value
        for name, value in found.items()
        if value != (start_ms(setup) if name == START else getattr(setup, name))
    }


def edited(setup: pb.TournamentSetup, changes: Changes) -> pb.TournamentSetup:
    message = pb.TournamentSetup()
    message.CopyFrom(setup)
    for name, value in changes.items():
        if name != START:
            setattr(message, name, value)
        elif isinstance(value, int):
            message.start_time.FromMilliseconds(value)
        else:
            message.ClearField("start_time")
    return message


def describe(changes: Changes) -> str:
    new = edited(pb.TournamentSetup(), changes)
    start = start_ms(new)
    wording = {
        "title": f'the title to "{new.title}"',
        "grace_ms": f"the grace to {new.grace_ms / 1000:g} s",
        "entries_per_author": f"the entries per author to {new.entries_per_author}",
        START: "the start to one by hand" if start is None else f"the start to {_time(start)}",
    }
    return f"changed {listed(wording[name] for name in changes)}"


def _time(wall_ms: int) -> str:
    return f"{datetime.fromtimestamp(wall_ms / 1000, UTC):%Y-%m-%d %H:%M} UTC"
