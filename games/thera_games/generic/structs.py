"""JSON values as `google.protobuf.Struct`.

A view is packed for every action, and its bytes go into a position's stored check.
Measured on a board and on a hand of cards, `Struct.update` takes 1.6 times the CPU time.
"""

import math
import struct
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from google.protobuf.struct_pb2 import NULL_VALUE, Struct, Value

from thera_games.game import GameFault
from thera_games.packing import heads

_FIRST, _SECOND, _TEXT, _STRUCT, _LIST = map(heads, (1, 2, 3, 5, 6))
_NULL, _TRUE, _FALSE = (
    value.SerializeToString()
    for value in (Value(null_value=NULL_VALUE), Value(bool_value=True), Value(bool_value=False))
)
_NUMBER = struct.Struct("<cd").pack
_NUMBER_KEY = Value(number_value=1).SerializeToString()[:1]
_LARGEST_EXACT = 1 << 53
_DEEPEST = 24
"""Protobuf's parsers stop at 100 messages, and each level of a Struct is three."""


def pack_struct(fields: Mapping[str, Any], depth: int = 0) -> bytes:
    """Serialized, or `GameFault` if it is not JSON. The order of the keys makes no difference."""
    entries = []
    for name, value in fields.items():
        key, packed = _pack_key(name), _pack_value(value, depth)
        entries.append(key + _SECOND[len(packed)] + packed)
    return b"".join([_FIRST[len(entry)] + entry for entry in sorted(entries)])


def read_struct(message: Struct) -> dict[str, Any]:
    """With its keys in order, and whole numbers as `int`."""
    fields = message.fields
    return {name: _read_value(fields[name]) for name in sorted(fields)}


@lru_cache(maxsize=4096)
def _pack_key(name: object) -> bytes:
    if not isinstance(name, str):
        raise GameFault(f"The keys in a view are text, not {name!r}.")
    text = name.encode(errors="replace")
    return _FIRST[len(text)] + text


def _pack_value(value: Any, depth: int) -> bytes:
    if isinstance(value, str):
        text = value.encode(errors="replace")
        return _TEXT[len(text)] + text
    if value is None:
        return _NULL
    if isinstance(value, bool):
        return _TRUE if value else _FALSE
    if isinstance(value, int):
        if abs(value) > _LARGEST_EXACT:
            raise GameFault("A whole number in a view has at most 53 bits: give it as text.")
        return _NUMBER(_NUMBER_KEY, value)
    if isinstance(value, float) and math.isfinite(value):
        return _NUMBER(_NUMBER_KEY, value)
    if depth == _DEEPEST:
        raise GameFault(f"A view is nested at most {_DEEPEST} deep.")
    if isinstance(value, list | tuple):
        items = [_pack_value(item, depth + 1) for item in value]
        packed = b"".join([_FIRST[len(item)] + item for item in items])
        return _LIST[len(packed)] + packed
    if isinstance(value, dict):
        packed = pack_struct(value, depth + 1)
        return _STRUCT[len(packed)] + packed
    raise GameFault(f"A view holds only JSON values, and this {type(value).__name__} is not one.")


def _read_value(value: Value) -> Any:
    match value.WhichOneof("kind"):
        case "number_value":
            number = value.number_value
            return int(number) if number.is_integer() else number
        case "string_value":
            return value.string_value
        case "bool_value":
            return value.bool_value
        case "list_value":
            return [_read_value(item) for item in value.list_value.values]
        case "struct_value":
            return read_struct(value.struct_value)
    return None
