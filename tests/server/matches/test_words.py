"""What a front end that knows no game is given: text, guides and sentences."""

import pytest
from bluff import Bluff

from tests.rig.games import hosted
from tests.server.sites import refused, start
from thera_client import read_rules

pytestmark = pytest.mark.any_store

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


def test_options_can_be_the_words_that_list_games_gives(ann):
    for game in ann.ListGames().games:
        for option in game.options:
            for word in option.values[:1] + option.values[-1:]:
                asked = {"game": game.name, "option_words": {option.name: word}}
                made = ann.CreateMatch(rules=asked).match
                assert made.rules.option_words == {}
                assert str(dict(read_rules(made).options)[option.name]).lower() == word
    with refused("INVALID_ARGUMENT", "BAD_RULES", "The option domes is"):
        ann.CreateMatch(rules={"game": "santorini", "option_words": {"domes": "flat"}})


def test_an_ending_has_a_sentence_and_the_changes_of_rating(ann, bob, other_site):
    def rating(person):
        ladder = ann.ListRatings(rules={"game": "santorini"}, player=person.name)
        return pytest.approx(ladder.player_rating.rating, abs=0.001)

    for _ in range(2):
        before = [rating(ann), rating(bob)]
        match_id = start(ann, bob, rated=True)
        live = ann.at(other_site).WatchMatch(match_id=match_id, text=True)
        assert not next(live).update.HasField("ending")
        bob.Resign(match_id=match_id)
        ending = list(live)[-1].update.ending
        assert ending.sentence == f"{ann.name} wins by resignation."
        assert [(each.player, each.before, each.after) for each in ending.rating_changes] == [
            (ann.name, before[0], rating(ann)),
            (bob.name, before[1], rating(bob)),
        ]
        assert bob.update(match_id, text=True).ending == ending
        assert not bob.update(match_id).HasField("ending")


def test_ratings_are_shown_to_people_as_whole_numbers_from_1000(ann, bob):
    match_id = start(ann, bob, rated=True)
    bob.Resign(match_id=match_id)
    changes = ann.update(match_id, text=True).ending.rating_changes
    shown = [(each.display_before, each.display_after) for each in changes]
    assert shown == [(1000, 1103), (1000, 945)]
    ladder = ann.ListRatings(rules={"game": "santorini"}, player=bob.name)
    assert ladder.player_rating.display_rating == 945


def test_an_aborted_match_says_why(ann, bob):
    match_id = ann.create(seats=[ann, bob], rated=True)
    bob.DeclineMatch(match_id=match_id)
    ending = ann.update(match_id, text=True).ending
    assert ending.sentence == "The match was aborted: the challenge was declined."
    assert not ending.rating_changes


def test_a_refusal_names_the_player_to_move(ann, bob):
    with refused("FAILED_PRECONDITION", "NOT_YOUR_TURN", f"not your turn: {ann.name} is to move"):
        bob.act(start(ann, bob), "a1")
