"""What organisers type and save: ids, times, lists of entrants and class lists."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime, time, timedelta
from pathlib import Path

from thera_cli.errors import CommandError
from thera_cli.match_access import read_pasted_id
from thera_client.clocks import parse_duration
from thera_system.spreadsheets import read_rows

_PLAYER_HEADINGS = ("player", "players", "entrant", "entrants", "bot", "bots", "username", "name")
"""The likeliest first."""
_CLASS_HEADING = re.compile(
    r"(?i)\b(\w*names?|students?|pupils?|players?|e-?mail|id|login|nom|nombre|nome|naam|navn)\b"
)
_MOST_STUDENTS = 10_000


def read_id(text: str) -> str:
    """A tournament's id, or its link from the page, as people paste them."""
    return read_pasted_id(text, "tournament", listed_by="thera tournament list")[0]


def read_match(text: str) -> str:
    """A match's id or link, or a pairing's number."""
    return read_pasted_id(text, "match", listed_by="thera tournament pairings")[0]


def read_grace(text: str) -> float:
    """In seconds."""
    try:
        grace_ms = parse_duration(text)
    except ValueError as error:
        raise CommandError(str(error)) from None
    if grace_ms < 1000:
        raise CommandError("The grace must be at least 1s.")
    return grace_ms / 1000


def read_time(text: str, *, ahead: bool) -> datetime:
    """A date and time, the nearest such time of day, or a span from now: ahead, or else back."""
    now, typed, sign = datetime.now().astimezone(), text.strip().lower(), 1 if ahead else -1
    if typed == "now":
        return now
    with suppress(ValueError, OverflowError):
        if clock := re.fullmatch(r"(\d?\d):(\d\d)(?::(\d\d))?", typed):
            hour, minute, second = (int(part or 0) for part in clock.groups())
            moment = datetime.combine(now, time(hour, minute, second))
            passed = sign * (moment.astimezone() - now) < timedelta(minutes=-1)
            return (moment + timedelta(days=sign * passed)).astimezone()
        if re.match(r"\d{4}-", typed):
            return datetime.fromisoformat(typed.upper()).astimezone()
        span = typed.removeprefix("in ").removeprefix("+").removesuffix(" ago")
        if not span.isdigit():  # Which could be seconds, minutes or an hour of the day.
            return now + sign * timedelta(milliseconds=parse_duration(span))
    raise CommandError(f"A time is written like 14:30, 2027-03-01 14:30 or 10m, not {text[:40]!r}.")


def read_entrants(path: Path) -> list[str]:
    """The column of players if there is one, and otherwise every cell."""
    rows = [row for row in _rows(path) if not row[0].startswith("# ")]
    cells = [cell for row in rows for cell in row]
    for heading in _PLAYER_HEADINGS:
        if (top := next((row for row in rows if heading in map(str.lower, row)), None)) is None:
            continue
        column = [cell.lower() for cell in top].index(heading)
        below = [row for row in rows[rows.index(top) :] if row != top]
        cells = [cell for row in below for cell in row[column : column + 1]]
        break
    if not (names := [cell.removeprefix("@") for cell in cells if cell]):
        raise CommandError(f"The file {path} names no entrant: write one player on each line.")
    return names


def read_roster(path: Path) -> list[dict[str, str]]:
    """Each row below the headings, by heading."""
    rows = _rows(path)
    if (top := _find_headings(rows)) is None:
        raise CommandError(
            f"The file {path} has no row of headings: add one, with a column called Name or Email."
        )
    below = [row for row in rows[top:] if row != rows[top]]
    if not 0 < len(below) <= _MOST_STUDENTS:
        raise CommandError(
            f"A class list has 1 to {_MOST_STUDENTS} rows below its headings, and {path} has "
            f"{len(below)}."
        )
    used = {n for row in rows[top:] for n, cell in enumerate(row) if cell}
    headings: dict[int, str] = {}
    seen: Counter[str] = Counter()
    for n in sorted(used):
        heading = "".join(rows[top][n : n + 1]) or f"Column {n + 1}"
        seen[heading] += 1
        headings[n] = f"{heading} {seen[heading]}" if seen[heading] > 1 else heading
    return [{name: "".join(row[n : n + 1]) for n, name in headings.items()} for row in below]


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
        if n >= 0 and filled[n] > 1 and "@" not in (text := " ".join(rows[n])):
            personal = [bool(re.search(r"[\d@]", " ".join(row))) for row in rows[n : n + 2]]
            if _CLASS_HEADING.search(text.replace("_", " ")) or personal == [False, True]:
                return n
    return None


def _is_whole_heading(cell: str) -> bool:
    words = cell.replace("_", " ").split()
    return 0 < len(words) <= 2 and bool(_CLASS_HEADING.fullmatch(words[-1]))


def _rows(path: Path) -> list[list[str]]:
    try:
        return read_rows(path)
    except ValueError as error:
        raise CommandError(f"The file {path} cannot be read: {error}.") from None
