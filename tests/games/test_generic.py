"""What follows from an author's rules: chance, notation, records and the wire form."""

import hashlib
import json
from collections import Counter
from random import Random

import pytest
from bluff import Bluff
from connect_four import ConnectFour
from google.protobuf.struct_pb2 import Struct
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.games.broken import Race
from tests.games.playing import after, random_match
from tests.rig.games import EXAMPLES
from thera_games import boards, wire
from thera_games.game import BadRules, GameError, GameFault, IllegalAction, UnreadableAction
from thera_games.generic import Caption, Cell, Chance, Picture, SeatLabel
from thera_games.generic.structs import pack_struct, read_struct
from thera_games.records import Record
from thera_games.registry import registered


@pytest.fixture(scope="module")
def bluff():
    with registered(Bluff()) as game:
        yield game


def test_chance_is_what_its_description_says_and_never_changes():
    chance = Chance("seed", 3)
    digests = (hashlib.sha256(f"seed 3 {k}".encode()).hexdigest() for k in range(4))
    assert [chance.roll() for _ in range(4)] == [1 + int(each, 16) % 6 for each in digests]
    assert Chance("seed").shuffled(range(8)) == [1, 6, 2, 4, 5, 7, 0, 3]
    assert [Chance("seed", n).choice("abc", [0.2, 0.5, 0.3]) for n in range(8)] == list("bbbbcbbc")


def test_chance_is_fair():
    chance = Chance("fair")
    orders = Counter("".join(chance.shuffled("abc")) for _ in range(6000))
    assert len(orders) == 6
    assert all(880 < count < 1120 for count in orders.values())
    chosen = Counter(chance.choice("abc", [0, 1, 3]) for _ in range(4000))
    assert chosen["a"] == 0
    assert 880 < chosen["b"] < 1120


def test_sample_knows_nothing_of_future_rolls(bluff):
    state = bluff.start(bluff.rules(), {"deal": {"seed": "x"}})
    samples = (state.view(0).sample(Random(n)) for n in range(12))
    assert len({str(after(each, "reroll").view(0).data["own"]) for each in samples}) > 3


def test_record_replays_with_its_rolls(bluff):
    record, states = random_match(bluff.rules(3), 1)
    assert Record.from_json(record.to_json()).replay() == states[-1]


def test_record_of_another_version_is_refused():
    with registered(type("Later", (Race,), {"version": 2})()) as game:
        text = random_match(game.rules(), 0)[0].to_json()
        assert Record.from_json(text).replay().outcome
    with registered(Race()), pytest.raises(GameError, match="version 2 of Race, but version 1"):
        Record.from_json(text)


@pytest.mark.parametrize(
    "deal", [{}, {"seed": 5}, {"seed": "x" * 65}, {"seed": "x", "more": 1}, [], "seed"]
    + [{"seed": "x", "opening": bad} for bad in ("keep", [1], ["call"], ["?"], ["keep"] * 65)],
)  # fmt: skip
def test_bad_deal_is_refused(bluff, deal):
    with pytest.raises(BadRules):
        bluff.start(bluff.rules(), {"deal": deal})


def test_game_without_chance_has_openings_that_vary_and_cross_the_wire():
    with registered(ConnectFour()) as game:
        deals = [game.opening(game.rules(), Random(seed)) for seed in range(8)]
        assert len(set(map(json.dumps, deals))) > 4
        assert wire.deal_from_proto(game, wire.deal_to_proto(game, deals[0])) == deals[0]
        assert len("".join(game.start(game.rules(), deals[0]).position["columns"])) == 2


def test_option_of_a_game_that_has_none_is_refused():
    with pytest.raises(BadRules, match="no option 'x' in Race: it has no options"):
        Race().rules(None, {"x": "1"})


def test_action_that_is_not_legal_differs_from_one_that_does_not_exist(bluff):
    state = bluff.start(bluff.rules(), {"deal": {"seed": "x"}})
    assert str(state.view(0).parse(" ReRoll ")) == "reroll"
    with pytest.raises(IllegalAction, match="'2x3'"):
        after(state, "2 X 3")
    with pytest.raises(UnreadableAction, match="try 'keep' or 'reroll'"):
        after(state, "2x7")


def test_letter_case_counts_only_where_it_must():
    class Cased(Race):
        def notation(self, position, action):
            return f"{'bB'[action - 1]}xc{len(position['steps'])}"

    with registered(Cased()) as game:
        view = game.start(game.rules(), {}).view(0)
        assert [view.parse(text).id for text in ("bxc0", "Bxc0")] == [0, 1]
        with pytest.raises(UnreadableAction, match="could be 'bxc0' or 'Bxc0'"):
            view.parse("BXC0")


def test_seat_that_resigns_takes_its_team_down():
    class Teams(Race):
        seat_counts = (4,)

        def teams(self, rules):
            return ((0, 1), (2, 3))

    game = Teams()
    outcome = game.start(game.rules(), {}).withdraw(3, "resign").outcome
    assert (outcome.ranks, outcome.reason) == ((1, 1, 2, 2), "resign")


def test_connect_four_is_short_and_knows_each_kind_of_line():
    assert len((EXAMPLES / "connect_four.py").read_text().splitlines()) <= 70
    with registered(ConnectFour()) as game:
        start = game.start(game.rules(), {})
        for actions in ("aabbccd", "abababa", "abbccdcddgd", "gffeededdad"):
            assert after(start, *actions[:-1]).outcome is None
            assert after(start, *actions).outcome.ranks == (1, 2)


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.text() | st.floats(-1e9, 1e9),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=60, deadline=None)
@given(st.dictionaries(st.text(), _VALUES, max_size=4))
def test_packed_struct_is_what_protobuf_makes(data):
    expected = Struct()
    expected.update(data)
    assert Struct.FromString(pack_struct(data)) == expected
    assert read_struct(expected) == data


@pytest.mark.parametrize(
    "value", [2**53 + 1, float("nan"), {1: 2}, b"x", json.loads("[" * 30 + "]" * 30)]
)
def test_value_that_the_wire_would_change_is_a_fault(value):
    with pytest.raises(GameFault):
        pack_struct({"value": value})


def test_bluff_says_whose_dice_were_called_who_lost_one_and_who_is_out(bluff):
    state = bluff.start(bluff.rules(3, {"dice": 1}), {"deal": {"seed": "x"}})

    def after_a_false_bid(state):
        seats = 3 - len(state.position["out"])
        dice = [str(die) for hand in state.position["hands"] for die in hand]
        missing = next(face for face in "123456" if face not in dice)
        for text in [*["keep"] * seats, f"1x{missing}", "call"]:
            state = state.play(state.view(state.to_move).parse(text))
        return state, dice

    state, dice = after_a_false_bid(state)
    picture = state.view(0).picture
    assert picture.out == [0]
    assert picture.panels["Last round"].splitlines()[1:] == [
        *(f"Blue: {dice[0]}", f"Red: {dice[1]}", f"Yellow: {dice[2]}"),
        "Blue lost a die.",
    ]
    assert "  Blue: ann (you), out" in boards.draw(state.view(0), ["ann", "bob", "cy"])
    state, dice = after_a_false_bid(state)
    assert state.outcome
    assert [cell.label for cell in state.view(2).picture.cells] == dice


@pytest.mark.parametrize(
    ("picture", "words"),
    [
        (Picture([Cell("a", 0, 0, stands_for="b")]), "stands for 'b', which is no cell"),
        (Picture(captions=[Caption("long", 0, 0)]), "at most 3 characters"),
        (Picture(captions=[Caption("a", -2, 0)]), "from -1 to 64"),
        (Picture(seat_labels=[SeatLabel("Rose", "pink")]), "not 'pink'"),
    ],
)
def test_picture_that_cannot_be_drawn_is_refused(picture, words):
    with pytest.raises(GameFault, match=words):
        picture.check()
