"""Time controls as people write them: `5m+3s`, `30s/turn`, `none`."""

import re

from thera.v1.match_pb2 import TimeControl

_UNITS_MS = {"d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_PART = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?)(ms|min|sec|[dhms])")
_LONGEST_MS = 7 * _UNITS_MS["d"]


def parse_clock(text: str) -> TimeControl | None:
    """Read a time control, or raise ValueError. `5+3` is minutes plus seconds, as in chess."""
    clock = "".join(text.lower().split())
    if clock in ("none", "untimed", "off"):
        return None
    each, slash, per = clock.partition("/")
    base, plus, increment = clock.partition("+")
    try:
        if slash and per in ("turn", "move"):
            control = TimeControl(per_turn_ms=parse_duration(each))
        else:
            control = TimeControl(
                base_ms=parse_duration(base, bare_unit="m"),
                increment_ms=parse_duration(increment) if plus else 0,
            )
    except ValueError:
        raise ValueError(
            f"A clock is written like 5m+3s, 30s/turn or none, up to 7 days, not {text[:40]!r}."
        ) from None
    if not (control.base_ms or control.per_turn_ms):
        raise ValueError("A clock needs some time on it; for an untimed match write none.")
    return control


def parse_duration(text: str, *, bare_unit: str = "s") -> int:
    """The milliseconds in `90s` or `1m30s`, or ValueError."""
    duration = "".join(text.lower().split())
    if duration.replace(".", "").isdigit():
        duration += bare_unit
    total = sum(
        float(number) * _UNITS_MS.get(unit, _UNITS_MS[unit[0]])
        for number, unit in _PART.findall(duration)
    )
    if not duration or _PART.sub("", duration) or total > _LONGEST_MS:
        raise ValueError(f"A time is written like 30s or 5m, up to 7 days, not {text[:40]!r}.")
    return round(total)


def format_clock(control: TimeControl | None) -> str:
    """The text that `parse_clock` reads as this time control."""
    if control is None or not (control.base_ms or control.per_turn_ms):
        return "untimed"
    if control.per_turn_ms:
        return f"{_format_duration(control.per_turn_ms)}/turn"
    increment = f"+{_format_duration(control.increment_ms)}" if control.increment_ms else ""
    return _format_duration(control.base_ms) + increment


def _format_duration(ms: int) -> str:
    return next(f"{ms // size}{unit}" for unit, size in _UNITS_MS.items() if ms % size == 0)
