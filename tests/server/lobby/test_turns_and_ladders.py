"""What the lobby offers a client that is a person's only window: turns, leases and ladders."""

import pytest

from tests.rig import wait_until
from tests.server.lobby.test_lobby import seek, waiting
from tests.server.sites import is_listened_to, refused, rules, start
from thera.v1.lobby_pb2 import SeekMatchRequest, WatchLobbyRequest
from thera.v1.match_service_pb2 import WatchMatchRequest
from thera.v1.tournament_pb2 import WatchTournamentRequest


def next_turn(lobby):
    return next(turn for response in lobby for turn in response.turns)


def test_the_lobby_says_whose_turn_it_is_from_any_node(store, ann, bob, site, other_site):
    earlier = start(ann, bob, time_control={"per_turn_ms": 600_000})
    lobby = bob.at(other_site).WatchLobby(turns=True)
    (first,) = next(lobby).turns
    assert (first.match_id, first.to_move) == (earlier, 0)
    assert 200_000 < first.left_ms <= 300_000  # The limit on a first action is the nearer.
    assert not next(bob.WatchLobby()).turns

    ann.act(earlier)
    assert next_turn(lobby).left_ms > 300_000
    ann.act(earlier)
    assert next_turn(lobby).to_move == 1
    later = start(bob, ann)
    assert next_turn(lobby).match_id == later

    assert is_listened_to(store, later)
    lobby.cancel()
    wait_until(lambda: not any(is_listened_to(store, each) for each in (earlier, later)))


def test_a_seek_ends_with_its_lease(ann, site):
    assert list(seek(ann, 71, lease_ms=1000)) == []
    assert waiting(site) == 0


def test_a_repeated_seek_keeps_the_time_that_it_has_waited(ann, site):
    call = seek(ann, 72, waited_ms=90_000)
    ((held,),) = site.node.matchmaker.pools.values()
    assert held.seeker().waited_ms >= 90_000
    call.cancel()


def test_heartbeats_come_as_often_as_was_asked(ann, monkeypatch):
    monkeypatch.setattr("thera_server.players.streams.HEARTBEAT_SECONDS", 3600)
    lobby = ann.WatchLobby(heartbeats=True, heartbeat_ms=1000)
    assert [next(lobby).ByteSize() for _ in range(2)] == [0, 0]


def test_each_stream_that_the_page_follows_takes_the_heartbeats_pace():
    for request in (WatchLobbyRequest, SeekMatchRequest, WatchMatchRequest, WatchTournamentRequest):
        assert "heartbeat_ms" in request.DESCRIPTOR.fields_by_name


@pytest.mark.parametrize(
    "fields", [{"heartbeat_ms": 999}, {"heartbeat_ms": 15_001}, {"lease_ms": 5}, {"waited_ms": -1}]
)
def test_times_out_of_range_are_refused_by_name(ann, fields):
    with refused("INVALID_ARGUMENT", "BAD_REQUEST", *fields):
        seek(ann, 73, **fields)


def test_a_player_is_found_on_every_ladder_and_beyond_the_page(ann, bob, cat, stranger):
    top_only = rules(options={"domes": "top-only"})
    bob.Resign(match_id=start(ann, bob, rated=True, options={"domes": "top-only"}))
    for winner in (ann, cat):
        bob.Resign(match_id=start(winner, bob, game="akrotiri", rated=True))
    wait_until(lambda: [each.player_count for each in stranger.ListLadders().ladders] == [3, 2])

    found = stranger.ListLadders(player=bob.name.upper()).ladders
    places = [(each.name, each.player_rating.rank) for each in found]
    assert places == [("akrotiri,2", 3), ("santorini,2,domes=top-only", 2)]
    assert found[1].rules == top_only
    assert [each.name for each in stranger.ListLadders(player=cat.name).ladders] == ["akrotiri,2"]
    token = stranger.ListLadders(page_size=1).next_page_token
    assert [each.rules for each in stranger.ListLadders(page_token=token).ladders] == [top_only]

    page = stranger.ListRatings(rules=top_only, page_size=1, player=bob.name)
    assert [each.player for each in page.ratings] == [ann.name]
    assert (page.player_rating, page.ladder_name) == (found[1].player_rating, found[1].name)
    assert not stranger.ListRatings(rules=top_only, player=cat.name).HasField("player_rating")


def test_only_its_creator_is_reminded_of_a_waiting_match_s_code(ann, bob, cat, stranger):
    made = ann.CreateMatch(rules=rules(seats=3), invite_only=True)
    named = {"match_id": made.match.id, "invitation_code": made.invitation_code}
    bob.JoinMatch(**named)
    codes = [each.GetMatch(**named).invitation_code for each in (ann, bob, stranger)]
    assert codes == [made.invitation_code, "", ""]
    cat.JoinMatch(**named)
    assert not ann.GetMatch(**named).invitation_code
