"""One bad match, key or challenger stops no other, and a store in trouble says so and recovers."""

import re

import pytest

from tests.docs.pages import ROOT
from tests.rig import RedisCluster, free_port, thera, wait_until
from tests.server.sites import finish, refused, rules, start
from tests.server.store.test_store import health
from thera.v1 import match_pb2 as pb
from thera_server.bots.challenge_queue import Challenge
from thera_server.bots.terms import Terms
from thera_server.errors import StartupError
from thera_server.store import keys
from thera_server.store.connection.location import Location

DAMAGES = {
    "garbage": lambda client, key: client.set(key, b"\x01garbage"),
    "cut in an event": lambda client, key: client.set(key, client.get(key)[:-3]),
    "missing": lambda client, key: client.delete(key),
    "wrong type": lambda client, key: client.pipeline().delete(key).sadd(key, 1).execute(),
}


def listed(person, match_id):
    return next(m for m in person.ListMatches(player=person.name).matches if m.id == match_id)


@pytest.mark.parametrize("damage", DAMAGES)
def test_damaged_match_is_set_aside_and_its_bot_is_free(own_redis, new_site, caplog, damage):
    site = new_site(own_redis)
    ann, bot = site.person(), site.person()
    stream = bot.play(max_matches=1)
    bad = ann.create(seats=[ann, bot])
    assert stream.update().match_id == bad
    DAMAGES[damage](own_redis.client, keys.log(bad))
    before = own_redis.client.dump(keys.log(bad))
    with refused("NOT_FOUND", "MATCH_NOT_FOUND"):
        ann.update(bad)
    wait_until(lambda: listed(ann, bad).abort_reason == pb.ABORT_REASON_DAMAGED)
    stream, good = bot.play(max_matches=1), ann.create(seats=[ann, bot])
    assert stream.update().match_id == good
    wait_until(lambda: [r.match_id for r in caplog.records if "set aside" in r.message] == [bad])
    assert own_redis.client.zrange(keys.bucket(0).deadlines, 0, -1) == [good.encode()]
    assert own_redis.client.dump(keys.log(bad)) == before


def test_wrong_type_fails_neither_its_batch_nor_backup_nor_abort(own_redis, new_site, tmp_path):
    site = new_site(own_redis)
    ann, bob = site.person(), site.person()
    bad, good, unnoticed = start(ann, bob), start(ann, bob), bob.create()
    stream = ann.play()
    turns = [stream.update(), stream.update()]
    for match_id in (bad, unnoticed):
        DAMAGES["wrong type"](own_redis.client, keys.log(match_id))
    stream.answer(*turns)
    wait_until(lambda: bob.update(good).version == 3)
    site.stop()
    backup = thera("admin", "backup", tmp_path / "backup.gz", "--redis", own_redis.url)
    assert (backup.returncode, unnoticed in backup.stderr) == (0, True)
    assert "1 match." in backup.stderr
    assert thera("admin", "abort", unnoticed, "--redis", own_redis.url).returncode == 0
    assert listed(bob.at(new_site(own_redis)), unnoticed).status == pb.MATCH_STATUS_ABORTED


def test_one_players_damaged_keys_stop_nobody_else(own_redis, new_site):
    site = new_site(own_redis)
    ann, bob, cat = site.person("ann"), site.person(), site.person("cat")
    for key in (keys.open_matches("ann"), keys.engagements("ann")):
        own_redis.client.set(key, "wrong type")
    own_redis.client.hset(keys.PLAYERS, "cat", "not JSON")
    own_redis.client.hset(keys.PAIRINGS, keys.match_id(b""), "no set-up")
    with refused("UNAUTHENTICATED", "BAD_TOKEN"):
        cat.GetPlayer()
    match_id = start(ann, bob, rated=True)
    finish(match_id, ann, bob)
    wait_until(lambda: listed(bob, match_id).status == pb.MATCH_STATUS_FINISHED)
    assert len(bob.ListRatings(rules=rules()).ratings) == 2
    wait_until(lambda: not own_redis.client.exists(keys.PAIRINGS))


@pytest.mark.parametrize(
    ("harm", "cure", "cause"),
    [
        ("REPLICAOF 127.0.0.1 {port}", "REPLICAOF NO ONE", "is a replica"),
        ("CONFIG SET min-replicas-to-write 1", "CONFIG SET min-replicas-to-write 0", "Too few"),
    ],
)
def test_store_that_refuses_writes_is_unhealthy_until_it_takes_them(
    own_redis, new_site, caplog, harm, cure, cause
):
    site = new_site(own_redis)
    own_redis.client.execute_command(*harm.format(port=free_port()).split())
    wait_until(lambda: health(site) == "NOT_SERVING")
    assert cause in site.node.trouble
    assert cause in caplog.text
    own_redis.client.execute_command(*cure.split())
    wait_until(lambda: health(site) == "SERVING")
    assert site.person().create()


def test_admin_health_gives_the_reason(own_redis, start_server):
    server = start_server("--redis", own_redis.url)
    own_redis.client.config_set("min-replicas-to-write", 1)
    wait_until(lambda: "Too few" in server.log)
    done = thera("admin", "health", "--web", server.web_url.removeprefix("http://"))
    assert (done.returncode, "Too few" in done.stderr) == (1, True)


def test_rights_in_the_docs_are_enough_and_channels_are_checked(own_redis, new_site, caplog):
    rights = re.search(r"ACL SETUSER thera (.*)", (ROOT / "docs/hosting.md").read_text())[1].split()
    own_redis.url = own_redis.url.replace("//", "//thera:SECRET@")
    own_redis.client.execute_command("ACL", "SETUSER", "thera", *rights, "resetchannels")
    with pytest.raises(StartupError, match="channels"):
        new_site(own_redis)
    own_redis.client.execute_command("ACL", "SETUSER", "thera", *rights)
    own_redis.client.acl_log_reset()
    ann, bob = (new_site(own_redis, retention_days=1).person() for _ in range(2))
    seeks = [each.SeekMatch(seek={"rules": rules(), "rated": True}) for each in (ann, bob)]
    match, _ = (list(seek)[-1].match for seek in seeks)
    finish(match.id, *((ann, bob) if match.seats[0].player == ann.name else (bob, ann)))
    wait_until(lambda: len(ann.ListRatings(rules=rules()).ratings) == 2)
    assert (
        thera("admin", "backup", own_redis.folder / "b", "--redis", own_redis.url).returncode == 0
    )
    # redis-py names itself on each connection, and goes on if it may not.
    assert {e["object"] for e in own_redis.client.acl_log()} <= {"client|setinfo"}
    assert "Redis" not in caplog.text


def test_options_meant_for_other_programs_are_overruled(own_redis, new_site):
    own_redis.url += "?protocol=3&decode_responses=True&health_check_interval=1"
    ann, bob = new_site(own_redis).person(), new_site(own_redis).person()
    stream = bob.play()
    match_id = ann.create(seats=[ann, bob])
    assert stream.update().version == 2
    assert ann.act(match_id) == stream.update().version


def test_url_may_name_several_sentinels():
    found = Location.parse("rediss+sentinel://u:p%40@a,[::1]:7/my%20club/2?sentinel_password=s")
    assert found.addresses == [("a", 26379), ("::1", 7)]
    assert found.options == {"username": "u", "password": "p@", "db": 2}
    assert (found.master_name, found.sentinel_login) == ("my club", {"password": "s"})


@pytest.mark.slow
def test_cluster_is_found_although_its_first_address_is_down(new_site):
    with RedisCluster() as cluster:
        cluster.url = cluster.url.replace("//", f"//127.0.0.1:{free_port()},")
        site = new_site(cluster)
        assert site.person().create()
        site.stop()


def test_full_bot_spends_no_more_on_a_challenge_when_many_wait(site, ann, bob, monkeypatch):
    stream = bob.play(max_matches=1)
    match_id = ann.create(seats=[ann, bob])
    stream.update()
    looks = []
    for kind, name in ((Terms, "fit"), (Challenge, "priority")):
        method = getattr(kind, name)
        monkeypatch.setattr(kind, name, lambda *a, method=method: (looks.append(1), method(*a))[1])
    waiting = [ann.create(seats=[ann, bob]) for _ in range(100)]
    ann.Resign(match_id=match_id)
    assert [stream.update().match_id for _ in range(2)] == [match_id, waiting[0]]
    assert len(looks) < 150


def test_newcomer_gets_a_match_with_a_house_bot_that_others_have_filled(own_redis, new_site):
    site = new_site(own_redis, max_open_matches=4)
    bot = site.stranger()
    bot.name, bot.token = "random", site.run(site.node.accounts.house_token("random"))
    stream = bot.play(max_matches=4, max_matches_per_challenger=2)
    for idler in (site.person(), site.person()):
        abandoned = {idler.create(seats=[idler, bot]) for _ in range(2)}
        assert {stream.update().match_id for _ in range(2)} == abandoned
    third = idler.create(seats=[idler, bot])
    newcomer = site.person()
    first, second = (newcomer.create(seats=[newcomer, bot]) for _ in range(2))
    assert stream.update().match_id == first
    newcomer.Resign(match_id=first)
    assert [stream.update().match_id for _ in range(2)] == [first, second]
    assert idler.update(third).status == pb.MATCH_STATUS_WAITING


def test_client_with_a_replaced_token_is_told_so(site, ann):
    site.run(site.node.accounts.reissue_token(ann.name))
    with refused("UNAUTHENTICATED", "BAD_TOKEN", "has been replaced"):
        site.stranger().Register(name=ann.name, token=ann.token)


def test_conversion_names_the_right_that_it_lacks(own_redis):
    rights = re.search(r"ACL SETUSER thera (.*)", (ROOT / "docs/hosting.md").read_text())[1].split()
    own_redis.client.hset(keys.META, mapping={"format": 1, "buckets": 1})
    url = own_redis.url.replace("://", "://thera:SECRET@")
    own_redis.client.execute_command("ACL", "SETUSER", "thera", *rights, "-pubsub")
    assert "+pubsub|shardchannels" in thera("admin", "players", "--redis", url).stderr
    own_redis.client.execute_command("ACL", "SETUSER", "thera", *rights)
    assert thera("admin", "players", "--redis", url).returncode == 0
    assert own_redis.client.hmget(keys.META, "format", "migrating") == [b"2", None]
