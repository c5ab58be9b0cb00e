"""`python -m bench.analyse GAME`: how often `thera analyse` names a losing action that was planted.

The game's strongest bot plays itself, in a game for two without chance or secrets. From a random
turn on, a seat that is not behind looks for an action that is proved to lose, though not to the
very next action. It plays that, and the bots play on to the end.

So the figure is for mistakes that a short search can prove.
"""

import argparse
import json
import random
import subprocess
import sys
from collections.abc import Iterator
from itertools import count, islice
from typing import cast

from bench.mcts import with_interval
from thera_bot_host.loading.registry import load_bot, strongest_bot
from thera_bots.analysis import Analysis
from thera_bots.review import Judge
from thera_client.bot import LocalTurn
from thera_games.game import Action, Game, State
from thera_games.records import Record
from thera_games.registry import find_game

_CANDIDATES = 4
"""The actions that are tried at each turn."""


def think(state: State, seconds: float) -> Analysis:
    view = state.view(state.to_move)
    bot = cast("Judge", load_bot(strongest_bot(view.rules.game)))
    return bot().analyse(LocalTurn(view, state.legal_actions(), seconds))


def losing_action(state: State, seconds: float) -> Action | None:
    legal = list(state.legal_actions())
    for action in random.sample(legal, min(_CANDIDATES, len(legal))):
        after = state.play(action)
        if after.to_move not in (None, state.to_move) and (think(after, seconds).wins_in or 0) > 1:
            return action
    return None


def spoiled_matches(game: Game, seconds: float) -> Iterator[tuple[Record, int]]:
    """Each with the place of its losing action."""
    rules = game.rules()
    for number in count():
        random.seed(number)
        deal, earliest = game.deal(rules, random.Random(number)), random.randrange(6, 30)
        state, actions, planted = game.start(rules, deal), list[str](), None
        while state.outcome is None:
            found, losing = think(state, seconds), None
            if planted is None and len(actions) >= earliest and found.value >= 0:
                losing = losing_action(state, seconds)
                planted = len(actions) if losing else None
            actions.append(game.notate(state, action := losing or found.action))
            state = state.play(action)
        if planted is not None:
            yield Record(rules, deal, tuple(actions)), planted


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.analyse", description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--matches", type=int, default=240)
    parser.add_argument("--play", type=float, default=0.005, metavar="SECONDS")
    parser.add_argument("--think", default="0.02", metavar="SECONDS")
    arguments = parser.parse_args()
    game = find_game(arguments.game)
    matches = list(islice(spoiled_matches(game, arguments.play), arguments.matches))
    # In another process, so that the engine remembers nothing of having played them.
    command = [sys.executable, "-m", "thera_cli", "analyse", "-", "--json", "--think"]
    records = "\n".join(record.to_json() for record, _ in matches)
    output = subprocess.check_output([*command, arguments.think], input=records, text=True)
    named = [json.loads(line)["lost_at"] for line in output.splitlines()]
    for words, most in (("Named", None), ("Named first", 1)):
        hits = [float(at in each[:most]) for (_, at), each in zip(matches, named, strict=True)]
        print(f"{words} in {sum(hits):.0f} of {len(hits)}: {with_interval(hits)}")


if __name__ == "__main__":
    main()
