"""The release's own wheel, as a client of today's server and as a node beside it."""

import contextlib
import json
import os
import subprocess
import sys

import pytest

from tests.docs.reader import online_bots
from tests.rig import THERA, RedisProcess, thera, wait_until
from tests.rig.games import EXAMPLES, installed
from tests.rig.release import install_release
from thera_client import Client

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    env = install_release(tmp_path_factory.mktemp("release"))
    # Only the release has this module, so today's code cannot be standing in for it.
    subprocess.run([sys.executable, "-c", "import thera_cli.arena"], env=env, check=True)
    return env


def played(game, server, env=None):
    flags = ("--matches", 4, "--json", "--server", server)
    done = thera("arena", game, "greedy", "random", *flags, env=env)
    assert done.returncode == 0, done.stderr
    return [(row["matches"], row["forfeits"]) for row in json.loads(done.stdout)["standings"]]


@pytest.mark.parametrize("game", ["santorini", "akrotiri"])
def test_released_bots_play_on_todays_server(release, start_server, game):
    assert played(game, start_server().address, release) == [(4, {})] * 2


def test_released_node_and_todays_share_a_store(release, start_server):
    with RedisProcess() as store:
        old, new = (start_server("--redis", store.url, env=env) for env in (release, None))
        assert played("akrotiri", old.address) == played("akrotiri", new.address) == [(4, {})] * 2
        lists = [thera("matches", "--json", "--server", n.address).stdout for n in (old, new)]
        ids = [json.loads(line)["id"] for line in lists[0].splitlines()]
        records = [thera("export", *ids, "--server", n.address).stdout for n in (old, new)]
    assert lists[0] == lists[1]
    assert records[0] == records[1]
    assert records[0].count("\n") == 8


async def test_released_programs_bear_with_a_game_that_they_lack(release, start_server, tmp_path):
    with RedisProcess() as store:
        games = installed(tmp_path, EXAMPLES)
        old, new = (start_server("--redis", store.url, env=env) for env in (release, games))
        async with Client(new.address, name="ann") as ann, Client(new.address, name="bob") as bob:
            await bob.sign_in()
            match_id = (await ann.create_match("bluff", ["ann", "bob"], rated=True)).match.id
            await bob.join_match(match_id)
            await ann.act(match_id, 2, "reroll")

            def released(*words, server=new):
                done = thera(*words, "--server", server.address, env=release)
                assert "Traceback" not in done.stderr, done.stderr
                return done.stdout + done.stderr

            assert "bluff, for 2, 3 or 4" in released("games")
            assert match_id in released("matches")
            assert match_id in released("matches", "--json", server=old)
            assert "there is no game 'bluff'" in released("watch", match_id)
            assert "no match" in released("watch", match_id, server=old)
            assert played("santorini", new.address, release) == [(4, {})] * 2
            await bob.resign(match_id)
            assert json.loads(await ann.export_match(match_id))["actions"] == ["reroll", "resign:1"]


async def test_released_bots_play_a_tournament_on_either_node(release, start_server):
    with RedisProcess() as store, contextlib.ExitStack() as bots:
        old, new = (start_server("--redis", store.url, env=env) for env in (release, None))
        for name, node in (("at-old", old), ("at-new", new)):
            command = [*THERA, "bot", "random", "--name", name, "--server", node.address]
            bot = bots.enter_context(subprocess.Popen(command, env={**os.environ, **release}))
            bots.callback(bot.kill)
        wait_until(lambda: len(online_bots(new)) == 2)
        async with Client(new.address, name="organiser") as client:
            made = await client.create_tournament("santorini", ["at-old", "at-new"], rated=True)
            await client.start_tournament(made.id)
            *_, ended = [each async for each in client.watch_tournament(made.id)]
        assert [(each.played, each.forfeits) for each in ended.standings] == [(2, 0)] * 2
        assert "Traceback" not in old.log + new.log
