"""`python -m thera_games.versions NAME...` prints `version NAME NUMBER` for each installed game.

A program that must outlive a game's import asks this one, which limits its own time.
"""

import faulthandler
import sys

from thera_games.registry import GAMES, IMPORT_SECONDS

if __name__ == "__main__":
    for name in sys.argv[1:]:
        faulthandler.dump_traceback_later(IMPORT_SECONDS, exit=True)
        if game := GAMES.get(name):
            print("\nversion", name, game.version, flush=True)
