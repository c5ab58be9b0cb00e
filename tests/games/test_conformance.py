"""What holds for every registered game, under each of its rule sets."""

import copy
import hashlib
import pickle
from random import Random

import pytest

from tests.games.playing import RULE_SETS, label, random_match
from thera.v1 import game_pb2
from thera_games import wire
from thera_games.game import BadRules, GameError, IllegalAction, UnreadableAction
from thera_games.records import Record
from thera_games.registry import GAMES, find_game

every_game = pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
every_rule_set = pytest.mark.parametrize("rules", RULE_SETS, ids=label)


def through_the_wire(view):
    packed = wire.pack_view(view)
    received = game_pb2.View.FromString(packed)
    assert len(packed) == received.ByteSize(), "a field is in two pieces"
    return wire.view_from_proto(received, view.rules, view.seat, view.to_move)


def answer(state, action):
    try:
        state.play(action)
    except IllegalAction as error:
        return str(error)
    return None


@every_game
def test_three_forms_of_every_action_round_trip(game):
    rules = game.rules()
    view = game.start(rules, game.deal(rules, Random(0))).view(0)
    for number, action in enumerate(game.actions):
        assert action.id == number
        assert game.action(number) is action
        assert view.parse(str(action)) == action
        assert view.parse(f" {str(action).upper()}\t").id == number
        sent = wire.action_to_proto(game, action).SerializeToString()
        assert wire.action_from_proto(game, game_pb2.Action.FromString(sent)).id == number


@every_game
def test_action_ids_never_change(game):
    digest = hashlib.sha256(" ".join(map(str, game.actions)).encode()).hexdigest()[:16]
    assert digest == {"akrotiri": "e63dfb3f3be6f8b4", "santorini": "bb69f01df8afacae"}[game.name]


@every_game
def test_ids_outside_the_space_are_unreadable(game):
    for number in (-1, len(game.actions), 10**5000):
        with pytest.raises(UnreadableAction, match="action ids are 0 to"):
            game.action(number)


@every_rule_set
def test_matches_end_with_ranks_and_replay_to_the_same_end(rules):
    for seed in range(6):
        record, states = random_match(rules, seed)
        *playing, last = states
        assert all(s.to_move in range(rules.seats) and s.outcome is None for s in playing)
        assert last.to_move is None
        ranks = last.outcome.ranks
        assert len(ranks) == rules.seats
        assert set(ranks) == set(range(1, max(ranks) + 1))
        for team in find_game(rules.game).teams(rules):
            assert len({ranks[seat] for seat in team}) == 1
        assert Record.from_json(record.to_json()).replay() == last
        assert wire.outcome_from_proto(wire.outcome_to_proto(last.outcome)) == last.outcome


@every_rule_set
def test_exactly_the_listed_actions_are_accepted(rules):
    game = find_game(rules.game)
    _, states = random_match(rules, label(rules))
    for state in [states[0], *Random(0).sample(states, 5), *states[-2:]]:
        before = copy.deepcopy(state)
        accepted = [action.id for action in game.actions if answer(state, action) is None]
        assert accepted == sorted(state.legal_ids())
        assert [action.id for action in state.legal_actions()] == list(state.legal_ids())
        assert state == before


@every_game
def test_another_games_action_is_refused(game):
    _, states = random_match(game.rules(), 0)
    for other in GAMES.values():
        if other is not game:
            assert all(
                answer(state, action) for state in states[:9] for action in other.actions[:40]
            )


@every_rule_set
def test_views_survive_the_wire(rules):
    for state in random_match(rules, 1)[1]:
        for seat in (None, *range(rules.seats)):
            assert through_the_wire(state.view(seat)) == state.view(seat)


@every_rule_set
def test_a_sample_fits_its_view(rules):
    rng = Random(2)
    *playing, last = random_match(rules, 2)[1]
    for state in playing:
        for seat in (None, *range(rules.seats)):
            sample = state.view(seat).sample(rng)
            assert sample.view(seat) == state.view(seat)
            if seat == state.to_move:
                assert sample.legal_ids() == state.legal_ids()
    with pytest.raises(GameError, match="over"):
        last.view(0).sample()


@pytest.mark.parametrize("game", [g for g in GAMES.values() if g.has_secrets], ids=lambda g: g.name)
def test_refusals_are_the_same_whatever_is_hidden(game):
    rng = Random(3)
    for state in rng.sample(random_match(game.rules(), 3)[1][:-1], 9):
        twin = state.view(state.to_move).sample(rng)
        assert all(answer(state, action) == answer(twin, action) for action in game.actions)


@every_rule_set
def test_a_seat_that_withdraws_ranks_below_those_still_in(rules):
    game, rng = find_game(rules.game), Random(4)
    *playing, last = random_match(rules, 4)[1]
    for state in playing[:10]:
        seat = rng.randrange(rules.seats)
        state = state.withdraw(seat, "timeout")
        with pytest.raises(IllegalAction):
            state.withdraw(seat, "resign")
        while state.outcome is None:
            assert state.to_move != seat
            state = state.play(rng.choice(state.legal_actions()))
        ranks = state.outcome.ranks
        (team,) = (team for team in game.teams(rules) if seat in team)
        assert all(ranks[seat] > ranks[other] for other in range(rules.seats) if other not in team)
    for seat in (-1, rules.seats):
        with pytest.raises(IllegalAction, match="no seat"):
            playing[0].withdraw(seat, "resign")
    with pytest.raises(IllegalAction, match="over"):
        last.withdraw(0, "resign")


@every_rule_set
def test_rules_and_deals_survive_the_wire(rules):
    game = find_game(rules.game)
    assert wire.rules_from_proto(wire.rules_to_proto(rules)) == rules
    for deal in (game.deal(rules, Random(5)), game.opening(rules, Random(5))):
        assert wire.deal_from_proto(game, wire.deal_to_proto(game, deal)) == deal
        assert game.start(rules, deal).to_move == 0


@every_game
def test_openings_vary_and_follow_the_seed(game):
    one, same, other = (game.opening(game.rules(), Random(seed)) for seed in (1, 1, 2))
    assert one == same != other


@every_game
def test_states_can_be_sent_to_another_process(game):
    for state in random_match(game.rules(), 6)[1][::10]:
        assert pickle.loads(pickle.dumps(state)) == state


@every_game
def test_options_are_read_as_described_and_as_typed(game):
    described = wire.game_to_proto(game)
    assert described.action_count == len(game.actions)
    for option, info in zip(game.options, described.options, strict=True):
        assert option.read(info.default_value) == dict(game.rules().options)[option.name]
        for value, text in zip(option.values, info.values, strict=True):
            assert (option.name, value) in game.rules(
                None, {option.name: f" {text.upper()} "}
            ).options
        for bad in (None, [], "", 1.5, -1, 1 if option.default is False else True):
            with pytest.raises(BadRules, match=option.name):
                game.rules(None, {option.name: bad})
    with pytest.raises(BadRules, match="no option 'colour'"):
        game.rules(None, {"colour": "red"})
    for seats in (0, 1, 5, True, "2", 2.0):
        with pytest.raises(BadRules, match="seats"):
            game.rules(seats)
