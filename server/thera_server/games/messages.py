"""What a node and a game's process say to each other.

A message is its size in four bytes, and then a list in `marshal`'s form. That has only built-in
types, so reading one imports nothing. The node sends jobs: each is the name of a function in
`child/jobs.py`, a game's name, and the other arguments. The process answers each in turn, with
`(None, result)` or with `(the name of an error, (its message, its traceback))`.
"""

import marshal
import struct
from typing import Any, NamedTuple, TypeAlias

from thera.v1.match_pb2 import EVENT_KIND_RESIGNED, EVENT_KIND_TIMED_OUT, Update
from thera.v1.picture_pb2 import Picture
from thera_games.game import BadRules, Deal, GameError, IllegalAction, OptionValue, UnreadableAction

SIZE = struct.Struct(">I")
PROGRESS = struct.Struct("=QQ")
"""The jobs that the process has begun, and the actions that it has begun within them.

These are the first bytes of a file that both sides map. If the process dies, the traceback follows.
"""
LONGEST_TRACEBACK = 8000

NO_PICTURE = Update(
    picture=Picture(text="The game failed to draw this position.")
).SerializeToString()

WITHDRAWALS: dict[int, str] = {EVENT_KIND_RESIGNED: "resign", EVENT_KIND_TIMED_OUT: "timeout"}
"""The reason that the rules are given for each kind of event by which a seat leaves the game."""

Move: TypeAlias = tuple[int, int, int, int]
"""An event's kind, seat and action id, and the check of the position that it led to."""
Origin: TypeAlias = tuple[int, str, int, tuple[tuple[str, OptionValue], ...], Deal]
"""The game's version, its digest or "" for any, and a match's seats, options and deal."""
Place: TypeAlias = tuple[str, int, tuple[Move, ...], Origin | None]
"""A position: the match's id, its number of moves, and the last of them. The start counts as one.

With the origin come all the moves, so that the process can reach the position from nothing.
"""


class Scene(NamedTuple):
    """What receivers are told of a position, as serialized fields. Spectators are viewer 0."""

    action: bytes
    """The fields of the `Event` that led to it, if that was an action."""
    hidden: int
    """A bit for each viewer from whom that action is secret."""
    views: list[bytes]
    """`Update.view` for each viewer, or one for all."""
    legal: bytes
    """The ids and notations of `LegalActions`."""


class RulesChanged(GameError):
    """The game that is installed is not the one that a match began with."""


class PlaceUnknown(GameError):
    """The process does not hold that position, and needs the whole match."""


ERRORS = {
    kind.__name__: kind
    for kind in (BadRules, IllegalAction, UnreadableAction, RulesChanged, PlaceUnknown)
}
"""All others are the game's faults."""


def pack_message(items: list[Any]) -> bytes:
    packed = marshal.dumps(items)
    return SIZE.pack(len(packed)) + packed
