"""A migration that is killed, or that two nodes begin at once, ends as an undisturbed one does."""

import asyncio
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.proxy import Proxy
from tests.released.format1 import raw
from tests.released.format1.mistakes import term
from tests.released.format1.mistakes.checks import (
    GONE,
    MISTAKEN,
    check_matches_under_way,
    check_results,
)
from tests.rig import THERA, RedisCluster, RedisProcess, ServerProcess, wait_until
from tests.server.admin.sample_school import admin

pytestmark = pytest.mark.slow

KILLS = 3


@pytest.fixture(scope="module")
def late(tmp_path_factory):
    return term.games(tmp_path_factory.mktemp("late"), term.LATE)


def migrating(url, env):
    command = [*THERA, "admin", "players", "--redis", url]
    return subprocess.Popen(command, env={**os.environ, **env}, stdout=subprocess.DEVNULL)


async def migrate_through_proxy(store, env, budget=None):
    """Returns how many bytes Redis was sent. The process is killed once it has sent `budget`."""
    async with Proxy(store.port, budget) as proxy:
        with migrating(f"redis://{proxy.address}", env) as process:
            ended = asyncio.create_task(asyncio.to_thread(process.wait))
            spent = asyncio.create_task(proxy.spent.wait())
            await asyncio.wait([ended, spent], return_when=asyncio.FIRST_COMPLETED)
            process.kill()
            spent.cancel()
            assert (await ended == 0) == (budget is None)
    return proxy.sent


async def test_migration_that_is_killed_at_any_point_and_run_again_gives_the_same_store(late):
    with RedisProcess(appendonly="no") as store:
        raw.load(store.client, term.keys())
        whole = await migrate_through_proxy(store, late)
        expected, halfway = raw.dump(store.client), []
        for number in range(1, KILLS + 1):
            store.client.flushall()
            store.client.script_flush()
            raw.load(store.client, term.keys())
            await migrate_through_proxy(store, late, whole * number // (KILLS + 1))
            halfway.append(raw.dump(store.client))
            admin(store.url, "players", env=late)
            assert raw.dump(store.client) == expected, f"after kill {number}"
    untouched = term.keys()
    assert sum(each not in (untouched, expected) for each in halfway) >= 2


def test_migration_on_redis_cluster_that_is_killed_at_each_master_gives_the_same_store(late):
    with RedisCluster(appendonly="no") as cluster:
        raw.load_cluster(cluster, term.keys())
        admin(cluster.url, "players", env=late)
        expected = raw.dump_cluster(cluster)
        for master in cluster.nodes:
            for each in cluster.nodes:
                each.client.flushall()
            raw.load_cluster(cluster, term.keys())
            kill_at_first_write_to(master, cluster.url, late)
            admin(cluster.url, "players", env=late)
            assert raw.dump_cluster(cluster) == expected


def kill_at_first_write_to(master, url, env):
    def blocked():
        return [each["id"] for each in master.client.client_list() if "b" in each["flags"]]

    master.client.client_pause(90_000, all=False)
    with migrating(url, env) as process:
        try:
            waiting = wait_until(blocked)
        finally:
            process.kill()
    for client_id in waiting:
        master.client.client_kill_filter(_id=client_id)
    master.client.client_unpause()


async def test_two_nodes_that_start_at_once_both_serve_the_migrated_cluster(late, tmp_path):
    with RedisCluster(appendonly="no") as store:
        raw.load_cluster(store, term.keys())
        nodes = [ServerProcess(tmp_path / name, "--redis", store.url, env=late) for name in "ab"]
        try:
            with ThreadPoolExecutor() as threads:
                list(threads.map(ServerProcess.start, nodes))
            await check_results(nodes[0], store.url, late, MISTAKEN | GONE)
            await check_matches_under_way(nodes[1], GONE)
        finally:
            for node in nodes:
                node.close()
