"""`python -m bench.mcts GAME`: the bot `mcts` against `random` or, in its games, OpenSpiel's bot.

Both sides think by the process's CPU time, so a busy machine changes no result.

OpenSpiel's MCTSBot has its solver, an exploration constant of 2 and one random rollout. First
install the games: `pip install ./games/examples ./games/openspiel`.
"""

import argparse
import random
import time
from collections import Counter
from contextlib import suppress
from typing import Any

from thera_bots.analysis import shares_of
from thera_bots.mcts import MctsBot
from thera_client.bot import LocalTurn
from thera_contests.statistics import estimate, score_of
from thera_games.game import Action, Game, State
from thera_games.registry import find_game


def openspiel_action(game: Game, state: Any, seconds: float) -> Action:
    """OpenSpiel's Python `MCTSBot` until its time is up. It has no bridge to slow it."""
    import numpy as np
    from open_spiel.python.algorithms import mcts  # type: ignore[import-untyped]

    deadline = time.monotonic() + seconds
    roots: list[Any] = []
    rng = np.random.RandomState(random.getrandbits(32))
    bot = mcts.MCTSBot(
        state.position.get_game(), 2, 10**9, mcts.RandomRolloutEvaluator(1, rng), random_state=rng
    )
    descend = bot._apply_tree_policy

    def descend_in_time(root: Any, position: Any) -> Any:
        roots[:] = [root]
        if root.children and time.monotonic() > deadline:
            raise TimeoutError
        return descend(root, position)

    bot._apply_tree_policy = descend_in_time
    with suppress(TimeoutError):
        bot.mcts_search(state.position)
    return game.action(roots[0].best_child().action)


def score(game: Game, number: int, seconds: float) -> float:
    """That of `mcts` in one match. Each deal is played from both seats."""
    random.seed(number)
    rules, seat, bot = game.rules(), number % 2, MctsBot()
    state: State = game.start(rules, game.deal(rules, random.Random(number // 2)))
    while state.outcome is None:
        legal = state.legal_actions()
        if state.to_move == seat:
            action = bot.choose(LocalTurn(state.view(seat), legal, seconds))
        elif game.name.startswith("openspiel_") and len(legal) > 1:
            action = openspiel_action(game, state, seconds)
        else:
            action = random.choice(legal)
        state = state.play(action)
    return shares_of(state.outcome, game.teams(rules))[seat]


def with_interval(scores: list[float]) -> str:
    """Their mean, and its 95% interval."""
    found = estimate(Counter(scores))
    assert found
    return f"{score_of(found.elo):.1%} ({score_of(found.low):.1%} to {score_of(found.high):.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.mcts", description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--matches", type=int, default=240)
    parser.add_argument("--think", type=float, default=0.1, metavar="SECONDS")
    arguments = parser.parse_args()
    time.monotonic = time.process_time
    game = find_game(arguments.game)
    scores = [score(game, number, arguments.think) for number in range(arguments.matches)]
    won, drawn, lost = (scores.count(each) for each in (1, 0.5, 0))
    print(f"Won {won}, drew {drawn}, lost {lost}: {with_interval(scores)}")


if __name__ == "__main__":
    main()
