"""The light commands, run in this process against a real server."""

import asyncio
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from uuid import uuid4

import grpc
import pytest

from tests.rig import THERA, free_port, wait_until
from tests.rig import thera as run_thera
from thera.v1 import game_pb2, lobby_pb2, match_pb2
from thera.v1 import match_service_pb2 as service
from thera_cli.main import COMMANDS, main
from thera_client import Client
from thera_games.records import Record


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server("--web", "off")


@pytest.fixture
def thera(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(each) for each in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stopped.value.code, out=out, err=err)

    return run


@pytest.fixture
def at_server(server, monkeypatch):
    monkeypatch.setenv("THERA_SERVER", server.address)


def as_player(name, work):
    async def run():
        async with Client(name=name) as client:
            await client.sign_in()
            return await work(client)

    return asyncio.run(run())


def challenge(creator, other, game="santorini", **settings):
    as_player(other, Client.sign_in)
    return as_player(creator, lambda c: c.create_match(game, [creator, other], **settings)).match.id


def json_lines(result):
    assert result.status == 0, result.err
    return [json.loads(line) for line in result.out.splitlines()]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_listed_and_has_help(thera, command):
    assert f"  {command} " in thera("--help").out
    assert thera("help", command).out.startswith(f"Usage: thera {command} ")


def test_the_overview_loads_no_heavy_library():
    script = (
        "import atexit, sys; from thera_cli.main import main;"
        "atexit.register(lambda: print(*sys.modules)); main(['--help'])"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"grpc", "typer", "rich", "textual", "thera_games"} & set(run.stdout.split())


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("ply", "thera play"),
        ("play santorini --bogus", "--bogus"),
        ("play chess", "santorini"),
        ("play --rated", "Name a game"),
        ("play santorini --seats 5", "seats"),
        ("play santorini --option domes", "KEY=VALUE"),
        ("play santorini --option domes=few", "top-only"),
        ("play santorini --clock soon", "5m+3s"),
        ("play santorini --seat 1", "--against"),
        ("play santorini --open --seat 0th", "1st or 2nd"),
        ("replay missing", "There is no file missing, and as for a match, "),
        ("replay missing.json", "Cannot use missing.json"),
        ("play santorini --server ftp://x", "HOST:PORT"),
        ("play santorini --server grpcs://localhost:1 --ca missing.pem", "missing.pem"),
        ("play santorini --against greedy", "thera serve"),
        ("watch \x1b[2J", "no match's id"),
        ("bot nobody", "greedy"),
        ("bot random --clock 5m", "--seek"),
        ("bot random --min-time long", "30s"),
        ("bot random", "thera serve"),
        ("matches --status lost", "finished"),
        ("token --name <b>x</b>", "letters"),
    ],
)
def test_a_mistake_gets_one_sentence(thera, monkeypatch, arguments, complaint):
    monkeypatch.setenv("THERA_SERVER", f"127.0.0.1:{free_port()}")
    result = thera(*arguments.split())
    assert result.status in (1, 2)
    assert complaint in result.err
    assert result.err.removesuffix("\n").isprintable()
    assert not result.out


@pytest.mark.usefixtures("at_server")
class TestWithAServer:
    def test_games_lists_the_options(self, thera):
        assert "domes=any-level" in thera("games").out
        assert {game["name"] for game in json_lines(thera("games", "--json"))} >= {"akrotiri"}

    def test_a_replaced_token_is_saved_and_the_old_one_fails(self, thera, monkeypatch):
        old = thera("token", "--name", "keys").out
        new = thera("token", "--name", "keys", "--replace").out
        assert thera("token", "--name", "keys").out == new != old
        monkeypatch.setenv("THERA_TOKEN", new)
        assert json_lines(thera("token", "--json"))[0]["name"] == "keys"
        monkeypatch.setenv("THERA_TOKEN", old)
        assert wait_until(lambda: "THERA_TOKEN" in thera("token").err)

    @pytest.mark.parametrize("buffering", ["", "1"])
    def test_a_reader_that_has_gone_is_no_failure(self, buffering):
        reading, writing = os.pipe()
        os.close(reading)
        env = os.environ | {"PYTHONUNBUFFERED": buffering}
        run = subprocess.run([*THERA, "games"], stdout=writing, stderr=subprocess.PIPE, env=env)
        os.close(writing)
        assert (run.returncode, run.stderr) == (141, b"")

    def test_the_commands_for_records_take_a_match(self, thera, monkeypatch, tmp_path):
        created = as_player("host", lambda c: c.create_match("santorini", invite_only=True))
        match_id, code = created.match.id, created.invitation_code
        as_player("guest", lambda client: client.join_match(match_id, code=code))
        as_player("host", lambda client: client.act(match_id, 2, "c3"))
        link = f"http://localhost:8080/#/match/{match_id}?code={code}"
        assert "To move: host." in thera("replay", link).out
        assert "To move: host." in thera("replay", match_id, "--name", "guest").out
        assert thera("replay", match_id).status == 1
        quick = ("--bot", "mcts", "--think", 0.01, "--json")
        assert json_lines(thera("analyse", link, *quick))[0]["record"] == 1

        viewed = run_thera("view", match_id, "--code", code, "--plain", input="seat 2nd\n").stdout
        assert "guest (you)" in viewed
        repeat = shlex.split(viewed.rpartition("To repeat this turn: thera ")[2])
        assert thera(*repeat[:-1], "random").status == 0

        monkeypatch.chdir(tmp_path)
        (tmp_path / match_id).write_text('{"format": 1, "game": "akrotiri"}')
        assert "Record 1" in thera("replay", match_id).err

    def test_a_bare_join_goes_back_to_ones_match_and_accepts_no_challenge(self, thera):
        assert "find one with `thera play" in thera("join", "--name", "back").err
        first = challenge("forth", "back", rated=True)
        assert wait_until(lambda: "`thera challenges" in thera("join", "--name", "back").err)
        as_player("back", lambda client: client.join_match(first))
        second = challenge("forth", "back")
        assert wait_until(lambda: second in thera("join", "--name", "forth").err)
        as_player("back", lambda client: client.decline_match(second))
        wait_until(lambda: not json_lines(thera("challenges", "--name", "back", "--json")))
        played = run_thera("join", "--name", "forth", input="resign\n").stdout
        assert played.startswith(f"Match {first}:")
        assert "New ratings: forth 945 (-55), back 1103 (+103).\nback wins" in played

    def test_a_challenge_is_listed_and_declined(self, thera):
        match_id = challenge("asker", "asked", clock="5m+3s")
        (listed,) = wait_until(lambda: json_lines(thera("challenges", "--name", "asked", "--json")))
        assert (listed["id"], listed["creator"], listed["clock"]) == (match_id, "asker", "5m+3s")
        assert not json_lines(thera("challenges", "--name", "asker", "--json"))
        assert thera("decline", f" {match_id.upper()}.", "--name", "asked").status == 0
        aborted = ("matches", "--mine", "--name", "asker", "--status", "aborted", "--json")
        assert wait_until(lambda: json_lines(thera(*aborted)))[0]["abort_reason"] == "declined"

    def test_the_pages_link_names_a_match_and_brings_its_code(self, thera):
        created = as_player(
            "inviter", lambda c: c.create_match("santorini", ["inviter", None], invite_only=True)
        )
        match_id, code = created.match.id, created.invitation_code
        bare = f"http://thera.test/#/match/{match_id}"
        link = f"{bare}?code={code}&from=start"
        as_player("invited", lambda client: client.join_match(match_id, code=code))
        assert thera("resign", link, "--name", "invited").status == 0

        assert "inviter wins" in thera("watch", f"<{link}>", "--name", "onlooker").out
        assert thera("export", bare, "--name", "onlooker").status == 1
        for words in ([link], [f"{bare}?code=stale", "--code", code]):
            assert json_lines(thera("export", *words, "--name", "onlooker"))

    def test_a_waiting_match_is_left_only_by_its_players(self, thera):
        match_id = challenge("leaver", "left")
        assert "no seat" in thera("resign", match_id, "--name", "left").err
        assert "left match" in thera("resign", match_id, "--name", "leaver").out

    def test_a_rated_match_reaches_the_lists_and_the_ladder(self, thera, tmp_path):
        match_id = challenge("loser", "winner", "akrotiri", rated=True)
        version = as_player("winner", lambda client: client.join_match(match_id)).match.version
        as_player("loser", lambda client: client.act(match_id, version, "card"))
        assert thera("export", match_id).status == 1
        assert "resigned" in thera("resign", match_id, "--name", "loser").out

        ladder = wait_until(lambda: json_lines(thera("leaderboard", "akrotiri", "--json")))
        assert [(each["player"], each["wins"]) for each in ladder] == [("winner", 1), ("loser", 0)]
        assert thera("leaderboard", "akrotiri").out.splitlines()[1].split()[:2] == ["1", "winner"]
        assert wait_until(
            lambda: "winner won (resign)" in thera("matches", "--player", "loser").out
        )

        file = tmp_path / "match.json"
        assert thera("export", match_id, "--out", file).status == 0
        assert Record.from_json(file.read_text()).replay().outcome.ranks == (2, 1)
        assert "exists" in thera("export", match_id, "--out", file).err

    @pytest.mark.parametrize(
        ("arguments", "complaint"),
        [
            ("--against greedy", "--house-bots"),
            ("--against nobody", "thera online"),
            ("--against Solo{number}", "yourself"),
            ("--against a,b --seats 2", "too few"),
            ("--open --seat 2", "0 to 1"),
            ("--open --seat 3rd", "no 3rd seat: give 1st to 2nd"),
        ],
    )
    def test_an_impossible_table_is_explained(self, thera, arguments, complaint):
        unique = uuid4().hex[:8]
        line = f"play santorini --name solo{unique} {arguments.format(number=unique)}"
        assert complaint in thera(*line.split()).err


NASTY = "\x1b]0;x\x07\x9b2J\r[b]x[/b]\u202e"


@pytest.fixture
def hostile_server(monkeypatch):
    """It puts control characters in every text that it can."""
    match = match_pb2.Match(
        id=NASTY,
        status=match_pb2.MATCH_STATUS_FINISHED,
        rules={"game": "santorini"},
        seats=[{"player": NASTY}, {"reserved_for": NASTY}],
        outcome={"ranks": [1, 2], "reason": NASTY},
    )
    update = match_pb2.Update(version=1, status=match.status, match=match)
    update.event.MergeFrom(match_pb2.Event(kind=match_pb2.EVENT_KIND_ACTED, notation=NASTY))
    option = {"name": NASTY, "description": NASTY, "values": [NASTY], "default_value": NASTY}
    answers = {
        "ListGames": game_pb2.ListGamesResponse(games=[{"name": NASTY, "options": [option]}]),
        "ListMatches": service.ListMatchesResponse(matches=[match, {"rules": {"game": NASTY}}]),
        "GetMatch": service.GetMatchResponse(update=update),
        "WatchMatch": service.WatchMatchResponse(update=update),
        "ExportMatch": service.ExportMatchResponse(record='{"note":\r"\x9b2J"}'),
        "ListRatings": lobby_pb2.ListRatingsResponse(ratings=[{"player": NASTY}]),
        "ListOnlinePlayers": lobby_pb2.ListOnlinePlayersResponse(
            players=[{"player": {"name": NASTY}, "games": [NASTY]}]
        ),
    }

    class Handler(grpc.GenericRpcHandler):
        def service(self, details):
            def answer(_, context):
                if (name := details.method.rpartition("/")[2]) not in answers:
                    context.abort(grpc.StatusCode.PERMISSION_DENIED, NASTY)
                yield answers[name].SerializeToString()

            return grpc.unary_stream_rpc_method_handler(answer)

    server = grpc.server(ThreadPoolExecutor(2), handlers=[Handler()])
    monkeypatch.setenv("THERA_SERVER", f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
    server.start()
    yield
    server.stop(None)


@pytest.mark.usefixtures("hostile_server")
@pytest.mark.parametrize(
    "arguments",
    [
        *("games", "games --json", "matches", "matches --json", "online", "token"),
        *("leaderboard santorini", "export abc", "watch abc --from-start"),
    ],
)
def test_a_servers_text_cannot_control_the_terminal(thera, arguments):
    result = thera(*arguments.split())
    shown = result.out + result.err
    assert "2J" in shown
    assert shown.replace("\n", "").isprintable()
