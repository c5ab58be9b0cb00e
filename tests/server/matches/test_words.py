"""What a front end that knows no game is given: text, guides and sentences."""

import pytest
from bluff import Bluff

from tests.rig.games import hosted
from tests.server.sites import start

GAMES = ["santorini", "akrotiri", "bluff"]


@pytest.fixture(scope="module", autouse=True)
def added_game():
    with hosted(Bluff):
        yield


@pytest.mark.parametrize("game", GAMES)
def test_each_receiver_who_asks_gets_their_own_board_as_text(ann, bob, stranger, game):
    match_id = start(ann, bob, game=game)
    askers = [who.WatchMatch(match_id=match_id, text=True) for who in (ann, stranger)]
    other = stranger.WatchMatch(match_id=match_id)
    for stream in (*askers, other):
        assert not next(stream).update.text
        next(stream)
    before = ann.update(match_id, text=True)
    assert f"{ann.name} (you)" in before.text
    ann.Act(match_id=match_id, version=before.version, action_id=before.legal.ids[0])

    own, public = (next(stream).update.text for stream in askers)
    assert own == ann.update(match_id, text=True).text != before.text
    assert public == stranger.update(match_id, text=True).text
    assert bob.name in public
    assert "(you)" not in public
    assert next(other).update.text == ann.update(match_id).text == ""


def test_every_game_has_a_guide(stranger):
    guides = {game.name: game.guide for game in stranger.ListGames().games}
    assert "b2-c3+d4" in guides["santorini"]
    assert "e6/90" in guides["akrotiri"]
    assert guides["bluff"].startswith("Everyone rolls")
