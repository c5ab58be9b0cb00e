"""The line of JSON that a `stdio:` bot reads for each turn."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from thera.v1 import game_pb2
from thera_bot_host.sandbox.turn import UpdateTurn
from thera_client.bot import Turn
from thera_client.runner.turns import LiveTurn
from thera_games import wire
from thera_games.generic import GenericView
from thera_games.memo import Memo
from thera_games.parts import BUILT_IN
from thera_games.registry import find_game

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_NOTATIONS = {
    game: Memo[int, str](partial(lambda game, at: str(find_game(game).actions[at]), game))
    for game in BUILT_IN
}


def turn_line(turn: Turn, notations: Sequence[str]) -> bytes:
    """What the program reads."""
    rules = turn.rules
    fields = {
        "match_id": turn.match_id,
        "version": turn.version,
        "game": rules.game,
        "rules": {"seats": rules.seats, "options": dict(rules.options)},
        "seat": turn.seat,
        "budget": round(turn.budget, 4),
        "view": _view_json(turn),
        "legal": notations,
        "legal_ids": turn.legal_ids[:],
    }
    return _encode(fields).encode() + b"\n"


def legal_notations(turn: Turn) -> list[str]:
    if (game := turn.rules.game) in BUILT_IN:  # Only their notation is the same in every position.
        return list(map(_NOTATIONS[game].__getitem__, turn.legal_ids[:]))
    return [str(action) for action in turn.legal]


def _view_json(turn: Turn) -> Mapping[str, Any]:
    if isinstance(turn, LiveTurn | UpdateTurn) and not turn.update.view.HasField("generic"):
        message = turn.update.view
    elif isinstance(turn.view, GenericView):
        return turn.view.data
    else:
        message = game_pb2.View.FromString(wire.pack_view(turn.view))
    view = getattr(message, turn.rules.game)
    return _reader(view.DESCRIPTOR)(view)


@cache
def _reader(kind: Descriptor) -> Callable[[Message], dict[str, Any]]:
    """Gives a view's message as `MessageToDict` does, with its field names and its zeros.

    That function checks every number of a board, which costs more than an instant bot's answer.
    """
    fields = [(field.name, field.has_presence, _converter(field)) for field in kind.fields]
    return lambda message: {
        name: convert(getattr(message, name)) if convert else getattr(message, name)
        for name, may_be_absent, convert in fields
        if not may_be_absent or message.HasField(name)
    }


def _converter(field: FieldDescriptor) -> Callable[[Any], Any] | None:
    """None if the field's value is fit for JSON as it is."""
    convert: Callable[[Any], Any]
    if field.message_type:
        convert = _reader(field.message_type)
    elif field.enum_type:
        names = {value.number: value.name for value in field.enum_type.values}
        convert = lambda number: names.get(number, number)  # noqa: E731
    else:
        return (lambda values: values[:]) if field.is_repeated else None
    return (lambda values: list(map(convert, values))) if field.is_repeated else convert
