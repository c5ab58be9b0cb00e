"""Match records: JSON that replays a match with no server and no random generator."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from thera_games.game import Deal, GameError, Outcome, Rules, State
from thera_games.record_files import (
    DEFAULT_LIMITS,
    BadRecord,
    RecordLimits,
    json_values,
    parse_json,
)
from thera_games.registry import GAMES, find_game
from thera_games.text import as_clause, quote, squeeze

__all__ = ["FORMAT", "BadRecord", "Record", "RecordLimits", "outcome_to_json", "read_records"]

FORMAT = 1

_FIELDS = ("format", "game", "game_version", "seats", "options", "actions")
_WITHDRAWAL = re.compile("(resign|timeout):?(-?[0-9]{1,9})?")


@dataclass(frozen=True, slots=True)
class Record:
    rules: Rules
    deal: Deal
    actions: tuple[str, ...]
    """In the game's notation, or `resign:SEAT` or `timeout:SEAT`."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """What writers add for people, such as `players` and `outcome`. Replaying ignores it."""

    @classmethod
    def from_json(cls, text: str, limits: RecordLimits = DEFAULT_LIMITS) -> "Record":
        """Read one record, or raise `GameError`. `replay` checks its deal and actions."""
        return _record(parse_json(text.removeprefix("\ufeff"), limits))

    def to_json(self) -> str:
        """One line of ASCII."""
        version = self.rules.version or getattr(GAMES.get(self.rules.game), "version", 1)
        fields = {
            "format": FORMAT,
            "game": self.rules.game,
            **({"game_version": version} if version != 1 else {}),
            "seats": self.rules.seats,
            "options": dict(self.rules.options),
            **self.deal,
            "actions": self.actions,
        }
        extra = {name: value for name, value in self.extra.items() if name not in fields}
        return json.dumps(fields | extra, separators=(",", ":"))

    def states(self) -> Iterator[State]:
        """The first state, then the state after each action. Raises `GameError` at a bad one."""
        state = find_game(self.rules.game).start(self.rules, self.deal)
        yield state
        for number, text in enumerate(self.actions, 1):
            try:
                state = _apply(state, text)
            except GameError as error:
                raise BadRecord(f"Action {number}, {quote(text)}: {as_clause(error)}") from error
            yield state

    def replay(self) -> State:
        """The state after the last action, or `GameError`."""
        *_, last = self.states()
        return last


def read_records(
    data: bytes, limits: RecordLimits = DEFAULT_LIMITS
) -> Iterator[Record | GameError]:
    """Each record of a file, or in its place the reason why it cannot be read."""
    for value in json_values(data, limits):
        try:
            yield value if isinstance(value, BadRecord) else _record(value)
        except GameError as error:
            yield error


def outcome_to_json(outcome: Outcome | None) -> dict[str, Any] | None:
    if outcome is None:
        return None
    scores = {} if outcome.scores is None else {"scores": list(outcome.scores)}
    return {"ranks": list(outcome.ranks), "reason": outcome.reason, **scores}


def _apply(state: State, text: str) -> State:
    if withdrawal := _WITHDRAWAL.fullmatch(squeeze(text)):
        reason, seat = withdrawal.groups()
        if seat is None:
            raise BadRecord(f"A record names the seat that is out, as in {reason}:0.")
        return state.withdraw(int(seat), reason)
    return state.play(state.view(state.to_move).parse(text))


def _record(fields: object) -> Record:
    if not isinstance(fields, dict):
        raise BadRecord(f"A record is a JSON object, not {quote(fields)}.")
    version = _required(fields, "format", int, f"the number {FORMAT}")
    if version > FORMAT:
        raise BadRecord(
            f"The record has format {quote(version)}, which is newer than format {FORMAT}"
            " that this Thera reads: upgrade Thera."
        )
    if version != FORMAT:
        raise BadRecord(f"There is no record format {quote(version)}: the first is {FORMAT}.")
    game = find_game(_required(fields, "game", str, "a game's name"))
    if (made_with := fields.get("game_version", 1)) != game.version:
        raise BadRecord(
            f"The record is of version {quote(made_with)} of {game.title}, but version"
            f" {game.version} is installed: install the version that made it."
        )
    seats, options = fields.get("seats"), fields.get("options")
    if not isinstance(options, dict | None):
        raise BadRecord(f'The field "options" is an object, not {quote(options)}.')
    rules = game.rules(min(game.seat_counts) if seats is None else seats, options)
    actions = _required(fields, "actions", list, "a list")
    for number, action in enumerate(actions, 1):
        if not isinstance(action, str):
            raise BadRecord(
                f"The record's action {number} is {quote(action)}, but an action is text."
            )
    deal = {name: fields[name] for name in game.deal_fields if fields.get(name) is not None}
    known = (*_FIELDS, *game.deal_fields)
    extra = {name: value for name, value in fields.items() if name not in known}
    return Record(rules, deal, tuple(actions), extra)


def _required(fields: dict[str, Any], name: str, kind: type, wanted: str) -> Any:
    if name not in fields:
        raise BadRecord(f'The record has no "{name}", which is {wanted}.')
    if type(fields[name]) is not kind:
        raise BadRecord(f'The field "{name}" is {wanted}, not {quote(fields[name])}.')
    return fields[name]
