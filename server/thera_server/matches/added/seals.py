"""A seal: the end of an added game's match, stored so that it is shown without the game.

It is a series of parts, each after its size in four bytes: a `thera.v1.Outcome`, the last action's
fields, the bits of those from whom that is secret, and each viewer's picture and view. A match
from a store of format 1 may have only the outcome.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from thera.v1 import game_pb2
from thera_games import wire
from thera_games.game import Outcome
from thera_server.games.messages import SIZE, Scene


class Seal(NamedTuple):
    outcome: Outcome
    scene: Scene | None
    pictures: Sequence[bytes]
    """`Update.picture` for each viewer."""


def pack_seal(outcome: bytes, scene: Scene | None = None, pictures: Sequence[bytes] = ()) -> bytes:
    parts = [outcome]
    if scene:
        parts += scene.action, scene.hidden.to_bytes(2)
        for viewer, picture in enumerate(pictures):
            parts += picture, scene.views[viewer] if viewer < len(scene.views) else b""
    return b"".join(SIZE.pack(len(part)) + part for part in parts)


def read_seal(data: bytes) -> Seal:
    packed, *rest = _parts(data)
    outcome = wire.outcome_from_proto(game_pb2.Outcome.FromString(packed))
    if not rest:
        return Seal(outcome, None, ())
    action, hidden, *seen = rest
    scene = Scene(action, int.from_bytes(hidden), list(filter(None, seen[1::2])), b"")
    return Seal(outcome, scene, seen[::2])


def _parts(data: bytes) -> Iterator[bytes]:
    at = 0
    while at < len(data):
        start = at + SIZE.size
        at = start + SIZE.unpack_from(data, at)[0]
        yield data[start:at]
