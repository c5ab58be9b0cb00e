"""Redis itself: what is refused at start, its absence, its losses, and what is left in it."""

import asyncio
import gc
import json
import random
import threading
import zlib
from itertools import pairwise

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from redis.crc import key_slot

from tests.faults.migration import migrate
from tests.rig import RedisCluster, RedisProcess, free_port, make_certificate, wait_until
from tests.server.sites import finish, refused, rules, start
from thera.v1 import match_pb2 as pb
from thera_server.errors import StartupError
from thera_server.lobby.matchmaker import Seek
from thera_server.matches.log_format import split
from thera_server.matches.ratings import Rating
from thera_server.matches.setup import Setup
from thera_server.players.streams import Stream
from thera_server.store import Store, keys


def health(site):
    stub = health_pb2_grpc.HealthStub(site.channel)
    return health_pb2.HealthCheckResponse.ServingStatus.Name(
        stub.Check(health_pb2.HealthCheckRequest()).status
    )


def test_store_that_evicts_is_refused(new_site):
    with RedisProcess(maxmemory_policy="allkeys-lru") as redis:
        with pytest.raises(StartupError, match=r"allkeys-lru.*noeviction"):
            new_site(redis)
        assert not redis.client.keys()


def test_store_of_a_newer_format_is_refused_untouched(own_redis, new_site):
    own_redis.client.hset(keys.META, "format", 3)
    changes = own_redis.client.info()["rdb_changes_since_last_save"]
    with pytest.raises(StartupError, match="format 3"):
        new_site(own_redis, buckets=4)
    assert own_redis.client.info()["rdb_changes_since_last_save"] == changes


@pytest.mark.parametrize(
    "url", ["redis://:hunter2@127.0.0.1:{}", "redis://:hunter2@x:y", "hunter2"]
)
def test_unusable_address_is_named_without_its_password(loop, url):
    with pytest.raises(StartupError) as caught:
        loop.run(Store.open(url.format(free_port())))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("kind", [RedisProcess, pytest.param(RedisCluster, marks=pytest.mark.slow)])
def test_password_and_tls_reach_the_store(kind, new_site, tmp_path):
    made = make_certificate(tmp_path)
    files = {"tls_cert_file": made.cert, "tls_key_file": made.key, "tls_ca_cert_file": made.cert}
    with kind(requirepass="secret", tls_auth_clients="no", **files) as store:
        servers = getattr(store, "nodes", [store])
        ports = [free_port() for _ in servers]
        for server, port in zip(servers, ports, strict=True):
            server.client.config_set("tls-port", port)
            if kind is RedisCluster:
                server.client.config_set("cluster-announce-port", port)
        if kind is RedisCluster:
            slots = lambda: str(servers[0].client.execute_command("CLUSTER", "SLOTS"))  # noqa: E731
            wait_until(lambda: all(str(port) in slots() for port in ports))
        store.url = f"rediss://:wrong@127.0.0.1:{ports[0]}?ssl_ca_certs={made.cert}"
        with pytest.raises(StartupError, match="password"):
            new_site(store)
        store.url = store.url.replace("wrong", "secret")
        sites = [new_site(store), new_site(store)]
        ann, bob = (site.person() for site in sites)
        stream = bob.play()
        match_id = ann.create(seats=[ann, bob])
        assert stream.update().version == 2
        assert ann.act(match_id) == stream.update().version
        for site in sites:
            site.stop()


def test_node_fails_fast_without_redis_and_watchers_resume_with_it(own_redis, new_site):
    site, other = new_site(own_redis), new_site(own_redis)
    ann, bob = site.person(), other.person()
    match_id = start(ann, bob)
    watch, stream = bob.WatchMatch(match_id=match_id, after_version=1), ann.play()
    next(watch)
    turn = stream.update()
    own_redis.kill()
    wait_until(lambda: health(site) == "NOT_SERVING")
    with refused("UNAVAILABLE", "STORE_UNAVAILABLE"):
        ann.Act(match_id=match_id, version=2, notation="a1")
    stream.answer(turn)
    with refused("UNAVAILABLE", "STORE_UNAVAILABLE"):
        stream.update()
    own_redis.start()
    wait_until(lambda: health(site) == health(other) == "SERVING")
    end = finish(match_id, ann, bob).version
    assert [response.update.version for response in watch] == list(range(3, end + 1))


def test_scripts_come_back_after_they_vanish(store, ann, bob):
    ids = [start(ann, bob) for _ in range(12)]
    stream = ann.play()
    updates = [stream.update() for _ in ids]
    for server in getattr(store, "nodes", [store]):
        server.client.script_flush()
    stream.answer(*updates)
    assert [stream.update().version for _ in ids] == [3] * len(ids)


def test_history_lost_in_a_failover_is_not_built_upon(own_redis, new_site):
    site, other = new_site(own_redis), new_site(own_redis)
    ann, bob = site.person(), site.person()
    match_id = start(ann, bob)
    before = own_redis.client.get(keys.log(match_id))
    ann.act(match_id, "a1")
    watch = ann.WatchMatch(match_id=match_id, after_version=2)
    next(watch)
    own_redis.client.set(keys.log(match_id), before)
    ann.at(other).act(match_id, "e5")
    with refused("INVALID_ARGUMENT", "ILLEGAL_ACTION"):
        ann.Act(match_id=match_id, version=3, notation="e5")
    with refused("UNAVAILABLE", "STORE_UNAVAILABLE", "lost events"):
        next(watch)
    assert ann.act(match_id, "a1") == 4


@pytest.mark.slow
def test_matches_survive_a_slot_migration(new_site):
    with RedisCluster() as cluster:
        sites = [new_site(cluster, buckets=1), new_site(cluster)]
        ann, bob = (site.person() for site in sites)
        match_id = start(ann, bob, rated=True)
        watch = bob.WatchMatch(match_id=match_id)
        ann.act(match_id)
        for key in (keys.log(match_id), keys.META):
            migrate(cluster, key_slot(key.encode()))
        wait_until(lambda: all(health(site) == "SERVING" for site in sites))
        end = finish(match_id, ann, bob).version
        assert [response.update.version for response in watch] == list(range(1, end + 1))
        wait_until(lambda: len(ann.ListRatings(rules=rules()).ratings) == 2)
        channels = lambda: sum(len(n.client.pubsub_shardchannels()) for n in cluster.nodes)  # noqa: E731
        wait_until(lambda: channels() == 4)
        for site in sites:
            site.stop()


@pytest.mark.parametrize("game", ["santorini", "akrotiri"])
def test_finished_match_is_compacted(own_redis, new_site, game):
    site = new_site(own_redis)
    people = [site.person(), site.person()]
    match_id, rng = start(*people, game=game), random.Random(0)
    while (update := people[0].update(match_id)).status == pb.MATCH_STATUS_ACTIVE:
        mover = people[update.to_move]
        action_id = rng.choice(mover.update(match_id).legal.ids)
        mover.Act(match_id=match_id, version=update.version, action_id=action_id)
    size = own_redis.client.strlen(keys.log(match_id))
    assert size < 14 * update.version + 700
    assert own_redis.client.memory_usage(keys.log(match_id)) < 1.3 * size + 120


def test_everything_returns_to_its_level_after_clients_vanish(own_redis, new_site, loop):
    limits = {"fill_seconds": 3, "idle_seconds": 3, "retention_days": 0.5 / 86400}
    sites = [new_site(own_redis, **limits) for _ in range(2)]
    people = [sites[n % 2].person() for n in range(6)]

    async def tasks():
        return len(asyncio.all_tasks())

    def held_in_memory():
        gc.collect()
        held = (each for each in gc.get_objects() if isinstance(each, Stream | Seek))
        return {each.player for each in held} & {person.name for person in people}

    client = own_redis.client
    wait_until(lambda: len(client.pubsub_shardchannels()) == 4)
    keys_before, tasks_before = set(client.keys()), max(loop.run(tasks()) for _ in range(50))
    calls = [person.play(seeks=[{"rules": rules()}], max_matches=3).call for person in people[:3]]
    for ann, bob in pairwise(people[3:]):
        match_id = start(ann, bob, game="akrotiri")
        ann.act(match_id)
        calls += [ann.WatchMatch(match_id=match_id), bob.WatchMatch(match_id=ann.create())]
        calls += [ann.WatchLobby(), bob.SeekMatch(seek={"rules": rules(seats=4)})]
    for call in calls[3:]:
        next(call)
    assert len(held_in_memory()) == len(people)
    for call in calls:
        call.cancel()

    def extra_keys():
        lasting = {key for key in set(client.keys()) - keys_before if client.ttl(key) == -1}
        return lasting - {keys.bucket(0).clock.encode()}

    wait_until(lambda: not extra_keys())
    wait_until(lambda: not people[0].ListOnlinePlayers().players)
    wait_until(lambda: loop.run(tasks()) <= tasks_before)
    assert len(client.pubsub_shardchannels()) == 4
    wait_until(lambda: not held_in_memory())


def test_stream_opened_while_redis_is_slow_still_hears_of_its_match(
    own_redis, new_site, monkeypatch
):
    monkeypatch.setattr("thera_server.matches.cache._LINGER_SECONDS", 0.1)
    site, other = new_site(own_redis), new_site(own_redis)
    ann, bob = site.person(), site.person()
    match_id = start(ann, bob)
    own_redis.client.client_pause(700)
    watch = other.stranger().WatchMatch(match_id=match_id, after_version=1)
    next(watch)
    other.stranger().update(match_id)
    assert ann.act(match_id) == next(watch).update.version


def test_fields_of_a_newer_release_are_ignored(own_redis, new_site):
    ann = new_site(own_redis).person("ann")
    account = json.loads(own_redis.client.hget(keys.PLAYERS, "ann"))
    own_redis.client.hset(keys.PLAYERS, "ann", json.dumps(account | {"title": "GM"}))
    assert ann.GetPlayer().player.name == "ann"
    assert Rating.unpack('{"player": "ann", "peak": 1}') == Rating("ann")
    setup = Setup.unpack(split(own_redis.client.get(keys.log(ann.create())))[1])
    newer = json.loads(zlib.decompress(setup.pack())) | {"event": "final"}
    assert Setup.unpack(zlib.compress(json.dumps(newer).encode())) == setup


def test_unreadable_logs_do_not_keep_other_deadlines_from_firing(own_redis, new_site, caplog):
    caplog.set_level("CRITICAL")
    damaged = [keys.match_id(bytes([n // 256, n % 256])) for n in range(300)]
    own_redis.client.mset({keys.log(match_id): b"damaged" for match_id in damaged})
    own_redis.client.zadd(keys.bucket(0).deadlines, dict.fromkeys(damaged, 0))
    ann = new_site(own_redis, fill_seconds=0.1).person()
    assert ann.last(ann.create()).status == pb.MATCH_STATUS_ABORTED


def test_name_lost_in_a_failover_can_be_challenged_under_its_new_spelling(own_redis, new_site):
    site = new_site(own_redis)
    ann, lost = site.person(), site.person("Bob")
    ann.create(seats=[ann, lost])
    own_redis.client.hdel(keys.PLAYERS, "bob")
    site.person("bob")
    wait_until(
        lambda: ann.update(ann.create(seats=[ann, lost])).match.seats[1].reserved_for == "bob"
    )


def test_bot_hears_of_its_turn_while_its_own_commit_hangs(own_redis, new_site, monkeypatch):
    site, other = new_site(own_redis), new_site(own_redis)
    ann, bob = site.person(), other.person()
    start(ann, bob)
    stream, waiting = ann.play(), start(bob, ann)
    turn = next(update for update in (stream.update(), stream.update()) if update.legal.ids)
    hanging = threading.Event()

    async def hang(_appends):
        hanging.set()
        await asyncio.Future()

    monkeypatch.setattr(site.node.store.logs, "commit", hang)
    stream.answer(turn)
    hanging.wait()
    assert bob.act(waiting) == stream.update().version
