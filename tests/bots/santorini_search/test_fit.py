"""Fitting, from random weights. It compiles the training code, which is why it is slow."""

import math

import numpy as np
import pytest

from thera_bots.santorini_search import (
    duel,
    fit,
    multi_network,
    multi_selfplay,
    multi_training,
    network,
    selfplay,
    training,
    workspace,
)
from thera_bots.santorini_search.board import Position

pytestmark = pytest.mark.slow

SMALL = ["--domes", "top-only", "--positions", "4000", "--nodes", "64", "--draws", "200000"]


@pytest.fixture(scope="module")
def samples():
    return selfplay.generate(network.shipped("top-only"), 0, 6000, 256, np.random.default_rng(0))


def test_a_second_run_goes_on_from_the_first_and_both_learn(tmp_path, samples):
    fit.main([str(tmp_path), *SMALL, "--rounds", "2"])
    fit.main([str(tmp_path), *SMALL, "--rounds", "1"])
    fitted = network.read(tmp_path / "top-only-0003.npz")
    untrained = training.untrained(np.random.default_rng(0))
    assert training.error(fitted, samples) < 0.9 * training.error(untrained, samples)
    assert fitted["policy"].any()


def test_the_search_computes_the_network_that_was_trained(samples):
    weights, w = network.shipped("top-only"), workspace.allocate(workspace.FIELDS)
    for sample in samples[:200].copy().reshape(-1, 1):
        duel.think(w, weights, Position(*sample["position"][0].tolist()), 0)
        sample["chance"] = 1 / (1 + math.exp(-w["score"] / network.LOGIT))
        assert training.error(weights, sample) < 0.002**2


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [(["--rounds", "0"], "above 0"), (["--start", "absent.npz"], "absent.npz")],
)
def test_a_mistake_gets_a_sentence(tmp_path, capsys, arguments, complaint):
    with pytest.raises(SystemExit):
        fit.main([str(tmp_path), *arguments])
    assert complaint in capsys.readouterr().err


@pytest.fixture(scope="module")
def multiplayer_samples():
    return multi_selfplay.generate(multi_network.shipped(), 2000, 64, np.random.default_rng(0))


def test_the_network_for_more_sides_learns(tmp_path, multiplayer_samples):
    sizes = ["--positions", "4000", "--nodes", "16", "--draws", "60000", "--rounds", "2"]
    fit.main([str(tmp_path), "--multiplayer", *sizes])
    fitted = network.read(tmp_path / "multiplayer-0002.npz", multi_network.WEIGHTS)
    untrained = multi_training.untrained(np.random.default_rng(0))
    errors = [multi_training.error(each, multiplayer_samples) for each in (fitted, untrained)]
    assert errors[0] < 0.95 * errors[1]


def test_the_tree_search_computes_the_network_that_was_trained(multiplayer_samples):
    weights, w = multi_network.shipped(), workspace.allocate(workspace.FIELDS)
    for sample in multiplayer_samples[:100].copy().reshape(-1, 1):
        w["sides"] = sample["sides"][0]
        multi_network.evaluate(w, weights, Position(*sample["position"][0].tolist()))
        sample["chances"] = w["chances"]
        assert multi_training.error(weights, sample) < 0.005**2
