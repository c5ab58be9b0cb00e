"""A bot's losses by rival, seat and cause, as text and as JSON."""

from collections.abc import Callable
from typing import Any

from thera_contests.losses import LossCount, Losses
from thera_system.text import table_lines

_MOST_RIVALS = 10


def losses_as_lines(
    losses: Losses, heading: str, name_of: Callable[[int], str], *, most: int
) -> list[str]:
    """A row leads to `most` of its matches. `name_of` gives what a match's number is shown as."""

    def row(count: LossCount) -> list[object]:
        some = [*map(name_of, count.lost[:most]), *["..."] * (len(count.lost) > most)]
        return [count.description, f"{len(count.lost)} of {count.played}", " ".join(some)]

    if not losses.lost:
        return []
    rivals = list(map(row, losses.by_rival[:_MOST_RIVALS]))
    if more := len(losses.by_rival[_MOST_RIVALS:]):
        rivals.append([f"and {more} more", "", ""])
    parts = {
        "RIVAL": rivals,
        "SEAT": list(map(row, losses.by_seat)),
        "CAUSE": list(map(row, losses.by_cause)),
    }
    rows: list[list[object]] = []
    for title, part in parts.items():
        rows += [["", "", ""], [title, "LOST", heading], *part]
    return table_lines(rows, ["left", "right", "left"])


def losses_to_json(
    losses: Losses, key: str, name_of: Callable[[int], object] = int
) -> dict[str, Any]:
    def entry(count: LossCount) -> dict[str, object]:
        return {"played": count.played, "lost": len(count.lost), key: [*map(name_of, count.lost)]}

    parts = {"by_rival": losses.by_rival, "by_seat": losses.by_seat, "by_cause": losses.by_cause}
    return {"played": losses.played, "lost": len(losses.lost)} | {
        name: {count.key: entry(count) for count in counts} for name, counts in parts.items()
    }
