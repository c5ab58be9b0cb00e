"""A hint for a server, which runs `python -m thera_bot_host.house.hint`.

It reads a record from standard input, and prints the id and notation of the action that the game's
strongest bot would take next. Until the search has been compiled, that bot is `mcts`.
"""

import os
import sys
from collections import deque

from thera_bot_host.loading.registry import strongest_bot
from thera_bot_host.offline import Adviser
from thera_bot_host.processes import reserve_standard_output
from thera_bots import search
from thera_games.records import Moment, Record

_SECONDS = 0.5


def main() -> None:
    output = reserve_standard_output()
    record = Record.from_json(sys.stdin.buffer.read().decode())
    (state,) = deque(record.states(), maxlen=1)
    bot = strongest_bot(record.rules.game)
    if bot == "search" and not search.is_compiled():
        bot = "mcts"
    with Adviser(bot, _SECONDS) as adviser:
        advice = adviser.on(Moment(record, len(record.actions), state), 0)
    if "error" in advice:
        sys.exit(advice["error"])
    os.write(output, f"{advice['id']} {advice['action']}\n".encode())


if __name__ == "__main__":
    main()
