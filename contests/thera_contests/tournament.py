"""A tournament as its events leave it, and what follows from that: the tables to pair next."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from math import comb

from thera_contests import events
from thera_contests.causes import LOST_IN_PLAY, Cause
from thera_contests.entrants import Entrant, Table, fairest_seats, line_up
from thera_contests.events import Event, Status
from thera_contests.formats import catching_up, knockout, round_robin, swiss, swiss_cards
from thera_contests.formats.cycles import Cycles
from thera_contests.scoring import match_points, walkover_points

MOST_SEATS = 4
BY_RULING = "ruling"
"""The reason of a result that a referee gave, by hand or by a disqualification."""

_MOST_WAITING_IN_CYCLES = 256
"""How far endless cycles are paired ahead, in search of a match whose bots are free."""


class Format(StrEnum):
    ROUND_ROBIN = "round-robin"
    SWISS = "swiss"
    KNOCKOUT = "knockout"


@dataclass(frozen=True, slots=True)
class Shape:
    """All that pairing and scoring need to know of a tournament's set-up."""

    format: Format
    teams: tuple[tuple[int, ...], ...]
    """The seats of a match, grouped by who wins together."""
    matches_per_pair: int
    rounds: int = 0
    """Of a Swiss. Zero leaves it to the number of entrants at the start."""
    cycles: Cycles | None = None
    """For a round robin that is repeated, until `last_match` or for ever."""
    last_match: int | None = None
    in_step: bool = False
    """Pair nothing while a result is missing, so that the order of results changes no pairing."""

    @property
    def seats(self) -> int:
        return sum(map(len, self.teams))

    def round_count(self, entrants: int) -> int:
        if entrants < self.seats:
            return self.rounds
        if self.format is Format.ROUND_ROBIN:
            return round_robin.round_count(entrants, self.seats)
        if self.format is Format.SWISS:
            return self.rounds or swiss.default_rounds(entrants)
        return knockout.round_count(entrants)

    def match_count(self, entrants: int) -> int:
        """If all stay to the end, and no tie needs breaking."""
        tables = {
            Format.ROUND_ROBIN: comb(entrants, self.seats),
            Format.SWISS: entrants // self.seats * self.round_count(entrants),
            Format.KNOCKOUT: max(0, entrants - 1),
        }
        return tables[self.format] * self.matches_per_pair


class Stage(Enum):
    WAITING = auto()
    CALLED = auto()
    DECIDED = auto()
    BYE = auto()
    ANNULLED = auto()
    """A player of it is disqualified or, in a knockout, what led to it has changed."""
    GAME_FAILED = auto()


@dataclass(slots=True, eq=False)
class Pairing:
    """One match to be played, or a bye."""

    number: int
    """From 1."""
    round: int
    table: int
    players: tuple[str, ...]
    leg: int = 0
    """How many matches its table has before it."""
    stage: Stage = Stage.WAITING
    attempt: int = 0
    """How often it has been called."""
    failures: int = 0
    """How often the game has failed in it, since it was paired or reopened."""
    failed_editions: frozenset[str] = frozenset()
    bots: Sequence[int] = ()
    result: events.Decided | None = None
    points: tuple[float, ...] = ()
    changed_ms: int = 0
    was_played: bool = False
    """Whether its latest match was played to an end, even if a referee has overruled that."""
    rulings: tuple[int, ...] = ()
    """The numbers of those that changed it."""
    versions: tuple[int, ...] = ()
    """By seat, the handed-in versions that were in play when it was last called."""
    only_for: str = ""
    """The latecomer to a Swiss for whom alone it counts, if it is to let them catch up."""

    def counts_for(self, name: str) -> bool:
        return self.only_for in ("", name)


@dataclass(slots=True)
class Ruling:
    """A referee's decision, and what came of it."""

    number: int
    """From 1."""
    time_ms: int
    ruled: events.Ruled
    admitted: Sequence[str] = ()
    annulled: list[Pairing] = field(default_factory=list)
    """The pairings whose matches, played or under way, it set aside, as they stood before."""


class Tournament:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.status = Status.OPEN
        self.entrants: dict[str, Entrant] = {}
        """Once it has started, by seed."""
        self.digests: dict[tuple[str, int], str] = {}
        """Of each handed-in version that has been in play, by its entrant and number."""
        self.pairings: list[Pairing] = []
        self.waiting: dict[int, Pairing] = {}
        self.called: dict[int, Pairing] = {}
        self.shelved: dict[int, Pairing] = {}
        self.changes: list[Pairing] = []
        """A pairing is added whenever it changes, so a reader can go on from where it stopped."""
        self.event_count = self.decided = 0
        self.round = 0
        """The latest that has been paired, not counting a latecomer's in a round robin."""
        self.rounds = 0
        self.fide = False
        self._starters = self._latecomers_paired = 0
        self._places: list[str | None] = []
        self._tables: dict[tuple[int, int], list[Pairing]] = {}
        """Of a knockout, by round and number."""
        self._catching_up: Counter[str] = Counter()
        """Those who entered a Swiss after its last round was paired, and their tables since."""
        self.rulings: list[Ruling] = []
        self._ruling: Ruling | None = None
        """The one that the next event carries out."""
        self._now_ms = 0

    @property
    def over(self) -> bool:
        return self.status in (Status.FINISHED, Status.CANCELLED)

    @property
    def has_open_pairings(self) -> bool:
        return bool(self.waiting or self.called or self.shelved)

    @property
    def match_count(self) -> int:
        """The matches that have been paired, and those that are expected."""
        shape, paired = self.shape, self.decided + len(self.waiting) + len(self.called)
        paired += len(self.shelved)
        if self.status is Status.FINISHED:
            return paired
        if shape.format is Format.SWISS and self.rounds:
            tables = len(self._staying()) // shape.seats * (self.rounds - self.round)
            tables += sum(self.rounds - self._catching_up[each.name] for each in self._behind())
            return paired + tables * shape.matches_per_pair
        counting = sum(not entrant.disqualified for entrant in self.entrants.values())
        return max(paired, shape.match_count(counting))

    def apply(self, event: Event, now_ms: int = 0) -> None:
        self._now_ms = now_ms
        self.event_count += 1
        match event:
            case events.Entered():
                self._admit(event.players)
            case events.Withdrew() if self.status is Status.OPEN:
                del self.entrants[event.player]
            case events.Withdrew():
                self.entrants[event.player].withdrawn = True
            case events.Fielded():
                self.entrants[event.player].version = event.version
                self.digests[event.player, event.version] = event.digest
            case events.Started():
                self.fide = event.fide
                self._start(event.seeded)
            case events.Changed():
                self.status = Status(event.status)
            case events.Paired():
                self._pair([Table(*table) for table in event.tables])
            case events.Called():
                pairing = self.pairings[event.pairing - 1]
                pairing.attempt += 1
                pairing.bots = event.bots
                pairing.versions = tuple(self.entrants[name].version for name in pairing.players)
                self._move(pairing, Stage.CALLED)
            case events.PutOff():
                pairing = self.pairings[event.pairing - 1]
                pairing.failures += event.game_failed
                self._move(pairing, Stage.WAITING)
            case events.Shelved():
                pairing = self.pairings[event.pairing - 1]
                pairing.failed_editions |= {event.edition}
                self._move(pairing, Stage.GAME_FAILED)
            case events.Decided():
                self._decide(self.pairings[event.pairing - 1], event)
            case events.Reopened():
                self._reopen([self.pairings[number - 1] for number in event.pairings])
            case events.Overruled():
                result = events.Decided(event.pairing, event.ranks, BY_RULING)
                self._overrule(self.pairings[event.pairing - 1], result)
            case events.Disqualified():
                self._disqualify(self.entrants[event.player])
            case events.Ruled():
                self.rulings.append(Ruling(len(self.rulings) + 1, now_ms, event))
        self._ruling = self.rulings[-1] if isinstance(event, events.Ruled) else None

    def next_tables(self) -> list[Table]:
        """What can be paired now. A round robin gives a round at a time, whenever it is asked."""
        if self.shape.in_step and self.has_open_pairings:
            return []
        if cycles := self.shape.cycles:
            number = self.pairings[-1].table + 1 if self.pairings else 1
            table = cycles.table(number, self.shape.last_match)
            return [table] if table and len(self.waiting) < _MOST_WAITING_IN_CYCLES else []
        if self.shape.format is Format.ROUND_ROBIN:
            return self._next_of_round_robin()
        if self.shape.format is Format.KNOCKOUT:
            return self.bracket().due
        if self._catching_up:
            return self._tables_to_catch_up()
        staying = self._staying()
        ready = not self.has_open_pairings and len(staying) >= self.shape.seats
        if not ready or self.round == self.rounds:
            return []
        seats, matches = self.shape.seats, self.shape.matches_per_pair
        if self.fide:
            cards = swiss_cards.as_played(staying, self.pairings, matches % seats == 0)
        else:
            cards = swiss_cards.as_paired(staying)
        groups = enumerate(swiss.pair(cards, seats), 1)
        return [Table(self.round + 1, number, group, matches) for number, group in groups]

    def has_latecomer_to_pair(self) -> bool:
        late = len(self.entrants) - self._starters
        return self.shape.format is Format.ROUND_ROBIN and self._latecomers_paired < late

    def free_places(self) -> list[int]:
        """Where latecomers can enter a knockout: against a bye, best where that annuls nothing."""

        def cost(place: int) -> tuple[bool, int]:
            has_gone_on = (2, place // 4 + 1) in self._tables
            return has_gone_on, -self.entrants[self._places[place ^ 1] or ""].seed

        return sorted((n for n, name in enumerate(self._places) if name is None), key=cost)

    def bracket(self) -> knockout.Progress:
        matches = self.shape.matches_per_pair
        return knockout.progress(
            self._places, matches, self._standing, lambda name: self.entrants[name].seed
        )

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

    def _leader(self, pairing: Pairing) -> str | None:
        """Who has won its table of a knockout on points, if anyone has."""
        standing = self._standing(pairing.round, pairing.table)
        if not (standing and (points := standing.points)) or len(set(points.values())) == 1:
            return None
        return max(points, key=points.__getitem__)

    def _behind(self) -> list[Entrant]:
        late = (self.entrants[name] for name, had in self._catching_up.items() if had < self.rounds)
        return [entrant for entrant in late if not entrant.withdrawn]

    def _tables_to_catch_up(self) -> list[Table]:
        others = [each for each in self._staying() if each.name not in self._catching_up]
        rivals, matches = self.shape.seats - 1, self.shape.matches_per_pair
        if self.has_open_pairings or len(others) < rivals:
            return []
        groups = [
            [each, *catching_up.opponents(each, others, rivals, self.rounds, matches)]
            for each in self._behind()
        ]
        number = max(self.rounds, self.pairings[-1].round) + 1
        return self._seated(number, [[each.name for each in group] for group in groups])

    def _staying(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants.values() if not entrant.withdrawn]

    def _next_of_round_robin(self) -> list[Table]:
        seats, late = self.shape.seats, self._latecomers_paired
        if self.has_latecomer_to_pair():
            number = self.rounds + late + 1
            groups = round_robin.groups_of_latecomer(self._starters + late, seats)
        elif self.round < self.rounds:
            number = self.round + 1
            groups = round_robin.groups_of_round(self._starters, seats, number)
        else:
            return []
        names, matches = list(self.entrants), self.shape.matches_per_pair
        if seats > 2:
            return self._seated(number, [[names[n] for n in group] for group in groups])
        return [
            Table(number, table, tuple(names[n] for n in round_robin.alternate(*group)), matches)
            for table, group in enumerate(groups, 1)
        ]

    def _seated(self, round_number: int, groups: list[list[str]]) -> list[Table]:
        had = {name: Counter(entrant.seats) for name, entrant in self.entrants.items()}
        # Where seats are owed alike, the better placed start at every other table.
        groups = [group[::-1] if n % 2 else group for n, group in enumerate(groups)]
        return [
            Table(round_number, number, fairest_seats(group, had), self.shape.matches_per_pair)
            for number, group in enumerate(groups, 1)
        ]

    def _admit(self, names: Sequence[str]) -> None:
        for name in names:
            if name in self.entrants:
                self._take_back(self.entrants[name])
            else:
                self._enter(name)
        if self._ruling:
            self._ruling.admitted = names
        self._go_on()

    def _enter(self, name: str) -> None:
        self.entrants[name] = Entrant(name)
        if self.status is Status.OPEN:
            return
        self.entrants[name].seed = len(self.entrants)
        if self._places:
            place = self.free_places()[0]
            self._places[place] = name
            self._annul((1, place // 2 + 1))
            self._annul_later(1, place // 2 + 1)
        elif self.shape.format is Format.SWISS and self.round == self.rounds and self._ruling:
            self._catching_up[name] = 0

    def _take_back(self, entrant: Entrant) -> None:
        """The matches that a disqualification took from them are played again."""
        was_disqualified = entrant.disqualified
        entrant.withdrawn = entrant.disqualified = False
        for pairing in self._pairings_of(entrant) if was_disqualified else ():
            if self._has_disqualified(pairing):
                continue
            if pairing.stage is Stage.ANNULLED and self.shape.format is Format.ROUND_ROBIN:
                self._move(pairing, Stage.WAITING)
            elif pairing.result and Cause.DISQUALIFIED in dict(pairing.result.forfeits).values():
                self._reopen([pairing])

    def _pairings_of(self, entrant: Entrant) -> list[Pairing]:
        return [pairing for pairing in self.pairings if entrant.name in pairing.players]

    def _has_disqualified(self, pairing: Pairing) -> bool:
        return any(self.entrants[name].disqualified for name in pairing.players)

    def _start(self, seeded: Sequence[str]) -> None:
        versions = {name: entrant.version for name, entrant in self.entrants.items()}
        self.entrants = {
            name: Entrant(name, seed, version=versions.get(name, 0))
            for seed, name in enumerate(seeded, 1)
        }
        self.status, self._starters = Status.RUNNING, len(seeded)
        self.rounds = self.shape.round_count(len(seeded))
        if self.shape.format is Format.KNOCKOUT:
            self._places = knockout.draw(seeded)

    def _pair(self, tables: list[Table]) -> None:
        if (latest := max(table.round for table in tables)) > self.rounds:
            self._latecomers_paired += 1
        else:
            self.round = max(self.round, latest)
        teams = len(self.shape.teams) < self.shape.seats
        for table in tables:
            players = tuple(self.entrants[name].name for name in table.players)
            if len(players) == 1:
                self._give_bye(self._add(table, players), table.matches)
                continue
            latecomer = next((name for name in players if name in self._catching_up), "")
            if latecomer:
                self._catching_up[latecomer] += 1
            earlier = len(self._tables.get((table.round, table.number), ()))
            for match in range(table.matches):
                pairing = self._add(table, line_up(players, match, teams=teams), latecomer)
                pairing.leg = earlier + match
                is_void = self._has_disqualified(pairing) and not self._places
                self._move(pairing, Stage.ANNULLED if is_void else Stage.WAITING)
                for seat, name in enumerate(pairing.players):
                    if not pairing.counts_for(name):
                        continue
                    entrant = self.entrants[name]
                    entrant.seats[seat] += 1
                    for other in players:
                        if other != name:
                            entrant.met[other] += 1

    def _add(self, table: Table, players: tuple[str, ...], only_for: str = "") -> Pairing:
        number = len(self.pairings) + 1
        pairing = Pairing(number, table.round, table.number, players, only_for=only_for)
        self.pairings.append(pairing)
        for name in filter(pairing.counts_for, players):
            self.entrants[name].pairings.append(pairing.number)
        if self._places:
            self._tables.setdefault((table.round, table.number), []).append(pairing)
        return pairing

    def _give_bye(self, pairing: Pairing, matches: int) -> None:
        entrant = self.entrants[pairing.players[0]]
        pairing.points = (0.0 if self._places else float(matches),)
        entrant.byes += 1
        entrant.bye_points += pairing.points[0]
        self._move(pairing, Stage.BYE)

    def _move(self, pairing: Pairing, stage: Stage) -> None:
        if (ruling := self._ruling) and ruling.number not in pairing.rulings:
            was_set = pairing.result and pairing.result.reason == BY_RULING
            if pairing.was_played or was_set or pairing.stage is Stage.CALLED:
                ruling.annulled.append(copy(pairing))
            pairing.rulings += (ruling.number,)
        pairing.was_played &= stage is Stage.DECIDED
        if pairing.result:
            self._count(pairing, pairing.result, -1)
            pairing.result, pairing.points = None, ()
        was_called = self.called.pop(pairing.number, None)
        was_due = self.waiting.pop(pairing.number, None) or was_called
        for name in pairing.players:
            self.entrants[name].due += (stage in (Stage.WAITING, Stage.CALLED)) - bool(was_due)
            self.entrants[name].playing += (stage is Stage.CALLED) - bool(was_called)
        self.shelved.pop(pairing.number, None)
        if stage is Stage.GAME_FAILED:
            self.shelved[pairing.number] = pairing
        elif stage is Stage.WAITING:
            self.waiting[pairing.number] = pairing
        elif stage is Stage.CALLED:
            self.called[pairing.number] = pairing
        pairing.stage, pairing.changed_ms = stage, self._now_ms
        self.changes.append(pairing)

    def _decide(self, pairing: Pairing, result: events.Decided) -> None:
        self._move(pairing, Stage.DECIDED)
        pairing.result = result
        pairing.was_played |= bool(result.ranks) and result.reason != BY_RULING
        if result.ranks:
            pairing.points = match_points(result.ranks, self.shape.teams)
        else:
            pairing.points = walkover_points(self.shape.seats, dict(result.forfeits))
        self._count(pairing, result, 1)

    def _count(self, pairing: Pairing, result: events.Decided, sign: int) -> None:
        self.decided += sign
        causes = dict(result.forfeits)
        for seat, (name, points) in enumerate(zip(pairing.players, pairing.points, strict=True)):
            if not pairing.counts_for(name):
                continue
            entrant = self.entrants[name]
            entrant.match_points += sign * points
            entrant.played += sign
            entrant.wins += sign * (points > 0.5)
            entrant.draws += sign * (points == 0.5)
            if cause := causes.get(seat):
                entrant.causes[cause] += sign
                entrant.forfeits += sign * (cause not in LOST_IN_PLAY)
            for other in pairing.players:
                if other != name:
                    entrant.scored[other] = entrant.scored.get(other, 0.0) + sign * points

    def _reopen(self, pairings: list[Pairing]) -> None:
        for pairing in sorted(pairings, key=lambda pairing: pairing.number):
            if pairing.stage not in (Stage.DECIDED, Stage.GAME_FAILED):
                continue
            pairing.failures = 0
            self._move(pairing, Stage.WAITING)
            if self._places:
                self._annul_tie_breaks_after(pairing)
                self._annul_later(pairing.round, pairing.table)
        self._go_on()

    def _overrule(self, pairing: Pairing, result: events.Decided) -> None:
        """In a knockout, later tables stand if the same entrant still goes through."""
        points, leader = pairing.points, self._leader(pairing)
        self._decide(pairing, result)
        if self._places and pairing.points != points:
            self._annul_tie_breaks_after(pairing)
            if leader is None or leader != self._leader(pairing):
                self._annul_later(pairing.round, pairing.table)
            if self.bracket().due:
                self._go_on()

    def _disqualify(self, entrant: Entrant) -> None:
        """Only in a round robin does everyone lose the same by the annulment of their matches."""
        entrant.withdrawn = entrant.disqualified = True
        for pairing in self._pairings_of(entrant):
            if pairing.stage in (Stage.BYE, Stage.ANNULLED):
                continue
            if self.shape.format is Format.ROUND_ROBIN:
                self._move(pairing, Stage.ANNULLED)
            else:
                self._overrule(pairing, _put_last(pairing, pairing.players.index(entrant.name)))

    def _go_on(self) -> None:
        if self.status is Status.FINISHED:
            self.status = Status.RUNNING

    def _annul_tie_breaks_after(self, pairing: Pairing) -> None:
        keep = max(pairing.leg + 1, self.shape.matches_per_pair)
        self._annul((pairing.round, pairing.table), keep)

    def _annul_later(self, round_number: int, table: int) -> None:
        for later in knockout.later_tables(round_number, table, self.rounds):
            self._annul(later)
        self.round = max((number for number, _ in self._tables), default=self.round)

    def _annul(self, table: tuple[int, int], keep: int = 0) -> None:
        pairings = self._tables.pop(table, [])
        if keep:
            self._tables[table] = pairings[:keep]
        for pairing in pairings[keep:]:
            self.entrants[pairing.players[0]].byes -= pairing.stage is Stage.BYE
            self._move(pairing, Stage.ANNULLED)


def _put_last(pairing: Pairing, seat: int) -> events.Decided:
    """The result with a seat disqualified. Those of the other seats stand among themselves."""
    before = pairing.result or events.Decided(pairing.number, ())
    causes: dict[int, str] = {**dict(before.forfeits), seat: Cause.DISQUALIFIED}
    out = [each for each, cause in causes.items() if cause == Cause.DISQUALIFIED]
    staying = [rank for each, rank in enumerate(before.ranks) if each not in out]
    if not staying:
        return events.Decided(pairing.number, (), BY_RULING, sorted(causes.items()))
    ranks = [
        len(before.ranks) if each in out else 1 + sum(other < rank for other in staying)
        for each, rank in enumerate(before.ranks)
    ]
    lost = sorted((each, cause) for each, cause in causes.items() if ranks[each] > 1)
    return events.Decided(pairing.number, ranks, BY_RULING, lost)
