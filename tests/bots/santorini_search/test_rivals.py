"""Telling hasty rivals from careful ones, by the views of successive turns alone."""

import random
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from tests.bots.playing import choice
from tests.bots.santorini_search.test_analyse import DOMES, PLENTY, think
from tests.bots.santorini_search.test_multiplayer import opening
from thera_bots.greedy import GreedyBot
from thera_bots.santorini_search import analyse, engine, rivals, workspace


def greedy(state):
    return choice(GreedyBot, state)


def careful(state):
    return think(state, 4).action


@pytest.fixture(autouse=True)
def _untimed(monkeypatch):
    """A small tree ends each search, so that no result depends on the clock."""
    monkeypatch.setattr(engine, "_TREE_SIZE", 36_000)
    random.seed(0)


def one_round(state, players):
    for player in (lambda state: think(state).action, *players):
        state = state.play(player(state))
    return state


def hasty(state):
    scores = rivals.judge(workspace.allocate(workspace.FIELDS), state.view(state.to_move))
    return [side for side, score in enumerate(scores) if score >= rivals.HASTY]


@pytest.mark.parametrize("domes", DOMES)
def test_matches_played_at_once_each_have_their_own_hasty_seats(domes):
    first = second = opening(4, domes=domes)
    for _ in range(4):
        first = one_round(first, [greedy, careful, greedy])
        second = one_round(second, [careful, greedy, careful])
    assert (hasty(first), hasty(second)) == ([1, 3], [2])


def test_a_rival_is_judged_anew_when_its_play_changes():
    state = one_round(opening(3), [greedy, greedy])
    assert hasty(state) == []
    state = one_round(state, [greedy, greedy])
    assert hasty(state) == [1, 2]
    state = one_round(state, [greedy, lambda state: random.choice(state.legal_actions())])
    assert hasty(state) == [1]


def test_a_position_that_does_not_follow_is_judged_afresh():
    state = opening(4)
    for _ in range(3):
        state = one_round(state, [greedy] * 3)
    assert hasty(state) == [1, 2, 3]
    assert hasty(state.withdraw(2, "resign")) == []
    assert hasty(state._replace(buildings=state.buildings.with_block(0))) == []


def test_a_search_with_a_depth_takes_no_account_of_earlier_turns():
    state = opening(3)
    for _ in range(3):
        state = one_round(state, [greedy, greedy])
    assert hasty(state) == [1, 2]
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        view, rng = state.view(state.to_move), random.Random(0)
        uninformed = process.submit(analyse, view, PLENTY, max_depth=5, rng=rng).result()
    assert think(state, 5) == uninformed


def test_wins_nearly_every_match_among_three_greedy_bots():
    won = 0
    for seed in range(24):
        state, seat = opening(4, seed), seed % 4
        while state.to_move is not None:
            state = state.play(think(state).action if state.to_move == seat else greedy(state))
        won += state.outcome.ranks[seat] == 1
    assert won >= 20
