"""Other people's games from the command line. Unless a test says so, the client lacks them."""

import asyncio
import json
import sys
from random import Random

import pytest

from tests.cli.terminal.test_full_screen import at_terminal
from tests.client.wires import until
from tests.rig import thera
from tests.rig.games import EXAMPLES, installed
from thera_bot_host.stdio.bot import running, stdio_bot
from thera_cli.match_access import MatchAccess
from thera_cli.terminal.followed_match import FollowedMatch
from thera_cli.terminal.full_screen.dialogs import Page
from thera_cli.terminal.full_screen.lobby import Lobby
from thera_cli.terminal.full_screen.match import MatchScreen
from thera_cli.terminal.full_screen.match_form import MatchForm
from thera_cli.terminal.generic.screen import square_name
from thera_client import Client, Runner
from thera_games.registry import GAMES

STDIO_BOT = """\
import json, sys
for line in sys.stdin:
    turn = json.loads(line)
    assert len(turn["view"]["own"]) == turn["view"]["counts"][turn["seat"]]
    print(turn["legal"][0], flush=True)
"""


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    (folder / "exits.py").write_text("raise SystemExit('no')")
    return installed(
        folder,
        EXAMPLES,
        marked_up="tests.games.broken:MarkedUp",
        race="tests.games.broken:NeverEnds",
        exits="exits:Game",
        missing="no_such_module:Game",
        misnamed="tests.games.broken:Race",
        not_a_game="json:loads",
        santorini="tests.games.broken:Race",
    )


@pytest.fixture(scope="module")
def server(start_module_server, env):
    assert "bluff" not in GAMES
    return start_module_server("--web", "off", env=env)


@pytest.fixture
async def players(server, request):
    name = str(abs(hash(request.node.name)))[:8]
    async with (
        Client(server.address, name=f"ann{name}") as ann,
        Client(server.address, name=f"bob{name}") as bob,
    ):
        for client in (ann, bob):
            client.name = (await client.sign_in()).name
        yield ann, bob


async def start(players, game):
    ann, bob = players
    match_id = (await ann.create_match(game, [ann.name, bob.name])).match.id
    await bob.join_match(match_id)
    return match_id


async def answer(client, match_id, pick=lambda ids: ids[0]):
    while (update := await client.get_match(match_id)).HasField("legal"):
        await client.act(match_id, update.version, pick(update.legal.ids))


async def test_game_that_fails_to_load_is_skipped_with_a_warning(server, players):
    names = [game.name for game in await players[0].get_games()]
    assert names == ["akrotiri", "bluff", "connect_four", "marked_up", "race", "santorini"]
    for name, why in {
        "exits": "SystemExit: no",
        "missing": "ModuleNotFoundError",
        "misnamed": "Its entry point must have the game's own name",
        "not_a_game": "Its entry point, json:loads, must name a subclass",
    }.items():
        assert f"The game '{name}' is skipped, as it failed to load. {why}" in server.log


def test_host_who_names_a_game_that_is_not_there_is_told(env, tmp_path):
    flags = ("--listen", "127.0.0.1:0", "--web", "off", "--data", tmp_path)
    done = thera("serve", "--games", "bluff,bluf", *flags, env=env)
    assert done.returncode == 1
    assert "games has 'bluf', but there is no game 'bluf'" in done.stderr


def test_chosen_game_that_fails_to_load_does_not_stop_the_others(env, start_server):
    server = start_server("--games", "bluff,missing", env=env)
    listed = thera("games", "--server", server.address).stdout
    assert ("bluff" in listed, "missing" in listed) == (True, False)
    assert "Seats: 1st Blue (starts), 2nd Red, 3rd Yellow, 4th Purple" in listed


def test_new_game_writes_a_game_that_passes_and_overwrites_nothing(tmp_path):
    folder = tmp_path / "my game"
    assert thera("new-game", "my_game", "--out", folder).returncode == 0
    checked = thera("check-game", "my_game", env=installed(tmp_path / "site", folder))
    assert (checked.returncode, checked.stdout) == (0, "The game my_game passes every check.\n")
    for name, words in {"my_game": "exists already", "My-Game": "small letter"}.items():
        refused = thera("new-game", name, "--out", folder)
        assert (refused.returncode, words in refused.stderr) == (1, True)


def test_check_game_prints_each_problem_with_its_record(env):
    checked = thera("check-game", "race", env=env)
    problem, record = checked.stdout.splitlines()
    assert (checked.returncode, problem.partition(":")[0]) == (1, "endless")
    assert len(json.loads(record)["actions"]) == 10


async def test_match_is_played_and_watched_in_lines(server, players):
    ann, bob = players
    match_id = await start(players, "connect_four")
    for version, (client, column) in enumerate(zip([ann, bob] * 3, "ababab", strict=True), 2):
        await client.act(match_id, version, column)
    login = {"THERA_SERVER": server.address, "THERA_TOKEN": ann.token}
    played = thera("join", match_id, input="help\nmoves\nz\nA\n", env=login)
    assert "Take turns to drop a disc" in played.stdout
    assert "There is no legal action 'z' now" in played.stderr
    assert f"{ann.name} wins (four in a line)." in played.stdout
    board = "  4 x . . . . . .\n  3 x o . . . . .\n  2 x o . . . . .\n  1 x o . . . . .\n    a b c"
    assert board in played.stdout
    refused = thera("play", "connect_four", "--option", "x=1", env=login)
    assert "There is no option 'x' in Connect Four: it has no options." in refused.stderr


async def test_what_a_game_says_cannot_steer_the_terminal(server, players):
    match_id = await start(players, "marked_up")
    login = {"THERA_SERVER": server.address, "THERA_TOKEN": players[0].token}
    shown = thera("join", match_id, input="help\nmoves\nquit\n", env=login).stdout
    assert ("?[2J[bold]" in shown, "\x1b" in shown) == (True, False)


@pytest.mark.slow
def test_arena_records_and_hints_work_with_a_game_that_is_installed(server, env, tmp_path):
    (tmp_path / "bot.py").write_text(STDIO_BOT)
    bots, out = ("random", f"stdio:{sys.executable} bot.py"), tmp_path / "out.jsonl"
    flags = ("--matches", 4, "--json", "--server", server.address, "--out", out)
    done = thera("arena", "bluff", *bots, *flags, env=env, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    rows = json.loads(done.stdout)["standings"]
    assert [(row["matches"], row["forfeits"]) for row in rows] == [(4, {})] * 2
    assert "last with dice" in thera("replay", out, env=env).stdout
    first = (out, "--record", 1, "--at", 0, "--think", 0.01, "--json")
    assert json.loads(thera("hint", *first, env=env).stdout)["action"] in ("keep", "reroll")
    assert json.loads(thera("analyse", *first, env=env).stdout)["bot"] == "mcts"


async def test_stdio_bot_plays_a_game_that_its_machine_lacks(server, players, tmp_path):
    (tmp_path / "bot.py").write_text(STDIO_BOT)
    bot, (ann, bob) = stdio_bot(f"{sys.executable} {tmp_path / 'bot.py'}"), players
    async with running(bot), asyncio.TaskGroup() as group:
        runner = Runner(bob, bot)
        task = group.create_task(runner.run())
        await runner.online.wait()
        match_id = (await ann.create_match("bluff", [ann.name, bob.name], rated=True)).match.id
        async for last in ann.watch(match_id):
            if last.HasField("legal"):
                await ann.act(match_id, last.version, last.legal.notations[-1])
        task.cancel()
    assert last.outcome.reason == "last with dice"


@pytest.mark.parametrize(
    ("game", "reason"), [("connect_four", "four in a line"), ("bluff", "last with dice")]
)
async def test_whole_match_is_played_by_clicking(players, game, reason):
    (ann, bob), rng = players, Random(1)
    match_id = await start(players, game)
    async with at_terminal(ann, await FollowedMatch.open(ann, MatchAccess(match_id))) as person:
        screen = await person.reach(MatchScreen)
        while await person.get_turn():
            version, step = screen.followed.update.version, screen.step
            if game == "connect_four":
                names = {square_name(screen.followed.view, each): each for each in step.squares}
                await person.click(names[max(names)])
            else:
                await person.click("call" if "call" in step.cards else rng.choice([*step.cards]))
            await until(lambda version=version: screen.followed.update.version > version)
            await answer(bob, match_id)
            newest = (await ann.get_match(match_id)).version
            await until(lambda newest=newest: screen.followed.update.version == newest)
        await until(lambda: person.sees(f"wins ({reason})"))
        if game == "bluff":
            await person.pilot.press("f2")
            await until(lambda: isinstance(person.app.screen, Page))
            await person.pilot.pause()
            details = person.app.screen.query_one("VerticalScroll > Static").content
            assert f"{bob.name}: (a secret action)" in str(details).splitlines()


async def test_lobby_offers_the_servers_games_with_their_options(players):
    async with at_terminal(players[0]) as person:
        form = (await person.reach(Lobby)).query_one(MatchForm)
        form.query_one("#game").value = "bluff"
        await until(lambda: person.sees("Game  Bluff"))
        form.query_one("#bluff-dice").value = "2"
        await person.choose("play", "open")
        screen = await person.reach(MatchScreen)
        assert screen.followed.heading().startswith("Bluff (dice=2)")
        await players[1].create_match("bluff", [each.name for each in players])
        await until(lambda: "challenges you to Bluff." in person.told())


@pytest.mark.parametrize(("game", "bot"), [("bluff", "mcts"), ("akrotiri", "greedy")])
def test_serve_suggests_only_a_game_that_it_offers(start_server, tmp_path, game, bot):
    output = start_server("--games", game, env=installed(tmp_path, EXAMPLES)).output
    assert f"bot {bot} --name rival" in output
    assert f"play {game} --against rival" in output
    assert "santorini" not in output
