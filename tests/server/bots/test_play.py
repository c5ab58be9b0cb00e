import pytest

from tests.rig import wait_until
from tests.server.sites import refused, rules, start
from thera.v1 import error_pb2
from thera.v1 import match_pb2 as pb
from thera.v1.match_service_pb2 import PlayRequest


def status(person, match_id):
    return person.update(match_id).status


def test_new_stream_brings_every_match_under_way(ann, bob, other_site):
    ids = {start(ann, bob) for _ in range(5)}
    ann.create()
    stream = ann.at(other_site).play()
    updates = [stream.update() for _ in ids]
    assert {update.match_id for update in updates} == ids
    assert all(update.legal.ids and update.HasField("match") for update in updates)
    stream.answer(*updates)
    assert {(u.match_id, u.version) for u in (stream.update() for _ in ids)} == {
        (i, 3) for i in ids
    }


def test_new_stream_does_not_start_from_a_copy_that_lags(ann, bob, other_site, monkeypatch):
    match_id = start(ann, bob)
    watch = bob.at(other_site).WatchMatch(match_id=match_id, after_version=1)
    next(watch)
    monkeypatch.setattr(other_site.node, "log_grew", lambda *_: None)
    version = ann.act(match_id)
    assert ann.at(other_site).play().update().version == version


def test_batch_is_committed_in_one_round_trip(site, ann, bob, monkeypatch):
    ids = [start(ann, bob) for _ in range(20)]
    stream = ann.play()
    updates = [stream.update() for _ in ids]
    logs, sizes = site.node.store.logs, []
    commit = logs.commit
    monkeypatch.setattr(
        logs, "commit", lambda appends: sizes.append(len(appends)) or commit(appends)
    )
    stream.answer(*updates)
    assert [stream.update().version for _ in ids] == [3] * 20
    assert sizes == [20]


def test_refused_action_comes_back_and_the_stream_goes_on(ann, bob):
    match_id = start(ann, bob)
    stream = ann.play(legal_forms={"notations": True})
    assert stream.update().legal.notations[0] == "a1"
    stream.send(
        actions=[
            {"match_id": "nowhere", "version": 1, "action_id": 0},
            {"match_id": match_id, "version": 2, "notation": "b2-c3+d4"},
        ]
    )
    assert [stream.refusal().reason for _ in range(2)] == [
        error_pb2.ERROR_REASON_MATCH_NOT_FOUND,
        error_pb2.ERROR_REASON_ILLEGAL_ACTION,
    ]
    stream.send(actions=[{"match_id": match_id, "version": 2, "notation": "b2"}] * 2)
    stream.close_sending()
    assert stream.update().event.notation == "b2"
    with pytest.raises(StopIteration):
        stream.refusal()
    assert ann.update(match_id).version == 3


@pytest.mark.parametrize("same_node", [True, False])
def test_newer_stream_replaces_the_older(ann, bob, other_site, same_node):
    older = ann.play()
    newer = (ann if same_node else ann.at(other_site)).play()
    with refused("ABORTED", "STREAM_REPLACED"):
        older.update()
    match_id = bob.create(seats=[ann, bob])
    assert newer.update().match_id == match_id


def test_first_request_needs_terms(ann):
    for requests in ([], [PlayRequest()]):
        with refused("INVALID_ARGUMENT", "BAD_REQUEST", "terms"):
            next(ann.call("Play", iter(requests)))


@pytest.mark.parametrize(
    "terms",
    [
        {"games": ["akrotiri"]},
        {"seat_counts": [3]},
        {"challengers": ["somebody"]},
        {"rated": True},
        {"min_time_ms": 600_001},
    ],
)
def test_challenge_outside_the_terms_is_declined(ann, bob, terms):
    stream = bob.play(**terms)
    match_id = ann.create(seats=[ann, bob], time_control={"base_ms": 600_000})
    assert ann.last(match_id).match.abort_reason == pb.ABORT_REASON_DECLINED
    stream.call.cancel()


def test_challenges_wait_for_room_oldest_first(ann, bob):
    ids = [ann.create(seats=[ann, bob]) for _ in range(4)]
    stream = bob.play(max_matches=2, challengers=[ann.name.upper()])
    assert {stream.update().match_id for _ in range(2)} == set(ids[:2])
    assert status(ann, ids[2]) == pb.MATCH_STATUS_WAITING
    ann.Resign(match_id=ids[0])
    assert [stream.update().match_id for _ in range(2)] == [ids[0], ids[2]]
    assert status(ann, ids[3]) == pb.MATCH_STATUS_WAITING
    stream.send(terms={"max_matches": 3})
    assert stream.update().match_id == ids[3]


def test_bots_with_room_for_one_do_not_wait_for_each_other(site, other_site, cat):
    bots = [(site, other_site)[n % 2].person() for n in range(4)]
    streams = [bot.play(max_matches=1) for bot in bots]
    waiting = {cat.create(seats=[a, b]): a for a in bots for b in bots if a is not b}
    while waiting:
        started = wait_until(
            lambda: [m for m in waiting if status(cat, m) == pb.MATCH_STATUS_ACTIVE]
        )
        seated = [seat.player for m in started for seat in cat.update(m).match.seats]
        assert len(seated) == len(set(seated))
        for match_id in started:
            waiting.pop(match_id).Resign(match_id=match_id)
    assert not any(stream.call.done() for stream in streams)


def test_table_that_never_fills_does_not_hold_a_bot(ann, bob, cat, monkeypatch):
    monkeypatch.setattr("thera_server.bots.challenge_queue._LONGEST_WAIT_SECONDS", 0.1)
    stream = bob.play(max_matches=1)
    stalled = ann.create(seats=[bob, None])
    wait_until(lambda: ann.update(stalled).match.seats[0].player)
    match_id = cat.create(seats=[bob, cat])
    assert stream.update().match_id == match_id
    assert not ann.update(stalled).match.seats[0].player


def test_bots_seek_again_after_each_match(ann, bob, other_site):
    seeks = [{"rules": rules(), "time_control": {"base_ms": 777_000}}]
    streams = [each.play(max_matches=1, seeks=seeks) for each in (ann, bob.at(other_site))]
    seen = set()
    for _ in range(3):
        (match_id,) = {stream.update().match_id for stream in streams}
        seen.add(match_id)
        ann.Resign(match_id=match_id)
        assert all(stream.update().HasField("outcome") for stream in streams)
    assert len(seen) == 3


def test_seeking_bot_makes_room_for_a_challenge(ann, bob):
    stream = bob.play(
        max_matches=1, seeks=[{"rules": rules("akrotiri", options={"goals_to_end": 9})}]
    )
    match_id = ann.create(seats=[ann, bob])
    assert stream.update().match_id == match_id


def test_draining_node_ends_its_streams_with_unavailable(store, new_site, ann, bob):
    site = new_site(store)
    match_id = start(ann, bob)
    there = ann.at(site)
    play, watch, lobby = there.play(), there.WatchMatch(match_id=match_id), there.WatchLobby()
    play.update(), next(watch), next(lobby)

    async def drain():
        site.node.drain()

    site.run(drain())
    for stream in (play.call, watch, lobby, there.WatchLobby()):
        with refused("UNAVAILABLE", "NODE_DRAINING"):
            list(stream)
    assert site.node.trouble


def test_one_challenger_cannot_take_all_of_a_bots_room(ann, bob, cat):
    ids = [ann.create(seats=[ann, bob]) for _ in range(3)]
    stream = bob.play(max_matches=3, max_matches_per_challenger=1)
    assert stream.update().match_id == ids[0]
    later = cat.create(seats=[cat, bob])
    assert stream.update().match_id == later
    ann.Resign(match_id=ids[0])
    assert [stream.update().match_id for _ in range(2)] == ids[:2]
