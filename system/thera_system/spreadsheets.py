"""Reads a table as a spreadsheet or a person saves it, and writes CSV that is safe to open."""

import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from thera_system.decoding import guess_encoding

_LARGEST_BYTES = 8 << 20
_SEPARATORS = "\t;,|"
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_DASH_OR_NEGATIVE = re.compile(r"-([0-9]+([.,][0-9]+)?)?")
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_INVISIBLE = str.maketrans("", "", "\ufeff\u200b")


@dataclass(frozen=True)
class Sheet:
    cells: list[list[str]]
    """Every row as it was saved, the empty ones too."""
    encoding: str = ""
    """Empty for a workbook, which has no `sources` either."""
    separator: str = ","
    sources: Sequence[str] = ()
    """The text of each row."""

    @property
    def rows(self) -> dict[int, list[str]]:
        """The rows that are not empty, with trimmed cells, by their numbers from 1."""
        rows = ([" ".join(c.translate(_INVISIBLE).split()) for c in row] for row in self.cells)
        return {n: row for n, row in enumerate(rows, 1) if any(row) and row[0][:3] != "```"}

    def edited(self, changes: Mapping[int, Mapping[int, str]]) -> bytes:
        """The file with some cells changed, by row number and column. A workbook becomes CSV."""
        rows, sources = list(self.cells), list(self.sources)
        for number, cells in changes.items():
            row = dict(enumerate(rows[number - 1])) | dict(cells)
            rows[number - 1] = [row.get(column, "") for column in range(max(row) + 1)]
            if sources:
                sources[number - 1] = self._written_like(sources[number - 1], rows[number - 1])
        return "".join(sources).encode(self.encoding) if sources else _for_excel(as_csv(rows))

    def _written_like(self, source: str, row: list[str]) -> str:
        line, output = source.rstrip("\r\n"), io.StringIO()
        all_quoted = line.count(f'"{self.separator}"') >= len(row) - 1
        csv.writer(
            output,
            delimiter=self.separator,
            quoting=csv.QUOTE_ALL if all_quoted else csv.QUOTE_MINIMAL,
        ).writerow(row)
        return output.getvalue().removesuffix("\r\n") + source[len(line) :]


def read_sheet(path: Path, encoding: str = "") -> Sheet:
    """CSV, or the first sheet of a workbook that has any cells. Raises ValueError with a clause."""
    with path.open("rb") as file:
        data = file.read(_LARGEST_BYTES + 1)
    if len(data) > _LARGEST_BYTES:
        raise ValueError(f"it is larger than {_LARGEST_BYTES >> 20} MiB")
    if data.startswith(_WORKBOOK):
        return _read_workbook(data)
    encoding = encoding or guess_encoding(data)
    try:
        text = data.decode(encoding).rstrip("\x1a")
    except UnicodeError:
        raise ValueError(f"it is not text in {encoding}") from None
    except LookupError:
        raise ValueError(f"there is no encoding called {encoding}") from None
    named = re.match(r'\ufeff?"?sep=(.)"?\s', text, re.IGNORECASE)
    try:
        sheets = [_split(text, encoding, each) for each in (named[1] if named else _SEPARATORS)]
    except csv.Error as error:
        raise ValueError(f"it is not CSV ({error})") from None
    if named:
        sheets[0].cells[0].clear()
    return max(sheets, key=_regularity)


def _read_workbook(data: bytes) -> Sheet:
    import python_calamine as calamine  # It is imported late, since most commands read no table.

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = (s for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible)
        sheets = (book.get_sheet_by_name(s.name, load_merged_cells=False) for s in shown)
        rows = next(filter(None, (s.to_python(skip_empty_area=False) for s in sheets)), [])
    except calamine.CalamineError:
        raise ValueError("it is damaged, locked or no spreadsheet, so save it as CSV") from None
    return Sheet([[f"{c:.15g}" if isinstance(c, float) else str(c) for c in row] for row in rows])


def _split(text: str, encoding: str, separator: str) -> Sheet:
    lines = io.StringIO(text, newline="").readlines()
    unmarked = (line.removeprefix("\ufeff") for line in lines)
    reader = csv.reader(unmarked, delimiter=separator, skipinitialspace=True)
    cells, sources, start = [], [], 0
    for row in reader:
        cells.append(row)
        sources.append("".join(lines[start : reader.line_num]))
        start = reader.line_num
    return Sheet(cells, encoding, separator, sources)


def _regularity(sheet: Sheet) -> tuple[int, int]:
    """The right separator splits the most rows into the same number of cells.

    `csv.Sniffer` and CleverCSV often choose another when there is a title above the headings.
    """
    widths = Counter(len(row) for row in sheet.rows.values() if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    output = io.StringIO()
    safe = ([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(output, lineterminator="\n").writerows(safe)
    return output.getvalue()


def print_csv(rows: Iterable[Sequence[object]]) -> None:
    text = as_csv(rows)
    if text.isascii() or sys.stdout.isatty():
        print(text, end="")
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(_for_excel(text))


def _for_excel(text: str) -> bytes:
    """Excel reads UTF-8 rightly only after a byte order mark, which ASCII does without."""
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "replace")


def as_text(cell: str) -> str:
    """Some spreadsheets split at semicolons, and would find a formula after one."""
    if _DASH_OR_NEGATIVE.fullmatch(cell):  # These are grades, and Moodle writes - for none.
        return cell
    parts = _CONTROL.sub(" ", cell).split(";")
    return ";".join(f"'{part}" if _FORMULA.match(part) else part for part in parts)
