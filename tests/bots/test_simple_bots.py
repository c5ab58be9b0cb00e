import random

import pytest

from tests.bots.playing import choice, share_won
from tests.games.playing import RULE_SETS, after, label, legal, random_match, replay
from tests.games.test_akrotiri import ready_to_score
from thera_bots.greedy import GreedyBot
from thera_bots.random_bot import RandomBot
from thera_games.akrotiri.rules import Player
from thera_games.registry import GAMES


def test_random_reaches_every_legal_action():
    state = random_match(GAMES["akrotiri"].rules(), 0)[1][0]
    random.seed(0)
    assert {str(choice(RandomBot, state)) for _ in range(60)} == legal(state)


@pytest.mark.parametrize("rules", RULE_SETS, ids=label)
def test_greedy_plays_every_rule_set(rules):
    for state in random_match(rules, 0)[1][:-1:7]:
        assert choice(GreedyBot, state).id in state.legal_ids()


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_greedy_beats_random(game):
    assert share_won(GreedyBot, game.rules(), 10) >= 0.9


def test_greedy_takes_a_climb():
    state = replay("santorini", start="00000/00000/00000/00000/23000 a1,e5 c3,e1 0")
    assert str(choice(GreedyBot, state)) == "a1-b1#"


def test_greedy_blocks_a_climb_rather_than_rise():
    state = replay("santorini", start="00010/00000/00000/00000/23000 d2,e5 a1,a5 0")
    assert str(choice(GreedyBot, state)).endswith("^b1")


def test_greedy_ends_akrotiri_only_when_that_wins():
    state = ready_to_score(goals_to_end=1)
    assert str(choice(GreedyBot, state)) == "stay+red-farm-corner"
    behind = state._replace(players=(state.players[0], Player(fish=4, score=4)))
    assert after(behind, str(choice(GreedyBot, behind))).outcome is None
