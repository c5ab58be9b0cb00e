"""Reads CSV as a spreadsheet or a person saves it, and writes CSV that is safe to open in one."""

import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from thera_system.decoding import decode_text

_LARGEST_BYTES = 2 << 20
_SEPARATORS = "\t;,|"
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_INVISIBLE = str.maketrans("", "", "\ufeff\u200b")


def read_rows(path: Path) -> list[list[str]]:
    """The rows that are not empty, with trimmed cells. Raises ValueError with a clause."""
    with path.open("rb") as file:
        data = file.read(_LARGEST_BYTES + 1)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ValueError("it is a spreadsheet's own format, so save it as CSV")
    if len(data) > _LARGEST_BYTES:
        raise ValueError(f"it is larger than {_LARGEST_BYTES >> 20} MiB")
    text = decode_text(data).translate(_INVISIBLE).rstrip("\x1a")
    separators = _SEPARATORS
    if named := re.match(r'"?sep=(.)"?\s', text, re.IGNORECASE):
        separators, text = named[1], text[named.end() :]
    try:
        return max((_split(text, each) for each in separators), key=_regularity)
    except csv.Error as error:
        raise ValueError(f"it is not CSV ({error})") from None


def _split(text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = ([" ".join(cell.split()) for cell in row] for row in reader)
    return [row for row in rows if any(row) and not row[0].startswith("```")]


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """The right separator splits the most rows into the same number of cells.

    `csv.Sniffer` and CleverCSV often choose another when there is a title above the headings.
    """
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    output = io.StringIO()
    safe = ([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(output, lineterminator="\n").writerows(safe)
    return output.getvalue()


def print_csv(rows: Iterable[Sequence[object]]) -> None:
    """In UTF-8. Excel reads that rightly only after a byte order mark, which ASCII does without."""
    text = as_csv(rows)
    if text.isascii() or sys.stdout.isatty():
        print(text, end="")
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode("utf-8-sig", "replace"))


def _as_text(cell: str) -> str:
    """Some spreadsheets split at semicolons, and would find a formula after one."""
    parts = _CONTROL.sub(" ", cell).split(";")
    return ";".join(f"'{part}" if _FORMULA.match(part) else part for part in parts)
