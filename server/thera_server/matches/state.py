"""A match as its log leaves it: seats, game state and clocks. Nothing here does I/O.

A built-in game's rules are run here. What an added game's code made of each event is in the log.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from thera.v1 import match_pb2 as pb
from thera_contests.causes import Cause
from thera_games.game import Game, State
from thera_games.registry import find_game
from thera_server.games.messages import WITHDRAWALS
from thera_server.matches.added.state import AddedState
from thera_server.matches.log_format import (
    PLAYING_TIME_WRAPS,
    RESIGNATION_CAUSES,
    Event,
    Stamp,
    layout_of,
    read_events,
    read_line_of_play,
    read_timeline,
    split,
)
from thera_server.matches.setup import Setup
from thera_server.store.match_logs import unpack_log

WAITING, ACTIVE = pb.MATCH_STATUS_WAITING, pb.MATCH_STATUS_ACTIVE
FINISHED, ABORTED = pb.MATCH_STATUS_FINISHED, pb.MATCH_STATUS_ABORTED
ACTED, TAKEN_BACK = pb.EVENT_KIND_ACTED, pb.EVENT_KIND_TAKEN_BACK

_RUNNERS_LEEWAY_MS = 600_000
"""A runner keeps its bots' clocks. If it is this much later than a clock allows, it is stuck."""


@dataclass(slots=True)
class Step:
    """An event that the store has yet to append, and the match as it will be afterwards."""

    event: Event
    players: tuple[str, ...]
    state: State | AddedState | None
    status: pb.MatchStatus.ValueType
    ms: int = 0
    """The time to the new deadline if `fresh`, and otherwise how far the old one is put off."""
    fresh: bool = False


class MatchState:
    __slots__ = (
        *("begun", "clocks", "created_ms", "departed", "due_ms", "event", "game", "id", "log"),
        *("added", "players", "summary_changed", "setup", "stamp", "state", "status", "version"),
        *("layout", "causes"),
    )

    def __init__(self, match_id: str, setup: Setup, header: bytes = b"") -> None:
        """A match at version 0, before its creation."""
        self.id = match_id
        self.setup = setup
        self.added = setup.rule_set.added
        self.layout = layout_of(setup)
        if not self.added:
            self.game: Game = find_game(setup.rules.game)
        self.log = header
        self.version = 0
        self.status = WAITING
        self.players: tuple[str, ...] = ("",) * setup.rules.seats
        self.departed: tuple[str, ...] = ()
        """Everyone who has ever left a seat."""
        self.causes: tuple[tuple[int, Cause], ...] = ()
        """The seats that have resigned or run out of time, each with the cause."""
        self.state: State | AddedState | None = None
        """None until the start, so that nobody can sit down, look at a hand and leave."""
        self.begun = False
        """Whether the game has had its first action, resignation or time-out."""
        self.event = Event(pb.EVENT_KIND_UNSPECIFIED)
        self.stamp = Stamp(0, 0)
        self.created_ms = 0
        self.summary_changed = False
        """Whether the last event changed the seats or the status."""
        self.clocks = [setup.clock.first_ms] * setup.rules.seats if setup.clock.first_ms else []
        self.due_ms = 0

    @classmethod
    def replay(cls, match_id: str, log: bytes) -> Iterator[Self]:
        """The same object, at each version from 1 in turn."""
        layout, packed_setup, start = split(log := unpack_log(log))
        match = cls(match_id, Setup.unpack(packed_setup), log[:start])
        for event, stamp, raw in read_events(layout, log, start):
            match.advance(match.step(event), stamp, raw)
            yield match

    @classmethod
    def load(cls, match_id: str, log: bytes) -> Self:
        *_, match = cls.replay(match_id, log)
        return match

    def __copy__(self) -> Self:
        """A snapshot of the match, which later events do not change."""
        frozen = object.__new__(type(self))
        for name in MatchState.__slots__:
            if name != "game" or not self.added:
                setattr(frozen, name, getattr(self, name))
        frozen.clocks = self.clocks.copy()
        return frozen

    def events(self) -> list[Event]:
        """The event that made version n is at index n - 1."""
        return [e._replace(facts=None) if e.facts else e for e, _ in read_timeline(self.log)]

    @property
    def over(self) -> bool:
        return self.status in (FINISHED, ABORTED)

    @property
    def to_move(self) -> int | None:
        return self.state.to_move if self.state and self.status == ACTIVE else None

    @property
    def cannot_wait(self) -> bool:
        """Whether a player whose node lacks the rules would soon lose on time."""
        return self.status == ACTIVE and bool(self.clocks or self.setup.tournament)

    def seat_of(self, player: str | None) -> int | None:
        """The author of a handed-in bot has no seat, and so is a spectator."""
        if not player or player not in self.players:
            return None
        seat = self.players.index(player)
        return None if self.setup.is_handed_in(seat) else seat

    def needs_facts(self, event: Event) -> bool:
        """Whether an added game's code must judge the event before `step` can take it."""
        if not self.added or event.kind in (pb.EVENT_KIND_ABORTED, TAKEN_BACK):
            return False
        failed = event.kind == pb.EVENT_KIND_CREATED and event.value
        return self.state is not None or (all(self._seated_after(event)) and not failed)

    def step(self, event: Event) -> Step:
        """Work out an event without making it. Raises `IllegalAction` if the rules forbid it."""
        kind, state = event.kind, self.state
        if kind == pb.EVENT_KIND_ABORTED:
            return Step(event, self.players, state, ABORTED)
        if state is None:
            return self._seating_step(event)
        after: State | AddedState
        if kind == TAKEN_BACK:
            after = self._taken_back(state, event)
        elif isinstance(state, AddedState):
            after = AddedState(state, event)
        elif kind == ACTED:
            after = state.play(self.game.actions[event.value])
        else:
            after = state.withdraw(event.seat, WITHDRAWALS[kind])
        mover = after.to_move
        if mover is None:
            return Step(event, self.players, after, FINISHED)
        turn_ms = self._turn_ms(mover)
        if mover != state.to_move:
            return Step(event, self.players, after, ACTIVE, turn_ms, True)
        # The turn goes on. If it was cut short to wait for a first action, it gets the rest back.
        rest = 0 if self.begun else max(0, turn_ms - self.setup.timeouts.first_action_ms)
        return Step(event, self.players, after, ACTIVE, rest)

    def advance(self, step: Step, stamp: Stamp, raw: bytes) -> None:
        """Make a step that the store has appended, as the bytes `raw`."""
        event = step.event
        elapsed = (stamp.playing_ms - self.stamp.playing_ms) % PLAYING_TIME_WRAPS
        if event.facts:
            elapsed = max(0, elapsed - event.facts.excused_ms)
        if self.state is not None:
            self.begun = True
            if event.kind in WITHDRAWALS:
                resigned = event.kind == pb.EVENT_KIND_RESIGNED
                cause = RESIGNATION_CAUSES[event.value] if resigned else Cause.SLOW
                self.causes += ((event.seat, cause),)
            if self.clocks:
                self._run_clock(self.state, step, elapsed)
        elif event.kind == pb.EVENT_KIND_CREATED:
            self.created_ms = stamp.wall_ms
        elif event.kind == pb.EVENT_KIND_LEFT:
            event = event._replace(player=self.players[event.seat])
            self.departed += (event.player,)
        if step.status in (FINISHED, ABORTED):
            self.due_ms = 0
        else:
            self.due_ms = step.ms if step.fresh else max(0, self.due_ms + step.ms - elapsed)
        self.summary_changed = self.status != ACTIVE or step.status != ACTIVE
        self.players, self.state, self.status = step.players, step.state, step.status
        self.event, self.stamp = event, stamp
        self.log += raw
        self.version += 1

    def _taken_back(self, state: State | AddedState, event: Event) -> State | AddedState:
        kept = [each.event for each in read_line_of_play(self.log) if each.version <= event.value]
        if isinstance(state, AddedState):
            added = AddedState(None, event)
            added.count, added.draws = sum(each.facts is not None for each in kept), state.draws
            return added
        state = self.game.start(self.setup.rules, self.setup.deal)
        for each in kept:
            if each.kind == ACTED:
                state = state.play(self.game.actions[each.value])
            elif each.kind in WITHDRAWALS:
                state = state.withdraw(each.seat, WITHDRAWALS[each.kind])
        return state

    def _seated_after(self, event: Event) -> tuple[str, ...]:
        setup, players = self.setup, list(self.players)
        if event.kind == pb.EVENT_KIND_CREATED:
            return tuple(
                name if setup.creator in ("", name) or setup.is_handed_in(seat) else ""
                for seat, name in enumerate(setup.reserved)
            )
        players[event.seat] = event.player if event.kind == pb.EVENT_KIND_JOINED else ""
        return tuple(players)

    def _seating_step(self, event: Event) -> Step:
        setup, players = self.setup, self._seated_after(event)
        created = event.kind == pb.EVENT_KIND_CREATED
        if created and event.value:
            return Step(event, players, None, ABORTED)
        if not all(players):
            return Step(event, players, None, WAITING, setup.timeouts.fill_ms * created, created)
        state = AddedState(None, event) if self.added else self.game.start(setup.rules, setup.deal)
        if state.to_move is None:
            return Step(event, players, state, FINISHED)
        ms = self._turn_ms(state.to_move)
        if not setup.is_handed_in(state.to_move):
            ms = min(ms, setup.timeouts.first_action_ms)
        return Step(event, players, state, ACTIVE, ms, True)

    def _turn_ms(self, seat: int) -> int:
        ms = self.clocks[seat] if self.clocks else self.setup.timeouts.idle_ms
        return ms + _RUNNERS_LEEWAY_MS if self.setup.versions and self.setup.versions[seat] else ms

    def _run_clock(self, before: State | AddedState, step: Step, elapsed: int) -> None:
        mover, control = before.to_move, self.setup.clock
        assert mover is not None
        assert step.state is not None
        left = max(0, self.clocks[mover] - elapsed)
        if step.event.kind in (ACTED, TAKEN_BACK) and step.state.to_move != mover:
            left = control.per_turn_ms or left + control.increment_ms
        self.clocks[mover] = left
