import json

import pytest

from tests.games import vectors
from thera_games.records import Record, outcome_to_json


@pytest.mark.parametrize("name", vectors.ANSWERED)
def test_every_vector_agrees(name):
    for number, vector in enumerate(vectors.load(name), 1):
        state, expect = Record.from_json(json.dumps(vector)).replay(), vector["expect"]
        assert state.to_move == expect["to_move"], number
        assert sorted(map(str, state.legal_actions())) == sorted(expect["legal"]), number
        assert outcome_to_json(state.outcome) == expect["outcome"], number


def perft(state, depth):
    if depth == 1:
        return len(state.legal_ids())
    return sum(perft(state.play(action), depth - 1) for action in state.legal_actions())


@pytest.mark.parametrize(
    ("domes", "counts"),
    [("top-only", [68, 5_156, 350_208]), ("any-level", [136, 19_496, 2_367_528])],
)
def test_known_counts(domes, counts):
    start = "00000/00000/00000/00000/00000 c4,c2 b3,d3 0"
    fields = {"format": 1, "game": "santorini", "options": {"domes": domes}, "actions": []}
    state = Record.from_json(json.dumps(fields | {"start": start})).replay()
    assert [perft(state, depth) for depth in (1, 2, 3)] == counts


@pytest.mark.parametrize("depth", [1, 2, pytest.param(3, marks=pytest.mark.slow)])
def test_counts_of_another_engine(depth):
    for vector in vectors.load("santorini-outside"):
        state = Record.from_json(json.dumps(vector)).replay()
        assert perft(state, depth) == vector["perft"][depth - 1], vector["start"]
        wins = [action for action in state.legal_actions() if action.build is None]
        assert len(wins) == vector["wins"], vector["start"]
