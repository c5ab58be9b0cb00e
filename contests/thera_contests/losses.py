"""One bot's losses, summed up by rival, by seat and by cause."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from thera_contests.causes import Cause
from thera_contests.scoring import match_points
from thera_games.text import ordinal


class Played(NamedTuple):
    """A match with a result, as one seat saw it."""

    number: int
    """Leads back to the match."""
    seat: int
    players: Sequence[str]
    teams: Sequence[Sequence[int]]
    ranks: Sequence[int]
    cause: str
    """That of the seat's forfeit, or else the reason in the outcome."""


@dataclass(slots=True)
class LossCount:
    key: str
    description: str
    played: int = 0
    lost: list[int] = field(default_factory=list)
    """The matches' numbers, in the order in which they were given."""


class Losses(NamedTuple):
    played: int
    lost: list[int]
    by_rival: list[LossCount]
    """Most first. A loss counts for each rival who ranked above the seat."""
    by_seat: list[LossCount]
    by_cause: list[LossCount]


def sum_up(matches: Iterable[Played]) -> Losses:
    """A loss is a match that gave less than half a point."""
    rivals: dict[str, LossCount] = {}
    seats: dict[int, LossCount] = {}
    causes: defaultdict[str, list[int]] = defaultdict(list)
    played, lost = 0, []
    for number, seat, players, teams, ranks, cause in matches:
        is_loss = match_points(ranks, teams)[seat] < 0.5
        own_team = next(team for team in teams if seat in team)
        others = [other for other in range(len(players)) if other not in own_team]
        above = {players[other] for other in others if ranks[other] < ranks[seat]}
        played += 1
        seats.setdefault(seat, LossCount(str(seat), f"{ordinal(seat)} seat")).played += 1
        for name in dict.fromkeys(players[other] for other in others):
            rivals.setdefault(name, LossCount(name, name)).played += 1
        if is_loss:
            for count in (seats[seat], *map(rivals.__getitem__, above)):
                count.lost.append(number)
            causes[cause].append(number)
            lost.append(number)
    by_cause = (LossCount(each, _in_words(each), played, causes[each]) for each in causes)
    by_seat = [seats[seat] for seat in sorted(seats)]
    return Losses(played, lost, _most_first(rivals.values()), by_seat, _most_first(by_cause))


def _most_first(counts: Iterable[LossCount]) -> list[LossCount]:
    with_losses = (each for each in counts if each.lost)
    return sorted(with_losses, key=lambda each: (-len(each.lost), each.played, each.key))


def _in_words(cause: str) -> str:
    if cause in list(Cause):
        return Cause(cause).description
    return f"lost ({cause.replace('_', ' ')})" if cause else "lost"
