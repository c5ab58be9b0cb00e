"""The search as a bot meets it. Forced results are checked by brute force on the rules."""

import itertools
import math
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from thera_bots.santorini_search import analyse, warm_up
from thera_games.game import GameError
from thera_games.santorini import Santorini

GAME = Santorini()
DOMES = ["any-level", "top-only"]
PLENTY = 200


@pytest.fixture(scope="module", autouse=True)
def _compiled():
    warm_up()


def start(position=None, seats=2, **options):
    return GAME.start(GAME.rules(seats, options), {"start": position} if position else {})


def think(state, depth=None, seconds=PLENTY, seed=0):
    return analyse(state.view(state.to_move), seconds, max_depth=depth, rng=random.Random(seed))


def wins(state, seat, plies):
    """Whether the seat wins within so many plies, whatever the others do."""
    if state.outcome:
        return state.outcome.ranks[seat] == 1
    if plies == 0:
        return False
    results = (wins(state.play(action), seat, plies - 1) for action in state.legal_actions())
    return any(results) if state.to_move == seat else all(results)


def turns(state, depth, seed):
    """Each state of a match of the search against itself, with its analysis."""
    while state.to_move is not None:
        analysis = think(state, depth, seed=seed)
        yield state, analysis
        state = state.play(analysis.action)


@pytest.mark.parametrize("domes", DOMES)
@pytest.mark.parametrize("supply", ["unlimited", "box"])
@pytest.mark.parametrize(("seats", "teams"), [(2, False), (3, False), (4, False), (4, True)])
def test_every_expected_line_is_legal(domes, supply, seats, teams):
    first = start(seats=seats, domes=domes, supply=supply, teams=teams)
    for state, analysis in turns(first, 3, seed=seats):
        assert analysis.line[0] == analysis.action
        assert -1 <= analysis.value <= 1
        for action in analysis.line:
            state = state.play(action)


@pytest.mark.parametrize("seats", [3, 4])
def test_plays_on_whenever_others_resign(seats):
    for resigns_at, leaver in itertools.product(range(2 * seats + 1), range(seats)):
        state = start(seats=seats)
        for turn in range(2 * seats + 2):
            if turn == resigns_at:
                state = state.withdraw(leaver, "resign")
            if turn == resigns_at + 1 and seats == 4:
                state = state.withdraw((leaver + 2) % 4, "resign")
            state = state.play(think(state, seconds=0).action)
        assert not state.placing


@pytest.mark.parametrize("domes", DOMES)
def test_a_forced_result_comes_true(domes):
    for seed in range(6):
        match = list(turns(start(domes=domes), 6, seed))
        last, analysis = match[-1]
        ranks = last.play(analysis.action).outcome.ranks
        claims = [(state, analysis) for state, analysis in match if analysis.wins_in]
        assert claims
        for state, analysis in claims:
            assert (ranks[state.to_move] == 1) == (analysis.wins_in > 0)
            assert analysis.value == math.copysign(1, analysis.wins_in)
            if analysis.wins_in in (1, 3):
                assert wins(state.play(analysis.action), state.to_move, analysis.wins_in - 1)


@pytest.mark.parametrize("seats", [2, 3, 4])
@pytest.mark.parametrize("seconds", [-1, 0, math.inf])
def test_takes_a_win_and_blocks_a_loss_with_any_time(seats, seconds):
    others = " a5,b5 d5,e5"[: 6 * (seats - 2)]
    board = "00000/00000/00000/02300/00000 b2,a1 d3,e1" + others
    win = think(start(f"{board} 0", seats), 2, seconds)
    assert (str(win.action), win.wins_in, win.value) == ("b2-c2#", 1, 1)
    board = "00000/00000/00000/02300/00000 d3,e1 b2,a1" + others
    assert str(think(start(f"{board} 0", seats), 2, seconds).action).endswith("^c2")


def test_stops_one_threat_of_two():
    analysis = think(start("00000/00000/00000/32300/00000 d3,e1 b2,a1 0"))
    assert (analysis.wins_in, analysis.value) == (-2, -1)
    assert str(analysis.action).endswith("^c2")


def test_knows_that_a_threat_cannot_be_stopped_once_the_domes_run_out():
    position = "xxxxx/xxxxx/xxxxx/023xx/x0000 d1,e1 b2,a2 0"
    assert think(start(position, supply="box")).wins_in == -2
    assert think(start(position), 1).wins_in != -2


def test_wins_by_leaving_no_move():
    state = start("00000/00000/00000/xxx00/00000 d1,e5 a1,b1 0")
    analysis = think(state)
    assert analysis.wins_in == 1
    assert state.play(analysis.action).outcome.reason == "blocked"


@pytest.mark.parametrize("seats", [2, 4])
def test_the_clock_ends_a_search_that_would_go_on_for_ever(seats):
    rules = GAME.rules(seats)
    state = GAME.start(rules, GAME.opening(rules, random.Random(0)))
    hurried = think(state, seconds=0)
    assert hurried.nodes <= 64 + len(state.legal_ids()) * 2
    assert hurried.action in state.legal_actions()
    assert think(state, seconds=0.02).action in state.legal_actions()


def test_threads_do_not_disturb_each_other():
    states = [state for state, _ in turns(start(), 1, seed=0)][4:20]
    alone = [think(state, 6) for state in states]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(lambda state: think(state, 6), states)) == alone


@pytest.mark.parametrize("domes", DOMES)
def test_a_shallow_search_varies_its_matches_and_loses_to_a_deep_one(domes):
    records, deep_wins = set(), 0
    for seed in range(12):
        state, deep, actions = start(domes=domes), seed % 2, []
        while state.to_move is not None:
            actions.append(think(state, 6 if state.to_move == deep else 1, seed=seed).action)
            state = state.play(actions[-1])
        records.add(tuple(actions))
        deep_wins += state.outcome.ranks[deep] == 1
    assert len(records) >= 10
    assert deep_wins >= 9


def test_refuses_what_it_cannot_analyse():
    with pytest.raises(GameError, match="over"):
        analyse(start().withdraw(0, "resign").view(0), 1)
    with pytest.raises(ValueError, match="at least 1"):
        think(start(), 0)
    with pytest.raises(ValueError, match="not a number"):
        think(start(), seconds=math.nan)
