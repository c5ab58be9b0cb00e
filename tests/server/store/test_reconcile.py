"""On Cluster, the directory and a bucket can each lose writes that the other has acted on."""

from contextlib import suppress

import pytest
import redis

from tests.rig import RedisCluster, wait_until
from tests.server.sites import rules, start
from tests.server.store.test_trouble import listed
from thera.v1 import match_pb2 as pb
from thera_server.store import keys


@pytest.mark.slow
def test_directory_is_brought_back_in_line_with_the_logs(new_site):
    with RedisCluster() as cluster:

        def run(*command):
            for node in cluster.nodes:
                with suppress(redis.ResponseError):  # MOVED
                    return node.client.execute_command(*command)
            raise AssertionError(command)

        site, bucket = new_site(cluster, buckets=1), keys.bucket(0)
        ann, bob, lost_player = site.person(), site.person(), site.person()
        lost, unlisted, orphaned = start(ann, bob), start(ann, bob), start(ann, lost_player)
        reopened = start(ann, bob, rated=True)
        log, deadline = run("GET", keys.log(reopened)), run("ZSCORE", bucket.deadlines, reopened)
        ann.Resign(match_id=reopened)
        wait_until(lambda: ann.ListRatings(rules=rules()).ratings)
        wait_until(lambda: not run("EXISTS", bucket.outbox))

        run("DEL", keys.log(lost))
        run("ZREM", bucket.deadlines, lost)
        run("SET", keys.log(reopened), log)
        run("ZADD", bucket.deadlines, deadline, reopened)
        run("HDEL", keys.SUMMARIES, unlisted)
        run("HDEL", keys.PLAYERS, lost_player.name)
        before = site.node.store.reconciled
        for node in cluster.nodes:
            node.kill()
        cluster.start()
        wait_until(lambda: site.node.store.reconciled != before and not site.node.trouble)

        assert {listed(ann, each).abort_reason for each in (lost, orphaned)} == {
            pb.ABORT_REASON_DAMAGED
        }
        stream = bob.play()
        assert {stream.update().match_id for _ in range(2)} == {unlisted, reopened}
        bob.Resign(match_id=reopened)
        wait_until(lambda: listed(ann, reopened).status == pb.MATCH_STATUS_FINISHED)
        assert [each.matches for each in ann.ListRatings(rules=rules()).ratings] == [1, 1]
        site.stop()
