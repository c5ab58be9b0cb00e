"""The peers play the same game as Thera."""

import json
import subprocess
from pathlib import Path
from random import Random

import pytest

from tests.rig import require_tool
from thera_games.registry import find_game

GAME = find_game("santorini")


def random_game(rng):
    """Its ids and states. In some the players avoid domes, so that they get to climb."""
    rules = GAME.rules()
    ids, states = [], [GAME.start(rules, GAME.deal(rules, rng))]
    climbing = rng.random() < 0.5
    while legal := states[-1].legal_actions():
        liked = [action for action in legal if not (climbing and "^" in str(action))]
        action = rng.choice(liked or legal)
        ids.append(action.id)
        states.append(states[-1].play(action))
    return ids, states


def describe(state):
    legal = sorted(state.legal_ids())
    winner = state.outcome and state.outcome.ranks.index(1)
    return {"offered": legal, "accepted": legal, "to_move": state.to_move, "winner": winner}


@pytest.mark.slow
def test_javascript_rules_agree_with_theras_on_every_action_of_every_state():
    games = [random_game(Random(seed)) for seed in range(60)]
    assert {states[-1].outcome.reason for _, states in games} == {"climb", "blocked"}

    replayed = subprocess.check_output(
        [require_tool("node"), Path(__file__).with_name("replay_santorini.mjs")],
        input=json.dumps([ids for ids, _ in games]),
        text=True,
    )

    for (ids, states), theirs in zip(games, json.loads(replayed), strict=True):
        assert theirs == [describe(state) for state in states], ids
