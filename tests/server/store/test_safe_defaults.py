"""With no flag, a store loses nothing, doubles nothing and does not outgrow its machine."""

import asyncio
import re

import psutil
import pytest
import redis

from tests.rig import RedisProcess, wait_until
from tests.server.sites import refused, rules, start
from thera_server.embedded.memory_limit import memory_limit
from thera_server.embedded.process import EmbeddedRedis
from thera_server.errors import StartupError
from thera_server.store import Store, keys


@pytest.mark.parametrize(
    ("config", "remedy"),
    [
        ({"appendonly": "no", "appendfsync": "everysec"}, "`appendonly yes` and `appendfsync al"),
        ({"appendfsync": "everysec"}, "set `appendfsync always` in"),
        ({"no_appendfsync_on_rewrite": "yes"}, "set `no-appendfsync-on-rewrite no` in"),
    ],
)
def test_store_that_may_lose_a_write_is_refused_with_the_setting(new_site, caplog, config, remedy):
    with RedisProcess(**config) as store:
        with pytest.raises(StartupError, match=f"{remedy}.*--allow-data-loss"):
            new_site(store, allow_data_loss=False)
        assert not store.client.keys()
        new_site(store, allow_data_loss=True).stop()
    assert remedy in caplog.text


def test_store_that_hides_its_settings_is_refused(own_redis, new_site):
    own_redis.client.execute_command("ACL", "SETUSER", "default", "-config")
    with pytest.raises(StartupError, match=re.escape("+config|get")):
        new_site(own_redis, allow_data_loss=False)


def test_store_that_evicts_only_keys_that_expire_is_accepted(own_redis, new_site):
    own_redis.client.config_set("maxmemory-policy", "volatile-lru")
    site = new_site(own_redis, allow_data_loss=False)
    ann, bob = site.person(), site.person()
    match_id = start(ann, bob)
    own_redis.client.config_set("maxmemory", 1)
    assert ann.act(match_id) == 3


async def test_server_without_a_replication_id_is_refused_in_a_sentence():
    async def imitate(reader, writer):
        while request := await reader.read(4096):
            writer.write(b"$11\r\nrole:master\r\n" * len(re.findall(rb"\*\d+\r\n", request)))
        writer.close()

    async with await asyncio.start_server(imitate, "127.0.0.1", 0) as server:
        with pytest.raises(StartupError, match="has no master_replid"):
            await Store.open(f"redis://127.0.0.1:{server.sockets[0].getsockname()[1]}")


@pytest.mark.parametrize("is_listed", [True, False])
def test_request_makes_one_match_although_buckets_are_raised(own_redis, new_site, is_listed):
    site = new_site(own_redis, buckets=3)
    ann = site.person()
    if not is_listed:  # As if the node died just after each commit.
        site.node.listings.publish = lambda *_: None
    made = [ann.create(request_id=str(n)) for n in range(10)]
    if is_listed:
        wait_until(lambda: not own_redis.client.exists(keys.CLAIMS))
    site.stop()
    ann = ann.at(new_site(own_redis, buckets=40))
    assert [ann.create(request_id=str(n)) for n in range(10)] == made


def test_host_is_warned_and_then_nothing_new_begins_until_there_is_room(
    own_redis, new_site, caplog
):
    site, client = new_site(own_redis), own_redis.client
    ann = site.person()
    client.setrange("ballast", 30 << 20, "x")

    def fill_to(share, said):
        client.config_set("maxmemory", int(client.info()["used_memory"] / share))
        wait_until(lambda: said in caplog.text)

    fill_to(0.8, "will refuse new matches at 90%")
    made = ann.create(request_id="early")
    fill_to(0.95, "new matches are refused")
    assert ann.create(request_id="early") == made
    for begin in (
        ann.create,
        lambda: next(ann.SeekMatch(seek={"rules": rules()})),
        lambda: ann.CreateTournament(setup={"rules": rules(), "format": 1}),
    ):
        with refused("RESOURCE_EXHAUSTED", "LIMIT_REACHED", "store_memory_mb"):
            begin()
    fill_to(0.5, "takes new matches again")
    assert ann.create()


async def test_embedded_store_has_the_limit_that_it_is_given(tmp_path):
    async with EmbeddedRedis(tmp_path, memory=memory_limit(64)) as store:
        with redis.Redis.from_url(store.url) as client:
            assert client.info()["maxmemory"] == 64 << 20


@pytest.mark.parametrize(
    ("membership", "file"),
    [("0::/a/b", "a/memory.max"), ("4:memory:/outside", "memory/memory.limit_in_bytes")],
)
def test_limit_fits_the_machine_or_the_container(tmp_path, membership, file):
    assert memory_limit(0, tmp_path) == psutil.virtual_memory().total // 3
    for name, text in {"proc/self/cgroup": membership, f"sys/fs/cgroup/{file}": "3000"}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text + "\n")
    assert memory_limit(0, tmp_path) == 1000
