import json
from functools import partial
from random import Random

import numpy as np
import pytest
from bluff import Bluff
from pettingzoo.test import api_test, render_test, seed_test

import thera_openspiel
from tests.bots.playing import choice, share_won
from tests.games.playing import RULE_SETS, label, random_match
from tests.games.test_docs import run_examples
from tests.rig import thera
from thera_bots import rl
from thera_bots.rl import example
from thera_games.game import GameError
from thera_games.registry import GAMES, registered

CONFIGURATIONS = [(name, seats, {}) for name, game in GAMES.items() for seats in game.seat_counts]
CONFIGURATIONS.append(("santorini", 4, {"teams": True, "supply": "box"}))


# PettingZoo waives these remarks for its own board games, by name.
@pytest.mark.filterwarnings("ignore:Observation (is not a NumPy|space for each agent probably)")
@pytest.mark.parametrize(("game", "seats", "options"), CONFIGURATIONS)
def test_pettingzoos_own_tests(game, seats, options):
    api_test(rl.env(game, seats, options), num_cycles=100)
    seed_test(lambda: rl.env(game, seats, options), num_cycles=30)


@pytest.mark.parametrize("rules", RULE_SETS, ids=label)
def test_an_episode_is_the_match_of_its_record(rules):
    record, states = random_match(rules, 0)
    environment = rl.env(rules.game, rules.seats, dict(rules.options))
    environment.reset(options=record.deal)
    for state, text in zip(states, record.actions, strict=False):
        assert environment.agent_selection == f"seat_{state.to_move}"
        observation = environment.observe(environment.agent_selection)
        assert environment.observation_space("seat_0").contains(observation)
        assert np.flatnonzero(observation["action_mask"]).tolist() == sorted(state.legal_ids())
        environment.step(state.view(state.to_move).parse(text).id)
    ranks, rewards = states[-1].outcome.ranks, list(environment.rewards.values())
    assert all(environment.terminations.values())
    assert sum(rewards) == pytest.approx(0)
    assert np.array_equal(
        np.argsort(ranks, kind="stable"), np.argsort(np.negative(rewards), kind="stable")
    )
    assert environment.record().replay() == states[-1]


def test_only_the_seat_to_move_has_a_mask_and_an_action_outside_it_changes_nothing():
    environment = rl.env("akrotiri", render_mode="ansi")
    environment.reset(seed=0)
    assert not environment.observe("seat_1")["action_mask"].any()
    for action in (-1, 100):
        with pytest.raises(GameError):
            environment.step(action)
    assert json.loads(environment.unwrapped.record().to_json())["actions"] == []


@pytest.mark.parametrize("game", GAMES)
def test_a_caller_may_write_to_the_arrays_that_it_is_given(game):
    environment = rl.env(game)
    environment.reset(seed=0)
    for name, array in environment.last()[0].items():
        before = array.copy()
        array.fill(7)
        assert np.array_equal(environment.last()[0][name], before)


def test_the_wrapper_insists_on_reset_first():
    environment = rl.env("santorini")
    assert str(environment) == "thera_santorini_v0"
    for use in (environment.last, lambda: environment.agents):
        with pytest.raises(AttributeError, match="before reset"):
            use()


@pytest.mark.parametrize("game", GAMES)
def test_pettingzoo_accepts_every_render_mode(game, capsys):
    render_test(partial(rl.env, game))
    assert "seat_0" in capsys.readouterr().out


def test_render_draws_the_board_and_step_takes_an_array_of_one():
    environment = rl.env("santorini", render_mode="ansi")
    environment.reset(seed=0)
    empty = environment.render()
    environment.step(np.array([12]))
    assert environment.unwrapped.record().actions == ("c3",)
    assert empty != environment.render()
    assert "seat_0" in empty
    assert len(empty.splitlines()) > 5
    for action in (np.array([1, 2]), np.array([1.5]), "c3"):
        with pytest.raises(TypeError, match="one whole number"):
            environment.step(action)


def test_an_observation_tells_each_state_apart_but_not_what_is_hidden():
    states = random_match(GAMES["akrotiri"].rules(), 0)[1][:-1]

    def seen(state):
        return rl.observe(state.view(0), ())["observation"].tobytes()

    assert len(set(map(seen, states))) == len(states)
    assert all(seen(state.view(0).sample(Random(0))) == seen(state) for state in states)


def test_the_example_learns_to_beat_random(monkeypatch):
    monkeypatch.setattr(example, "rng", np.random.default_rng(0))
    monkeypatch.setattr(example.Climber, "weights", example.train(), raising=False)
    assert share_won(example.Climber, GAMES["santorini"].rules(), 40) >= 0.85


def test_the_examples_policy_plays_on_a_live_server(tmp_path):
    spec, out = f"{example.__file__}:Climber", tmp_path / "matches.jsonl"
    done = thera("arena", "santorini", spec, "random", "--matches", 2, "--out", out)
    assert done.returncode == 0, done.stderr
    reasons = [json.loads(line)["outcome"]["reason"] for line in out.read_text().splitlines()]
    assert len(reasons) == 2
    assert set(reasons) <= {"climb", "blocked"}


def test_the_pages_examples_run_and_its_shapes_are_right():
    names = run_examples("rl.md")
    assert names["observation"]["observation"].shape == (5, 5, 15)
    assert rl.env("akrotiri").observation_space("seat_0")["observation"].shape == (2499,)
    opening = random_match(GAMES["santorini"].rules(), 0)[1][0]
    assert str(choice(names["FirstAllowed"], opening)) == "a1"


@pytest.mark.parametrize("kind", [Bluff, thera_openspiel.einstein_wurfelt_nicht])
def test_added_game_is_an_environment_whose_record_replays(kind):
    with registered(kind()) as game:
        environment, rng, seen = rl.env(game.name), np.random.default_rng(0), set()
        environment.reset(seed=1)
        for agent in environment.agent_iter():
            observation, _, over, _, _ = environment.last()
            assert environment.observation_space(agent).contains(observation)
            seen.add(observation["observation"].tobytes())
            environment.step(None if over else rng.choice(observation["action_mask"].nonzero()[0]))
        record = environment.unwrapped.record()
        assert record.replay().outcome
        assert len(seen) > len(record.actions) / 2
