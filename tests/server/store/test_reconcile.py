"""On Cluster, the directory and a bucket can each lose writes that the other has acted on."""

import asyncio
from contextlib import suppress
from types import SimpleNamespace

import pytest
import redis
from redis.crc import key_slot

from tests.faults.migration import migrate
from tests.faults.proxy import Proxy
from tests.rig import RedisCluster, wait_until
from tests.server.sites import rules, start
from tests.server.store.test_trouble import listed
from thera.v1 import match_pb2 as pb
from thera_server.store import keys

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster():
    with RedisCluster() as cluster:
        yield cluster


def run(cluster, *command):
    for node in cluster.nodes:
        with suppress(redis.ResponseError):  # MOVED
            return node.client.execute_command(*command)
    raise AssertionError(command)


def saved(cluster, *names):
    """A function that puts these keys back as they are now, as a failover would."""
    dumps = {name: run(cluster, "DUMP", name) for name in names}

    def put_back():
        for name, dump in dumps.items():
            run(cluster, "DEL", name)
            if dump:
                run(cluster, "RESTORE", name, 0, dump)

    return put_back


def restart(cluster, site):
    before = site.node.store.reconciled
    for node in cluster.nodes:
        node.kill()
    cluster.start()
    wait_until(lambda: site.node.store.reconciled != before and not site.node.trouble)
    wait_until(lambda: not run(cluster, "EXISTS", keys.UNDONE, keys.STALE_LADDERS))


def test_lists_and_ladders_come_to_agree_with_the_logs(cluster, new_site):
    site, bucket = new_site(cluster, buckets=1), keys.bucket(0)
    ann, bob, lost_player = site.person(), site.person(), site.person()

    def ladder():
        return {r.player: (r.matches, r.wins) for r in ann.ListRatings(rules=rules()).ratings}

    lost, unlisted, orphaned = start(ann, bob), start(ann, bob), start(ann, lost_player)
    reopened, vanished, unheard = (start(ann, bob, rated=True) for _ in range(3))
    reopen = saved(cluster, keys.log(reopened))
    deadline = run(cluster, "ZSCORE", bucket.deadlines, reopened)
    for match_id in (reopened, vanished, unheard):
        ann.Resign(match_id=match_id)
    wait_until(lambda: ladder().get(bob.name) == (3, 3))
    wait_until(lambda: not run(cluster, "EXISTS", bucket.outbox))

    run(cluster, "DEL", keys.log(lost), keys.log(vanished))
    run(cluster, "ZREM", bucket.deadlines, lost)
    reopen()
    run(cluster, "ZADD", bucket.deadlines, deadline, reopened)
    run(cluster, "HDEL", keys.SUMMARIES, unlisted, unheard)
    run(cluster, "ZREM", keys.ENDED, unheard)
    run(cluster, "HDEL", keys.PLAYERS, lost_player.name)
    restart(cluster, site)

    reasons = {listed(ann, each).abort_reason for each in (lost, orphaned, vanished)}
    assert reasons == {pb.ABORT_REASON_DAMAGED}
    finished = ann.ListMatches(status=pb.MATCH_STATUS_FINISHED).matches
    assert [each.id for each in finished] == [unheard]
    assert len(ann.ListMatches().matches) == 6
    assert ladder() == {ann.name: (1, 0), bob.name: (1, 1)}
    stream = bob.play()
    assert {stream.update().match_id for _ in range(2)} == {unlisted, reopened}
    bob.Resign(match_id=reopened)
    wait_until(lambda: ladder() == {ann.name: (2, 1), bob.name: (2, 1)})
    site.stop()


@pytest.mark.parametrize("has_ended_again", [False, True])
def test_tournament_takes_back_a_result_that_was_lost(cluster, new_site, has_ended_again):
    site, bucket = new_site(cluster, buckets=1), keys.bucket(0)
    ann, bob = site.person(), site.person()
    streams = [ann.play(), bob.play()]
    setup = {"rules": rules(), "format": 1, "matches_per_pair": 1}
    made = ann.CreateTournament(setup=setup, entrants=[ann.name, bob.name]).tournament
    ann.StartTournament(tournament_id=made.id)

    def winners():
        standings = ann.GetTournament(tournament_id=made.id).tournament.standings
        return [each.player for each in standings if each.points]

    match_id = streams[0].update().match_id
    go_back = saved(cluster, keys.log(match_id), bucket.deadlines)
    ann.Resign(match_id=match_id)
    wait_until(lambda: winners() == [bob.name])
    wait_until(lambda: not run(cluster, "EXISTS", bucket.outbox))
    go_back()
    if has_ended_again:
        bob.Resign(match_id=match_id)
    restart(cluster, site)
    if not has_ended_again:
        assert winners() == []
        streams = [ann.play(), bob.play()]
        again = streams[0].update().match_id
        assert again != match_id
        bob.Resign(match_id=again)
    wait_until(lambda: winners() == [ann.name])
    site.stop()


def test_slot_that_is_held_in_migration_is_named_as_the_trouble(cluster, new_site):
    site = new_site(cluster, buckets=1)
    ann, bob = site.person(), site.person()
    match_id = start(ann, bob)

    def hold():
        assert "being moved" in wait_until(lambda: site.node.trouble)

    migrate(cluster, key_slot(keys.log(match_id).encode()), hold)
    wait_until(lambda: not site.node.trouble)
    assert ann.act(match_id) == 3
    site.stop()


async def test_cluster_is_found_again_at_new_addresses_behind_its_url(cluster, new_site):
    async with Proxy(cluster.nodes[0].port) as name:
        site = await asyncio.to_thread(new_site, SimpleNamespace(url=f"redis://{name.address}"))
        for node in cluster.nodes:
            node.kill()
        with RedisCluster() as moved:
            name.port = moved.nodes[0].port
            name.cut()
            new_masters = {f"127.0.0.1:{node.port}" for node in moved.nodes}
            topology = site.node.store.redis.topology
            await asyncio.to_thread(wait_until, lambda: topology.servers() == new_masters)
            await asyncio.to_thread(wait_until, lambda: not site.node.trouble)
            site.stop()
