"""One fixture, from seating its bots to its record, whatever they do."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from random import SystemRandom

from thera.v1 import match_pb2
from thera.v1.match_pb2 import Update
from thera_bots.arena.entrants import Entrant, Fault, Player, describe_exit
from thera_bots.arena.schedule import Fixture
from thera_bots.arena.tournament import ArenaError, Tournament
from thera_bots.arena.venue import Venue
from thera_client import TheraError, is_over
from thera_games.records import Record

_OVERTAKEN = ("MATCH_OVER", "MATCH_STARTED", "NOT_YOUR_TURN", "OUT_OF_TIME", "SEAT_TAKEN")


async def play_fixture(
    venue: Venue,
    tournament: Tournament,
    entrants: Sequence[Entrant],
    fixture: Fixture,
    on_start: Callable[[], object],
) -> tuple[Record, dict[int, Fault]]:
    """The record of a finished match, and the seats that forfeited it.

    The server gives no outcome to a match that never gets going. It is then played again without
    the seat that was at fault or, if that leaves no opponent, written down as a walkover.
    """
    seated = [entrants[index] for index in fixture.entrants]
    absent: dict[int, Fault] = {}
    while True:
        players: dict[int, Player] = {}
        try:
            # All matches claim in the same order, so that none waits for one that waits for it.
            for entrant in (entrants[index] for index in sorted(set(fixture.entrants))):
                seats = [s for s, each in enumerate(seated) if each is entrant and s not in absent]
                claimed = await entrant.claim(len(seats))
                players.update(zip(seats, claimed, strict=False))
                absent |= dict.fromkeys(seats[len(claimed) :], entrant.out or Fault.ABSENT)
            if record := _walkover(tournament, fixture, absent):
                return record, absent
            for seat in absent:
                players[seat] = await seated[seat].stand_in()
            attempt = _Attempt(venue, tournament, fixture, seated, players, absent)
            if record := await attempt.play(on_start):
                return record, absent | attempt.forfeits
        finally:
            for seat, player in players.items():
                seated[seat].release(player)


def _walkover(tournament: Tournament, fixture: Fixture, absent: dict[int, Fault]) -> Record | None:
    """The record in which the absent seats go out at once, if that ends the match."""
    if not absent:
        return None
    game, rules = tournament.game, tournament.rules
    deal = tournament.opening(fixture.round) or game.deal(rules, SystemRandom())
    state = game.start(rules, deal)
    actions: list[str] = []
    for side in game.teams(rules):
        if seat_list := [seat for seat in side if seat in absent]:
            seat = seat_list[0]
            reason = "timeout" if absent[seat] is Fault.TIMED_OUT else "resign"
            state = state.withdraw(seat, reason)
            actions.append(f"{reason}:{seat}")
            if state.outcome:
                return Record(rules, deal, tuple(actions))
    return None


class _Attempt:
    """One match on the server. Seats that keep it from starting are added to `absent`."""

    def __init__(
        self,
        venue: Venue,
        tournament: Tournament,
        fixture: Fixture,
        seated: Sequence[Entrant],
        players: dict[int, Player],
        absent: dict[int, Fault],
    ) -> None:
        self.forfeits: dict[int, Fault] = {}
        self._venue = venue
        self._tournament = tournament
        self._fixture = fixture
        self._seated = seated
        self._players = players
        self._absent = absent
        self._news: asyncio.Queue[Update | Exception | None] = asyncio.Queue()
        """Updates, the end of their stream, or None when a bot's process has ended."""
        self._latest = Update()
        self._unfilled: list[int] = []
        self._to_move: int | None = None
        self._void = False
        self._seconds: defaultdict[int, list[float]] = defaultdict(list)

    async def play(self, on_start: Callable[[], object]) -> Record | None:
        """None if the fixture must be played again."""
        organiser, tournament = self._venue.organiser, self._tournament
        created = await organiser.create_match(
            tournament.rules,
            [player.name for _, player in sorted(self._players.items())],
            clock=tournament.time_control,
            deal=tournament.opening(self._fixture.round),
        )
        self._id = created.match.id
        watching = asyncio.create_task(self._watch())
        exits = [player.program.exit for player in self._players.values() if player.program]
        for ending in exits:
            ending.add_done_callback(self._wake)
        try:
            if await self._fill():
                on_start()
                while not (is_over(self._latest) or self._void):
                    if self._to_move is not None and self._is_gone(self._to_move):
                        await self._resign(self._to_move)
                    self._hear(await self._news.get())
        finally:
            watching.cancel()
            for ending in exits:
                ending.remove_done_callback(self._wake)
            if not is_over(self._latest):
                await self._abandon()
        if self._void or self._latest.status != match_pb2.MATCH_STATUS_FINISHED:
            return None
        self._judge_pace()
        return Record.from_json(await organiser.export_match(self._id))

    async def _watch(self) -> None:
        try:
            async with aclosing(self._venue.organiser.watch(self._id)) as updates:
                async for update in updates:
                    self._news.put_nowait(update)
        except Exception as error:
            self._news.put_nowait(error)

    def _wake(self, _: object) -> None:
        self._news.put_nowait(None)

    async def _fill(self) -> bool:
        """Wait for the seats to be taken. False if they are not."""
        self._hear(await self._news.get())
        deadline = time.monotonic() + self._venue.wait
        joined: set[int] = set()
        while self._latest.status <= match_pb2.MATCH_STATUS_WAITING:
            for seat in set(filter(self._is_gone, self._unfilled)) - joined:
                joined.add(seat)
                await self._join(seat)
            if any(map(self._is_busy, self._unfilled)):
                deadline = time.monotonic() + self._venue.wait
            if time.monotonic() >= deadline and self._news.empty():
                self._blame_unfilled()
                return False
            with suppress(TimeoutError):
                async with asyncio.timeout(0.5):
                    self._hear(await self._news.get())
        return not is_over(self._latest)

    def _hear(self, news: Update | Exception | None) -> None:
        if isinstance(news, Exception):
            raise news
        if news is None:
            return
        event = news.event
        if event.kind == match_pb2.EVENT_KIND_ACTED:
            taken = event.time.ToNanoseconds() - self._latest.event.time.ToNanoseconds()
            self._seconds[event.seat].append(taken / 1e9)
        elif event.kind == match_pb2.EVENT_KIND_RESIGNED and event.seat not in self._absent:
            self._blame(event.seat, Fault.CRASHED if self._is_gone(event.seat) else Fault.RESIGNED)
        elif event.kind == match_pb2.EVENT_KIND_TIMED_OUT and event.seat not in self._absent:
            self._blame(event.seat, Fault.TIMED_OUT)
        elif news.status == match_pb2.MATCH_STATUS_ABORTED:
            self._aborted(news)
        if news.HasField("match"):
            self._unfilled = [s for s, seat in enumerate(news.match.seats) if not seat.player]
        self._to_move = news.to_move if news.HasField("to_move") else None
        self._latest = news

    def _aborted(self, update: Update) -> None:
        reason = update.match.abort_reason
        if reason == match_pb2.ABORT_REASON_NO_FIRST_ACTION:
            self._blame(self._latest.to_move, Fault.TIMED_OUT, absent=True)
        elif reason == match_pb2.ABORT_REASON_DECLINED:
            self._blame(update.event.seat, Fault.DECLINED, absent=True)
        elif reason == match_pb2.ABORT_REASON_NEVER_FILLED:
            self._blame_unfilled()
        else:
            raise ArenaError(f"Match {self._id} was aborted from outside the arena.")

    def _blame_unfilled(self) -> None:
        for seat in self._unfilled:
            if not self._is_busy(seat):
                self._blame(seat, Fault.ABSENT, absent=True)

    def _blame(self, seat: int, fault: Fault, *, absent: bool = False) -> None:
        entrant, player = self._seated[seat], self._players[seat]
        program = player.program
        stalled = fault in (Fault.TIMED_OUT, Fault.ABSENT)
        if program and stalled:
            program.kill()  # it may be thinking still, and would take a core from the others
        if program and player.peak > 1 and fault is not Fault.RESIGNED:
            # Any of the process's matches may be the cause. Played alone, each will show.
            entrant.can_share = False
            self._void = True
            again = "They are played again, and it has one match to a process from now on."
            what = f"{fault} while several matches shared its process. {again}"
            entrant.report("shared", what, program.take_tail())
            return
        (self._absent if absent else self.forfeits)[seat] = fault
        why = ""
        if program and fault is Fault.CRASHED:
            why = f": it {describe_exit(program.exit.result())}"
        elif fault is Fault.TIMED_OUT and not self._tournament.clock:
            why = "; if it is only slow, raise --think or set --clock"
        where = f"{'to' if fault is Fault.ABSENT else 'in'} match {self._fixture.number}"
        entrant.report(fault, f"{fault} {where}{why}.", program.take_tail() if program else ())
        # Under a real clock, a bot that does play may lose on time fairly.
        if stalled and not (self._tournament.clock and self._seconds[seat]):
            entrant.stalled()

    def _judge_pace(self) -> None:
        think = self._tournament.think
        for seat, seconds in self._seconds.items():
            entrant, crowd = self._seated[seat], self._players[seat].peak
            if seat not in self.forfeits:
                entrant.finished()
            mean = sum(seconds) / max(1, len(seconds))
            if think is not None and crowd == 1 and len(seconds) > 2 and mean > 2 * think + 0.5:
                entrant.report(
                    "slow", f"takes {mean:.1f} s an action, though --think is {think:g}."
                )

    def _is_gone(self, seat: int) -> bool:
        """Whether nothing but the arena can act for the seat."""
        program = self._players[seat].program
        return seat in self._absent or bool(program and program.exit.done())

    def _is_busy(self, seat: int) -> bool:
        """Whether a remote bot may be holding out until another of the arena's matches ends."""
        return not self._players[seat].client and self._players[seat].load > 1

    async def _join(self, seat: int) -> None:
        if client := self._players[seat].client:
            await _unless_overtaken(client.join_match(self._id, seat=seat))

    async def _resign(self, seat: int) -> None:
        if client := self._players[seat].client:
            await _unless_overtaken(client.resign(self._id))

    async def _abandon(self) -> None:
        """End the match as far as the arena can, so that no one is left waiting in it."""
        with suppress(TheraError, TimeoutError):
            async with asyncio.timeout(3):
                await _unless_overtaken(self._venue.organiser.leave_match(self._id))
                for seat in self._players:
                    await self._resign(seat)


async def _unless_overtaken(call: Awaitable[object]) -> None:
    try:
        await call
    except TheraError as error:
        if error.reason not in _OVERTAKEN:
            raise
