"""The game-independent part of the search bots. Each engine has tests of its own."""

import random

import pytest

from tests.bots.playing import choice
from tests.games.playing import random_match
from thera_bots import search
from thera_bots.analysis import Analysis
from thera_games.registry import GAMES

STATE = random_match(GAMES["santorini"].rules(), 0)[1][6]
BEST = STATE.legal_actions()[0]


class RecordingEngine:
    def __init__(self):
        self.calls = []
        self.wins_in = None

    def analyse(self, view, seconds, *, max_depth, rng):
        self.calls.append((view, seconds, max_depth))
        return Analysis(BEST, 0.0, (BEST,), 1, 1, self.wins_in)


@pytest.fixture
def engine(monkeypatch):
    engine = RecordingEngine()
    monkeypatch.setattr(search, "_engine", lambda game: engine)
    random.seed(0)
    return engine


def test_search_plays_every_game():
    assert set(search.SearchBot.games) == set(GAMES)


def test_the_engine_gets_the_view_and_less_than_the_budget(engine):
    assert choice(search.SearchBot, STATE, budget=1000) == BEST
    ((view, seconds, max_depth),) = engine.calls
    assert (view, max_depth) == (STATE.view(STATE.to_move), None)
    assert 500 < seconds < 990


def test_weaker_bots_play_at_random_more_often_but_never_miss_a_win(engine):
    bots = search.SearchBot, search.MediumSearchBot, search.EasySearchBot
    full, medium, easy = (sum(choice(bot, STATE) != BEST for _ in range(100)) for bot in bots)
    assert 0 == full < medium < easy
    engine.wins_in = 1
    assert all(choice(search.EasySearchBot, STATE) == BEST for _ in range(30))
