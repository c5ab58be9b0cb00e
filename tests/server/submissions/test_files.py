"""Pieces, versions and output, in a folder and in a real S3 server."""

import asyncio
import os
import secrets

import pytest

from tests.rig import RedisProcess
from tests.rig.s3 import s3_server
from thera.v1 import submission_pb2 as pb
from thera_server.errors import LimitReached, Refused, StoreUnavailable
from thera_server.limits import Limits
from thera_server.node import Node
from thera_server.submissions.file_store import FileStore
from thera_server.submissions.files import MissingPiece
from thera_server.submissions.versions import Version
from thera_system.bot_folder import PIECE_BYTES

WEIGHTS = os.urandom(2 * PIECE_BYTES + 1)


@pytest.fixture(scope="module")
def shared_redis():
    with RedisProcess(appendfsync="no") as redis:
        yield redis


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3"), "thera") as variables:
        yield variables


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.slow)])
def location(request, tmp_path, monkeypatch):
    if request.param == "folder":
        return str(tmp_path / "files")
    for name, value in request.getfixturevalue("s3").items():
        monkeypatch.setenv(name, value)
    return f"s3://thera/{secrets.token_hex(4)}"


@pytest.fixture
async def node(shared_redis, location):
    shared_redis.client.flushall()
    async with Node(Limits(files=location), shared_redis.url, serving=False) as node:
        yield node


async def count_files(node):
    return len(await FileStore(node.limits.files, node.store.pieces).names("pieces"))


async def hand_in(node, tournament, code, author="ann"):
    details = pb.Version()
    for path, data in {"bot.py": code, "weights": WEIGHTS}.items():
        details.files.add(path=path, pieces=await node.files.put_whole(author, data))
    listed = await node.files.put(author, details.SerializeToString())
    draft = Version(tournament, author, 0, author, code.hex(), "", 0, 0, "bot.py", "", listed)
    return await node.versions.add(draft, lambda earlier: None)


async def contents(node, version):
    files = await node.versions.built_files(version)
    return {
        file.path: b"".join([await node.files.get(version.author, each) for each in file.pieces])
        for file in files
    }


async def test_unchanged_weights_are_stored_once_and_go_with_their_last_version(node):
    first, second = await hand_in(node, "t1", b"one"), await hand_in(node, "t1", b"two")
    assert (first.number, second.number, await count_files(node)) == (1, 2, 3 + 2 * 2)
    assert await node.versions.pending() == [first.id, second.id]

    later = await node.versions.carry_over(second, "t2")
    await node.outputs.put("t1", "m", [pb.BotOutput(player="ann", start_up="hello")])
    assert [each.start_up for each in await node.outputs.get("t1", "m")] == ["hello"]
    await node.deletion.of_tournament("t1")
    assert (await node.outputs.get("t1", "m"), await count_files(node)) == ([], 3 + 2)
    assert await contents(node, later) == {"bot.py": b"two", "weights": WEIGHTS}

    await node.deletion.of_tournament("t2")
    assert await count_files(node) == 0
    assert await node.store.redis.call("KEYS", "*") == [b"thera:{d}:meta"]


async def test_all_pieces_count_against_the_quota_and_unused_ones_are_dropped_when_old(node):
    version, more = await hand_in(node, "t", b"code"), bytes(PIECE_BYTES)
    unused = [await node.files.put("ann", os.urandom(PIECE_BYTES), quota_mb=1) for _ in range(5)]
    with pytest.raises(LimitReached, match="may take 1 MiB"):
        await node.files.put("ann", more, quota_mb=1)
    await node.files.put("bob", more, quota_mb=1)
    await node.files.drop_unused()
    assert list(await node.files.find("ann", unused)) == unused

    await node.files.drop_unused(age_ms=0)
    assert (await node.files.find("ann", unused), await count_files(node)) == ({}, 5)
    await node.files.put("ann", more, quota_mb=1)
    assert await contents(node, version) == {"bot.py": b"code", "weights": WEIGHTS}


async def test_a_build_and_a_verdict_keep_their_files_and_the_first_verdict_stands(node):
    version = await hand_in(node, "t", b"code")
    foreign = pb.BotFile(path="bot", pieces=[await node.files.put("bob", b"program")])
    with pytest.raises(MissingPiece):
        await node.versions.record_build(version.id, [foreign], "")
    await node.files.put("ann", b"program")
    await node.versions.record_build(version.id, [foreign], "compiled")
    for status in pb.VERSION_STATUS_ACCEPTED, pb.VERSION_STATUS_REFUSED:
        judged = await node.versions.record_verdict(version.id, status, "", trial_output="hi")
    await node.files.drop_unused(age_ms=0)
    details = await node.versions.details(judged)
    assert (details.build_log, details.trial_output) == ("compiled", "hi")
    assert (judged.status, await node.versions.pending()) == (pb.VERSION_STATUS_ACCEPTED, [])
    assert await contents(node, judged) == {"bot": b"program"}
    await node.deletion.of_tournament("t")
    assert await count_files(node) == 0


async def test_versions_that_come_at_once_get_a_number_each_and_leave_no_spare_copies(node):
    versions = await asyncio.gather(*(hand_in(node, "t", bytes([n % 3])) for n in range(6)))
    assert sorted(version.number for version in versions) == [1, 1, 2, 2, 3, 3]
    await node.files.drop_unused(age_ms=0)
    assert await count_files(node) == 3 + 3 * 2


async def test_a_node_that_dies_after_writing_a_piece_leaves_no_file_for_good(node, monkeypatch):
    async def die(*_):
        raise StoreUnavailable

    monkeypatch.setattr(node.store.pieces, "add", die)
    with pytest.raises(StoreUnavailable):
        await node.files.put("ann", b"code")
    assert await count_files(node) == 1
    await node.files.drop_unused(age_ms=0)
    assert await count_files(node) == 0


async def test_a_node_with_other_files_than_its_stores_says_so(node, shared_redis, caplog):
    await node.files.put("ann", b"code")
    limits = Limits(files=f"{node.limits.files}-other")
    async with Node(limits, shared_redis.url, serving=False) as other:
        with pytest.raises(StoreUnavailable, match="cannot reach its files"):
            await other.files.put("ann", b"more")
    assert "this store's files are elsewhere" in caplog.text


async def test_a_damaged_piece_is_never_served(node):
    digest = await node.files.put("ann", b"code")
    store = FileStore(node.limits.files, node.store.pieces)
    await store.write(*await store.names("pieces"), b"coda")
    with pytest.raises(Refused, match="damaged"):
        await node.files.get("ann", digest)


@pytest.mark.slow
async def test_a_closed_bucket_is_explained_in_the_log(s3, shared_redis, monkeypatch, caplog):
    shared_redis.client.flushall()
    for name, value in s3.items():
        monkeypatch.setenv(name, value)
    async with Node(Limits(files="s3://other/x"), shared_redis.url, serving=False) as node:
        with pytest.raises(StoreUnavailable):
            await node.files.put("ann", b"code")
    assert "Cannot use the files in s3://other/x (--files)" in caplog.text
    assert "403" in caplog.text
