"""What a Swiss is paired by: a card for each entrant, kept by FIDE's rules (C.04.1 and C.04.2)."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from thera_contests.causes import LEFT_IN_PLAY, LOST_IN_PLAY
from thera_contests.entrants import Entrant
from thera_contests.pairings import Pairing, Pairings


@dataclass(slots=True, eq=False)
class Card:
    entrant: Entrant
    points: float
    free_rounds: int
    """Those that they won without playing: by a bye, or by forfeit."""
    met: Counter[str] = field(default_factory=Counter)
    seats: Counter[int] = field(default_factory=Counter)
    """In how many rounds they have had each seat."""
    latest_seats: list[int] = field(default_factory=list)
    """Their seat in each round, the latest first."""

    def would_be_third_running(self, seat: int) -> bool:
        return self.latest_seats[:2] == [seat, seat]

    @property
    def owed(self) -> int:
        """Their claim to the second of two seats, or if negative to the first.

        It is 3 if absolute, 2 if it would even their seats, and 1 if it would only alternate them.
        """
        lead = self.seats[0] - self.seats[1]
        if abs(lead) > 1:
            return 3 if lead > 0 else -3
        if not self.latest_seats:
            return 2 * lead
        last = self.latest_seats[0]
        alternating = -1 if last else 1
        return 3 * alternating if self.would_be_third_running(last) else 2 * lead or alternating


def took_part(match: Pairing) -> Sequence[str]:
    """Those who played it. That is nobody if it has no result, or if fewer than two came."""
    if not (match.result and match.result.ranks):
        return ()
    if not match.result.forfeits:
        return match.players
    in_play = LOST_IN_PLAY | LEFT_IN_PLAY
    absent = {seat for seat, cause in match.result.forfeits if cause not in in_play}
    present = [name for seat, name in enumerate(match.players) if seat not in absent]
    return present if len(present) > 1 else ()


def as_played(entrants: Iterable[Entrant], matches: Pairings, seats_even_out: bool) -> list[Card]:
    """A round that was not played gives no opponent and no seat.

    `seats_even_out` says that every table plays as often from each seat, so that none is owed.
    """
    cards = []
    for entrant in entrants:
        name = entrant.name
        cards.append(card := Card(entrant, round(entrant.points, 6), entrant.byes))
        tables: dict[int, list[Pairing]] = {}
        for number in entrant.pairings:
            if (match := matches.numbered(number)).result:
                tables.setdefault(match.round, []).append(match)
        for table in tables.values():
            groups = (group for group in map(took_part, table) if name in group)
            if rivals := {other for group in groups for other in group if other != name}:
                card.met.update(rivals)
                if not seats_even_out:
                    card.latest_seats.insert(0, table[0].players.index(name))
            else:
                card.free_rounds += all(m.points[m.players.index(name)] == 1 for m in table)
        card.seats.update(card.latest_seats)
    return cards


def as_paired(entrants: Iterable[Entrant]) -> list[Card]:
    """For a stored Swiss without FIDE's rules: every match counts, and seats have no order."""
    return [Card(e, round(e.points, 6), e.byes, e.met, e.seats) for e in entrants]
