"""A platform's export, or a teacher's own list: its headings, its students and its key."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from thera_games.text import listed
from thera_server.classes.rows import (
    EMAIL,
    identifier_headings,
    identity,
    is_student,
    name_headings,
    plain,
)
from thera_server.errors import BadRequest
from thera_system.spreadsheets import Sheet, as_text

_HEADING = re.compile(
    r"(?i)\b(\w*names?|students?|pupils?|players?|e-?mail|(orgdefined)?id|identifier|login"
    r"|nom|nombre|nome|naam|navn)\b"
)
_MOST_STUDENTS = 10_000
_PLAIN_NUMBER = re.compile(r"\d+(?:[.,](?!\d{3}$)\d+)?")
"""Not 1,000 or 1.000, which may be one or a thousand."""
# Blackboard and Brightspace put a column's points in its heading.
_POINTS_IN_HEADING = re.compile(r"(?:Total Pts: (?:up to )?|MaxPoints:)([\d.,]*\d)")


class Gradebook:
    """Its methods, and making one, raise BadRequest."""

    def __init__(self, sheet: Sheet, title: str) -> None:
        self.sheet, self.title = sheet, title
        rows = list(sheet.rows.items())
        if (top := _find_headings([row for _, row in rows])) is None:
            raise BadRequest(
                f"The file {title} has no row of headings: add one, with a column called Name or "
                "Email."
            )
        self._columns = _name_columns([row for _, row in rows[top:]])
        below = {
            number: {name: "".join(row[n : n + 1]) for name, n in self._columns.items()}
            for number, row in rows[top:]
            if row != rows[top][1]
        }
        identifiers = identifier_headings(list(below.values())) if below else []
        self.students = {n: row for n, row in below.items() if is_student(row, identifiers)}
        """By the row's number in the file, as are the `others`."""
        self.others = {n: row for n, row in below.items() if n not in self.students}
        if not 0 < len(self.students) <= _MOST_STUDENTS:
            raise BadRequest(
                f"A class list has 1 to {_MOST_STUDENTS} students below its headings, and {title} "
                f"has {len(self.students)}."
            )

    @property
    def headings(self) -> list[str]:
        return list(self._columns)

    def heading(self, typed: str) -> str:
        """The heading that is typed, or the only one that contains it."""
        found = (
            [each for each in self.headings if each == typed]
            or [each for each in self.headings if plain(each) == plain(typed)]
            or [each for each in self.headings if plain(typed) in plain(each)]
        )
        if len(found) != 1:
            choices = listed([repr(each) for each in found or self.headings], "or")
            problem = "several columns like" if found else "no column"
            raise BadRequest(f"The file {self.title} has {problem} {typed!r}: choose {choices}.")
        return found[0]

    def keys(self) -> list[list[str]]:
        """Each key that tells all the students apart, the best first. Names are a last resort."""
        identifiers = identifier_headings(list(self.students.values()))
        candidates = [[each] for each in identifiers] or [name_headings(self.headings)]
        return [key for key in candidates if key and not self._flaw(key)]

    def key(self, typed: str = "") -> list[str]:
        """The column that is typed, or else the best of `keys`."""
        if typed:
            key = [self.heading(typed)]
        elif keys := self.keys():
            key = keys[0]
        else:
            identifiers = identifier_headings(list(self.students.values()))
            key = identifiers[:1] or name_headings(self.headings)
        return self.checked(key)

    def checked(self, key: list[str]) -> list[str]:
        if flaw := self._flaw(key):
            raise BadRequest(
                f"In {self.title}, {flaw}: mend that, or give --key with a column that tells the "
                "students apart, such as an id or an email."
            )
        return key

    def _flaw(self, key: Sequence[str]) -> str:
        if not key:
            return "no heading is known as that of an id, an email or a name"
        seen: dict[str, int] = {}
        for number, row in self.students.items():
            if not (value := identity(row, key)):
                return f"row {number} has no {listed(key)}"
            if seen.setdefault(value, number) != number:
                return f"rows {seen[value]} and {number} have the same {listed(key)}"
        return ""

    def column_for_marks(self, typed: str, key: Sequence[str]) -> str:
        heading = self.heading(typed)
        identifiers = identifier_headings(list(self.students.values()))
        if heading in (*key, *identifiers, *name_headings(self.headings)) or any(
            EMAIL.fullmatch(row[heading]) for row in self.students.values()
        ):
            raise BadRequest(f"The column {heading!r} says who a student is: fill another.")
        if any(row[heading] == "(read only)" for row in self.others.values()):
            raise BadRequest(f"Canvas works out {heading!r} itself: fill an assignment's column.")
        return heading

    def full_marks(self, heading: str) -> float | None:
        """The points that a column is out of, if the export says."""
        stated = _POINTS_IN_HEADING.findall(heading)
        # Canvas and Google Classroom have a row for them, and GitHub Classroom a column.
        stated += [
            row[heading]
            for row in self.others.values()
            if any(cell.lower() in ("points possible", "points") for cell in row.values())
        ]
        if heading == "points_awarded":
            stated += [row.get("points_available", "") for row in self.students.values()]
        for each in (each for each in stated if re.match(r"\d", each)):
            if not _PLAIN_NUMBER.fullmatch(each):
                raise BadRequest(f"The points of {heading!r} are {each!r}: give --out-of.")
            if number := float(each.replace(",", ".")):
                return number
        return None

    def filled(self, heading: str, marks: Mapping[int, float], key: Sequence[str]) -> bytes:
        """The file with marks in a column, by row number.

        Students choose their names, and no importer needs them, so a formula there is made text.
        """
        point = "," if self.sheet.separator == ";" else "."
        changes: dict[int, dict[int, str]] = {}
        for number, row in self.students.items():
            cells = {
                self._columns[name]: as_text(row[name])
                for name in name_headings(row)
                if name not in key and as_text(row[name]) != row[name]
            }
            if number in marks:
                cells[self._columns[heading]] = f"{round(marks[number], 2):.15g}".replace(
                    ".", point
                )
            if cells:
                changes[number] = cells
        return self.sheet.edited(changes)


def _name_columns(rows: list[list[str]]) -> dict[str, int]:
    """A different heading for each column that has any cell. The first row has the headings."""
    columns: dict[str, int] = {}
    for n in sorted({n for row in rows for n, cell in enumerate(row) if cell}):
        heading = name = "".join(rows[0][n : n + 1]) or f"Column {n + 1}"
        count = 1
        while name in columns:
            count += 1
            name = f"{heading} {count}"
        columns[name] = n
    return columns


def _find_headings(rows: list[list[str]]) -> int | None:
    """A title has fewer cells than the headings. A student's row must not be taken for them."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = max(Counter(filled).items(), key=lambda item: item[::-1], default=(0, 0))[0]
    if usual <= 1:
        named = (n for n, row in enumerate(rows) if any(map(_is_whole_heading, row)))
        return next(named, None)
    top = next(n for n, count in enumerate(filled) if count >= usual)
    # Headings may be fewer than the cells below them, where a column has none.
    for n in (top, top - 1):
        if n >= 0 and filled[n] > 1 and not EMAIL.search(text := " ".join(rows[n])):
            personal = [bool(re.search(r"[\d@]", " ".join(row))) for row in rows[n : n + 2]]
            emails_follow = any(EMAIL.search(" ".join(row)) for row in rows[n + 1 : n + 4])
            if (
                _HEADING.search(text.replace("_", " "))
                or emails_follow
                or personal == [False, True]
            ):
                return n
    return None


def _is_whole_heading(cell: str) -> bool:
    words = cell.replace("_", " ").split()
    return 0 < len(words) <= 2 and bool(_HEADING.fullmatch(words[-1]))
