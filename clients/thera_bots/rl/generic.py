"""Any other game's view as a flat array: the game's own `features`, or else its data, hashed."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thera_games.generic import GenericView
from thera_games.generic.agreement import warn_of_other_code
from thera_games.generic.installed import installed_game

SIZE = 2048


def encode(view: GenericView) -> NDArray[np.float32]:
    game = installed_game(view.rules)
    warn_of_other_code(game, view.rules)
    if (features := game.features(view)) is not None:
        return np.asarray(features, dtype=np.float32)
    bits = np.zeros(SIZE, dtype=np.float32)
    facts = _facts("", {"seat": view.seat, "to_move": view.to_move, "data": view.data})
    bits[[zlib.crc32(fact.encode(errors="replace")) % SIZE for fact in facts]] = 1
    return bits


def _facts(path: str, value: Any) -> Iterator[str]:
    """Each number, flag and character with its place, as in `/data/columns/3/0=x`."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _facts(f"{path}/{name}", item)
    elif isinstance(value, list):
        for place, item in enumerate(value):
            yield from _facts(f"{path}/{place}", item)
    elif isinstance(value, str):
        yield from (f"{path}/{place}={character}" for place, character in enumerate(value))
    else:
        yield f"{path}={value}"
