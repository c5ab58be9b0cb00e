"""Other people's games on a server: their wire form, and what becomes of their faults."""

import json

import pytest
from bluff import Bluff
from connect_four import ConnectFour

from tests.games.broken import Fragile
from tests.rig.games import hosted
from tests.server.games.variants import Counting, Dice
from tests.server.sites import finish, refused, rules, start
from thera.v1 import match_pb2 as pb
from thera_games.records import Record

ALL_FORMS = {"notations": True, "actions": True}


@pytest.fixture(scope="module", autouse=True)
def _games():
    with hosted(Bluff, ConnectFour, Counting, Dice, Fragile):
        yield


def test_game_is_listed_with_all_that_a_client_needs(stranger):
    (game,) = (each for each in stranger.ListGames().games if each.name == "bluff")
    assert (game.generic, game.has_secrets, game.version, game.title) == (True, True, 1, "Bluff")
    assert game.guide.startswith("Everyone rolls")
    assert list(game.options[0].values) == ["1", "2", "3"]


def test_option_may_be_text_and_comes_back_as_its_value(ann):
    match = ann.CreateMatch(rules={"game": "bluff", "generic": {"dice": "2"}}).match
    assert dict(match.rules.generic) == {"dice": 2}
    with refused("INVALID_ARGUMENT", "BAD_RULES", "is 1, 2 or 3"):
        ann.CreateMatch(rules={"game": "bluff", "generic": {"dice": [2]}})
    with refused("INVALID_ARGUMENT", "BAD_RULES", "are for generic"):
        ann.CreateMatch(rules={"game": "santorini", "generic": {}})


def test_action_is_taken_in_each_of_its_forms(ann, bob):
    match_id = start(ann, bob, game="connect_four")
    typed = ann.update(match_id, legal_forms=ALL_FORMS).legal.actions[3]
    assert (typed.generic["notation"], list(typed.generic["cells"])) == ("d", ["d1"])
    ann.Act(match_id=match_id, version=2, action=typed)
    bob.Act(match_id=match_id, version=3, notation="D")
    ann.Act(match_id=match_id, version=4, action_id=0)
    for bad in ({}, {"id": "1"}, {"id": 7}, {"id": 0.5}, {"id": 1e300}):
        with refused("INVALID_ARGUMENT", "UNREADABLE_ACTION"):
            bob.Act(match_id=match_id, version=5, action={"generic": bad})
    update = bob.update(match_id)
    assert list(update.view.generic["columns"]) == ["x", "", "", "xo", "", "", ""]
    assert {cell.name for cell in update.picture.cells if cell.piece} == {"a1", "d1", "d2"}


def test_bot_gets_notations_and_no_picture(ann, bob):
    start(ann, bob, game="connect_four")
    stream = ann.play()
    update = stream.update()
    stream.call.cancel()
    assert list(update.legal.notations) == list("abcdefg")
    assert not update.HasField("picture")


def test_notation_is_that_of_the_position_in_events_repeats_and_records(ann, bob, other_site):
    match_id = start(ann, bob, game="counting")
    ann.act(match_id, "to2")
    bob.act(match_id, "to3")
    assert ann.Act(match_id=match_id, version=2, notation="to2").version == 3
    elsewhere = ann.at(other_site)
    assert [each.event.notation for each in elsewhere.history(match_id, 2)] == ["to2", "to3"]
    assert json.loads(elsewhere.ExportMatch(match_id=match_id).record)["actions"] == ["to2", "to3"]


def test_secret_action_is_told_to_its_own_seat_and_to_the_final_record(ann, bob, stranger):
    match_id = start(ann, bob, game="bluff", rated=True, options={"dice": 1})
    ann.act(match_id, "reroll")
    assert ann.update(match_id).event.notation == "reroll"
    for other in (bob, stranger):
        event = other.update(match_id).event
        assert [field.name for field, _ in event.ListFields()] == ["kind", "time", "seat", "secret"]
    last = finish(match_id, ann, bob)
    record = Record.from_json(stranger.ExportMatch(match_id=match_id).record)
    assert record.actions[0] == "reroll"
    assert record.replay().outcome.ranks == tuple(last.outcome.ranks)


def test_dice_game_without_secrets_keeps_its_future_rolls(ann, bob):
    match_id = start(ann, bob, game="dice", deal={"generic": {"seed": "chosen"}})
    with refused("FAILED_PRECONDITION", "MATCH_NOT_OVER"):
        ann.ExportMatch(match_id=match_id)
    finish(match_id, ann, bob)
    assert "chosen" in ann.ExportMatch(match_id=match_id).record
    assert not ann.Rematch(match_id=match_id).match.chosen_deal


def test_match_goes_on_without_a_seat_that_ran_out_of_time(ann, bob, cat):
    match_id = start(ann, bob, cat, game="bluff", time_control={"per_turn_ms": 1500})
    ann.Resign(match_id=match_id)
    assert list(cat.last(match_id).outcome.ranks) == [3, 2, 1]


def test_host_chooses_what_is_offered(new_site, store, ann, bob):
    under_way = start(ann, bob, game="bluff")
    host = ann.at(new_site(store, games=["Connect_*", "akrotiri"]))
    assert [game.name for game in host.ListGames().games] == ["akrotiri", "connect_four"]
    for game in ("bluff", "santorini"):
        with refused("INVALID_ARGUMENT", "BAD_RULES", f"does not offer {game}"):
            host.create(game)
        with refused("INVALID_ARGUMENT", "BAD_RULES", f"does not offer {game}"):
            list(host.SeekMatch(seek={"rules": rules(game)}))
    assert host.act(under_way) == 3
    host.play(games=["akrotiri", "santorini"]).call.cancel()  # Terms may name any game.


def test_teams_are_on_the_wire(ann):
    teams = ann.CreateMatch(rules=rules("santorini", 4, {"teams": True})).match
    assert [seat.team for seat in teams.seats] == [0, 1, 0, 1]
    alone = ann.CreateMatch(rules=rules("santorini", 4)).match
    assert not any(seat.HasField("team") for seat in alone.seats)


@pytest.mark.parametrize("method", ["play", "legal", "outcome", "view", "notation", "without"])
def test_game_that_raises_aborts_that_match_alone(ann, bob, other_site, caplog, method):
    sound = start(ann, bob, game="fragile")
    match_id = start(ann, bob, game="fragile", options={"fails": method})
    ann.act(match_id)
    if method == "without":
        bob.act(match_id)
    with refused("FAILED_PRECONDITION", "MATCH_OVER", "game's own code has failed, so the match"):
        bob.Resign(match_id=match_id) if method == "without" else bob.act(match_id)
    last = ann.at(other_site).last(match_id)
    assert last.match.abort_reason == pb.ABORT_REASON_GAME_FAILED
    assert "the secret is 42" in caplog.text
    assert Record.from_json(ann.ExportMatch(match_id=match_id).record).replay().outcome is None
    assert finish(sound, ann, bob).status == pb.MATCH_STATUS_FINISHED


def test_game_that_raises_at_a_time_out_aborts(ann, bob):
    clock = {"per_turn_ms": 1500}
    match_id = start(ann, bob, game="fragile", options={"fails": "without"}, time_control=clock)
    ann.act(match_id)
    bob.act(match_id)
    assert ann.last(match_id).match.abort_reason == pb.ABORT_REASON_GAME_FAILED


def test_game_that_cannot_start_aborts_a_challenge_and_a_pairing(ann, bob):
    match_id = ann.create("fragile", [ann, bob], {"fails": "setup"})
    with refused("FAILED_PRECONDITION", "MATCH_OVER"):
        bob.JoinMatch(match_id=match_id)
    seek = {"rules": rules("fragile", 2, {"fails": "setup"})}
    calls = [person.SeekMatch(seek=seek) for person in (ann, bob)]
    paired = [list(call)[-1].match for call in calls]
    for each in (match_id, *(match.id for match in paired)):
        assert ann.update(each).match.abort_reason == pb.ABORT_REASON_GAME_FAILED


def test_match_can_be_played_though_its_picture_fails(ann, bob):
    match_id = start(ann, bob, game="fragile", options={"fails": "picture"})
    last = finish(match_id, ann, bob)
    assert last.status == pb.MATCH_STATUS_FINISHED
    assert "failed to draw" in last.picture.text
