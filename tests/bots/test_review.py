"""The judge is held to a number of simulations, so that no result depends on the machine."""

import random
from contextlib import ExitStack

import pytest
from bluff import Bluff

from tests.bots.test_mcts import Sticks, Wager
from thera_bots.mcts import MctsBot
from thera_bots.review import review
from thera_games.records import Record
from thera_games.registry import find_game, registered


class Judge(MctsBot):
    simulations = 1000


@pytest.fixture(autouse=True)
def _games():
    random.seed(0)
    with ExitStack() as stack:
        for kind in (Bluff, Sticks, Wager):
            stack.enter_context(registered(kind()))
        yield


def record(name, actions, seats=None, deal=1):
    game = find_game(name)
    rules = game.rules(seats)
    return Record(rules, game.deal(rules, random.Random(deal)), tuple(actions.split()))


@pytest.mark.parametrize("seats", [2, 4])
def test_names_the_action_that_threw_a_won_match_away(seats):
    # Whoever leaves a multiple of three wins. The third action leaves five.
    found = review(record("sticks", "1 2 2 2 1 2", seats), Judge, 600)
    (step,) = found.lost_at
    assert (step.at, step.seat, step.played, str(step.best)) == (2, 2 % seats, "2", "1")
    assert [step.loss for step in found.steps] == [0, 0, 1, 0, 0, 0]
    assert [step.chances[0] for step in found.steps] == [1, 1, 1, 0, 0, 0]
    assert found.last_chances == (0, 1, 0, 1)[:seats]


def test_a_winners_mistake_has_its_loss_but_lost_nothing():
    found = review(record("sticks", "2 1 1 1 2 1 2"), Judge, 600)
    assert [step.at for step in found.steps if step.loss] == [0, 1]
    assert [step.at for step in found.lost_at] == [1]


def test_resigning_a_won_match_is_where_it_was_lost():
    (step,) = review(record("sticks", "1 resign:0"), Judge, 600).lost_at
    assert (step.at, step.seat, step.best, step.loss) == (1, 0, None, 1)


def test_keeps_a_win_that_the_player_saw_before_the_judge():
    class Hasty(MctsBot):
        simulations = 3

    # So few prove that three sticks lose, but not that four win.
    step = review(record("sticks", "2 2 2 1 1 2"), Hasty, 600).steps[3]
    assert (step.chances, str(step.best)) == ((0, 1), "1")


@pytest.mark.parametrize(("action", "loss"), [("wise", 0), ("bold", 0.5)])
def test_judges_an_action_by_its_odds_and_not_by_the_roll(action, loss):
    rolls = (record("wager", action, deal=deal) for deal in range(50))
    by_result = {each.replay().outcome.ranks: each for each in rolls}
    assert len(by_result) == 2
    for each in by_result.values():
        assert review(each, Judge, 600).steps[0].loss == pytest.approx(loss, abs=0.07)


def test_the_judge_sees_only_what_the_mover_saw():
    seen = []

    class Spy(MctsBot):
        simulations = 5

        def analyse(self, turn):
            seen.append(turn.view)
            return super().analyse(turn)

    played = record("bluff", "keep reroll 6x6")
    review(played, Spy, 600)
    views = [state.view(state.to_move) for state in played.states()]
    assert all(view in views for view in seen)
    assert all(view in seen for view in views)
