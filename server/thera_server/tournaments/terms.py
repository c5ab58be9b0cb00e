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

START, DEADLINE = "start_time", "deadline"
DEADLINE_FOR = "deadline_for"
"""If it is given, the deadline is that player's alone."""

_LONGEST_TITLE, _MOST_ENTRIES_PER_AUTHOR = 100, 1000
_DEFAULT_GRACE_MS, _SHORTEST_GRACE_MS, _LONGEST_GRACE_MS = 120_000, 1000, 7 * 86_400_000
_DEFAULT_MEMORY, _LEAST_MEMORY, _MOST_MEMORY = 1 << 30, 64 << 20, 64 << 30
_TIMES = {START: "start time", DEADLINE: "deadline"}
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


def read_time(time: Timestamp, term: str) -> Timestamp:
    if not (0 <= time.seconds < _YEAR_3000 and 0 <= time.nanos < 10**9):
        raise BadRequest(f"The {_TIMES[term]} must be between the years 1970 and 3000.")
    return time


def read_hand_in(asked: pb.HandIn) -> pb.HandIn:
    if asked.memory_bytes and not _LEAST_MEMORY <= asked.memory_bytes <= _MOST_MEMORY:
        raise BadRequest("A bot's memory must be from 64 MiB to 64 GiB.")
    return pb.HandIn(
        memory_bytes=asked.memory_bytes or _DEFAULT_MEMORY,
        deadline=read_time(asked.deadline, DEADLINE) if asked.HasField("deadline") else None,
        versions_from=asked.versions_from,
    )


def deadline_ms(setup: pb.TournamentSetup) -> int | None:
    return setup.hand_in.deadline.ToMilliseconds() if setup.hand_in.HasField("deadline") else None


def start_ms(setup: pb.TournamentSetup) -> int | None:
    return setup.start_time.ToMilliseconds() if setup.HasField("start_time") else None


def check_ahead(changes: Changes, now_ms: int) -> None:
    for term, name in _TIMES.items():
        if isinstance(time_ms := changes.get(term), int) and time_ms < now_ms - _LEEWAY_MS:
            raise BadRequest(
                f"The {name}, {as_text(time_ms)}, has passed: the server's time is "
                f"{as_text(now_ms)}."
            )


def changes(
    setup: pb.TournamentSetup, request: pb.EditTournamentRequest, own_ms: int | None
) -> Changes:
    """What the request asks for that is not so already, or a refusal.

    `own_ms` is the deadline that the player whom it names has been given, if any.
    """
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
        found[START] = read_time(request.start_time, START).ToMilliseconds()
    elif request.start_by_hand:
        found[START] = None
    if request.HasField("deadline"):
        if not setup.HasField("hand_in"):
            raise BadRequest("Only a tournament of handed-in bots has a deadline.")
        found[DEADLINE] = read_time(request.deadline, DEADLINE).ToMilliseconds()
    elif request.deadline_for:
        raise BadRequest("Give the deadline that this entrant is to have.")
    times = {
        START: start_ms(setup),
        DEADLINE: own_ms if request.deadline_for else deadline_ms(setup),
    }
    new: dict[str, str | int | None] = {
        name: value
        for name, value in found.items()
        if value != (times[name] if name in times else getattr(setup, name))
    }
    if DEADLINE in new and request.deadline_for:
        new[DEADLINE_FOR] = request.deadline_for
    return new


def edited(setup: pb.TournamentSetup, changes: Changes) -> pb.TournamentSetup:
    message = pb.TournamentSetup()
    message.CopyFrom(setup)
    for name, value in changes.items():
        if name in (DEADLINE, DEADLINE_FOR):
            if isinstance(value, int) and DEADLINE_FOR not in changes:
                message.hand_in.deadline.FromMilliseconds(value)
        elif name != START:
            setattr(message, name, value)
        elif isinstance(value, int):
            message.start_time.FromMilliseconds(value)
        else:
            message.ClearField("start_time")
    return message


def describe(changes: Changes) -> str:
    new = edited(pb.TournamentSetup(), changes)
    start, whose = start_ms(new), changes.get(DEADLINE_FOR)
    deadline = as_text(int(changes.get(DEADLINE) or 0))
    wording = {
        "title": f'the title to "{new.title}"',
        "grace_ms": f"the grace to {new.grace_ms / 1000:g} s",
        "entries_per_author": f"the entries per author to {new.entries_per_author}",
        START: "the start to one by hand" if start is None else f"the start to {as_text(start)}",
        DEADLINE: f"the deadline{f' of {whose}' if whose else ''} to {deadline}",
    }
    return f"changed {listed(wording[name] for name in changes if name in wording)}"


def as_text(wall_ms: int) -> str:
    return f"{datetime.fromtimestamp(wall_ms / 1000, UTC):%Y-%m-%d %H:%M} UTC"
