"""A view as arrays. The environment and the live bot share this, so a policy sees the same."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from thera_games.game import View
from thera_games.memo import Memo
from thera_games.parts import find_part
from thera_games.registry import find_game

Observation: TypeAlias = dict[str, NDArray[Any]]

_ENCODERS: Memo[str, Any] = Memo(lambda game: find_part("thera_bots.rl.{}", game).encode)


def observe(view: View, legal_ids: Sequence[int]) -> Observation:
    """`observation` is from `encode` in this package's module for the game: floats from 0 to 1."""
    game = find_game(view.rules.game)
    mask = bytearray(len(game.actions))
    for action_id in legal_ids:
        mask[action_id] = 1
    return {"observation": _ENCODERS[game.name](view), "action_mask": np.frombuffer(mask, np.int8)}
