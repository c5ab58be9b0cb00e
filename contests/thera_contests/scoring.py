"""What one match gives each of its seats."""

from collections.abc import Collection, Sequence
from statistics import fmean


def taken(rank: int, rival_rank: int) -> float:
    """What a seat takes from a rival: 1 if it ranks above, and a half if they rank the same."""
    return 0.5 if rank == rival_rank else float(rank < rival_rank)


def match_points(ranks: Sequence[int], teams: Sequence[Sequence[int]]) -> tuple[float, ...]:
    """For each seat, the mean of what it takes from the seats of the other teams."""
    team_of = {seat: team for team in teams for seat in team}
    return tuple(
        fmean(taken(own, other) for rival, other in enumerate(ranks) if rival not in team_of[seat])
        for seat, own in enumerate(ranks)
    )


def walkover_points(seats: int, absent: Collection[int]) -> tuple[float, ...]:
    """All who came win a match that was never played. If nobody came, nobody scores."""
    return tuple(float(seat not in absent) for seat in range(seats))
