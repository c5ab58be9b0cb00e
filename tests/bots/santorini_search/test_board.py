"""The compiled move generator against the rules, the vectors and the known counts."""

import json
import random

import numba
import numpy as np
import pytest

from tests.games.vectors import load
from thera_bots.santorini_search import board
from thera_bots.santorini_search.board import action_of, position_of
from thera_bots.santorini_search.intrinsics import recurse
from thera_games.records import Record
from thera_games.santorini import Santorini

START = "00000/00000/00000/00000/00000 c4,c2 b3,d3 0"
COUNTS = {
    "top-only": [68, 5_156, 350_208, 24_545_388, 1_578_268_436],
    "any-level": [136, 19_496, 2_367_528],
}


@numba.njit(_nrt=False)
def _perft(p, depth, moves):
    total = board.legal_moves(p, moves[depth])
    if depth == 1:
        return total
    sequences = 0
    for move in moves[depth, :total]:
        if board.site_of(move) != board.target_of(move):
            sequences += recurse(board.play(p, move), depth - 1, moves)
    return sequences


def perft(state, depth):
    moves = np.zeros((depth + 1, board.MAX_MOVES), np.int64)
    return _perft(position_of(state.view(None)), depth, moves)


def legal_moves(state):
    moves = np.zeros(board.MAX_MOVES, np.int64)
    return moves[: board.legal_moves(position_of(state.view(None)), moves)].tolist()


def start(domes):
    game = Santorini()
    return game.start(game.rules(2, {"domes": domes}), {"start": START})


@pytest.mark.parametrize("name", ["santorini", "santorini-reported"])
def test_moves_are_those_of_the_rules_at_every_turn_of_the_vectors(name):
    compared = 0
    for vector in load(name):
        if "error" in vector["expect"]:
            continue
        for state in Record.from_json(json.dumps(vector)).states():
            if state.to_move is not None and not state.placing:
                ids = [action_of(move).id for move in legal_moves(state)]
                assert sorted(ids) == sorted(state.legal_ids())
                compared += 1
    assert compared


def test_counts_are_those_of_an_outside_engine():
    vectors = load("santorini-outside")
    assert len(vectors) == 400
    for vector in vectors:
        state = Record.from_json(json.dumps(vector)).replay()
        if state.to_move is None:
            assert not any(vector["perft"])
            continue
        assert [perft(state, depth) for depth in (1, 2, 3)] == vector["perft"]
        assert sum(action_of(move).build is None for move in legal_moves(state)) == vector["wins"]


@pytest.mark.parametrize("domes", COUNTS)
def test_known_counts(domes):
    counts = COUNTS[domes][:4]
    assert [perft(start(domes), depth + 1) for depth in range(len(counts))] == counts


@pytest.mark.slow
def test_known_count_at_depth_5():
    assert perft(start("top-only"), 5) == COUNTS["top-only"][4]


@pytest.mark.parametrize("domes", COUNTS)
@pytest.mark.parametrize("supply", ["unlimited", "box"])
def test_a_move_leads_where_the_rules_lead(domes, supply):
    game, rng = Santorini(), random.Random(1)
    rules = game.rules(2, {"domes": domes, "supply": supply})
    ran_out = False
    for _ in range(20):
        state = game.start(rules, game.opening(rules, rng))
        while builds := [move for move in legal_moves(state) if action_of(move).build is not None]:
            move = rng.choice(builds)
            expected = board.play(position_of(state.view(None)), move)
            state = state.play(action_of(move))
            if state.to_move is None:
                break
            assert position_of(state.view(None)) == expected
            ran_out |= 0 in state.view(None).pieces_left
    assert ran_out == (supply == "box")
