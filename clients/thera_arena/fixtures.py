"""One pairing, from seating its bots to its record, whatever they do."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from random import SystemRandom

from thera.v1 import match_pb2
from thera_arena.entrants import Entrant, Table
from thera_arena.organiser import Organiser, Player
from thera_arena.plan import ArenaError, Plan
from thera_arena.supervised_match import Forfeit, SupervisedMatch
from thera_bot_host.loading.registry import STDIO
from thera_client.thoughts import Thought, annotate, withdrawn_seat
from thera_contests.causes import Cause
from thera_contests.tallies import Fixture
from thera_games.records import Record
from thera_games.text import with_stop

_MOST_OUTAGES = 3
"""That may spoil one pairing. Then the run stops."""


async def play_fixture(
    organiser: Organiser,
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
    outages = 0
    while True:
        players: dict[int, Player] = {}
        table = Table()
        try:
            # All matches claim in the same order, so that no two wait for each other's players.
            for entrant in (entrants[index] for index in sorted(set(fixture.entrants))):
                seats = [s for s, each in enumerate(seated) if each is entrant and s not in absent]
                claimed = await entrant.claim(len(seats), table)
                players.update(zip(seats, claimed, strict=False))
                absent |= dict.fromkeys(seats[len(claimed) :], entrant.out or Cause.ABSENT)
            if record := _walkover(plan, fixture, absent):
                return _with_absences(annotate(record, 0, ()), absent, failures), absent
            for seat in absent:
                players[seat] = await seated[seat].stand_in()
            attempt = _Attempt(plan, fixture, seated, players, absent)
            if record := await attempt.play(organiser, on_start):
                return _with_absences(record, absent, failures), absent | attempt.forfeits
            if attempt.outage and (outages := outages + 1) >= _MOST_OUTAGES:
                spoilt = f"Match {fixture.number} was spoilt {outages} times, and has no result."
                raise ArenaError(f"{spoilt} {attempt.outage}")
            failures |= {s: each for s, each in attempt.failures.items() if s in absent}
        finally:
            for seat, player in players.items():
                seated[seat].release(player)
            await table.aclose()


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
    """Charges one match's forfeits to its bots. Seats that stop the match are added to `absent`."""

    def __init__(
        self,
        plan: Plan,
        fixture: Fixture,
        seated: Sequence[Entrant],
        players: dict[int, Player],
        absent: dict[int, Cause],
    ) -> None:
        self.forfeits: dict[int, Cause] = {}
        self.failures: dict[int, Thought] = {}
        """For each seat that was blamed, the turn that did it."""
        self.outage = ""
        """If the server of a language model spoilt the match, a sentence that says how."""
        self._plan = plan
        self._fixture = fixture
        self._seated = seated
        self._players = [players[seat] for seat in range(len(seated))]
        self._absent = absent

    async def play(self, organiser: Organiser, on_start: Callable[[], object]) -> Record | None:
        """None if the pairing must be played again."""
        plan = self._plan
        # A remote bot may hold out until another of the arena's matches ends.
        match = SupervisedMatch(organiser, self._players, lambda p: not p.client and p.load > 1)
        has_model = any(player.is_model for player in self._players)
        clock = plan.time_control_with_model if has_model else plan.time_control
        async with match.created(plan.rules, clock, plan.opening(self._fixture.round)):
            forfeits = await match.fill()
            if match.first_version:
                on_start()
            while forfeits := forfeits or await match.next_forfeits():
                blamed = [self._blame(match, each) for each in forfeits]
                if not (all(blamed) and match.first_version):
                    return None
                forfeits = []
        if match.latest.status != match_pb2.MATCH_STATUS_FINISHED:
            return None
        record, thoughts = await match.feed.record(), list(match.timed_turns)
        for seat, player in enumerate(self._players):
            told = await player.process.thoughts(match.id) if player.process else []
            told = [each for each in told if not each.cause]
            thoughts += told
            self._judge_pace(
                seat, [each for each in match.timed_turns if each.seat == seat] or told
            )
        return annotate(record, match.first_version, [*thoughts, *self.failures.values()])

    def _blame(self, match: SupervisedMatch, forfeit: Forfeit) -> bool:
        """False if the fault may be another match's or a model's server's, so this cannot count."""
        seat, cause, turn = forfeit.seat, forfeit.cause, forfeit.turn
        if seat in self._absent and not forfeit.stopped_match:
            return True  # Its stand-in has given up the seat.
        entrant, player = self._seated[seat], self._players[seat]
        if turn and player.is_model and self._is_outage(turn):
            self.outage = turn.message or "The model's server did not answer in time."
            what = f"plays match {self._fixture.number} again. {self.outage}"
            entrant.report("outage", what)
            return False
        if turn:
            self.failures[seat] = turn
            bot = self._fixture.entrants[seat]
            is_program = self._plan.specs[bot].startswith(STDIO)
            if bot in self._plan.sandboxed or (is_program and turn.cause == Cause.CRASHED):
                cause = Cause(turn.cause or cause)
        process, stalled = player.process, cause in (Cause.SLOW, Cause.ABSENT)
        if process and stalled:
            process.kill()  # It may be thinking still, and would take a core from the others.
        output = process.take_tail() if process else ()
        if process and player.peak > 1 and cause is not Cause.RESIGNED and process.is_ending:
            # Any of the process's matches may be the cause. Played alone, each will show.
            entrant.can_share = False
            again = "They are played again, and it has one match to a process from now on."
            what = f"{cause.description} while several matches shared its process. {again}"
            entrant.report("shared", what, output)
            return False
        (self._absent if forfeit.stopped_match else self.forfeits)[seat] = cause
        why = ""
        if turn and turn.message:
            why = f": {re.sub('^It ', 'it ', turn.message)}"
        elif cause is Cause.SLOW and not self._plan.clock:
            why = "; if it is only slow, raise --think or set --clock"
        where = f"{'to' if cause is Cause.ABSENT else 'in'} match {self._fixture.number}"
        kind = cause, turn and turn.cause
        entrant.report(kind, with_stop(f"{cause.description} {where}{why}"), output)
        # Under a real clock, a bot that does play may lose on time fairly.
        if stalled and not (self._plan.clock and any(t.seat == seat for t in match.timed_turns)):
            entrant.stalled()
        return True

    def _is_outage(self, turn: Thought) -> bool:
        """Whether a model's server may have cost it the match. Only a clock asks it to be quick."""
        if turn.cause == Cause.SLOW and not self._plan.clock:
            return True
        has_failed = bool(turn.usage and turn.usage.get("failed_requests"))
        return has_failed and turn.cause in (Cause.SLOW, Cause.CRASHED)

    def _judge_pace(self, seat: int, turns: Sequence[Thought]) -> None:
        entrant, think = self._seated[seat], self._plan.think
        if turns and seat not in self.forfeits:
            entrant.finished()
        if think is not None and self._players[seat].peak == 1 and len(turns) > 2:
            mean = sum(each.seconds for each in turns) / len(turns)
            if mean > 2 * think + 0.5:
                entrant.report(
                    "slow", f"takes {mean:.1f} s an action, though --think is {think:g}."
                )
