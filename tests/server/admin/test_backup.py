import asyncio
import contextlib
import gzip
import io
import json
import stat
from pathlib import Path

import pytest

from tests.released.format1 import raw
from tests.rig import RedisCluster, RedisProcess, thera
from tests.server.admin import sample_store
from tests.server.hosting.playing import (
    eventually,
    online,
    play_on,
    player,
    start_match,
    updates_of,
)
from thera.v1 import match_pb2
from thera_client import is_over
from thera_server.admin import archive
from thera_server.admin.backup import back_up
from thera_server.admin.restore import Backup, restore
from thera_server.api.transports.grpc_server import serve_grpc
from thera_server.errors import StartupError, StoreUnavailable
from thera_server.limits import Limits
from thera_server.matches.state import MatchState
from thera_server.node import Node
from thera_server.store import keys
from thera_server.store.backup import StoreContents

FORMAT_1 = Path(__file__).parents[2] / "released" / "format1"
PACKED = (FORMAT_1 / "backup.gz").read_bytes()
LINES = gzip.decompress(PACKED).splitlines(keepends=True)
KEYS = json.loads((FORMAT_1 / "keys.json").read_text())
SECRETS, SEEN = json.loads((FORMAT_1 / "seen.json").read_text()).values()


@pytest.fixture
def store():
    with RedisProcess() as store:
        yield store


@contextlib.asynccontextmanager
async def serving(url, **limits):
    async with Node(Limits(**limits), url) as node, serve_grpc(node, "127.0.0.1:0") as port:
        yield f"127.0.0.1:{port}"


async def take_backup(url):
    async with Node(Limits(), url, serving=False) as node:
        await back_up(node, output := io.BytesIO())
    return output.getvalue()


async def restore_into(url, data=PACKED):
    async with Node(Limits(), url, serving=False) as node:
        await restore(node, Backup.check(io.BytesIO(data), "The file"))


async def assert_holds_the_fixture(url):
    async with serving(url, registration="invitation") as address:
        assert await sample_store.survey(address, SECRETS) == SEEN
        await sample_store.carry_on(address, SECRETS)


async def test_a_store_in_format_1_opens_whole(store):
    raw.load(store.client, KEYS)
    await assert_holds_the_fixture(store.url)


async def test_a_backup_in_format_1_restores_whole(store):
    await restore_into(store.url)
    rebuilt = raw.dump(store.client)
    derived = [
        key for key in KEYS if key.endswith(("deadlines", "ended", "tokens")) or "engage" in key
    ]
    assert {key: rebuilt[key] for key in derived} == {key: KEYS[key] for key in derived}
    await assert_holds_the_fixture(store.url)


@pytest.mark.slow
async def test_a_backup_goes_into_a_cluster_and_comes_out_again(store):
    with RedisCluster() as cluster:
        await restore_into(cluster.url)
        again = await take_backup(cluster.url)
        await assert_holds_the_fixture(cluster.url)
    await restore_into(store.url, again)
    await assert_holds_the_fixture(store.url)


@pytest.mark.slow
async def test_a_backup_taken_during_play_restores_into_a_new_folder(start_server, tmp_path):
    async def keep_playing():
        while True:
            match_id = (await host.create_match("santorini", ["x", "y"], rated=True)).match.id
            await updates_of(host, match_id)
            finished.append(match_id)
            await asyncio.sleep(0.2)

    file, finished = tmp_path / "backup.gz", []
    with RedisProcess() as store:
        async with serving(store.url) as address:
            secrets = await sample_store.found(address, store.url)
            before = await sample_store.survey(address, secrets)
            async with (
                online(player(address, "x")),
                online(player(address, "y")),
                player(address, "host") as host,
            ):
                playing = asyncio.create_task(keep_playing())
                await eventually(lambda: finished)
                acknowledged = list(finished)
                done = await asyncio.to_thread(thera, "admin", "backup", file, "--redis", store.url)
                playing.cancel()
    assert done.returncode == 0, done.stderr
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert secrets["Ann"].encode() not in gzip.decompress(file.read_bytes())

    restored = thera("admin", "restore", file, "--data", tmp_path / "new")
    assert restored.stderr == done.stderr.replace("Backed up", "Restored")
    server = start_server("--data", tmp_path / "new", "--registration", "invitation")
    after = await sample_store.survey(server.address, secrets)
    assert after["players"] == before["players"]
    assert before["matches"].items() <= after["matches"].items()
    assert [rating for rating in after["ladder"] if rating[0] in sample_store.MEMBERS] == before[
        "ladder"
    ]
    theirs = {id: m for id, m in after["matches"].items() if m["players"][0] == "x" and m["ranks"]}
    assert theirs.keys() >= set(acknowledged)
    assert {rating[1] for rating in after["ladder"] if rating[0] in "xy"} == {len(theirs)}
    await sample_store.carry_on(server.address, secrets)


async def test_clocks_stand_in_a_backup_and_run_again_after_its_restore(store):
    clock = match_pb2.TimeControl(per_turn_ms=3000)
    async with serving(store.url) as address, sample_store.members(address, {}) as (ann, bob, _):
        match_id = await start_match(ann, bob, clock=clock)
        await play_on([ann, bob], match_id, actions=1)
        data = await take_backup(store.url)
    store.client.flushall()
    await restore_into(store.url, data)
    async with serving(store.url) as address, player(address) as spectator:
        *_, last = await updates_of(spectator, match_id)
    assert last.event.kind == match_pb2.EVENT_KIND_TIMED_OUT


async def test_a_match_that_the_directory_lacks_is_backed_up(store):
    raw.load(store.client, KEYS)
    for match_id in SEEN["matches"]:
        store.client.hdel(keys.SUMMARIES, match_id)
        store.client.zadd(keys.bucket(keys.bucket_of(match_id)).outbox, {f"{match_id}:9": 0})
    assert Backup.check(io.BytesIO(await take_backup(store.url)), "").counts.matches == len(
        SEEN["matches"]
    )


async def test_a_match_that_retention_is_deleting_still_counts_in_ratings(store):
    raw.load(store.client, KEYS)
    store.client.delete(*[keys.log(id) for id, match in SEEN["matches"].items() if match["ranks"]])
    data = await take_backup(store.url)
    store.client.flushall()
    await restore_into(store.url, data)
    async with serving(store.url) as address:
        assert (await sample_store.survey(address, SECRETS))["ladder"] == SEEN["ladder"]


async def test_a_running_server_with_only_its_house_bots_takes_a_restore(store):
    async with Node(Limits(), store.url) as node, serve_grpc(node, "127.0.0.1:0") as port:
        token = await node.accounts.house_token("greedy")
        await restore_into(store.url)
        assert await sample_store.survey(f"127.0.0.1:{port}", SECRETS) == SEEN
        assert (await node.accounts.authenticate(token)).player == "greedy"


async def test_a_store_that_is_not_empty_is_refused_untouched(store):
    async with Node(Limits(), store.url, serving=False) as node:
        await node.accounts.register("zoe", "", "")
    before = raw.dump(store.client)
    with pytest.raises(StartupError, match="not empty"):
        await restore_into(store.url)
    assert raw.dump(store.client) == before


async def test_an_interrupted_restore_is_not_served_and_can_be_finished(store, monkeypatch):
    async def fail(*_):
        raise StoreUnavailable

    with monkeypatch.context() as patch:
        patch.setattr(StoreContents, "add_accounts", fail)
        with pytest.raises(StoreUnavailable):
            await restore_into(store.url)
    refused = thera("serve", "--listen", "127.0.0.1:0", "--redis", store.url)
    assert refused.returncode == 1
    assert "restore into this store has not finished" in refused.stderr
    await restore_into(store.url)
    await assert_holds_the_fixture(store.url)


def test_a_store_of_a_newer_format_is_refused_untouched(store, tmp_path):
    raw.load(store.client, KEYS)
    store.client.hset(keys.META, "format", keys.FORMAT + 1)
    before = raw.dump(store.client)
    for command in [("serve", "--listen", "127.0.0.1:0"), ("admin", "backup", tmp_path / "b")]:
        refused = thera(*command, "--redis", store.url)
        assert refused.returncode == 1
        assert "upgrade Thera" in refused.stderr
    assert raw.dump(store.client) == before
    assert not list(tmp_path.iterdir())


def test_a_backup_cut_short_anywhere_is_refused():
    cuts = [PACKED[:size] for size in (*range(0, len(PACKED), 97), len(PACKED) - 1)]
    for data in cuts + [b"".join(LINES[:count]) for count in range(len(LINES))]:
        with pytest.raises(StartupError, match="cut short"):
            Backup.check(io.BytesIO(data), "The file")


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"listen = 1\n", "not a Thera backup"),
        (b"[" * 100_000, "not a Thera backup"),
        (b'{"kind": "thera-backup", "format": 3}\n', "format 3.*upgrade"),
        (PACKED[:-8] + bytes(8), "damaged"),
        (PACKED[:500] + bytes(20) + PACKED[520:], "damaged|cut short"),
        (b"".join(LINES[:2] + LINES[3:]), "added or removed"),
        (PACKED * 2, "added or removed"),
        (b"".join(LINES).replace(b'"match_id":"', b'"match_id":"{x}'), "damaged.*line 2"),
    ],
    ids=range(8),
)
def test_what_is_not_a_whole_backup_is_refused(data, said):
    with pytest.raises(StartupError, match=said):
        Backup.check(io.BytesIO(data), "The file")


def test_a_backup_that_was_unpacked_on_windows_is_still_whole():
    data = b"\xef\xbb\xbf" + b"".join(LINES).replace(b"\n", b"\r\n")
    assert Backup.check(io.BytesIO(data), "").counts == Backup.check(io.BytesIO(PACKED), "").counts


async def test_one_unreadable_log_does_not_cost_the_others(store, caplog):
    spoiled = json.loads(LINES[1]) | {"log": "AAAA"}
    await restore_into(
        store.url, b"".join([LINES[0], json.dumps(spoiled).encode(), b"\n", *LINES[2:]])
    )
    assert spoiled["match_id"] in [getattr(record, "match_id", "") for record in caplog.records]
    async with serving(store.url) as address:
        listed = (await sample_store.survey(address, SECRETS))["matches"]
    assert listed.keys() == SEEN["matches"].keys() - {spoiled["match_id"]}


async def test_a_restore_trusts_a_summary_only_if_it_ends_with_its_log(store, monkeypatch):
    await restore_into(store.url)
    lines = list(archive.read(io.BytesIO(await take_backup(store.url)), "The file"))
    logs = [line for line in lines if isinstance(line, archive.Log)]
    ended = [e for e in logs if match_pb2.Match.FromString(e.summary).HasField("end_time")]
    undone = match_pb2.Match.FromString(ended[0].summary)
    undone.end_time.seconds += 1
    undone.ClearField("outcome")
    ended[0].summary = undone.SerializeToString()
    replayed, load = set(), MatchState.load
    monkeypatch.setattr(MatchState, "load", lambda *log: replayed.add(log[0]) or load(*log))
    with RedisProcess() as other:
        await restore_into(other.url, "\n".join(e.model_dump_json() for e in lines).encode())
        monkeypatch.undo()
        assert len(ended) > 1
        assert replayed & {line.match_id for line in ended} == {undone.id}
        await assert_holds_the_fixture(other.url)


def test_a_failed_backup_leaves_the_last_one_and_nothing_else(tmp_path):
    def fail_halfway():
        with archive.replacing(path) as file:
            file.write(b"half")
            raise StoreUnavailable

    (path := tmp_path / "backup.gz").write_bytes(PACKED)
    with pytest.raises(StoreUnavailable):
        fail_halfway()
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], PACKED)


def test_a_backup_replaces_no_other_kind_of_file(tmp_path):
    (path := tmp_path / "thera.toml").write_text("workers = 2")
    for taken in (path, tmp_path):
        with pytest.raises(StartupError, match="not a backup"), archive.replacing(taken):
            pass
    assert path.read_text() == "workers = 2"


async def test_retention_deletes_ended_matches_and_keeps_their_ratings(store):
    raw.load(store.client, KEYS)
    santorini = [id for id, m in SEEN["matches"].items() if m["ranks"] and m["game"] == "santorini"]

    async def only_open_matches_are_left():
        return not any([is_over(match) async for match in spectator.list_matches()])

    async with serving(store.url, retention_days=1e-6) as address, player(address) as spectator:
        await eventually(only_open_matches_are_left)
        seen = await sample_store.survey(address, SECRETS)
    assert (len(seen["matches"]), seen["ladder"]) == (3, SEEN["ladder"])
    assert not store.client.exists(*map(keys.log, santorini))
