"""What a record says for people: names, notes, times, faults. Those fields may hold anything."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from thera_client.thoughts import NOTE_LENGTH, withdrawn_seat
from thera_contests.causes import Cause, describe
from thera_games.game import Outcome, State
from thera_games.generic.plain import lines_of
from thera_games.record_results import recorded_outcome
from thera_games.records import Record
from thera_games.text import ordinal, squeeze
from thera_system.text import printable

_NAME_LENGTH = 40
_LONGEST_MS = 10**12


@dataclass(frozen=True, slots=True)
class Fault:
    seat: int
    at: int
    """The number of actions before it."""
    cause: str
    sentence: str


@dataclass(frozen=True)
class Details:
    record: Record

    @cached_property
    def players(self) -> list[tuple[str, str]]:
        """Each seat's name as it is shown, and as it is written."""
        entries = (self._entry("players", seat) for seat in range(self.record.rules.seats))
        written = (
            name if isinstance(name, str) and name.strip() else f"{ordinal(seat)} seat"
            for seat, name in enumerate(entries)
        )
        return [(printable(_shortened(name)), name) for name in written]

    @cached_property
    def names(self) -> list[str]:
        return [shown for shown, _ in self.players]

    @cached_property
    def labels(self) -> list[str]:
        """The names, with the seat where two are the same."""
        return [
            name if self.names.count(name) == 1 else f"{name} ({ordinal(seat)} seat)"
            for seat, name in enumerate(self.names)
        ]

    @cached_property
    def faults(self) -> list[Fault]:
        """Why seats went out. Where the record gives no cause, its actions do."""
        causes: dict[int, tuple[int, str, object]] = {}
        forfeits = self.record.extra.get("forfeits")
        for at, action in enumerate(self.record.actions):
            if (seat := withdrawn_seat(text := squeeze(action))) is not None:
                stated = forfeits.get(str(seat)) if isinstance(forfeits, dict) else None
                implied = "slow" if text.startswith("timeout") else "resigned"
                causes[seat] = at, stated if isinstance(stated, str) else implied, ""
        given = self.record.extra.get("faults")
        for fault in given if isinstance(given, list) else ():
            match fault:
                case {"seat": int(seat), "at": int(at), "cause": str(cause)}:
                    causes[seat] = at, cause, fault.get("message")
        return [
            Fault(seat, at, cause, self._fault_sentence(seat, cause, message))
            for seat, (at, cause, message) in causes.items()
            if 0 <= seat < len(self.names) and 0 <= at <= len(self.record.actions)
        ]

    @property
    def aborted(self) -> str | None:
        """Why the match was aborted, if it was."""
        reason = self.record.extra.get("aborted")
        return printable(str(reason)[:_NAME_LENGTH]) if reason else None

    @property
    def last_position(self) -> list[str]:
        """The lines of the board with which the server saw the match end, if it says."""
        text = self.record.extra.get("last_position")
        return lines_of(text) if isinstance(text, str) else []

    def note(self, index: int) -> str | None:
        note = self._entry("notes", index)
        return note[:NOTE_LENGTH] if isinstance(note, str) else None

    def milliseconds(self, index: int) -> float | None:
        """The time that an action took: as its bot measured it, or else as the server did."""
        if (own := self._time("think_ms", index)) is not None:
            return own
        before, after = self._time("times_ms", index - 1), self._time("times_ms", index)
        return None if before is None or after is None else max(0, after - before)

    def entrant(self, seat: int) -> tuple[int, str] | None:
        """The place among the arena's arguments of the bot in a seat, and that argument."""
        match self.record.extra.get("arena"):
            case {"entrants": list(entrants), "bots": list(bots)} if seat < len(entrants):
                place = entrants[seat]
                if type(place) is int and 0 <= place < len(bots) and isinstance(bots[place], str):
                    return place, bots[place]
        return None

    def standing(self, state: State, *, is_last: bool = True) -> str:
        if state.outcome:
            return self._result(state.outcome)
        if is_last and self.aborted:
            return self._abort(self.aborted)
        assert state.to_move is not None
        return f"To move: {self.names[state.to_move]}."

    def recorded_standing(self) -> str:
        """How the match stood by the record's own word, with no replay."""
        if outcome := recorded_outcome(self.record):
            return self._result(outcome)
        return self._abort(self.aborted) if self.aborted else "Not finished."

    def _abort(self, reason: str) -> str:
        return f"Aborted ({reason.replace('_', ' ')})."

    def _result(self, outcome: Outcome) -> str:
        winners = [self.labels[seat] for seat, rank in enumerate(outcome.ranks) if rank == 1]
        verdict = "A draw" if len(winners) == len(self.names) else f"Won by {' and '.join(winners)}"
        scores = f", {' to '.join(map(str, outcome.scores))}" if outcome.scores else ""
        return f"{verdict} ({printable(outcome.reason)}){scores}."

    def _fault_sentence(self, seat: int, cause: str, message: object) -> str:
        what = describe(cause) if cause in list(Cause) else "forfeited"
        detail = printable(message[:NOTE_LENGTH]) if isinstance(message, str) else ""
        return f"{self.labels[seat]} {what}. {detail}".strip()

    def _entry(self, field: str, index: int) -> Any:
        entries = self.record.extra.get(field)
        return entries[index] if isinstance(entries, list) and 0 <= index < len(entries) else None

    def _time(self, field: str, index: int) -> float | None:
        time = self._entry(field, index)
        return time if type(time) in (int, float) and 0 <= time < _LONGEST_MS else None


def _shortened(name: str) -> str:
    """The two ends of a long name, since bots' paths often differ only at the last."""
    if len(name) <= _NAME_LENGTH:
        return name
    return f"{name[:10]}...{name[13 - _NAME_LENGTH :]}"
