"""The conformance kit: it plays a game at random, and finds what authors get wrong.

`thera check-game` runs it. In a test, write `assert check_game(MyGame()) == []`.
"""

from contextlib import suppress

from thera_games.game import BadRules, Game
from thera_games.kit.children import GAME_SECONDS, check_in_children
from thera_games.kit.trials import Problem, find_problems

__all__ = ["Problem", "check_game"]


def check_game(game: Game, matches: int = 20, seed: int = 0) -> list[Problem]:
    """The first problem of each kind in so many random matches, and at least one a rule set.

    If another process can import the game's class, child processes play it first.
    """
    kind, apart = type(game), []
    if game.is_generic and kind.__module__ != "__main__" and "<" not in kind.__qualname__:
        with suppress(BadRules):  # A child could not import it.
            target = f"{kind.__module__}:{kind.__qualname__}"
            apart = check_in_children(target, matches, seed, GAME_SECONDS)
    if any(problem.kind in ("hang", "crash") for problem in apart):
        return apart
    # Only this process has the very object, with whatever a test has set on it.
    here = find_problems(game, matches, seed)
    return here + [problem for problem in apart if problem.kind == "process" or not here]
