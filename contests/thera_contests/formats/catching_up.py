"""For an entrant who comes when a Swiss has no round left: as many tables, one at a time.

They count for the latecomer alone, so that nobody else has more chances to score than the rest.
"""

from collections.abc import Iterable

from thera_contests.entrants import Entrant


def opponents(
    latecomer: Entrant, field: Iterable[Entrant], count: int, rounds: int, matches: int
) -> list[Entrant]:
    """Those met least, who finished nearest to where the latecomer is heading.

    A drawn table is added to the latecomer's results, so that they start in the middle.
    """
    heading_for = rounds * matches * (latecomer.points + matches / 2) / (latecomer.played + matches)

    def distance(other: Entrant) -> tuple[bool, int, float]:
        return other.never_came, latecomer.met[other.name], abs(other.points - heading_for)

    return sorted(field, key=distance)[:count]
