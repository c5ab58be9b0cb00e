"""The search is held to a number of simulations, so that no result depends on the machine."""

import random
from contextlib import ExitStack

import pytest
from bluff import Bluff
from connect_four import ConnectFour

from thera_bots.mcts import MctsBot
from thera_client.bot import LocalTurn
from thera_games.generic import GenericGame, ranked
from thera_games.records import Record
from thera_games.registry import find_game, registered


class Sticks(GenericGame):
    """Take one or two. Whoever takes the last wins, and of four seats so does the one opposite."""

    name, summary, seat_counts, all_actions = "sticks", "Take the last stick.", (2, 3, 4), "12"

    def setup(self, rules, chance):
        return {"left": 10, "turn": 0, "seats": rules.seats}

    def teams(self, rules):
        return ((0, 2), (1, 3)) if rules.seats == 4 else super().teams(rules)

    def to_move(self, position):
        return position["turn"] % position["seats"]

    def legal(self, position):
        return self.all_actions[: position["left"]]

    def play(self, position, action, chance):
        return position | {"left": position["left"] - int(action), "turn": position["turn"] + 1}

    def outcome(self, position):
        seats = position["seats"]
        sides = 3 if seats == 3 else 2
        won = [seat % sides == (position["turn"] - 1) % sides for seat in range(seats)]
        return None if position["left"] else ranked(won, "last stick")


class Wager(GenericGame):
    """One roll decides. Seat 0 wins on a six if it is bold, and on 1 to 4 if it is wise."""

    name, summary, all_actions, has_chance = "wager", "One roll.", ("bold", "wise"), True

    def setup(self, rules, chance):
        return {"won": None}

    def to_move(self, position):
        return 0

    def legal(self, position):
        return self.all_actions

    def play(self, position, action, chance):
        return {"won": chance.roll() in ((6,) if action == "bold" else (1, 2, 3, 4))}

    def outcome(self, position):
        won = position["won"]
        return None if won is None else ranked([won, not won], "the roll")


@pytest.fixture(autouse=True)
def _games():
    random.seed(0)
    with ExitStack() as stack:
        for kind in (Bluff, ConnectFour, Sticks, Wager):
            stack.enter_context(registered(kind()))
        yield


def after(name, actions="", seats=None):
    game = find_game(name)
    rules = game.rules(seats)
    return Record(rules, game.deal(rules, random.Random(1)), tuple(actions.split())).replay()


def think(state, simulations, bot=None, seconds=600):
    bot = bot or MctsBot()
    bot.simulations = simulations
    return bot.analyse(LocalTurn(state.view(state.to_move), state.legal_actions(), seconds))


@pytest.mark.parametrize("seats", [2, 4])
def test_proves_wins_and_losses_for_a_seat_and_its_partner(seats):
    won = think(after("sticks", seats=seats), 5000)
    assert (str(won.action), won.wins_in, won.chances) == ("1", 7, (1, 0, 1, 0)[:seats])
    assert won.nodes < 5000
    lost = think(after("sticks", "1", seats), 5000)
    assert (lost.wins_in, lost.value, lost.chances) == (-6, -1, won.chances)


def test_proves_nothing_where_a_loser_picks_the_winner():
    # Of five sticks, seat 0 can leave three. Seat 1 then loses, to seat 2 or to seat 0.
    assert think(after("sticks", "2 2 1", 3), 300).wins_in is None


def test_blocks_a_threat_and_sees_a_double_one():
    assert str(think(after("connect_four", "a g a g a"), 50).action) == "a"
    fork = think(after("connect_four", "c c d d"), 1000)
    assert (str(fork.action) in "be", fork.wins_in) == (True, 3)


def test_weighs_chance_and_takes_no_lucky_roll_for_a_proof():
    found = think(after("wager"), 1000)
    assert (str(found.action), found.wins_in) == ("wise", None)
    assert found.chances == pytest.approx((2 / 3, 1 / 3), abs=0.05)


def test_one_lucky_simulation_is_not_called_a_sure_win():
    assert all(0.1 < chance < 0.9 for chance in think(after("connect_four"), 2).chances)


def test_calls_a_bid_that_its_own_dice_refute():
    state = after("bluff", "keep keep")
    missing = min({1, 2, 3, 4, 5, 6} - set(state.view(1).data["own"]))
    assert str(think(after("bluff", f"keep keep 4x{missing}"), 1000).action) == "call"


@pytest.mark.parametrize(("name", "played"), [("connect_four", "d d"), ("bluff", "keep reroll")])
def test_keeps_the_part_of_its_tree_that_the_match_went_into(name, played):
    bot = MctsBot()
    think(after(name), 200, bot)
    assert 0 < think(after(name, played), 0, bot).nodes < 200
    assert think(after(name), 0, bot).nodes == 0


@pytest.mark.parametrize(
    ("name", "seats"), [("santorini", 3), ("santorini", 4), ("akrotiri", 2), ("bluff", 4)]
)
@pytest.mark.parametrize("seconds", [0, 600])
def test_plays_whole_matches_even_with_no_time(name, seats, seconds):
    state, bot = after(name, seats=seats), MctsBot()
    while not state.outcome:
        mine = state.to_move == 1
        action = think(state, 3, bot, seconds).action if mine else None
        assert action is None or action in state.legal_actions()
        state = state.play(action or random.choice(state.legal_actions()))
