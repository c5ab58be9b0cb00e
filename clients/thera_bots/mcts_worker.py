"""The process in which the house `mcts` thinks about one added game: `python -m` this.

Standard input has a pickled `(number, match's id, view, deadline)` for each turn. The answer is a
line `NUMBER ACTION_ID` on standard output. Each turn has a thread of its own.
"""

import logging
import os
import pickle
import threading
import time
import traceback
from contextlib import suppress
from functools import lru_cache

from thera_bots.mcts import MctsBot
from thera_client.bot import LocalTurn
from thera_games.generic import GenericView
from thera_games.memory_limit import limit_memory

_MOST_BYTES = 2 << 30
_TREES_KEPT = 32


@lru_cache(maxsize=_TREES_KEPT)
def _bot_of(match_id: str) -> MctsBot:
    return MctsBot()


def _answer(answers: int, number: int, match_id: str, view: GenericView, deadline: float) -> None:
    try:
        turn = LocalTurn(view, view.legal, deadline - time.monotonic())
        os.write(answers, f"{number} {_bot_of(match_id).choose(turn).id}\n".encode())
    except BaseException:  # A thread that ended in silence would pass for one that hangs.
        traceback.print_exc()
        os._exit(1)


def main() -> None:
    logging.basicConfig(format="%(message)s")
    limit_memory(_MOST_BYTES)
    # A game's code must neither read the turns nor print among the answers.
    turns, answers = os.fdopen(os.dup(0), "rb"), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    with suppress(EOFError):
        while True:
            threading.Thread(target=_answer, args=(answers, *pickle.load(turns))).start()
    os._exit(0)


if __name__ == "__main__":
    main()
