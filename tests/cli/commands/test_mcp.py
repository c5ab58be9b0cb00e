"""`thera mcp` as a process, through the official SDK's client."""

import asyncio
import os
import re
from contextlib import asynccontextmanager
from random import Random

import mcp
import pytest

from tests.bots.llm.stand_in import legal_in
from tests.rig import THERA
from tests.rig.games import EXAMPLES, installed
from thera_bots.random_bot import RandomBot
from thera_client import Client, Runner


@pytest.fixture(scope="module")
def server(start_module_server, tmp_path_factory):
    return start_module_server(env=installed(tmp_path_factory.mktemp("games"), EXAMPLES))


@asynccontextmanager
async def assistant(server, name):
    """Gives a function that calls a tool, which must fail exactly if it is told so."""
    arguments = [*THERA[1:], "mcp", "--server", server.address, "--name", name]
    program = mcp.StdioServerParameters(command=THERA[0], args=arguments, env=dict(os.environ))
    async with mcp.Client(program) as client:

        async def call(tool, *, fails=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert bool(result.is_error) == fails, result.content[0].text
            return result.content[0].text

        yield call


@pytest.mark.slow
async def test_an_assistant_finishes_a_match_of_each_kind_of_game(server):
    async with assistant(server, "player") as call, Client(server.address, name="rival") as rival:
        running = asyncio.create_task((runner := Runner(rival, RandomBot)).run())
        await runner.online.wait()
        assert "rival (bot)" in await call("see_lobby")
        for game in ("santorini", "akrotiri", "connect_four"):
            assert f"{game}, for 2" in await call("list_games")
            text = await call("start_match", game=game, against=["rival"], seat=1)
            assert await call("read_rules", game=game) in text
            match, choose = re.match(r"Match (\w+)", text)[1], Random(1).choice
            while "The match is over." not in text:
                if legal := legal_in(text):
                    text = await call("act", match=match, action=choose(legal))
                else:
                    text = await call("wait_for_turn", match=match)
            assert (await rival.get_match(match)).outcome.reason not in ("", "resign", "timeout")
        running.cancel()


async def test_each_mistake_is_an_error_that_says_what_to_do(server):
    async with assistant(server, "helper") as call, Client(server.address, name="ada") as ada:
        assert "santorini" in await call("start_match", game="santorinni", fails=True)
        assert "top-only" in await call(
            "start_match", game="santorini", options={"domes": "no"}, fails=True
        )
        await call("see_lobby")
        match = (await ada.create_match("santorini", ["ada", "helper"])).match.id
        assert f"Challenges to you:\nMatch {match}" in await call("see_lobby")
        assert "onto level 3" in await call("join_match", match=match)
        waited = await call("wait_for_turn", match=match, seconds=0.05)
        assert waited == "ada is to move. Call wait_for_turn."
        assert "ada is to move" in await call("act", match=match, action="c3", fails=True)

        waiting = asyncio.create_task(call("wait_for_turn", match=match))
        version = await ada.act(match, (await ada.get_match(match)).version, "b2")
        await ada.act(match, version, "d4")
        assert "so far:\nopponent: b2; d4\n" in await waiting
        refusal = await call("act", match=match, action="b2", fails=True)
        assert "b2" in refusal.partition("Your legal")[0]
        assert len(legal_in(refusal)) == 23
        assert "you: c3" in await call("act", match=match, action="c3")

        await call("resign", match=match)
        assert "ada wins by resignation" in await call("see_match", match=match)
