import json
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.rig import wait_until
from tests.server.sites import finish, reason_of, refused, start
from thera.v1 import match_pb2 as pb
from thera.v1 import match_service_pb2 as service
from thera_games.records import Record
from thera_games.registry import GAMES

ALL_FORMS = {"notations": True, "actions": True}


@pytest.mark.parametrize("game", GAMES)
def test_match_played_in_all_three_forms_exports_a_record_that_replays(ann, bob, other_site, game):
    people = [ann, bob.at(other_site)]
    match_id = start(*people, game=game)
    while (now := ann.update(match_id)).status == pb.MATCH_STATUS_ACTIVE:
        mover = people[now.to_move]
        legal = mover.update(match_id, legal_forms=ALL_FORMS).legal
        assert len(legal.ids) == len(legal.notations) == len(legal.actions)
        forms = [("action_id", legal.ids), ("notation", legal.notations), ("action", legal.actions)]
        form, values = forms[now.version % 3]
        mover.Act(match_id=match_id, version=now.version, **{form: values[-1]})
        event = ann.update(match_id).event
        assert [event.action_id, event.notation, event.action] == [each[-1] for _, each in forms]
    text = bob.ExportMatch(match_id=match_id).record
    assert list(Record.from_json(text).replay().outcome.ranks) == now.outcome.ranks
    assert json.loads(text)["players"] == [ann.name, bob.name]
    with refused("FAILED_PRECONDITION", "MATCH_OVER"):
        ann.Act(match_id=match_id, version=now.version, action_id=0)


def test_legal_actions_go_to_the_seat_to_move_alone(ann, bob, cat, stranger):
    match_id = start(ann, bob)
    finish(match_id, ann, bob)
    for seat, person in [(0, ann), (1, bob), (None, cat), (None, stranger)]:
        for update in person.history(match_id, legal_forms=ALL_FORMS):
            to_move = update.HasField("to_move") and update.to_move == seat
            assert update.HasField("legal") == to_move


def test_repeated_action_is_applied_once(ann, bob, other_site):
    match_id = start(ann, bob)
    assert ann.Act(match_id=match_id, version=2, notation="b2").version == 3
    ann.act(match_id)
    assert ann.at(other_site).Act(match_id=match_id, version=2, notation=" B2").version == 3
    for person, notation in [(ann, "c3"), (ann, "nonsense"), (bob, "b2")]:
        with refused("ABORTED", "STALE_VERSION"):
            person.Act(match_id=match_id, version=2, notation=notation)
    assert ann.update(match_id).version == 4


@pytest.mark.parametrize("different", [1, 20])
def test_of_twenty_actions_at_once_on_two_nodes_one_is_appended(ann, bob, other_site, different):
    match_id = start(ann, bob)
    callers = [ann, ann.at(other_site)]
    legal, _ = (each.update(match_id).legal for each in callers)  # Both nodes cache the match.
    ids = legal.ids[:different] * (20 // different)

    def act(n):
        try:
            return callers[n % 2].Act(match_id=match_id, version=2, action_id=ids[n]).version
        except grpc.RpcError as error:
            return reason_of(error)

    results = list(ThreadPoolExecutor(20).map(act, range(20)))
    update = ann.update(match_id)
    assert update.version == 3
    assert results == [3 if each == update.event.action_id else "STALE_VERSION" for each in ids]


def test_refused_action_names_its_rule_and_changes_nothing(ann, bob, cat):
    start_position = {"santorini": {"start": "00000/00000/00200/00000/00000 b2,a1 e5,e4 0"}}
    match_id = start(ann, bob, deal=start_position)
    for person, version, notation, refusal in [
        (ann, 2, "b2-c3+c4", ("INVALID_ARGUMENT", "ILLEGAL_ACTION", "c3 is two levels above b2")),
        (ann, 2, "dance", ("INVALID_ARGUMENT", "UNREADABLE_ACTION")),
        (ann, 9, "b2-b3+b4", ("OUT_OF_RANGE", "VERSION_AHEAD")),
        (bob, 2, "e5-d5+c5", ("FAILED_PRECONDITION", "NOT_YOUR_TURN")),
        (cat, 2, "b2-b3+b4", ("PERMISSION_DENIED", "NOT_SEATED")),
    ]:
        with refused(*refusal):
            person.Act(match_id=match_id, version=version, notation=notation)
    assert ann.act(match_id, "b2-b3+b4") == 3


def test_resigning_out_of_turn_gives_the_mover_a_newer_update(ann, bob, cat):
    match_id = start(ann, bob, cat)
    assert cat.Resign(match_id=match_id).version == 4
    with refused("ABORTED", "STALE_VERSION"):
        ann.Act(match_id=match_id, version=3, notation="a1")
    assert ann.act(match_id) == 5
    assert cat.Resign(match_id=match_id).version == 4
    ann.Resign(match_id=match_id)
    outcome = bob.last(match_id).outcome
    assert (outcome.ranks, outcome.reason) == ([2, 1, 3], "resign")
    with refused("FAILED_PRECONDITION", "MATCH_OVER"):
        bob.Resign(match_id=match_id)


def test_match_with_secrets_is_exported_only_once_it_is_over(ann, bob):
    assert ann.ExportMatch(match_id=start(ann, bob)).record
    match_id = start(ann, bob, game="akrotiri")
    with refused("FAILED_PRECONDITION", "MATCH_NOT_OVER"):
        ann.ExportMatch(match_id=match_id)
    bob.Resign(match_id=match_id)
    assert json.loads(ann.ExportMatch(match_id=match_id).record)["actions"] == ["resign:1"]


def test_watch_from_any_version_gives_each_later_update_once(ann, bob, other_site):
    match_id = start(ann, bob, game="akrotiri")
    live = bob.at(other_site).WatchMatch(match_id=match_id, after_version=2)
    end = finish(match_id, ann, bob).version
    whole = bob.history(match_id)
    assert [update.version for update in whole] == list(range(1, end + 1))

    def plain(responses):
        updates = [response.update for response in responses]
        assert not updates or updates[0].HasField("match")
        return [(update.version, update.event, update.view, update.legal) for update in updates]

    expected = [(update.version, update.event, update.view, update.legal) for update in whole]
    assert plain(live) == expected[2:]
    for after in (0, 1, 7, end - 2, end - 1, end):
        assert plain(bob.WatchMatch(match_id=match_id, after_version=after)) == expected[after:]
    with refused("OUT_OF_RANGE", "VERSION_AHEAD"):
        next(bob.WatchMatch(match_id=match_id, after_version=end + 1))


def test_many_spectators_all_get_every_update(ann, bob, stranger):
    match_id = start(ann, bob)
    watches = [stranger.WatchMatch(match_id=match_id) for _ in range(30)]
    assert {next(watch).update.version for watch in watches} == {1}
    end = finish(match_id, ann, bob).version
    for watch in watches:
        assert [response.update.version for response in watch] == list(range(2, end + 1))


def test_lost_hints_are_made_up_for(ann, bob, other_site, monkeypatch):
    match_id = start(ann, bob)
    watch = bob.at(other_site).WatchMatch(match_id=match_id, after_version=1)
    lobby = bob.at(other_site).WatchLobby()
    next(watch), next(lobby)
    lost = []
    monkeypatch.setattr(other_site.node, "log_grew", lambda *hint: lost.append(hint))
    monkeypatch.setattr(other_site.node, "notice", lambda *hint: lost.append(hint))
    ann.act(match_id)
    ann.act(match_id)
    challenge = ann.create(seats=[ann, bob])
    wait_until(lambda: len(lost) == 3)
    assert [next(watch).update.version for _ in range(2)] == [3, 4]
    assert [match.id for match in next(lobby).matches] == [challenge]


def test_node_hears_only_of_matches_that_it_serves(ann, bob, other_site, monkeypatch):
    heard, hear = [], other_site.node.log_grew
    monkeypatch.setattr(other_site.node, "log_grew", lambda *h: (heard.append(h[0]), hear(*h)))
    unwatched, watched = start(ann, bob), start(ann, bob)
    watch = bob.at(other_site).WatchMatch(match_id=watched)
    next(watch)
    ann.act(unwatched)
    ann.act(watched)
    wait_until(lambda: watched in heard)
    assert unwatched not in heard


def test_quiet_stream_sends_heartbeats_if_asked(ann, monkeypatch):
    monkeypatch.setattr("thera_server.players.streams.HEARTBEAT_SECONDS", 0.01)
    watch = ann.WatchMatch(match_id=ann.create(), heartbeats=True)
    assert [next(watch).HasField("update") for _ in range(3)] == [True, False, False]


@pytest.mark.parametrize("game", GAMES)
def test_no_field_of_an_update_comes_in_two_pieces(ann, bob, game):
    """protobuf.js, for one, would keep only the last."""
    match_id = start(ann, bob, game=game, time_control={"base_ms": 600_000})
    end = finish(match_id, ann, bob).version
    request = service.WatchMatchRequest(match_id=match_id, legal_forms=ALL_FORMS)
    watch = ann.channel.unary_stream("/thera.v1.MatchService/WatchMatch")
    responses = list(watch(request.SerializeToString(), metadata=ann.metadata))
    assert len(responses) == end
    for data in responses:
        assert len(data) == service.WatchMatchResponse.FromString(data).ByteSize()


def test_a_resignation_keeps_its_first_cause_in_the_match_and_the_record(ann, bob, other_site):
    match_id = start(ann, bob)
    with refused("INVALID_ARGUMENT", "BAD_REQUEST", "one of resigned, crashed, illegal, slow"):
        bob.Resign(match_id=match_id, cause="offline")
    version = bob.Resign(match_id=match_id, cause="crashed").version
    assert bob.Resign(match_id=match_id).version == version
    reader = ann.at(other_site)
    assert [seat.cause for seat in reader.update(match_id).match.seats] == ["", "crashed"]
    record = Record.from_json(reader.ExportMatch(match_id=match_id).record)
    assert (record.actions, record.extra["forfeits"]) == (("resign:1",), {"1": "crashed"})
