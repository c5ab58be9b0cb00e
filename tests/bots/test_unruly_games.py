"""Bots beside added games that hang, crash or differ from the server's."""

import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager

import pytest

from tests.rig import THERA, descendants, thera
from tests.rig.games import EXAMPLES, installed
from thera_client import Client

GAMES = {"cards": "tests.games.unruly:Cards", "crashes": "tests.games.unruly:CrashesWhenSampled"}


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    return installed(tmp_path_factory.mktemp("games"), EXAMPLES, **GAMES)


@pytest.fixture(scope="module")
def server(start_module_server, env):
    return start_module_server("--web", "off", env=env)


@pytest.fixture
def hanging(tmp_path):
    """An environment in which importing cards leaves a file, and never ends."""
    source = f"open({str(tmp_path / 'imported')!r}, 'w')\nwhile True: pass"
    (tmp_path / "hangs.py").write_text(source)
    return installed(tmp_path, EXAMPLES, **GAMES | {"cards": "hangs:Cards"})


@asynccontextmanager
async def program(*command, env):
    pipes = {"stdin": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(*command, env=os.environ | env, **pipes)
    try:
        yield process
    finally:
        process.terminate()
        await process.wait()


async def hear(process, words):
    async for line in process.stderr:
        if words in line.decode():
            return line.decode()
    raise AssertionError(f"It ended without saying {words!r}.")


@asynccontextmanager
async def house_mcts(server, name, env):
    async with Client(server.address, name=name) as client:
        await client.sign_in()
    async with program(
        sys.executable, "-m", "thera_bot_host.house", server.address, "8", env=env
    ) as it:
        it.stdin.write(f"mcts {client.token}\n".encode())
        await hear(it, "is online")
        yield it


async def play(server, game, bot, clock=None, actions=100):
    """The last update, once the match is over or the bot has answered so many actions."""
    async with Client(server.address, name=f"against-{bot}") as client:
        me = await client.sign_in()
        match = (await client.create_match(game, [me.name, bot], clock=clock)).match
        async for update in client.watch(match.id):
            if update.HasField("legal"):
                if (actions := actions - 1) < 0:
                    break
                await client.act(match.id, update.version, update.legal.ids[0])
        return update


async def test_random_bot_plays_and_records_a_game_without_importing_it(server, hanging, tmp_path):
    flags = ("--server", server.address, "--name", "dice", "--out", tmp_path / "out")
    async with program(*THERA, "bot", "random", *flags, env=hanging) as bot:
        await hear(bot, "is online")
        await play(server, "cards", "dice")
        await hear(bot, "total")
    assert json.loads((tmp_path / "out").read_text())["outcome"]["reason"] == "total"
    assert not (tmp_path / "imported").exists()


async def test_bot_is_told_of_another_version_as_it_goes_online(server, tmp_path):
    env = installed(tmp_path, EXAMPLES, cards="tests.cli.commands.test_changed_rules:Later")
    flags = ("--server", server.address, "--name", "late", "--game", "cards", "--quiet")
    async with program(*THERA, "bot", "random", *flags, env=env) as bot:
        await hear(bot, "The server plays version 1 of 'cards', but version 2")


async def test_house_mcts_looks_ahead_in_one_game_and_outlives_a_crash_in_another(server, env):
    async with house_mcts(server, "sturdy", env) as house:
        assert (await play(server, "crashes", "sturdy")).outcome.reason == "total"
        await hear(house, "SIGSEGV")
        assert list((await play(server, "cards", "sturdy")).outcome.ranks) == [2, 1]
        assert any("mcts_program" in each for each in descendants(house.pid).values())


async def test_house_mcts_plays_santorini_beside_a_game_that_loops(server, hanging):
    async with house_mcts(server, "patient", hanging):
        cards, santorini = await asyncio.gather(
            play(server, "cards", "patient", clock="4s/turn", actions=1),
            play(server, "santorini", "patient", clock="4s/turn", actions=1),
        )
    assert (cards.HasField("legal"), santorini.HasField("legal")) == (True, True)


def test_arena_refuses_a_server_with_another_version(server, tmp_path):
    env = installed(tmp_path, EXAMPLES, cards="tests.cli.commands.test_changed_rules:Later")
    done = thera("arena", "cards", "random", "random", "--server", server.address, env=env)
    assert done.returncode == 1
    assert "The server plays version 1 of cards, but version 2" in done.stderr
