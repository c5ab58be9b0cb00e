"""What a bot thought in a turn, and how a record keeps it. None of it reaches the server."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from thera_contests.causes import Cause

if TYPE_CHECKING:
    from thera_games.records import Record

NOTE_LENGTH = 1000
"""The characters of a note that are kept."""

USAGE = ("input_tokens", "output_tokens", "answers", "illegal_answers", "failed_requests")

_NOTES_SIZE = 2**19
"""Half of the longest record that commands read by default."""
_WITHDRAWAL = re.compile("(?:resign|timeout):?([0-9]{1,9})")


class BotFault(Exception):
    """A failure that its sentence explains in full, so that it needs no traceback."""

    def __init__(self, cause: Cause, sentence: str) -> None:
        super().__init__(sentence)
        self.cause = cause


class Thought(NamedTuple):
    """One turn of a bot. A later thought of the same turn replaces an earlier one."""

    match_id: str
    version: int
    seat: int
    seconds: float
    note: str | None = None
    cause: str | None = None
    """A `Cause`, if the turn cost the bot the match."""
    message: str = ""
    usage: Mapping[str, int] | None = None
    """Of a language model: its counts of `USAGE` in the match so far."""


def with_note(note: str | None, text: object) -> str:
    """A turn's note, with one more line."""
    return (str(text) if note is None else f"{note}\n{text}")[:NOTE_LENGTH]


def annotate(record: "Record", first_version: int, thoughts: Iterable[Thought]) -> "Record":
    """The record with `notes`, `think_ms` and `faults`, and `usage` if a language model played.

    The match started at `first_version`.
    """
    count = len(record.actions)
    notes: list[str | None] = [None] * count
    times: list[float | None] = [None] * count
    faults: dict[int, dict[str, Any]] = {}
    usage: list[dict[str, int] | None] = [None] * record.rules.seats
    for thought in thoughts:
        if thought.usage:
            usage[thought.seat] = {name: thought.usage.get(name, 0) for name in USAGE}
        at = thought.version - first_version
        if not 0 <= at <= count:
            continue
        if thought.cause:
            fault = {"cause": str(thought.cause), "message": thought.message[:NOTE_LENGTH]}
            faults[thought.seat] = {"seat": thought.seat, "at": at, **fault}
        # Another seat may have gone out in the middle of the turn.
        if at < count and withdrawn_seat(record.actions[at]) in (None, thought.seat):
            notes[at], times[at] = thought.note, round(1000 * thought.seconds, 1)
    length = NOTE_LENGTH
    while length and len(json.dumps(notes)) > _NOTES_SIZE:
        length //= 2
        notes = [note and note[:length] for note in notes]
    extra = {"notes": notes, "think_ms": times, "first_version": first_version}
    extra |= {"usage": usage} if any(usage) else {}
    return replace(record, extra={**record.extra, **extra, "faults": list(faults.values())})


def withdrawn_seat(action: str) -> int | None:
    """The seat that an entry of a record's `actions` puts out, if it is such an entry."""
    found = _WITHDRAWAL.fullmatch(action)
    return int(found[1]) if found else None
