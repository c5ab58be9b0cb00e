"""The game-independent part of the search bots. Each engine has tests of its own."""

import random

from tests.bots.playing import choice
from tests.games.playing import random_match
from thera_bots import search
from thera_games.registry import GAMES

BOTS = search.SearchBot, search.MediumSearchBot, search.EasySearchBot


def winning(state):
    ends = ((action, state.play(action).outcome) for action in state.legal_actions())
    return [action for action, outcome in ends if outcome and outcome.ranks[state.to_move] == 1]


def before_a_win():
    """The last two states of a match that was lost by not blocking a win."""
    for seed in range(100):
        *_, careless, last, _ = random_match(GAMES["santorini"].rules(), seed)[1]
        if winning(last) and not winning(careless):
            losing = [each for each in careless.legal_actions() if winning(careless.play(each))]
            if 0.8 < len(losing) / len(careless.legal_actions()) < 1:
                return careless, losing, last
    raise AssertionError("No random match ended that way.")


def test_search_plays_every_game():
    assert set(search.SearchBot.games) == set(GAMES)


def test_weaker_bots_overlook_a_threat_more_often_but_never_miss_a_win():
    threatened, losing, won = before_a_win()
    random.seed(0)
    full, medium, easy = (
        sum(choice(bot, threatened) in losing for _ in range(100)) for bot in BOTS
    )
    assert 0 == full < medium < easy
    assert all(choice(search.EasySearchBot, won) in winning(won) for _ in range(30))
