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
_BLANK_IN_LINE = re.compile(r"(?:[^\S\n]|\ufeff)*+")
_UP_TO_BRACKET = re.compile(r'(?:[^"\[\]{}]++|"(?:[^"\\\n]++|\\.)*+")*+')
_ARRAY_OF_OBJECTS = re.compile(r"\[\s*+(?=\{)")
_AFTER_ITEM = re.compile(r"\s*+,?\s*+(\])?")
_FIRST_FIELD = re.compile(r'\{\s*+"(?:format|game)"')


def json_values(data: bytes, limits: RecordLimits) -> Iterator[object]:
    """Each top-level value in turn, or a `BadRecord` in its place.

    A top-level array of objects stands for its items, and the limits hold for each of them.
    """
    if len(data) > limits.max_file_size:
        yield BadRecord(f"The file is larger than the limit of {limits.max_file_size:,} bytes.")
        return
    text = decode_unicode(data).replace("\r\n", "\n").replace("\r", "\n")
    start, line = _skip(_BLANK, text, 0), 1
    counted, in_array = 0, False
    while start < len(text):
        if opening := _ARRAY_OF_OBJECTS.match(text, start):
            start, in_array = opening.end(), True
        line += text.count("\n", counted, start)
        counted = start
        value, end = (_next_item if in_array else _next_value)(text, start, line, limits)
        yield value
        if in_array and (after := _AFTER_ITEM.match(text, end)):
            end, in_array = after.end(), not after[1]
        start = _skip(_BLANK, text, end)


def parse_json(text: str, limits: RecordLimits, first_line: int = 1) -> object:
    if len(text) > limits.max_record_size:
        size = limits.max_record_size
        raise BadRecord(f"The record is longer than the limit of {size:,} characters.")
    too_deep = BadRecord(f"The record is nested deeper than the limit of {limits.max_depth}.")
    may_be_deep = text.count("[") + text.count("{") > limits.max_depth
    if may_be_deep and any(depth > limits.max_depth for depth, _ in _brackets(text, 0)):
        raise too_deep
    try:
        return json.loads(text, parse_float=_number)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        problem = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        raise BadRecord(f"Line {line}, column {error.colno} is not JSON: {problem}.") from None
    except ValueError:
        raise BadRecord("The record has a number that is too long to read.") from None
    except RecursionError:
        raise BadRecord("The record is nested too deeply to read.") from None


def _number(text: str) -> float:
    """Languages that have one type of number write 2 as 2.0."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _next_value(text: str, start: int, line: int, limits: RecordLimits) -> tuple[object, int]:
    """The value that starts here, or its error, and where it ends."""
    end = _balanced_end(text, start, limits)
    if end is not None:
        try:
            return parse_json(text[start:end], limits, line), end
        except BadRecord:
            pass
    end = _end_by_layout(text, start)
    try:
        return parse_json(text[start:end].rstrip(), limits, line), end
    except BadRecord as error:
        return error, end


def _next_item(text: str, start: int, line: int, limits: RecordLimits) -> tuple[object, int]:
    """As `_next_value`, in an array. That may be all on one line, so brackets say where it ends."""
    if text[start] == "{":
        for depth, end in _brackets(text, start):
            if depth == 0:
                try:
                    return parse_json(text[start:end], limits, line), end
                except BadRecord as error:
                    return error, end
            if depth > limits.max_depth or end - start > limits.max_record_size:
                break
    return _next_value(text, start, line, limits)


def _balanced_end(text: str, start: int, limits: RecordLimits) -> int | None:
    """Where the opening bracket is closed, if only another record follows it on that line."""
    if text[start] not in "{[":
        return None
    for depth, end in _brackets(text, start):
        if depth > limits.max_depth or end - start > limits.max_record_size:
            break
        if depth == 0:
            following = _skip(_BLANK_IN_LINE, text, end)
            return end if text[following : following + 1] in ("", "\n", "{") else None
    return None


def _end_by_layout(text: str, start: int) -> int:
    """Where a broken value seems to end: with its line, and the lines that continue it."""
    end = _line_end(text, start)
    if text[start] not in "{[":
        return end
    margin = start - text.rfind("\n", 0, start)
    while (first := _skip(_BLANK, text, end)) < len(text):
        indented = first - text.rfind("\n", 0, first) > margin
        if not (indented or text[first] in '"]},'):
            break
        if text[start] == "{" and _FIRST_FIELD.match(text, first):
            break
        end = _line_end(text, first)
    return end


def _brackets(text: str, start: int) -> Iterator[tuple[int, int]]:
    """The depth and the place after each bracket outside a string, until a string is left open."""
    depth, at = 0, start
    while (at := _skip(_UP_TO_BRACKET, text, at)) < len(text) and text[at] != '"':
        depth += 1 if text[at] in "{[" else -1
        at += 1
        yield depth, at


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    skipped = pattern.match(text, start)
    return skipped.end() if skipped else start


def _line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end
