"""Bots and arenas outlast a node that freezes or restarts."""

import asyncio
import json
import subprocess

import pytest

from tests.rig import THERA, RedisProcess, wait_until
from tests.rig.machine import is_running
from tests.server.hosting.playing import Hasty, eventually, online, player, updates_of
from thera.v1 import match_pb2
from thera_client import Client, Terms

pytestmark = pytest.mark.slow


class Steady(Hasty):
    async def choose(self, turn):
        await asyncio.sleep(0.02)
        return super().choose(turn)


async def test_a_frozen_node_costs_no_bot_a_match_on_time(start_server):
    with RedisProcess() as store:
        frozen, other = (start_server("--redis", store.url) for _ in range(2))
        both, clock = [frozen.address, other.address], match_pb2.TimeControl(per_turn_ms=3000)
        async with (
            online(player(both, "ann"), Steady, terms=Terms(max_matches=4)),
            online(player(both, "bob"), Steady, terms=Terms(max_matches=4)),
            player(other.address, "host") as host,
        ):

            async def version(match_id):
                return (await host.get_match(match_id)).version

            async def reach(least):
                return min([await version(each) for each in ids]) >= least

            create = host.create_match
            ids = [(await create("akrotiri", ["ann", "bob"], clock=clock)).match.id for _ in "12"]
            await eventually(lambda: reach(5))
            frozen.pause()
            stood_at = max([await version(each) for each in ids])
            await eventually(lambda: reach(stood_at + 2))
            frozen.resume()
            for updates in [await updates_of(host, each) for each in ids]:
                assert updates[-1].status == match_pb2.MATCH_STATUS_FINISHED
                assert updates[-1].event.kind == match_pb2.EVENT_KIND_ACTED
        for node in (frozen, other):
            node.stop()


async def test_a_throwaway_made_in_an_outage_waits_for_its_owners_server(start_server):
    server = start_server()
    async with player(server.address, "ann") as ann:
        await ann.sign_in()
        server.kill()
        async with Client(server.address, name="temp", remember=False, throwaway_of=ann) as temp:
            signing_in = asyncio.create_task(temp.sign_in())
            await eventually(lambda: signing_in.done() or not temp.connected)
            await asyncio.to_thread(server.start)
            assert (await signing_in).owner == "ann"


BOT_THAT_STARTS_AS_THE_SERVER_DIES = """
import os, pathlib, signal
from thera_client import Bot

if (order := pathlib.Path(__file__).with_name("server.pid")).exists():
    pid = int(order.read_text())
    order.unlink()
    os.kill(pid, signal.SIGKILL)
    order.with_name("bot.pid").write_text(str(os.getpid()))

class First(Bot):
    def choose(self, turn):
        return turn.legal_ids[0]
"""


def test_an_arenas_bot_that_starts_in_an_outage_forfeits_nothing(start_server, tmp_path):
    server, bot, started = start_server(), tmp_path / "first.py", tmp_path / "bot.pid"
    bot.write_text(BOT_THAT_STARTS_AS_THE_SERVER_DIES)
    (tmp_path / "server.pid").write_text(str(server.pid))
    command = [*THERA, "arena", "santorini", bot, "random", "--matches", "4", "--json"]
    with subprocess.Popen([*command, "--server", server.address], stdout=subprocess.PIPE) as arena:
        try:
            pid = int(wait_until(lambda: started.exists() and started.read_text()))
            wait_until(lambda: not is_running(pid))
            server.start()
            output, _ = arena.communicate(timeout=60)
        finally:
            arena.kill()
    assert arena.returncode == 0
    assert [each["forfeits"] for each in json.loads(output)["standings"]] == [{}, {}]
