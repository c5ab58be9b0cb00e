"""The records of one file, and which of them a person asks for."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from thera_arena.plan import REMOTE, split_label
from thera_arena.repeats import repeat_command
from thera_cli.commands.records.record_details import Details
from thera_games.game import State
from thera_games.record_results import recorded_outcome
from thera_games.registry import find_game
from thera_system.text import printable

_NAME_LENGTH = 48


@dataclass(frozen=True)
class Entry:
    source: Sequence[str]
    """The file or match, and the flags that it takes to read it."""
    number: int
    details: Details
    last: State | None
    """None if the record cannot be stepped through."""
    why_unplayable: str = ""

    @property
    def title(self) -> str:
        name = self.details.record.rules.game
        return printable(find_game(name).title if self.last else name[:_NAME_LENGTH])

    @property
    def standing(self) -> str:
        return self.details.standing(self.last) if self.last else self.details.recorded_standing()

    @property
    def losing_seats(self) -> list[int]:
        outcome = self.last.outcome if self.last else recorded_outcome(self.details.record)
        ranks = outcome.ranks if outcome else ()
        return [seat for seat, rank in enumerate(ranks) if rank > 1]

    def fits(self, loser: str | None, forfeits: bool) -> bool:
        """With both, it must be that loser who forfeited."""
        seats = {*self.losing_seats} if loser else {*range(len(self.details.names))}
        if loser:
            seats = {seat for seat in seats if self.details.names[seat] == loser}
        if forfeits:
            seats &= {fault.seat for fault in self.details.faults}
        return bool(seats)

    def turning_point(self, loser: str | None) -> int:
        """Where to begin: at a forfeit, or else at the loser's last turn, or else at the end."""
        details = self.details
        seats = [seat for seat in self.losing_seats if loser in (None, details.names[seat])]
        for fault in details.faults:
            if not loser or fault.seat in seats:
                return fault.at
        turns = [at for at, state in enumerate(details.record.states()) if state.to_move in seats]
        return turns[-1] if turns else len(details.record.actions)

    def repeat(self, at: int, seat: int) -> str:
        """The command that asks the seat's bot about this position again."""
        entrant = self.details.entrant(seat)
        if entrant is None:
            place = ["--record", str(self.number), "--at", str(at)]
            return printable(shlex.join(["thera", "hint", *self.source, *place, "--bot", "BOT"]))
        run = self.details.record.extra["arena"]
        seed, think = run.get("seed"), run.get("think")
        was_seeded = not any(split_label(str(bot))[1].startswith(REMOTE) for bot in run["bots"])
        return printable(
            repeat_command(
                self.source[0],
                self.number,
                at,
                split_label(entrant[1])[1],
                seed if was_seeded and type(seed) is int else None,
                think if type(think) in (int, float) and 0 <= think < 10**6 else None,
            )
        )
