"""An arena run as a tournament under the director. Each bot plays a whole side of a match."""

from collections.abc import Mapping, Sequence

from thera_arena.plan import Plan
from thera_contests import schedule
from thera_contests.causes import Cause
from thera_contests.director import Director, Turnout
from thera_contests.events import Called, Decided, Paired, Started
from thera_contests.pairings import Pairing
from thera_contests.places import Place
from thera_contests.ranking import rank
from thera_contests.shape import Format, Shape
from thera_contests.tallies import Fixture, Result, Tallies
from thera_contests.tournament import Tournament
from thera_games.game import GameError

_CAUSES = {cause.description: cause for cause in Cause}


class Contest:
    """Bots are seeded in the order given. A round robin ends with match number `matches`."""

    def __init__(self, plan: Plan, tallies: Tallies, matches: int | None) -> None:
        self.tallies = tallies
        self._sides = sides = plan.sides
        self._cycles = plan.cycles if plan.format is Format.ROUND_ROBIN else None
        shape = Shape(
            plan.format,
            tuple(zip(range(len(sides)))),
            plan.matches_per_pair or len(sides),
            plan.rounds or 0,
            self._cycles,
            matches,
            in_step=not self._cycles,
        )
        self._tournament = tournament = Tournament(shape)
        tournament.apply(Started([str(bot) for bot in range(len(plan.bots))], plan.fide))
        self._director = Director(tournament)
        self._openings: dict[tuple[int, int, int], int] = {}
        self._fixtures: dict[int, Fixture] = {}
        """By number, those that have been paired and have no result."""
        self._resumed: dict[int, Result] = {}
        self.match_count = matches if self._cycles else tournament.match_count
        """Without any that break a tie. None if only the sequential test ends the run."""

    @property
    def has_points(self) -> bool:
        """Whether it is ranked as on a server. A round robin is ranked by Elo."""
        return not self._cycles

    def is_complete(self) -> bool:
        if self._cycles:
            return self.tallies.is_complete(self.match_count)
        return not (self._tournament.has_open_pairings or schedule.next_tables(self._tournament))

    def start(self, room: Mapping[int, int], most: int) -> list[Fixture]:
        """The matches to start now, given how many each bot and the whole run can be in."""
        turnout = Turnout({str(bot): count for bot, count in room.items()}, most)
        started = []
        while orders := self._director.orders(turnout):
            for order in orders:
                if isinstance(order, Paired):
                    self._pair(order)
                    continue
                self._tournament.apply(order)
                if isinstance(order, Called):
                    started.append(self._fixtures[order.pairing])
        return started

    def add(self, result: Result) -> None:
        self.tallies.add(result)
        self._decide(result)

    def resume(
        self,
        number: int,
        entrants: Sequence[int],
        ranks: tuple[int, ...],
        forfeits: Mapping[int, str],
        usage: Mapping[int, Mapping[str, int]],
    ) -> None:
        """Take in a result from a file. Raises `GameError` if it is not of this contest."""
        if number in self.tallies.played:
            raise GameError(f"Match {number} is in the file twice.")
        fixture = None
        if self._cycles and number > 0 and len(entrants) == sum(map(len, self._sides)):
            cycles = self._cycles
            cycles.adopt(number, [entrants[seats[0]] for seats in self._sides])
            round_number = (number - 1) // cycles.round_length + 1
            fixture = Fixture(number, round_number, self._by_seat(cycles.line_up(number)))
        elif not self._cycles:
            while not self._fixtures and (tables := schedule.next_tables(self._tournament)):
                self._pair(Paired(tables))
            fixture = self._fixtures.get(number)
        if fixture is None or fixture.entrants != tuple(entrants):
            raise GameError(f"Its seats are not those of match {number}.")
        self.tallies.add(result := Result(fixture, ranks, forfeits, usage))
        if self._cycles:
            self._resumed[number] = result
        else:
            self._decide(result)

    def places(self) -> dict[int, Place]:
        """By bot, best first."""
        return {int(place.entrant.name): place for place in rank(self._tournament)}

    def _pair(self, order: Paired) -> None:
        tournament, known = self._tournament, self._tournament.pairings.last_number
        tournament.apply(order)
        for pairing in tournament.pairings.after(known):
            if len(pairing.players) > 1:
                self._fixtures[pairing.number] = self._fixture(pairing)
            if result := self._resumed.pop(pairing.number, None):
                self._decide(result)

    def _fixture(self, pairing: Pairing) -> Fixture:
        """The matches of a table share an opening until every side has been played from."""
        key = pairing.round, pairing.table, pairing.leg // len(self._sides)
        opening = self._openings.setdefault(key, len(self._openings) + 1)
        return Fixture(pairing.number, opening, self._by_seat(list(map(int, pairing.players))))

    def _by_seat(self, by_side: Sequence[int]) -> tuple[int, ...]:
        bots = {seat: by_side[side] for side, seats in enumerate(self._sides) for seat in seats}
        return tuple(bots[seat] for seat in sorted(bots))

    def _decide(self, result: Result) -> None:
        # In a file without FIDE's rules, every fault counts as a forfeit.
        forfeits = [
            (side, _CAUSES.get(words, words) if self._tournament.fide else Cause.ABSENT)
            for side, seats in enumerate(self._sides)
            for seat, words in result.forfeits.items()
            if seat in seats
        ]
        ranks = [] if result.nobody_came else [result.ranks[seats[0]] for seats in self._sides]
        self._tournament.apply(Decided(result.fixture.number, ranks, "", forfeits))
        del self._fixtures[result.fixture.number]
