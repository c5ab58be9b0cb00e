"""`thera view --plain`: stepping through records by typed lines."""

import re
import sys
from collections.abc import Mapping

from thera_cli.commands.records.moment_text import describe_moment
from thera_cli.commands.records.record_input import moment_of
from thera_cli.commands.records.viewer.collection import Entry
from thera_cli.terminal import wording
from thera_cli.terminal.typed_lines import TypedLines
from thera_games.game import GameError
from thera_games.text import counted, quote, tidy
from thera_system.text import printable

_HELP = """\
Right, Enter or n  the next action      Left or p  the action before
N          the position after N         actions    all the actions, with notes
seat 2nd   see what that seat sees      seat       see what the mover sees
record N   open another record          list       the records        q  quit"""
_ARROWS = {"right": "n", "left": "p"}
_COMMAND = re.compile(r"([a-z?]*) ?(-?[0-9]{1,9})?")
_SEAT = re.compile(r"s(?:eat)? ?([0-9].*)?")


class PlainViewer:
    def __init__(self, entries: Mapping[int, Entry], loser: str | None, forfeits: bool) -> None:
        self._entries = entries
        self._listed = [entry for entry in entries.values() if entry.fits(loser, forfeits)]
        self._loser = loser
        self._at = 0
        self._seat: int | None = None

    async def run(self, number: int | None, at: int | None) -> None:
        """Opens that record. With no number, it lists the records and opens the first."""
        if number is None:
            self._list()
        self._open(number or self._listed[0].number, at)
        lines = TypedLines(_ARROWS)
        print("\nStep with the arrows, or n and p. Type ? for more, or q to quit.")
        while True:
            sys.stdout.flush()
            line = await lines.read()
            if line is None or tidy(line) in ("q", "quit", "exit"):
                return
            try:
                self._obey(tidy(line))
            except GameError as error:
                print(error)

    def _obey(self, line: str) -> None:
        if asked := _SEAT.fullmatch(line):
            self._look_from(asked[1])
            return
        found = _COMMAND.fullmatch(line)
        word, number = (found[1], int(found[2]) if found[2] else None) if found else (line, None)
        count = len(self._entry.details.record.actions)
        match word, number:
            case "" | "n" | "next", None:
                self._show(min(count, self._at + 1))
            case "p" | "previous" | "b" | "back", None:
                self._show(max(0, self._at - 1))
            case "" | "at", int(at):
                if not -count <= at <= count:
                    raise GameError(f"The positions are 0 to {count}.")
                self._show(at)
            case "r" | "record", int(other):
                self._open(other, None)
            case "a" | "actions", None:
                self._actions()
            case "l" | "list", None:
                self._list()
            case "?" | "h" | "help", None:
                print(_HELP)
            case _:
                print(f"There is no command {quote(line)}.\n{_HELP}")

    def _look_from(self, typed: str | None) -> None:
        seat, seats = wording.read_seat(typed or ""), len(self._entry.details.names)
        if typed and seat is None:
            raise GameError(f"A seat is such as 1st or 2nd, not {quote(typed)}.")
        if seat is not None and seat >= seats:
            raise GameError(wording.no_such_seat(seat, seats))
        self._seat = seat
        self._show(self._at)

    def _list(self) -> None:
        for entry in self._listed:
            details = entry.details
            length = counted(len(details.record.actions), "action", "actions")
            faults = (fault.sentence for fault in details.faults)
            print(
                f"{entry.number:>4}  {entry.title}: {' vs '.join(details.names)}, {length}.",
                entry.standing,
                *faults,
                *(["It cannot be stepped through."] if entry.why_unplayable else []),
            )

    def _open(self, number: int, at: int | None) -> None:
        if number not in self._entries:
            raise GameError(f"There is no record {number} that can be shown: type list.")
        self._entry, self._seat = self._entries[number], None
        if self._entry.last:
            self._show(self._entry.turning_point(self._loser) if at is None else at)
        else:
            self._show_as_recorded()

    def _show_as_recorded(self) -> None:
        entry, details = self._entry, self._entry.details
        print(f"\nRecord {entry.number}: {entry.title}, {' vs '.join(details.names)}")
        print(entry.why_unplayable, end="\n\n")
        self._actions()
        if details.last_position:
            print("\nThe last position:", *details.last_position, sep="\n")
        print(f"\n{entry.standing}", *(fault.sentence for fault in details.faults), sep="\n")

    def _show(self, at: int) -> None:
        entry = self._entry
        if not entry.last:
            raise GameError(entry.why_unplayable)
        moment = moment_of(entry.details.record, at)
        self._at = moment.at
        view = None if self._seat is None else moment.state.view(self._seat)
        print(f"\n{describe_moment(entry.number, moment, view)}")
        if moment.state.to_move is not None:
            print(f"To repeat this turn: {entry.repeat(moment.at, moment.state.to_move)}")

    def _actions(self) -> None:
        details = self._entry.details
        record, width = details.record, max(map(len, details.names))
        if self._entry.last:
            movers = [details.names[state.to_move or 0] for state in record.states()]
        else:  # Only the rules know whose each action was.
            movers, width = [""] * len(record.actions), 0
        for at, (action, name) in enumerate(zip(record.actions, movers, strict=False)):
            taken = details.milliseconds(at)
            time = "" if taken is None else f"{taken:,.1f} ms"
            note = details.note(at) or ""
            print(printable(f"{at:>4}  {name:<{width}}  {action:<12}{time:>12}  {note}").rstrip())
