"""Protobuf's encoding, for the few messages that are built for every action.

Serialized fields make a message when they are joined, in any order. So pieces that recur are kept
serialized, and only their lengths and a few numbers are encoded here. Not every library merges two
copies of a nested message, so each field that is not repeated must be in one piece only.
Measured on Santorini's view and legal ids, protobuf's messages take 2.3 times the CPU time.
"""

from collections.abc import Iterable

from thera_games.memo import Memo

_VARINT, _DELIMITED = 0, 2
_TWO_BYTES = 1 << 14

_SHORT = [b"%c" % n if n < 128 else b"%c%c" % (n & 127 | 128, n >> 7) for n in range(_TWO_BYTES)]
_FIRST_TWO = Memo[int, bytes](lambda n: b"%c%c" % (n & 127 | 128, n >> 7 | 128))


def varint(number: int) -> bytes:
    """Of a number that is not negative."""
    if number < _TWO_BYTES:
        return _SHORT[number]
    rest = number >> 14
    return _FIRST_TWO[number % _TWO_BYTES] + (_SHORT[rest] if rest < _TWO_BYTES else varint(rest))


def varints(numbers: Iterable[int]) -> bytes:
    return b"".join([_SHORT[n] if n < _TWO_BYTES else varint(n) for n in numbers])


def number_key(field: int) -> bytes:
    """What goes before the `varint` of a field."""
    return varint(field << 3 | _VARINT)


def heads(field: int) -> Memo[int, bytes]:
    """What goes before a field's message, text or packed numbers, by their size."""
    return Memo(lambda size: varint(field << 3 | _DELIMITED) + varint(size))
