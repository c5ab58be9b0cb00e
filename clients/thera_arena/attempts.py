"""One pairing, from seating its bots to its record, whatever they do."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from random import SystemRandom

from thera.v1 import match_pb2
from thera.v1.match_pb2 import Update
from thera_arena.entrants import Entrant, Player
from thera_arena.news import News
from thera_arena.plan import ArenaError, Plan
from thera_arena.venue import Venue
from thera_client import TheraError, is_over
from thera_client.errors import unless_overtaken
from thera_client.stdio import PREFIX as STDIO
from thera_client.thoughts import Thought, annotate, withdrawn_seat
from thera_contests.causes import Cause
from thera_contests.tallies import Fixture
from thera_games.records import Record
from thera_games.text import with_stop
from thera_system.processes import describe_exit


async def play_fixture(
    venue: Venue,
    plan: Plan,
    entrants: Sequence[Entrant],
    fixture: Fixture,
    on_start: Callable[[], object],
) -> tuple[Record, dict[int, Cause]]:
    """The record of a finished match, and the seats that forfeited it.

    The server gives no outcome to a match that never gets going. It is then played again without
    the seat that was at fault or, if that leaves no opponent, written down as a walkover.
    """
    seated = [entrants[index] for index in fixture.entrants]
    absent: dict[int, Cause] = {}
    failures: dict[int, Thought] = {}
    while True:
        players: dict[int, Player] = {}
        try:
            # All matches claim in the same order, so that none waits for one that waits for it.
            for entrant in (entrants[index] for index in sorted(set(fixture.entrants))):
                seats = [s for s, each in enumerate(seated) if each is entrant and s not in absent]
                claimed = await entrant.claim(len(seats))
                players.update(zip(seats, claimed, strict=False))
                absent |= dict.fromkeys(seats[len(claimed) :], entrant.out or Cause.ABSENT)
            if record := _walkover(plan, fixture, absent):
                return _with_absences(annotate(record, 0, ()), absent, failures), absent
            for seat in absent:
                players[seat] = await seated[seat].stand_in()
            attempt = _Attempt(venue, plan, fixture, seated, players, absent)
            if record := await attempt.play(on_start):
                return _with_absences(record, absent, failures), absent | attempt.forfeits
            failures |= {s: each for s, each in attempt.failures.items() if s in absent}
        finally:
            for seat, player in players.items():
                seated[seat].release(player)


def _with_absences(
    record: Record, absent: dict[int, Cause], failures: dict[int, Thought]
) -> Record:
    """The record with a fault for each seat that never played in it."""
    if not absent:
        return record
    places = {withdrawn_seat(action): at for at, action in enumerate(record.actions)}
    faults = [
        {
            "seat": seat,
            "at": places.get(seat, 0),
            "cause": fault,
            "message": failures[seat].message if seat in failures else f"It {fault.description}.",
        }
        for seat, fault in sorted(absent.items())
    ]
    return replace(record, extra={**record.extra, "faults": [*record.extra["faults"], *faults]})


def _walkover(plan: Plan, fixture: Fixture, absent: dict[int, Cause]) -> Record | None:
    """The record in which the absent seats go out at once, if that ends the match.

    If every seat is absent, it has no action and no outcome.
    """
    if not absent:
        return None
    game, rules = plan.game, plan.rules
    deal = plan.opening(fixture.round) or game.deal(rules, SystemRandom())
    if len(absent) == rules.seats:
        return Record(rules, deal, ())
    state = game.start(rules, deal)
    actions: list[str] = []
    for side in game.teams(rules):
        if seat_list := [seat for seat in side if seat in absent]:
            seat = seat_list[0]
            reason = "timeout" if absent[seat] is Cause.SLOW else "resign"
            state = state.withdraw(seat, reason)
            actions.append(f"{reason}:{seat}")
            if state.outcome:
                return Record(rules, deal, tuple(actions))
    return None


class _Attempt:
    """One match on the server. Seats that keep it from starting are added to `absent`.

    Workers tell of their own turns. So while all goes well between them, no action is watched.
    """

    def __init__(
        self,
        venue: Venue,
        plan: Plan,
        fixture: Fixture,
        seated: Sequence[Entrant],
        players: dict[int, Player],
        absent: dict[int, Cause],
    ) -> None:
        self.forfeits: dict[int, Cause] = {}
        self.failures: dict[int, Thought] = {}
        """For each seat that was blamed, the turn that did it."""
        self._venue = venue
        self._plan = plan
        self._fixture = fixture
        self._seated = seated
        self._players = players
        self._absent = absent
        self._latest = Update()
        self._unfilled: list[int] = []
        self._to_move: int | None = None
        self._void = False
        self._seconds: defaultdict[int, list[float]] = defaultdict(list)
        self._timed: list[Thought] = []
        """Each turn as the server timed it, which stands where its bot tells nothing."""

    async def play(self, on_start: Callable[[], object]) -> Record | None:
        """None if the pairing must be played again."""
        names = [player.name for _, player in sorted(self._players.items())]
        self._news = news = News(self._venue.organiser)
        self._id = await news.create(self._plan, self._fixture.round, names)
        processes = [player.process for player in self._players.values() if player.process]
        for process in processes:
            process.on_exit.add(news.watch_actions)
        if sum(each.is_worker and not each.exit.done() for each in processes) < len(names):
            news.watch_actions()
        try:
            if await self._fill():
                on_start()
                while not (is_over(self._latest) or self._void):
                    if self._to_move is not None and self._is_gone(self._to_move):
                        await self._resign(self._to_move)
                    await self._hear(await news.next())
        finally:
            news.close()
            for process in processes:
                process.on_exit.discard(news.watch_actions)
            if not is_over(self._latest):
                await self._abandon()
        if self._void or self._latest.status != match_pb2.MATCH_STATUS_FINISHED:
            return None
        record, thoughts = await news.record(), self._timed
        for seat, player in self._players.items():
            if player.process:
                told = [each for each in await player.process.thoughts(self._id) if not each.cause]
                thoughts += told
                if told:
                    self._seconds.setdefault(seat, [each.seconds for each in told])
        self._judge_pace()
        thoughts += self.failures.values()
        return annotate(record, self._latest.version - len(record.actions), thoughts)

    async def _fill(self) -> bool:
        """Wait for the seats to be taken. False if they are not."""
        await self._hear(await self._news.next())
        deadline = time.monotonic() + self._venue.wait
        joined: set[int] = set()
        while self._latest.status <= match_pb2.MATCH_STATUS_WAITING:
            for seat in set(filter(self._is_gone, self._unfilled)) - joined:
                joined.add(seat)
                await self._join(seat)
            if any(map(self._is_busy, self._unfilled)):
                deadline = time.monotonic() + self._venue.wait
            if time.monotonic() >= deadline and not self._news.is_waiting:
                self._blame_unfilled()
                return False
            await self._hear(await self._news.next(within=0.5))
        return not is_over(self._latest)

    async def _hear(self, news: Update | None) -> None:
        if news is None:
            return
        event = news.event
        if event.kind == match_pb2.EVENT_KIND_ACTED:
            turn = self._turn_until(news, event.seat)
            self._seconds[event.seat].append(turn.seconds)
            self._timed.append(turn)
        elif event.kind == match_pb2.EVENT_KIND_RESIGNED and event.seat not in self._absent:
            fault = Cause.CRASHED if self._is_gone(event.seat) else Cause.RESIGNED
            await self._forfeit(news, event.seat, fault)
        elif event.kind == match_pb2.EVENT_KIND_TIMED_OUT and event.seat not in self._absent:
            await self._forfeit(news, event.seat, Cause.SLOW)
        elif news.status == match_pb2.MATCH_STATUS_ABORTED:
            await self._aborted(news)
        if news.HasField("match"):
            self._unfilled = [s for s, seat in enumerate(news.match.seats) if not seat.player]
        self._to_move = news.to_move if news.HasField("to_move") else None
        self._latest = news

    def _turn_until(self, update: Update, seat: int) -> Thought:
        taken = update.event.time.ToNanoseconds() - self._latest.event.time.ToNanoseconds()
        return Thought(self._id, self._latest.version, seat, taken / 1e9)

    async def _forfeit(
        self, update: Update, seat: int, fault: Cause, *, absent: bool = False
    ) -> None:
        """Blame the seat, once its bot has had the chance to say what went wrong."""
        process = self._players[seat].process
        failure = await process.failure(self._id) if process else None
        if failure is None:
            why = ""
            if process and fault is Cause.CRASHED:
                why = f"It {describe_exit(process.exit.result())}."
            failure = self._turn_until(update, seat)._replace(cause=fault, message=why)
        elif self._plan.specs[self._fixture.entrants[seat]].startswith(STDIO):
            fault = Cause.CRASHED if failure.cause == Cause.CRASHED else fault
        self.failures[seat] = failure
        self._blame(seat, fault, absent=absent)

    async def _aborted(self, update: Update) -> None:
        reason = update.match.abort_reason
        if reason == match_pb2.ABORT_REASON_NO_FIRST_ACTION:
            await self._forfeit(update, self._latest.to_move, Cause.SLOW, absent=True)
        elif reason == match_pb2.ABORT_REASON_DECLINED:
            self._blame(update.event.seat, Cause.DECLINED, absent=True)
        elif reason == match_pb2.ABORT_REASON_NEVER_FILLED:
            self._blame_unfilled()
        else:
            raise ArenaError(f"Match {self._id} was aborted from outside the arena.")

    def _blame_unfilled(self) -> None:
        for seat in self._unfilled:
            if not self._is_busy(seat):
                self._blame(seat, Cause.ABSENT, absent=True)

    def _blame(self, seat: int, fault: Cause, *, absent: bool = False) -> None:
        entrant, player = self._seated[seat], self._players[seat]
        process = player.process
        stalled = fault in (Cause.SLOW, Cause.ABSENT)
        if process and stalled:
            process.child.kill()  # it may be thinking still, and would take a core from the others
        if process and player.peak > 1 and fault is not Cause.RESIGNED and process.child.ending:
            # Any of the process's matches may be the cause. Played alone, each will show.
            entrant.can_share = False
            self._void = True
            again = "They are played again, and it has one match to a process from now on."
            what = f"{fault.description} while several matches shared its process. {again}"
            entrant.report("shared", what, process.child.take_tail())
            return
        (self._absent if absent else self.forfeits)[seat] = fault
        failure, why = self.failures.get(seat), ""
        if failure and failure.message:
            why = f": {re.sub('^It ', 'it ', failure.message)}"
        elif fault is Cause.SLOW and not self._plan.clock:
            why = "; if it is only slow, raise --think or set --clock"
        where = f"{'to' if fault is Cause.ABSENT else 'in'} match {self._fixture.number}"
        output = process.child.take_tail() if process else ()
        kind = fault, failure and failure.cause
        entrant.report(kind, with_stop(f"{fault.description} {where}{why}"), output)
        # Under a real clock, a bot that does play may lose on time fairly.
        if stalled and not (self._plan.clock and self._seconds[seat]):
            entrant.stalled()

    def _judge_pace(self) -> None:
        think = self._plan.think
        for seat, seconds in self._seconds.items():
            entrant, load = self._seated[seat], self._players[seat].peak
            if seat not in self.forfeits:
                entrant.finished()
            mean = sum(seconds) / max(1, len(seconds))
            if think is not None and load == 1 and len(seconds) > 2 and mean > 2 * think + 0.5:
                entrant.report(
                    "slow", f"takes {mean:.1f} s an action, though --think is {think:g}."
                )

    def _is_gone(self, seat: int) -> bool:
        """Whether nothing but the arena can act for the seat."""
        process = self._players[seat].process
        return seat in self._absent or bool(process and process.exit.done())

    def _is_busy(self, seat: int) -> bool:
        """Whether a remote bot may be holding out until another of the arena's matches ends."""
        return not self._players[seat].client and self._players[seat].load > 1

    async def _join(self, seat: int) -> None:
        if client := self._players[seat].client:
            await unless_overtaken(client.join_match(self._id, seat=seat))

    async def _resign(self, seat: int) -> None:
        if client := self._players[seat].client:
            await unless_overtaken(client.resign(self._id))

    async def _abandon(self) -> None:
        """End the match as far as the arena can, so that no one is left waiting in it."""
        with suppress(TheraError, TimeoutError):
            async with asyncio.timeout(3):
                await unless_overtaken(self._venue.organiser.leave_match(self._id))
                for seat in self._players:
                    await self._resign(seat)
