"""A view as arrays. The environment and the live bot share this, so a policy sees the same."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from thera_games.game import State, View
from thera_games.memo import Memo
from thera_games.parts import find_part
from thera_games.registry import find_game

Observation: TypeAlias = dict[str, NDArray[Any]]

_FLAG = np.dtype(np.int8)
_PARTS: Memo[str, Any] = Memo(lambda game: find_part("thera_bots.rl.{}", game))


def observe(view: View, legal_ids: Sequence[int]) -> Observation:
    """`observation` is from `encode` in this package's module for the game: floats from 0 to 1."""
    game = find_game(view.rules.game)
    observation = _PARTS[game.name].encode(view)  # It refuses a server's view of another version.
    mask = bytearray(len(game.actions))
    for action_id in legal_ids:
        mask[action_id] = 1
    return {"observation": observation, "action_mask": np.frombuffer(mask, _FLAG)}


def observe_seat(state: State, seat: int) -> Observation:
    """The same from a state. The game's module may have a quicker way to the mask."""
    view = state.view(seat)
    if seat != state.to_move:
        return observe(view, ())
    part = _PARTS[view.rules.game]
    if not hasattr(part, "legal_mask"):
        return observe(view, state.legal_ids())
    return {"observation": part.encode(view), "action_mask": part.legal_mask(state)}
