"""Match records: JSON that replays a match with no server and no random generator."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from thera_games.game import Deal, GameError, Outcome, Rules, State
from thera_games.parts import BUILT_IN
from thera_games.record_files import (
    DEFAULT_LIMITS,
    BadRecord,
    RecordLimits,
    json_values,
    parse_json,
)
from thera_games.registry import GAMES, MOST_SEATS, find_game
from thera_games.text import as_clause, quote, squeeze, tidy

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
        return read_record(parse_json(text.removeprefix("\ufeff"), limits))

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
            yield value if isinstance(value, BadRecord) else read_record(value)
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


def read_record(fields: object) -> Record:
    """A record's JSON value, checked against its installed game."""
    fields = _of_this_format(fields)
    game = find_game(fields["game"])
    if (made_with := fields.get("game_version", 1)) != game.version:
        raise BadRecord(
            f"The record is of version {quote(made_with)} of {game.title}, but version"
            f" {game.version} is installed: install the version that made it."
        )
    seats = fields.get("seats")
    rules = game.stored_rules(min(game.seat_counts) if seats is None else seats, _options(fields))
    if game.is_generic:
        rules = replace(rules, version=game.version)
    return _record(fields, rules, game.deal_fields)


def record_as_written(fields: object) -> Record:
    """As `read_record`, but an added game is not imported, and need not be installed."""
    fields = _of_this_format(fields)
    if tidy(fields["game"]) in BUILT_IN:
        return read_record(fields)
    version, seats = fields.get("game_version", 1), fields.get("seats")
    if type(version) is not int or version < 1:
        raise BadRecord(f'The field "game_version" is a number from 1, not {quote(version)}.')
    if seats is None:
        players = fields.get("players")
        seats = min(max(len(players), 2), MOST_SEATS) if isinstance(players, list) else 2
    if type(seats) is not int or not 2 <= seats <= MOST_SEATS:
        raise BadRecord(f"A match has 2 to {MOST_SEATS} seats, not {quote(seats)}.")
    rules = Rules(fields["game"], seats, tuple(_options(fields).items()), version)
    return _record(fields, rules, ("deal",))


def _of_this_format(fields: object) -> dict[str, Any]:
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
    _required(fields, "game", str, "a game's name")
    return fields


def _options(fields: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(options := fields.get("options"), dict | None):
        raise BadRecord(f'The field "options" is an object, not {quote(options)}.')
    return options or {}


def _record(fields: dict[str, Any], rules: Rules, deal_fields: tuple[str, ...]) -> Record:
    actions = _required(fields, "actions", list, "a list")
    for number, action in enumerate(actions, 1):
        if not isinstance(action, str):
            raise BadRecord(
                f"The record's action {number} is {quote(action)}, but an action is text."
            )
    deal = {name: fields[name] for name in deal_fields if fields.get(name) is not None}
    known = (*_FIELDS, *deal_fields)
    extra = {name: value for name, value in fields.items() if name not in known}
    return Record(rules, deal, tuple(actions), extra)


def _required(fields: dict[str, Any], name: str, kind: type, wanted: str) -> Any:
    if name not in fields:
        raise BadRecord(f'The record has no "{name}", which is {wanted}.')
    if type(fields[name]) is not kind:
        raise BadRecord(f'The field "{name}" is {wanted}, not {quote(fields[name])}.')
    return fields[name]


class Moment(NamedTuple):
    record: Record
    at: int
    """The number of actions that have been played."""
    state: State
