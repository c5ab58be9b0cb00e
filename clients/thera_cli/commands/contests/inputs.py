"""What organisers type and save: ids, times, tables and lists of entrants."""

import re
from contextlib import suppress
from datetime import datetime, time, timedelta
from pathlib import Path

from thera_cli.errors import CommandError
from thera_cli.match_access import read_pasted_id
from thera_client.clocks import parse_duration
from thera_system.spreadsheets import Sheet, read_sheet

_PLAYER_HEADINGS = ("player", "players", "entrant", "entrants", "bot", "bots", "username", "name")
"""The likeliest first."""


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
    rows = [row for row in read_table(path).rows.values() if not row[0].startswith("# ")]
    cells = [cell for row in rows for cell in row]
    for heading in _PLAYER_HEADINGS:
        top = next((row for row in rows[:-1] if heading in map(str.lower, row)), None)
        if top is None or any(_may_be_entrants(row, top) for row in rows[: rows.index(top)]):
            continue
        column = [cell.lower() for cell in top].index(heading)
        below = [row for row in rows[rows.index(top) :] if row != top]
        cells = [cell for row in below for cell in row[column : column + 1]]
        break
    if not (names := [cell.removeprefix("@") for cell in cells if cell]):
        raise CommandError(f"The file {path} names no entrant: write one player on each line.")
    return names


def _may_be_entrants(row: list[str], below: list[str]) -> bool:
    """Only a title stands above headings, and it has spaces, or fewer cells."""
    return " " not in "".join(row) and sum(map(bool, row)) >= sum(map(bool, below))


def read_table(path: Path, encoding: str = "") -> Sheet:
    try:
        return read_sheet(path, encoding)
    except ValueError as error:
        raise CommandError(f"The file {path} cannot be read: {error}.") from None
