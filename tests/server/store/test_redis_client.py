"""The connection that a node's calls share."""

import asyncio
import time

import pytest

from tests.faults.proxy import Proxy
from tests.rig import RedisProcess, free_port, wait_until
from thera_server.errors import StoreUnavailable
from thera_server.store import Store, keys
from thera_server.store.connection import redis_client as client_module
from thera_server.store.connection.redis_client import RedisClient


@pytest.fixture
async def link(own_redis):
    link = await RedisClient.connect(own_redis.url)
    await link.call("SET", "key", "value")
    yield link
    await link.close()


async def test_calls_made_at_once_each_get_their_own_replies(store):
    link = await RedisClient.connect(store.url)

    async def round_trip(number):
        names = [f"link-{number}-{n}" for n in range(number % 4)]
        await link.pipeline([("SET", key, key * 3000) for key in names])
        replies = await link.pipeline([("GET", key) for key in [*names, "link-absent"]])
        assert replies == [*(key.encode() * 3000 for key in names), None]

    await asyncio.gather(*map(round_trip, range(200)))
    await link.close()


async def test_reply_to_a_cancelled_call_goes_to_nobody_else(link):
    abandoned = asyncio.create_task(link.call("GET", "key"))
    await asyncio.sleep(0)
    abandoned.cancel()
    assert await link.call("EXISTS", "absent") == 0


async def test_error_fails_its_own_call_alone(link):
    wrong, right = await asyncio.gather(
        link.call("HGET", "key", "field"), link.call("GET", "key"), return_exceptions=True
    )
    assert isinstance(wrong, StoreUnavailable)
    assert (right, link.up) == (b"value", True)


async def test_call_whose_connection_is_cut_is_repeated_with_the_same_reply(link, own_redis):
    own_redis.client.hset("hash", "field", "value")
    usual = await link.call("HGETALL", "hash")
    own_redis.client.client_kill_filter(_type="normal", skipme=True)
    assert await link.call("HGETALL", "hash") == usual == [b"field", b"value"]
    assert await link.call("HGETALL", "hash") == usual


async def test_silent_server_takes_the_link_down_until_a_probe_succeeds(own_redis, monkeypatch):
    link = await RedisClient.connect(own_redis.url)
    monkeypatch.setattr(client_module, "TIMEOUT", 0.2)
    own_redis.pause()
    with pytest.raises(StoreUnavailable):
        await link.call("GET", "key")
    assert not link.up
    own_redis.resume()
    monkeypatch.undo()
    await link.probe(["key"])
    assert await link.call("GET", "key") is None
    await link.close()


async def test_closed_link_leaves_no_connection(link, own_redis):
    await link.close()
    await asyncio.to_thread(wait_until, lambda: len(own_redis.client.client_list()) == 1)


async def test_new_store_has_the_fewest_buckets_that_use_every_master(store):
    opened = await Store.open(store.url)
    masters = [opened.redis.topology.server_of(keys.bucket(n).clock) for n in range(opened.buckets)]
    await opened.close()
    assert len(masters) == len(set(masters)) == len(getattr(store, "nodes", [store]))


async def test_reads_follow_writes_away_from_a_demoted_master(own_redis):
    with RedisProcess() as successor:
        async with Proxy(own_redis.port) as address:
            link = await RedisClient.connect(f"redis://{address.address}")
            await link.call("SET", "key", "old")
            await link.probe(["key"])
            own_redis.client.execute_command("REPLICAOF", "127.0.0.1", free_port())
            address.port = successor.port
            with pytest.raises(StoreUnavailable):
                await link.call("SET", "key", "new")
            with pytest.raises(StoreUnavailable):  # It finds another history there.
                await link.probe(["key"])
            await link.probe(["key"])
            await link.call("SET", "key", "new")
            assert await link.call("GET", "key") == b"new"
            await link.close()


async def test_node_that_stood_still_does_not_blame_redis(own_redis, monkeypatch):
    link = await RedisClient.connect(own_redis.url)
    monkeypatch.setattr(client_module, "TIMEOUT", 0.5)
    await link.call("SET", "key", "value")
    call = asyncio.create_task(link.call("GET", "key"))
    await asyncio.sleep(0)
    time.sleep(0.6)  # The stall is the fault under test.
    assert await call == b"value"
    await link.close()
