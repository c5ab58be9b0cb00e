"""A Swiss or a knockout in the arena, paired and scored as on a server."""

from thera_arena.plan import Plan
from thera_contests import events
from thera_contests.ranking import Place, rank
from thera_contests.schedule import Pairing
from thera_contests.standings import Result
from thera_contests.tournament import Shape, Tournament


class Rounds:
    """Bots are seeded in the order given, and each plays a whole side.

    Nothing is paired while a result is missing, so the order of results changes no pairing.
    """

    def __init__(self, plan: Plan) -> None:
        self._sides = sides = plan.game.teams(plan.rules)
        matches = plan.matches_per_pair or len(sides)
        shape = Shape(plan.format, tuple(zip(range(len(sides)))), matches, plan.rounds or 0)
        self._tournament = Tournament(shape)
        self._tournament.apply(events.Started([str(bot) for bot in range(len(plan.bots))]))
        self._openings: dict[tuple[int, int, int], int] = {}
        self.match_count = self._tournament.match_count
        """Without any that break a tie."""

    def due(self) -> dict[int, Pairing]:
        """The matches that can be played now, by number. Empty at the end."""
        tournament = self._tournament
        while not tournament.waiting and (tables := tournament.next_tables()):
            tournament.apply(events.Paired(tables))
        side_of = sorted((seat, side) for side, seats in enumerate(self._sides) for seat in seats)
        found = {}
        for number, each in tournament.waiting.items():
            key = each.round, each.table, each.leg // len(self._sides)
            opening = self._openings.setdefault(key, len(self._openings) + 1)
            entrants = tuple(int(each.players[side]) for _, side in side_of)
            found[number] = Pairing(number, opening, entrants)
        return found

    def add(self, result: Result) -> None:
        forfeits = [
            (side, fault)
            for side, seats in enumerate(self._sides)
            for seat, fault in result.forfeits.items()
            if seat in seats
        ]
        ranks = [] if result.nobody_came else [result.ranks[seats[0]] for seats in self._sides]
        self._tournament.apply(events.Decided(result.pairing.number, ranks, "", forfeits))

    def places(self) -> dict[int, Place]:
        """By bot, best first."""
        return {int(place.entrant.name): place for place in rank(self._tournament)}
