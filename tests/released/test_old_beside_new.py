"""The releases' own wheels: their clients use today's server, and their nodes shun its store."""

import asyncio
import contextlib
import json
import os
import subprocess

import pytest

from tests.docs.reader import online_bots
from tests.released.format1 import raw
from tests.rig import THERA, RedisCluster, RedisProcess, thera, wait_until
from tests.rig.games import EXAMPLES, installed
from tests.rig.release import FIRST_RELEASE, RELEASE, on_one_path, source_of
from tests.server.hosting.playing import online, play_on, player, start_match
from thera.v1.match_pb2 import MATCH_STATUS_FINISHED

pytestmark = pytest.mark.slow

ANY_PORT = ("--listen", "127.0.0.1:0", "--web", "off")


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    return installed(tmp_path_factory.mktemp("games"), EXAMPLES)


@pytest.fixture(scope="module")
def server(start_module_server, games):
    return start_module_server(env=games)


def output(server, env, *words, **options):
    done = thera(*words, "--server", server.address, env=env, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("commit", "game"),
    [(FIRST_RELEASE, "santorini"), (RELEASE, "akrotiri"), (RELEASE, "bluff")],
)
def test_released_arena_plays_on_todays_server(
    released, commit, game, games, start_server, tmp_path
):
    server, env = start_server(env=games), released(commit)
    if commit == RELEASE:
        env = on_one_path(env, installed(tmp_path, source_of(env) / "games" / "examples"))
    table = output(server, env, "arena", game, "random", "random", "--matches", 4, "--json")
    rows = json.loads(table)["standings"]
    assert [(row["matches"], row["forfeits"]) for row in rows] == [(4, {})] * 2


async def test_released_terminal_plays_an_added_game_that_it_lacks(released, server):
    async with online(player(server.address, "rival")), player(server.address) as client:
        words = ("play", "connect_four", "--against", "rival", "--name", "ann", "--plain")
        columns = "".join(f"{column}\n" for column in "abcdefg" * 12)
        await asyncio.to_thread(output, server, released(RELEASE), *words, input=columns)
        (match,) = [each async for each in client.list_matches(player="ann")]
    assert match.status == MATCH_STATUS_FINISHED
    record = json.loads(output(server, released(RELEASE), "export", match.id))
    assert len(record["actions"]) >= 7


async def test_first_releases_programs_bear_with_an_added_game(released, server):
    async with player(server.address, "cy") as cy, player(server.address, "dee") as dee:
        match_id = await start_match(cy, dee, "bluff", rated=True)
    env = released(FIRST_RELEASE)
    assert "bluff, for 2, 3 or 4" in output(server, env, "games")
    assert match_id in output(server, env, "matches")
    refusal = thera("watch", match_id, "--server", server.address, env=env).stderr
    assert "there is no game 'bluff'" in refusal


@pytest.mark.parametrize("game", ["santorini", "bluff"])
def test_released_bots_and_organiser_hold_a_tournament(released, game, games, start_server):
    server, env = start_server(env=games), released(RELEASE)
    with contextlib.ExitStack() as bots:
        for name in ("owl", "fox"):
            command = [*THERA, "bot", "random", "--name", name, "--server", server.address]
            bot = bots.enter_context(subprocess.Popen(command, env={**os.environ, **env}))
            bots.callback(bot.kill)
        wait_until(lambda: len(online_bots(server)) == 2)
        flags = ("--entrant", "owl", "--entrant", "fox", "--start", "now", "--rated")
        made = output(server, env, "tournament", "create", game, *flags, "--name", "host").strip()
        tables = output(server, env, "tournament", "show", made, "--watch", "--json")
    rows = json.loads(tables.splitlines()[-1])["standings"]
    assert [(row["played"], row["forfeits"]) for row in rows] == [(2, 0)] * 2
    assert output(server, env, "tournament", "export", made).count("\n") == 2
    ladder = output(server, env, "leaderboard", game, "--json").splitlines()
    assert [json.loads(row)["matches"] for row in ladder] == [2, 2]


def stored(store):
    """Every key but those that an idle node changes by itself."""
    keys = raw.dump_cluster(store) if isinstance(store, RedisCluster) else raw.dump(store.client)
    return {key: value for key, value in keys.items() if not key.endswith((":clock", ":listeners"))}


@pytest.mark.parametrize(
    ("commit", "kind"), [(FIRST_RELEASE, RedisProcess), (RELEASE, RedisCluster)]
)
async def test_store_is_migrated_only_once_its_old_node_has_stopped(
    released, commit, kind, start_server
):
    with kind() as store:
        old = start_server("--redis", store.url, env=released(commit))
        async with player(old.address, "ann") as ann, player(old.address, "bob") as bob:
            finished = await start_match(ann, bob, rated=True)
            await play_on([ann, bob], finished)
            record = await ann.export_match(finished)
            await play_on([ann, bob], under_way := await start_match(ann, bob), actions=3)
        # The node is idle now, which is when it is hardest to notice.
        wait_until(lambda: not any(key.endswith(":outbox") for key in stored(store)))
        before = stored(store)

        for words in (("serve", *ANY_PORT), ("admin", "players")):
            done = thera(*words, "--redis", store.url, timeout=60)
            assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
            assert "stop" in done.stderr.lower()
        assert stored(store) == before

        assert old.stop() == 0
        new = start_server("--redis", store.url)
        ann, bob = (player(new.address, token=each.token) for each in (ann, bob))
        async with ann, bob:
            assert await ann.export_match(finished) == record
            assert [each.matches async for each in ann.list_ratings("santorini")] == [1, 1]
            assert (await play_on([ann, bob], under_way)).status == MATCH_STATUS_FINISHED


def test_released_node_refuses_todays_store_and_backup(released, tmp_path):
    with RedisProcess() as store, RedisProcess() as empty:
        thera("admin", "invite", "--redis", store.url).check_returncode()
        thera("admin", "backup", tmp_path / "new.gz", "--redis", store.url).check_returncode()
        before = raw.dump(store.client)
        for words in (
            ("serve", *ANY_PORT, "--redis", store.url),
            ("admin", "restore", tmp_path / "new.gz", "--redis", empty.url),
        ):
            done = thera(*words, env=released(RELEASE), timeout=60)
            assert (done.returncode, "format 2" in done.stderr) == (1, True), done.stderr
        assert raw.dump(store.client) == before
        assert raw.dump(empty.client) == {}
