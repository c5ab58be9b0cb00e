"""A tournament as its events leave it."""

from collections import Counter
from collections.abc import Sequence
from copy import copy

from thera_contests import events
from thera_contests.causes import Cause
from thera_contests.entrants import Entrant, Table, line_up
from thera_contests.events import Event, Status
from thera_contests.formats.bracket import Bracket
from thera_contests.league.league import FINAL, League
from thera_contests.pairings import BY_RULING, Pairing, Pairings, Ruling, Stage, put_last
from thera_contests.scoring import match_points, walkover_points
from thera_contests.shape import Format, Shape


class Tournament:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.status = Status.OPEN
        self.entrants: dict[str, Entrant] = {}
        """Once it has started, by seed."""
        self.digests: dict[tuple[str, int], str] = {}
        """Of each handed-in version that has been in play, by its entrant and number."""
        self.pairings = Pairings()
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
        self.starters = self.latecomers_paired = 0
        self.bracket: Bracket | None = None
        """Of a knockout, once it is drawn."""
        self.league = League(shape, self.entrants) if shape.format is Format.LEAGUE else None
        self.catching_up: Counter[str] = Counter()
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

    def open_pairings(self) -> list[Pairing]:
        return [*self.waiting.values(), *self.called.values(), *self.shelved.values()]

    @property
    def is_resting(self) -> bool:
        """Whether it is a league that has nothing to play."""
        return bool(
            self.league and not self.has_open_pairings and self.league.has_played_its_share()
        )

    @property
    def match_count(self) -> int:
        """The matches that have been paired, and those that are expected."""
        shape, paired = self.shape, self.decided + len(self.waiting) + len(self.called)
        paired += len(self.shelved)
        if self.status is Status.FINISHED:
            return paired
        if league := self.league:
            of_ladder = self.decided - league.boards[FINAL].decided
            return max(paired, of_ladder + league.final_match_count())
        if shape.format is Format.SWISS and self.rounds:
            tables = len(self.staying()) // shape.seats * (self.rounds - self.round)
            tables += sum(self.rounds - self.catching_up[each.name] for each in self.behind())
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
                pairing = self.pairings.numbered(event.pairing)
                pairing.attempt += 1
                pairing.bots = event.bots
                pairing.versions = self._versions_in(pairing)
                self._move(pairing, Stage.CALLED)
            case events.PutOff():
                pairing = self.pairings.numbered(event.pairing)
                pairing.failures += event.game_failed
                self._move(pairing, Stage.WAITING)
            case events.Shelved():
                pairing = self.pairings.numbered(event.pairing)
                pairing.failed_editions |= {event.edition}
                self._move(pairing, Stage.GAME_FAILED)
            case events.Decided():
                self._decide(self.pairings.numbered(event.pairing), event)
            case events.Reopened():
                self._reopen([self.pairings.numbered(number) for number in event.pairings])
            case events.Overruled():
                result = events.Decided(event.pairing, event.ranks, BY_RULING)
                self._overrule(self.pairings.numbered(event.pairing), result)
            case events.Disqualified():
                self._disqualify(self.entrants[event.player])
            case events.Ruled():
                self.rulings.append(Ruling(len(self.rulings) + 1, now_ms, event))
        if self.league:
            self._apply_to_league(self.league, event)
        self._ruling = self.rulings[-1] if isinstance(event, events.Ruled) else None

    def _apply_to_league(self, league: League, event: Event) -> None:
        league.remember(event, self._now_ms)
        match event:
            case events.Fielded():
                league.field(event.player, event.version, event.digest)
                self._go_on()
            case events.Froze():
                league.round = self.round = FINAL
                league.last_of_ladder = event.last_pairing
                for pairing in [*self.waiting.values(), *self.shelved.values()]:
                    self._move(pairing, Stage.ANNULLED)
            case events.Tallied() | events.Scored() | events.Fitted():
                league.boards[event.round].restore(event)
            case events.Filed():
                self.pairings.restore(event)
            case events.Kept():
                self.entrants[event.player].pairings = list(event.pairings)
            case events.Folded():
                self.status, self.round = Status.RUNNING, league.round
                self.pairings.last_number, self.decided = event.last_pairing, sum(event.decided)
                league.folds = event.number
                for board, decided in zip(league.boards.values(), event.decided, strict=True):
                    board.decided = decided
                for pairing in map(self.pairings.numbered, event.open_pairings):
                    self._now_ms = pairing.changed_ms
                    self._move(pairing, pairing.stage)

    def behind(self) -> list[Entrant]:
        """The latecomers to a Swiss who have tables still to catch up on."""
        late = (self.entrants[name] for name, had in self.catching_up.items() if had < self.rounds)
        return [entrant for entrant in late if not entrant.withdrawn]

    def staying(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants.values() if not entrant.withdrawn]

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
        if self.league:
            self.league.field(name)
        if self.status is Status.OPEN:
            return
        self.entrants[name].seed = len(self.entrants)
        if self.bracket:
            self._annul(self.bracket, self.bracket.admit(name))
        elif self.shape.format is Format.SWISS and self.round == self.rounds and self._ruling:
            self.catching_up[name] = 0

    def _take_back(self, entrant: Entrant) -> None:
        """The matches that a disqualification took from them are played again."""
        was_disqualified = entrant.disqualified
        entrant.withdrawn = entrant.disqualified = False
        if self.league:  # It pairs new matches instead.
            self.league.outdate_fits()
            return
        for pairing in self._pairings_of(entrant) if was_disqualified else ():
            if self._has_disqualified(pairing):
                continue
            if pairing.stage is Stage.ANNULLED and self.shape.format is Format.ROUND_ROBIN:
                self._move(pairing, Stage.WAITING)
            elif pairing.result and Cause.DISQUALIFIED in dict(pairing.result.forfeits).values():
                self._reopen([pairing])

    def _pairings_of(self, entrant: Entrant) -> list[Pairing]:
        if self.league:  # To unpack all its pairings would take long.
            return list(map(self.pairings.numbered, entrant.pairings))
        return [pairing for pairing in self.pairings if entrant.name in pairing.players]

    def _has_disqualified(self, pairing: Pairing) -> bool:
        return any(self.entrants[name].disqualified for name in pairing.players)

    def _start(self, seeded: Sequence[str]) -> None:
        versions = {name: entrant.version for name, entrant in self.entrants.items()}
        self.entrants.clear()
        for seed, name in enumerate(seeded, 1):
            self.entrants[name] = Entrant(name, seed, version=versions.get(name, 0))
        self.status, self.starters = Status.RUNNING, len(seeded)
        self.rounds = self.shape.round_count(len(seeded))
        if self.shape.format is Format.KNOCKOUT:
            self.bracket = Bracket(self.entrants, self.shape.matches_per_pair)

    def _pair(self, tables: list[Table]) -> None:
        if (latest := max(table.round for table in tables)) > self.rounds:
            self.latecomers_paired += 1
        else:
            self.round = max(self.round, latest)
        teams = len(self.shape.teams) < self.shape.seats
        for table in tables:
            players = tuple(self.entrants[name].name for name in table.players)
            if len(players) == 1:
                self._give_bye(self._add(table, players), table.matches)
                continue
            latecomer = next((name for name in players if name in self.catching_up), "")
            if latecomer:
                self.catching_up[latecomer] += 1
            earlier = self.bracket.matches_at(table) if self.bracket else 0
            for match in range(table.matches):
                pairing = self._add(table, line_up(players, match, teams=teams), latecomer)
                pairing.leg = earlier + match
                is_void = self._has_disqualified(pairing) and not self.bracket
                self._move(pairing, Stage.ANNULLED if is_void else Stage.WAITING)
                if self.league:
                    pairing.versions = self._versions_in(pairing)
                else:
                    self._note_meeting(pairing)

    def _versions_in(self, pairing: Pairing) -> tuple[int, ...]:
        return tuple(self.entrants[name].version for name in pairing.players)

    def _note_meeting(self, pairing: Pairing) -> None:
        for seat, name in enumerate(pairing.players):
            if pairing.counts_for(name):
                entrant = self.entrants[name]
                entrant.seats[seat] += 1
                for other in pairing.players:
                    if other != name:
                        entrant.met[other] += 1

    def _add(self, table: Table, players: tuple[str, ...], only_for: str = "") -> Pairing:
        number = self.pairings.last_number + 1
        pairing = Pairing(number, table.round, table.number, players, only_for=only_for)
        self.pairings.hold(pairing)
        for name in filter(pairing.counts_for, players):
            self.entrants[name].pairings.append(pairing.number)
        if self.bracket:
            self.bracket.add(pairing)
        return pairing

    def _give_bye(self, pairing: Pairing, matches: int) -> None:
        entrant = self.entrants[pairing.players[0]]
        pairing.points = (0.0 if self.bracket else float(matches),)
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
        self.pairings.hold(pairing)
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
        if self.league:
            self.league.count(pairing, sign)
            return
        causes = dict(result.forfeits)
        for seat, (name, points) in enumerate(zip(pairing.players, pairing.points, strict=True)):
            if not pairing.counts_for(name):
                continue
            entrant = self.entrants[name]
            entrant.count(points, causes.get(seat), sign)
            for other in pairing.players:
                if other != name:
                    entrant.scored[other] = entrant.scored.get(other, 0.0) + sign * points

    def _reopen(self, pairings: list[Pairing]) -> None:
        for pairing in sorted(pairings, key=lambda pairing: pairing.number):
            if pairing.stage not in (Stage.DECIDED, Stage.GAME_FAILED):
                continue
            pairing.failures = 0
            self._move(pairing, Stage.WAITING)
            if bracket := self.bracket:
                self._annul(bracket, bracket.drop_tie_breaks_after(pairing))
                self._annul(bracket, bracket.drop_later(pairing.round, pairing.table))
        self._go_on()

    def _overrule(self, pairing: Pairing, result: events.Decided) -> None:
        """In a knockout, later tables stand if the same entrant still goes through."""
        bracket, points = self.bracket, pairing.points
        leader = bracket and bracket.leader(pairing)
        self._decide(pairing, result)
        if bracket and pairing.points != points:
            self._annul(bracket, bracket.drop_tie_breaks_after(pairing))
            if leader is None or leader != bracket.leader(pairing):
                self._annul(bracket, bracket.drop_later(pairing.round, pairing.table))
            if bracket.progress().due:
                self._go_on()

    def _disqualify(self, entrant: Entrant) -> None:
        """In a round robin or a league, to annul their matches treats everyone else alike."""
        entrant.withdrawn = entrant.disqualified = True
        if self.league:
            self.league.outdate_fits()
        for pairing in self._pairings_of(entrant):
            if pairing.stage in (Stage.BYE, Stage.ANNULLED):
                continue
            if self.shape.format in (Format.ROUND_ROBIN, Format.LEAGUE):
                self._move(pairing, Stage.ANNULLED)
            else:
                self._overrule(pairing, put_last(pairing, pairing.players.index(entrant.name)))

    def _go_on(self) -> None:
        if self.status is Status.FINISHED:
            self.status = Status.RUNNING

    def _annul(self, bracket: Bracket, dropped: list[Pairing]) -> None:
        for pairing in dropped:
            self.entrants[pairing.players[0]].byes -= pairing.stage is Stage.BYE
            self._move(pairing, Stage.ANNULLED)
        self.round = bracket.latest_round or self.round
