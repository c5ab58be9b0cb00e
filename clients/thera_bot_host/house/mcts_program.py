"""The process in which the house `mcts` thinks about one added game: `python -m` this.

It reads a line for each turn: `(match's id, view, budget)`, pickled and in base 64. It answers with
a line that has an action's id.
"""

import base64
import logging
import os
import pickle
from functools import lru_cache

from thera_bot_host.processes import reserve_standard_output
from thera_bots.mcts import MctsBot
from thera_client.bot import LocalTurn
from thera_games.memory_limit import limit_memory

_MOST_BYTES = 2 << 30
_TREES_KEPT = 32


@lru_cache(maxsize=_TREES_KEPT)
def _bot_of(match_id: str) -> MctsBot:
    return MctsBot()


def main() -> None:
    logging.basicConfig(format="%(message)s")
    limit_memory(_MOST_BYTES)
    # A game's code must neither read the turns nor print among the answers.
    turns, answers = os.fdopen(os.dup(0), "rb"), reserve_standard_output()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for line in turns:
        match_id, view, budget = pickle.loads(base64.b64decode(line))
        action = _bot_of(match_id).choose(LocalTurn(view, view.legal, budget))
        os.write(answers, f"{action.id}\n".encode())


if __name__ == "__main__":
    main()
