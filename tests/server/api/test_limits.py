import grpc
import pytest

from tests.rig import wait_until
from tests.server.sites import Person, finish, refused, rules, start
from thera.v1 import error_pb2
from thera_server.api.caller import identify
from thera_server.limits import Limits


def test_oversized_message_batch_and_name_are_refused(store, new_site):
    site = new_site(store, max_message_kb=1, max_batch=2, max_name_length=12)
    with refused("INVALID_ARGUMENT", "BAD_NAME", "12"):
        site.person("x" * 13)
    ann = site.person()
    with refused("RESOURCE_EXHAUSTED", "LIMIT_REACHED", "max_message_kb"):
        ann.GetMatch(match_id="x" * 2000)
    stream = ann.play()
    stream.send(actions=[{}] * 3)
    with refused("RESOURCE_EXHAUSTED", "LIMIT_REACHED", "max_batch"):
        stream.refusal()


def test_open_matches_are_limited_but_being_challenged_costs_nothing(store, new_site, cat):
    site = new_site(store, max_open_matches=2)
    ann = site.person()
    challenges = [cat.create(seats=[cat, ann]) for _ in range(3)]
    first = ann.create(request_id="first")
    ann.JoinMatch(match_id=challenges[0])
    for call in (ann.create, lambda: ann.JoinMatch(match_id=challenges[1])):
        with refused("RESOURCE_EXHAUSTED", "LIMIT_REACHED", "max_open_matches"):
            call()
    with refused("RESOURCE_EXHAUSTED", "LIMIT_REACHED", "max_open_matches"):
        next(ann.SeekMatch(seek={"rules": rules()}))
    assert ann.create(request_id="first") == first
    assert ann.JoinMatch(match_id=challenges[0]).seat == 1
    ann.LeaveMatch(match_id=first)
    assert ann.create()


def test_streams_are_limited_and_freed(store, new_site):
    site = new_site(store, max_streams=2, max_anonymous_streams=2)
    match_id = site.person().create()
    for person in (site.person(), site.stranger()):
        watches = [person.WatchMatch(match_id=match_id) for _ in range(2)]
        assert all(next(watch).update.version for watch in watches)
        with refused("RESOURCE_EXHAUSTED", "LIMIT_REACHED", "streams"):
            next(person.WatchMatch(match_id=match_id))
        for watch in watches:
            watch.cancel()
        wait_until(lambda: not site.node.streams.open_now)
        assert len(person.history(match_id)) == 1
        wait_until(lambda: not site.node.streams.open_now)


def test_creation_and_registration_have_rates(store, new_site):
    site = new_site(store, creations_per_minute=2, registrations_per_minute=2)
    ann, bob = site.person(), site.person()
    with refused("RESOURCE_EXHAUSTED", "RATE_LIMITED", "registrations_per_minute"):
        site.person()
    ann.create(), ann.create()
    with refused("RESOURCE_EXHAUSTED", "RATE_LIMITED", "creations_per_minute"):
        ann.create()
    assert bob.create()


def test_refusals_are_limited_and_legal_actions_never(store, new_site):
    site = new_site(store, refusals_per_minute=1)
    ann, bob = site.person(), site.person()
    match_id = start(ann, bob)
    guesser = Person(site.channel, token="guess")
    for call, refusal in [
        (lambda: ann.act(match_id, "dance"), ("INVALID_ARGUMENT", "UNREADABLE_ACTION")),
        (lambda: guesser.Act(match_id=match_id), ("UNAUTHENTICATED", "BAD_TOKEN")),
    ]:
        with refused(*refusal):
            call()
        with refused("RESOURCE_EXHAUSTED", "RATE_LIMITED"):
            call()
    stream = ann.play()
    stream.send(actions=[{"match_id": match_id, "version": 2, "action_id": -1}] * 2)
    assert stream.refusal().reason == error_pb2.ERROR_REASON_UNREADABLE_ACTION
    assert stream.refusal().reason == error_pb2.ERROR_REASON_RATE_LIMITED
    stream.answer(stream.update())
    assert stream.update().version == 3
    assert finish(match_id, ann, bob).HasField("outcome")


def test_classroom_behind_one_address_fits_the_defaults(store, new_site):
    site = new_site(store, registrations_per_minute=Limits().registrations_per_minute)
    pupils = [site.person() for _ in range(60)]
    ids = [start(*pair) for pair in zip(pupils[::2], pupils[1::2], strict=True)]
    streams = [pupil.WatchLobby() for pupil in pupils]
    streams += [site.stranger().WatchMatch(match_id=each) for each in ids * 4]
    assert all(next(stream).ByteSize() for stream in streams)


def test_reader_that_stalls_is_dropped_and_delays_nobody(store, new_site):
    site = new_site(store, max_backlog_kb=64, refusals_per_minute=10**9)
    ann, bob = site.person(), site.person()
    options = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1024)]
    with grpc.insecure_channel(site.address, options) as narrow:
        stalled = Person(narrow, ann.name, ann.token).play()
        (stream,) = site.node.streams.open_now
        match_id = start(bob, ann)
        watch = Person(narrow).WatchMatch(match_id=match_id)
        wait_until(lambda: stalled.send(actions=[{"match_id": "x"}] * 200) or stream.error)
        end = finish(match_id, bob, ann).version
        with refused("RESOURCE_EXHAUSTED", "SLOW_READER"):
            list(stalled.call)
        assert len(list(watch)) == end


@pytest.mark.parametrize(
    ("peer", "forwarded", "address"),
    [
        ("203.0.113.9", "198.51.100.1", "203.0.113.9"),
        ("10.0.0.1", "192.0.2.66, 198.51.100.1", "198.51.100.1"),
        ("10.0.0.1", "198.51.100.1, 10.0.0.2", "198.51.100.1"),
        ("::ffff:10.0.0.1", "198.51.100.1", "198.51.100.1"),
        ("10.0.0.1", "<script>", "10.0.0.1"),
        ("2001:db8::1:2:3:4", None, "2001:db8::/64"),
    ],
)
def test_forwarded_address_is_believed_only_from_trusted_proxies(peer, forwarded, address):
    assert identify(None, peer, forwarded, ["10.0.0.0/8"]).address == address


def test_replaced_stream_is_told_so_even_past_the_limit_on_refusals(store, new_site):
    ann = new_site(store, refusals_per_minute=1).person()
    older = ann.play()
    older.send(actions=[{"match_id": "x"}] * 2)
    older.refusal(), older.refusal()
    newer = ann.play()
    with refused("ABORTED", "STREAM_REPLACED"):
        older.update()
    assert not newer.call.done()


def test_lobby_streams_and_new_tokens_have_low_limits(store, new_site):
    ann = new_site(store, max_lobby_streams=1, new_tokens_per_minute=1).person()
    ann.token = ann.ReplaceToken().token
    with refused("RESOURCE_EXHAUSTED", "RATE_LIMITED", "new_tokens_per_minute"):
        ann.ReplaceToken()
    for call in (ann.WatchLobby, lambda: ann.SeekMatch(seek={"rules": rules(seats=4)})):
        next(first := call())
        with refused("RESOURCE_EXHAUSTED", "LIMIT_REACHED", "max_lobby_streams"):
            next(call())
        first.cancel()


def test_flood_of_challenges_does_not_end_the_lobby_stream(ann, bob, monkeypatch):
    monkeypatch.setattr("thera_server.lobby.streams._MOST_CHALLENGES", 2)
    monkeypatch.setattr("thera_server.lobby.streams._MOST_UNREAD", 4)
    own = bob.create()
    for _ in range(6):
        ann.create(seats=[ann, bob])
    lobby = bob.WatchLobby()
    assert own in [match.id for match in next(lobby).matches]
    later = bob.create()
    assert [match.id for match in next(lobby).matches] == [later]


def test_repeated_seek_finds_the_match_that_took_its_last_room(store, new_site):
    site = new_site(store, max_open_matches=1)
    ann, bob = site.person(), site.person()
    seek = {"seek": {"rules": rules(), "time_control": {"base_ms": 123_000}}, "request_id": "s"}
    calls = [ann.SeekMatch(**seek), bob.SeekMatch(**seek)]
    match_id = list(calls[0])[-1].match.id
    wait_until(lambda: ann.ListMatches(player=ann.name).matches)
    assert list(ann.SeekMatch(**seek))[-1].match.id == match_id
