"""A client whose package of a game differs from the server's."""

from dataclasses import replace

import pytest

from tests.games.unruly import CARDS, Cards
from thera.v1.match_pb2 import Update
from thera_bots.mcts import MctsBot
from thera_client import LocalTurn
from thera_games.game import GameError, UnreadableAction
from thera_games.generic.digests import code_digest
from thera_games.generic.wire import complete_view
from thera_games.records import Record
from thera_games.registry import registered


class Reordered(Cards):
    all_actions = CARDS[::-1]


@pytest.fixture(autouse=True)
def _cards():
    with registered(Cards()):
        yield


def sent_by(game, version=1, digest=""):
    """The view after c1, as a server with that game sends it."""
    rules = replace(game.rules(), version=version, digest=digest or code_digest(Cards))
    state = game.start(rules, {}).play(game.actions[game.ids["c1"]])
    legal = {"ids": state.legal_ids(), "notations": state.legal_notations()}
    return complete_view(state.view(1), Update(legal=legal))


def test_same_package_looks_ahead_in_silence(caplog):
    view = sent_by(Cards())
    assert view.sample().position == {"steps": ["c1"]}
    assert view.parse("c1").id == 0
    assert not caplog.messages


def test_other_version_refuses_to_look_ahead_and_names_both():
    with pytest.raises(GameError, match="version 2 of 'cards', but version 1"):
        sent_by(Cards(), version=2).sample()


def test_other_ids_refuse_every_look_ahead():
    view = sent_by(Reordered())
    for _ in range(2):
        with pytest.raises(GameError, match="'c8' is legal with id 0 only on the server"):
            view.sample()


def test_other_code_gives_one_warning(caplog):
    for _ in range(2):
        sent_by(Cards(), digest="0123").sample()
    (warning,) = caplog.messages
    assert "other code" in warning


@pytest.mark.parametrize("server", [(Cards(), 2), (Cards(), 1, "4567"), (Reordered(),)])
def test_notations_of_another_package_are_not_read(server):
    with pytest.raises(UnreadableAction):
        sent_by(*server).parse("c1")


def test_mcts_says_once_that_it_cannot_look_ahead_and_plays_on(caplog):
    view = sent_by(Cards(), version=3)
    for _ in range(2):
        assert MctsBot().choose(LocalTurn(view, view.legal)) in view.legal
    (warning,) = caplog.messages
    assert "version 3" in warning


def test_record_keeps_its_version_when_another_is_installed_later():
    text = '{"format":1,"game":"cards","seats":2,"options":{},"actions":[]}'
    record = Record.from_json(text)
    with registered(type("Later", (Cards,), {"version": 2})()):
        assert record.to_json() == text
