"""Fitting, from random weights. It compiles the training code, which is why it is slow."""

import math

import numpy as np
import pytest

from thera_bots.santorini_search import duel, multi_network, network, workspace
from thera_bots.santorini_search.board import Position
from thera_bots.santorini_search.fit import descent, networks, selfplay
from thera_bots.santorini_search.fit.__main__ import main

pytestmark = pytest.mark.slow

SMALL = ["--domes", "top-only", "--positions", "4000", "--nodes", "64", "--draws", "200000"]
TWO, MANY = networks.gradient_for_two(), networks.gradient_for_many()


@pytest.fixture(scope="module")
def samples():
    return selfplay.two_sides(network.shipped("top-only"), 6000, 256, np.random.default_rng(0), 0)


def test_a_second_run_goes_on_from_the_first_and_both_learn(tmp_path, samples):
    main([str(tmp_path), *SMALL, "--rounds", "2"])
    main([str(tmp_path), *SMALL, "--rounds", "1"])
    fitted = network.read(tmp_path / "top-only-0003.npz")
    untrained = networks.untrained_for_two(np.random.default_rng(0))
    assert descent.error(fitted, TWO, samples) < 0.9 * descent.error(untrained, TWO, samples)
    assert fitted["policy"].any()


def test_the_search_computes_the_network_that_was_trained(samples):
    weights, w = network.shipped("top-only"), workspace.allocate(workspace.FIELDS)
    for sample in samples[:200].copy().reshape(-1, 1):
        duel.think(w, weights, Position(*sample["position"][0].tolist()), 0)
        sample["chance"] = 1 / (1 + math.exp(-w["score"] / network.LOGIT))
        assert descent.error(weights, TWO, sample) < 0.002**2


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [(["--rounds", "0"], "above 0"), (["--start", "absent.npz"], "absent.npz")],
)
def test_a_mistake_gets_a_sentence(tmp_path, capsys, arguments, complaint):
    with pytest.raises(SystemExit):
        main([str(tmp_path), *arguments])
    assert complaint in capsys.readouterr().err


@pytest.fixture(scope="module")
def multiplayer_samples():
    return selfplay.many_sides(multi_network.shipped(), 2000, 64, np.random.default_rng(0))


def test_the_network_for_more_sides_learns(tmp_path, multiplayer_samples):
    sizes = ["--positions", "4000", "--nodes", "16", "--draws", "60000", "--rounds", "2"]
    main([str(tmp_path), "--multiplayer", *sizes])
    fitted = network.read(tmp_path / "multiplayer-0002.npz", multi_network.WEIGHTS)
    untrained = networks.untrained_for_many(np.random.default_rng(0))
    errors = [descent.error(each, MANY, multiplayer_samples) for each in (fitted, untrained)]
    assert errors[0] < 0.95 * errors[1]


def test_the_tree_search_computes_the_network_that_was_trained(multiplayer_samples):
    weights, w = multi_network.shipped(), workspace.allocate(workspace.FIELDS)
    for sample in multiplayer_samples[:100].copy().reshape(-1, 1):
        w["sides"] = sample["sides"][0]
        multi_network.evaluate(w, weights, Position(*sample["position"][0].tolist()))
        sample["chances"] = w["chances"]
        assert descent.error(weights, MANY, sample) < 0.005**2
