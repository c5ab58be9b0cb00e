"""A knockout as it stands: its draw, and the pairings that still count at each table."""

from collections.abc import Mapping

from thera_contests.entrants import Entrant, Table
from thera_contests.formats import knockout
from thera_contests.pairings import Pairing


class Bracket:
    """The methods that drop tables return their pairings, for the tournament to annul."""

    def __init__(self, entrants: Mapping[str, Entrant], matches_per_pair: int) -> None:
        self._entrants = entrants
        self._matches = matches_per_pair
        self._places = knockout.draw(list(entrants))
        self._tables: dict[tuple[int, int], list[Pairing]] = {}
        """By round and number."""

    @property
    def latest_round(self) -> int:
        return max((number for number, _ in self._tables), default=0)

    def progress(self) -> knockout.Progress:
        return knockout.progress(
            self._places, self._matches, self._standing, lambda name: self._entrants[name].seed
        )

    def matches_at(self, table: Table) -> int:
        return len(self._tables.get((table.round, table.number), ()))

    def add(self, pairing: Pairing) -> None:
        self._tables.setdefault((pairing.round, pairing.table), []).append(pairing)

    def leader(self, pairing: Pairing) -> str | None:
        """Who has won its table on points, if anyone has."""
        standing = self._standing(pairing.round, pairing.table)
        if not (standing and (points := standing.points)) or len(set(points.values())) == 1:
            return None
        return max(points, key=points.__getitem__)

    def free_places(self) -> list[int]:
        """Where latecomers can enter: against a bye, best where that annuls nothing."""

        def cost(place: int) -> tuple[bool, int]:
            has_gone_on = (2, place // 4 + 1) in self._tables
            return has_gone_on, -self._entrants[self._places[place ^ 1] or ""].seed

        return sorted((n for n, name in enumerate(self._places) if name is None), key=cost)

    def admit(self, name: str) -> list[Pairing]:
        """Gives a latecomer the best free place, and drops the bye and all that it led to."""
        place = self.free_places()[0]
        self._places[place] = name
        return self._tables.pop((1, place // 2 + 1), []) + self.drop_later(1, place // 2 + 1)

    def drop_tie_breaks_after(self, pairing: Pairing) -> list[Pairing]:
        pairings = self._tables.get((pairing.round, pairing.table), [])
        keep = max(pairing.leg + 1, self._matches)
        dropped, pairings[keep:] = pairings[keep:], []
        return dropped

    def drop_later(self, round_number: int, table: int) -> list[Pairing]:
        """Drops the tables that this one leads to."""
        later = knockout.later_tables(round_number, table, knockout.round_count(len(self._places)))
        return [pairing for each in later for pairing in self._tables.pop(each, [])]

    def _standing(self, round_number: int, table: int) -> knockout.Standing | None:
        if (pairings := self._tables.get((round_number, table))) is None:
            return None
        if not all(pairing.result for pairing in pairings):
            return knockout.Standing(len(pairings), None)
        points = dict.fromkeys(pairings[0].players, 0.0)
        for pairing in pairings:
            for name, point in zip(pairing.players, pairing.points, strict=True):
                points[name] += point
        return knockout.Standing(len(pairings), points)
