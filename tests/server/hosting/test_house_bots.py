"""The house bots, in the process that a real server starts for them."""

import os
import re
import signal
import socket
import subprocess

import pytest

from tests.rig import THERA, descendants, is_running, make_certificate, thera, wait_until
from tests.server.hosting.playing import eventually, online, player, updates_of
from thera.v1 import match_pb2
from thera_client import TheraError

HOLD_COMPILERS = """\
import os, sys, time

while "warm_up" in sys.orig_argv[-1] and os.path.exists(__file__):
    time.sleep(0.05)
"""


@pytest.fixture
def compiling(tmp_path, monkeypatch):
    """A file. Until it is removed, the search bots' compilers do not finish."""
    (file := tmp_path / "sitecustomize.py").write_text(HOLD_COMPILERS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return file


def house_processes(server):
    return {pid for pid, command in descendants(server.pid).items() if "bot_host.house" in command}


async def finish_a_match(client, bot):
    me = (await client.sign_in()).name
    match_id = (await client.create_match("santorini", [me, bot])).match.id
    assert (await updates_of(client, match_id))[-1].status == match_pb2.MATCH_STATUS_FINISHED


@pytest.mark.slow
async def test_they_play_under_tls_survive_a_crash_and_a_ban_of_one_and_die_with_the_server(
    start_server, tmp_path, compiling
):
    certificate = make_certificate(tmp_path, names="DNS:localhost")
    server = start_server("--house-bots", "--registration", "invitation", *certificate.flags)
    address = f"grpcs://localhost:{server.port}"
    assert "play santorini --against greedy" in server.output

    async with player(address, "eve", ca=certificate.cert) as eve:
        with pytest.raises(TheraError, match="invitation"):
            await eve.sign_in()
    code = thera("admin", "invite", "--data", server.data).stdout.strip()
    ann = player(address, "ann", ca=certificate.cert, invitation=code)
    async with online(ann):
        await finish_a_match(ann, "random")
        for pid in (first := house_processes(server)):
            assert os.getpriority(os.PRIO_PROCESS, pid) >= min(19, os.nice(0) + 10)
            os.kill(pid, signal.SIGKILL)
        await eventually(lambda: len(house_processes(server) - first) == len(first))
        for bot in ("random", "greedy"):
            await finish_a_match(ann, bot)

        second = house_processes(server)
        assert thera("admin", "ban", "greedy", "--data", server.data).returncode == 0
        await eventually(lambda: re.search("house bot greedy stopped.*banned", server.log))
        await finish_a_match(ann, "random")
        assert house_processes(server) == second

    children = descendants(server.pid).keys() - {server.redis_pid}
    server.kill()
    wait_until(lambda: not any(map(is_running, children)))
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", server.port)) != 0


@pytest.mark.slow
async def test_a_challenger_is_told_that_a_bot_is_compiling_while_others_play(
    start_server, compiling
):
    server = start_server("--house-bots", "--web", "off")
    command = [*THERA, "play", "santorini", "--against", "search-easy", "--server", server.address]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as person:
        try:
            assert any("search-easy is getting ready" in line for line in person.stdout)
            async with online(ann := player(server.address, "ann")):
                await finish_a_match(ann, "greedy")
            compiling.unlink()
            assert any("search-easy joins" in line for line in person.stdout)
            assert "search-easy wins by resignation" in person.communicate("resign\n")[0]
        finally:
            person.kill()
    assert len(house_processes(server)) == 2  # One is for mcts.
    assert "stopped" not in server.log
