import asyncio
import json
import signal

import grpc
import pytest

from tests.rig import descendants, free_port, is_running, make_certificate, thera
from tests.server.hosting.playing import (
    Hasty,
    eventually,
    online,
    play_on,
    player,
    start_match,
    updates_of,
)
from thera.v1 import match_pb2, match_service_pb2, match_service_pb2_grpc


def refusal(tmp_path, *flags):
    """The one sentence with which `thera serve` refuses to start."""
    result = thera("serve", "--listen", "127.0.0.1:0", "--data", tmp_path / "new", *flags)
    assert (result.returncode, result.stdout) == (1, ""), result.stderr
    assert len(result.stderr.splitlines()) == 1, result.stderr
    return result.stderr


def test_it_says_where_it_listens_and_what_to_type_and_stops_on_ctrl_c(start_server):
    port = free_port()
    server = start_server("--listen", f"localhost:{port}", "--web", "127.0.0.1:0")
    lines = server.output.splitlines()
    assert lines[0] == f"Listening on 127.0.0.1:{port}"
    assert lines[1].startswith("Page at http://127.0.0.1:")
    assert f"play santorini --against rival --server 127.0.0.1:{port}" in server.output
    assert server.metrics_url is None
    children = descendants(server.pid)
    assert server.redis_pid in children

    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(60) == 0
    assert not any(map(is_running, children))
    assert "Traceback" not in server.log


def test_a_taken_port_or_folder_is_refused_and_its_holder_serves_on(start_server, tmp_path):
    server = start_server()
    assert "already in use" in refusal(tmp_path, "--listen", server.address, "--web", "off")
    assert "--web" in refusal(tmp_path, "--web", server.address)
    assert not (tmp_path / "new").exists()
    assert f"in use by thera serve (process {server.pid})" in refusal(
        tmp_path, "--data", server.data
    )
    assert thera("games", "--server", server.address).returncode == 0


@pytest.mark.parametrize("flag", ["--listen", "--web"])
def test_listening_beyond_loopback_needs_tls_or_consent(tmp_path, flag):
    assert "--insecure" in refusal(tmp_path, flag, "0.0.0.0:0")


def test_a_key_of_another_certificate_is_refused(tmp_path):
    one, other = make_certificate(tmp_path / "one"), make_certificate(tmp_path / "other")
    assert "its key" in refusal(tmp_path, "--tls-cert", one.cert, "--tls-key", other.key)


def test_an_absent_redis_is_named_without_its_password(tmp_path):
    said = refusal(tmp_path, "--redis", f"redis://:secret@127.0.0.1:{free_port()}")
    assert "Redis" in said
    assert "secret" not in said


async def test_sigterm_tells_streams_to_move_and_the_log_has_the_match(start_server):
    server = start_server("--log-format", "json", "--log-level", "debug")
    async with (
        player(server.address, "ann") as ann,
        player(server.address, "bob") as bob,
        grpc.aio.insecure_channel(server.address) as channel,
    ):
        over = await start_match(ann, bob)
        await play_on([ann, bob], over)
        request = match_service_pb2.WatchMatchRequest(match_id=await start_match(ann, bob))
        stream = match_service_pb2_grpc.MatchServiceStub(channel).WatchMatch(request)
        await anext(aiter(stream))
        assert await asyncio.to_thread(server.stop) == 0
        with pytest.raises(grpc.aio.AioRpcError) as raised:
            _ = [response async for response in stream]
    assert raised.value.trailing_metadata()["thera-reason"] == "NODE_DRAINING"
    assert over in [json.loads(line).get("match_id") for line in server.log.splitlines()]
    assert ann.token not in server.log


async def test_bots_finish_a_match_whichever_of_server_and_store_is_killed(start_server):
    server = start_server()
    allowance = asyncio.Semaphore(0)

    class Held(Hasty):
        async def choose(self, turn):
            await allowance.acquire()
            return super().choose(turn)

    async def play_a_little():
        async def has_moved():
            allowance.release()
            return (await host.get_match(match_id)).version > version

        version = (await host.get_match(match_id)).version
        await eventually(has_moved)
        while not allowance.locked():
            await allowance.acquire()

    async with (
        online(player(server.address, "ann"), Held),
        online(player(server.address, "bob"), Held),
        player(server.address, "host") as host,
    ):
        match_id = (await host.create_match("akrotiri", ["ann", "bob"])).match.id
        await eventually(lambda: is_active(host, match_id))

        await play_a_little()
        store = server.redis_pid
        server.kill()
        await asyncio.to_thread(server.start)
        assert server.redis_pid == store

        await play_a_little()
        server.kill_redis()
        await eventually(lambda: server.redis_pid not in (None, store))

        await play_a_little()
        server.kill()
        server.kill_redis()
        await asyncio.to_thread(server.start)

        for _ in range(100_000):
            allowance.release()
        updates = await updates_of(host, match_id)
    assert [update.version for update in updates] == list(range(1, len(updates) + 1))
    assert updates[-1].event.kind == match_pb2.EVENT_KIND_ACTED
    assert updates[-1].status == match_pb2.MATCH_STATUS_FINISHED


async def is_active(client, match_id):
    return (await client.get_match(match_id)).status == match_pb2.MATCH_STATUS_ACTIVE
