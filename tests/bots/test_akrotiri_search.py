from random import Random

import numba
import numpy as np
import pytest

from tests.bots.playing import share_won
from tests.games.playing import RULE_SETS, after, label, random_match
from tests.games.test_akrotiri import akrotiri, holding, ready_to_score
from thera_bots.akrotiri_search import analyse, compiled_rules, layout
from thera_bots.akrotiri_search.rollout_policy import load_weights
from thera_bots.akrotiri_search.tune.__main__ import head_to_head, starting_positions, tune
from thera_bots.search import SearchBot
from thera_games.akrotiri import Akrotiri
from thera_games.akrotiri.actions import Swap
from thera_games.akrotiri.pieces import GOALS, TILE_NAMED, TILES
from thera_games.akrotiri.rules import Player
from thera_games.game import GameError

AKROTIRI = [rules for rules in RULE_SETS if rules.game == "akrotiri"]
play, fitting_rotation, progress = (
    compiled_rules.play,
    compiled_rules.fitting_rotation,
    compiled_rules.progress,
)


def best(state, seed=0):
    """With a depth, the search takes a fixed number of samples, so the answer is repeatable."""
    return analyse(state.view(state.to_move), 1000, max_depth=6, rng=Random(seed))


def as_record(positions):
    return positions.view(np.recarray)[0]


def check_agreement(position, state):
    assert [compiled_rules.score(position, seat) for seat in (0, 1)] == [
        p.score for p in state.players
    ]
    assert list(position.explorer) == [player.explorer for player in state.players]
    assert (position.phase == layout.OVER) == (state.outcome is not None)
    assert position.supply_size == len(state.supply)
    if state.outcome:
        return
    assert position.seat == state.to_move
    assert [goal for goal in position.row if goal != layout.NONE] == [
        goal.number for goal in state.row
    ]
    for seat, hand in enumerate(state.hands):
        assert sorted(position.hand[seat, : position.hand_size[seat]]) == sorted(
            g.number for g in hand
        )
    if state.drawn:
        coast = position.coast[: position.coast_size].tolist()
        fits = {s for s in coast if fitting_rotation(position, position.drawn, s) != layout.NONE}
        assert fits == {a.square for a in state.legal_actions() if not isinstance(a, Swap)}


@numba.njit
def play_compiled(positions, action_id):
    play(positions[0], action_id)


@pytest.mark.parametrize("rules", AKROTIRI, ids=label)
def test_the_compiled_rules_agree_with_the_rules(rules):
    for seed in range(3):
        record, states = random_match(rules, seed)
        positions = compiled_rules.position_of(states[0])
        for text, before, state in zip(record.actions, states, states[1:], strict=False):
            play_compiled(positions, before.view(before.to_move).parse(text).id)
            check_agreement(as_record(positions), state)
        for goal in GOALS:
            for laid in state.island.tiles:
                temple = laid.tile.number
                met = temple in layout.GOAL_TEMPLES[goal.number] and (
                    progress(as_record(positions), goal.number, temple) == layout.MET
                )
                assert met == state.island.meets(goal, laid.square)


@pytest.mark.parametrize("rules", AKROTIRI, ids=label)
def test_with_no_time_it_still_gives_a_legal_line(rules):
    for state in random_match(rules, 0)[1][:-1:4]:
        analysis = analyse(state.view(state.to_move), 0, rng=Random(0))
        assert analysis.line[0] == analysis.action
        assert -1 <= analysis.value <= 1
        assert after(state, *map(str, analysis.line)) != state


def test_it_ends_the_match_only_when_that_wins():
    state = ready_to_score(goals_to_end=1)
    assert (str(best(state).action), best(state).wins_in) == ("stay+red-farm-corner", 1)
    behind = state._replace(players=(state.players[0], Player(fish=4, score=4)))
    assert behind.play(best(behind).action).outcome is None


def test_it_takes_a_card_from_the_row_that_it_can_score():
    state = after(ready_to_score(goals_to_end=1), "stay")
    (met, other), (unmet, *row) = state.hands[0], state.row
    state = state._replace(hands=((unmet, other), state.hands[1]), row=(met, *row), to_move=0)
    assert str(best(state).action) == "card:red-farm-corner"


def test_it_swaps_when_only_the_other_tile_can_win():
    state = akrotiri(
        "tile",
        "f5/0",
        "stay",
        "card",
        "tile",
        tiles=["farm-fish-wetland", "mountain-mountain-mountain"],
    )
    last = TILE_NAMED["farm-farm-farm"]
    seen = {last, state.drawn, *(laid.tile for laid in state.island.tiles)}
    state = state._replace(supply=(last,), discarded=tuple(t for t in TILES if t not in seen))
    state = holding(state, gold=2, score=2)
    state = state._replace(players=(state.players[0], state.players[1]._replace(gold=3, score=3)))
    assert str(best(state).action) == "swap:gold,gold"


def test_it_needs_the_view_of_the_seat_to_move():
    for seat in (None, 1):
        with pytest.raises(GameError, match="seat to move"):
            analyse(akrotiri().view(seat), 0)


def test_it_beats_random_even_with_no_time():
    assert share_won(SearchBot, Akrotiri().rules(), 4) == 1


@pytest.mark.slow
def test_tuning_recovers_from_bad_weights():
    starts, bad = starting_positions(300, Random(0)), load_weights()[::-1].copy()
    better = tune(bad, starts, 400, np.random.default_rng(0))
    assert head_to_head(starts, starts[:1].copy(), better, bad) > 0.1
