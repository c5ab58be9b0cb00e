import asyncio
import contextlib
import os
import signal
import sys

import pytest

from tests.rig import descendants, free_port, is_running, thera, wait_until
from tests.server.hosting.playing import (
    eventually,
    metric,
    play_on,
    player,
    start_match,
    updates_of,
)
from thera.v1.match_pb2 import EVENT_KIND_ACTED, MATCH_STATUS_FINISHED
from thera_client import TheraError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux shares out a port")


def workers(server):
    commands = descendants(server.pid).items()
    return [pid for pid, c in commands if c.endswith("hosting.worker")]


@pytest.fixture
def server(start_server, tmp_path):
    server = start_server("--workers", 2, "--metrics", "127.0.0.1:0", env={"TMPDIR": str(tmp_path)})
    # Each worker keeps its counts in a file of its own.
    server.metrics_files = lambda: tmp_path.glob("thera-metrics-*/counter_*")
    return server


@pytest.mark.slow
async def test_workers_share_the_calls_and_the_metrics_survive_their_death(server):
    refused = 0
    while sum(b"PLAYER_NOT_FOUND" in file.read_bytes() for file in server.metrics_files()) < 2:
        assert refused < 60, "one worker takes every connection"
        async with player(server.address) as stranger:
            with pytest.raises(TheraError):
                await stranger.get_player("nobody")
        refused += 1

    async with player(server.address, "ann") as ann, player(server.address, "bob") as bob:
        match_id = await start_match(ann, bob)
        await play_on([ann, bob], match_id, actions=4)
        async with contextlib.aclosing(ann.watch(match_id)) as stream:
            await anext(stream)
            await eventually(lambda: metric(server, "thera_streams") == 1)
            await eventually(lambda: metric(server, "thera_live_matches") == 1)

            killed = workers(server)
            assert len(killed) == 2
            for pid in killed:
                os.kill(pid, signal.SIGKILL)
            await eventually(lambda: metric(server, "thera_streams") == 0)

        assert (await play_on([ann, bob], match_id)).status == MATCH_STATUS_FINISHED
        actions = sum(u.event.kind == EVENT_KIND_ACTED for u in await updates_of(ann, match_id))

    await eventually(lambda: len(set(workers(server)) - set(killed)) == 2)
    await eventually(lambda: metric(server, "thera_live_matches") == 0)
    assert metric(server, "thera_actions_total") == actions
    assert metric(server, "thera_refusals_total", reason="PLAYER_NOT_FOUND") == refused
    assert metric(server, "thera_commit_seconds_count") >= actions
    await eventually(lambda: metric(server, "thera_store_up") == 1)

    children = descendants(server.pid)
    assert await asyncio.to_thread(server.stop) == 0
    wait_until(lambda: not any(map(is_running, children)))
    assert not list(server.metrics_files())


@pytest.mark.slow
def test_the_port_is_held_against_a_second_server_and_freed_by_sigkill(server, tmp_path):
    for count in (1, 2):
        flags = ("--listen", server.address, "--web", "off", "--data", tmp_path / "other")
        second = thera("serve", "--workers", count, *flags)
        assert second.returncode == 1
        assert "already in use" in second.stderr

    orphans = workers(server)
    server.kill()
    wait_until(lambda: not any(map(is_running, orphans)))
    server.start()
    assert thera("games", "--server", server.address).returncode == 0


def test_workers_that_cannot_start_stop_the_server_with_their_reason():
    absent = f"redis://127.0.0.1:{free_port()}"
    result = thera("serve", "--workers", 2, "--listen", "127.0.0.1:0", "--redis", absent)
    assert (result.returncode, result.stdout) == (1, "")
    assert "Redis" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr
