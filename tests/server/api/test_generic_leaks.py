"""The leak test, on a generic game: hidden dice, secret actions and rolls that are yet to come."""

import itertools

import pytest
from bluff import Bluff

from tests.games.playing import after
from tests.rig.games import hosted
from tests.server.api.test_leaks import transcript
from thera_games.registry import find_game

pytestmark = pytest.mark.any_store

BIDS = ["1x2", "1x4", "1x6", "2x1", "2x3", "2x5", "3x1"]
REFUSED = ["12x6", "7x1", "7x7"]


@pytest.fixture(scope="module", autouse=True)
def game():
    with hosted(Bluff):
        yield find_game("bluff")


def twins(game, viewer):
    """Two seeds and two lists of actions that differ in all that the viewer may not know."""
    choices = [["keep", "keep"], ["keep" if seat == viewer else "reroll" for seat in (0, 1)]]
    found = []
    for number in itertools.count():
        deal = {"deal": {"seed": str(number)}}
        first = game.start(game.rules(), deal)
        state = after(first, *choices[len(found)])
        if found and (state.view(viewer) != found[0][2].view(viewer)):
            continue
        if found and state.position == found[0][2].position:
            continue
        notations = [*choices[len(found)], *BIDS]
        actions = [(n % 2, game.ids[text]) for n, text in enumerate(notations)]
        found.append((deal, actions, state))
        if len(found) == 2:
            return [each[:2] for each in found]
    return None


def transcripts(site, game, viewer, twins_for):
    return [
        transcript(site, deal, actions, viewer, game, REFUSED)
        for deal, actions in twins(game, twins_for)
    ]


@pytest.mark.parametrize("viewer", [0, 1, None])
def test_what_a_viewer_may_not_know_changes_nothing_that_they_get(site, game, viewer):
    first, second = transcripts(site, game, viewer, viewer)
    assert len(first) > 2000
    assert first == second


def test_transcripts_show_what_the_viewer_may_know(site, game):
    first, second = transcripts(site, game, viewer=1, twins_for=0)
    assert first != second
