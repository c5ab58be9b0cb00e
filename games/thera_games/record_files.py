"""Finding the JSON values in a file as people save it, so that a broken one spoils no other."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from thera_games.game import GameError
from thera_system.decoding import decode_unicode


class BadRecord(GameError):
    """A record cannot be read or replayed."""


@dataclass(frozen=True, slots=True)
class RecordLimits:
    max_file_size: int = 256 * 2**20
    """In bytes."""
    max_record_size: int = 2**20
    """In characters."""
    max_depth: int = 32
    """Lists and objects inside one another, the record included."""


DEFAULT_LIMITS = RecordLimits()

# Files that were joined end to end have byte-order marks between their records.
_BLANK = re.compile(r"[\s\ufeff]*+")
_ARRAY_OF_OBJECTS = re.compile(r"\[\s*+(?=\{)")
_AFTER_ITEM = re.compile(r"\s*+,?\s*+(\])?")
_AFTER_RECORD = re.compile(r"(?:[^\S\n]|\ufeff)*+(?:[\n{]|\Z)")
_FIRST_FIELD = re.compile(r'\{\s*+"(\w{1,40})"')
_FIRST_WINDOW = 4096


def json_values(data: bytes, limits: RecordLimits) -> Iterator[object]:
    """Each top-level value in turn, or a `BadRecord` in its place.

    A top-level array of objects stands for its items, and the limits hold for each of them.
    """
    if len(data) > limits.max_file_size:
        yield BadRecord(f"The file is larger than the limit of {limits.max_file_size:,} bytes.")
        return
    text = decode_unicode(data).replace("\r\n", "\n").replace("\r", "\n")
    start, line, counted, in_array = _skip_blanks(text, 0), 1, 0, False
    while start < len(text):
        if opening := _ARRAY_OF_OBJECTS.match(text, start):
            start, in_array = opening.end(), True
        line += text.count("\n", counted, start)
        counted = start
        end = _end_of_valid(text, start, limits)
        if end is None or not (in_array or _AFTER_RECORD.match(text, end)):
            end = _end_of_broken(text, start, in_array)
        try:
            yield parse_json(text[start:end].rstrip(), limits, line)
        except BadRecord as error:
            yield error
        if in_array and (after := _AFTER_ITEM.match(text, end)):
            end, in_array = after.end(), not after[1]
        start = _skip_blanks(text, end)


def parse_json(text: str, limits: RecordLimits, first_line: int = 1) -> object:
    if len(text) > limits.max_record_size:
        size = limits.max_record_size
        raise BadRecord(f"The record is longer than the limit of {size:,} characters.")
    try:
        value = json.loads(text, parse_float=_number)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        problem = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        raise BadRecord(f"Line {line}, column {error.colno} is not JSON: {problem}.") from None
    except ValueError:
        raise BadRecord("The record has a number that is too long to read.") from None
    except RecursionError:
        raise BadRecord("The record is nested too deeply to read.") from None
    may_be_deep = text.count("[") + text.count("{") > limits.max_depth
    if may_be_deep and _depth(value) > limits.max_depth:
        raise BadRecord(f"The record is nested deeper than the limit of {limits.max_depth}.")
    return value


def _number(text: str) -> float:
    """Languages that have one type of number write 2 as 2.0."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _depth(value: object) -> int:
    depth, level = 0, [value]
    while nested := [each for each in level if isinstance(each, list | dict)]:
        contents = (each.values() if isinstance(each, dict) else each for each in nested)
        depth, level = depth + 1, [item for items in contents for item in items]
    return depth


def _end_of_valid(text: str, start: int, limits: RecordLimits) -> int | None:
    """Where the value that starts here ends, or None if it is broken or far too long.

    The decoder gets a window that grows, because each of its errors counts all earlier lines.
    """
    size = _FIRST_WINDOW
    while True:
        window = text[start : start + size]
        try:
            return start + json.JSONDecoder().raw_decode(window)[1]
        except json.JSONDecodeError as error:
            may_be_cut = error.pos > size // 2 or error.msg.startswith("Unterminated")
            if not may_be_cut or len(window) < size or size > limits.max_record_size:
                return None
        except (ValueError, RecursionError):
            return None
        size *= 4


def _end_of_broken(text: str, start: int, in_array: bool) -> int:
    """Where the next record seems to begin: with a field that records begin with, or unindented."""
    own_field = _FIRST_FIELD.match(text, start)
    record = rf'\{{\s*+"(?:format|game|{own_field[1] if own_field else "actions"})"'
    if in_array:
        boundary = rf"[,\[](?=\s*+{record})|\n(?=[^\S\n]*+{record})"
    elif text[start] in "{[":
        boundary = rf'\n(?=[^\S\n]*+{record}|[^\s"\]}},])'
    else:
        boundary = r"\n"
    found = re.compile(boundary).search(text, start + 1)
    return found.start() if found else len(text)


def _skip_blanks(text: str, start: int) -> int:
    blanks = _BLANK.match(text, start)
    return blanks.end() if blanks else start
