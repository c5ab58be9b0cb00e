"""Each example bot is built and run as its README says, and then plays."""

import asyncio
import json
import re
import shutil
import socket
from contextlib import aclosing
from pathlib import Path

import pytest

from tests.arena.running import records
from tests.docs.pages import ROOT, blocks
from tests.docs.reader import Reader
from tests.rig import require_tool, thera, wait_until
from thera_bot_host.loading.registry import load_bot
from thera_client import Client, Runner
from thera_games.records import Record
from thera_games.registry import find_game

TOOLS = {
    "python": [],
    "typescript": ["node", "npm"],
    "go": ["go", "protoc-gen-go", "protoc-gen-go-grpc"],
    "cpp": ["cmake", "c++", "protoc", "grpc_cpp_plugin"],
    "java": ["javac", "mvn", "protoc", "grpc_java_plugin"],
}
# The READMEs' tested routes for these two are Debian's packages.
LIBRARIES = {
    "go": "/usr/share/gocode/src/google.golang.org/grpc",
    "java": "/usr/share/maven-repo/io/grpc",
}

# One of seat 0's 100 or so actions wins.
ONE_STEP_FROM_A_WIN = {"start": "00000/00000/02300/00000/00000 b3,d1 a5,e5 0"}


@pytest.mark.slow
@pytest.mark.timeout(1500)
@pytest.mark.parametrize("language", TOOLS)
async def test_example_bot(language, start_server, tmp_path, monkeypatch):
    """One test for all the checks, since the build takes most of the time."""
    require_toolchain(language)
    monkeypatch.setenv("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    folder = tmp_path / language
    shutil.copytree(ROOT / "clients/examples" / language, folder, ignore=built_files(language))
    *build, run = blocks(folder / "README.md")
    server = start_server("--registration", "invitation")
    code = thera("admin", "invite", "--uses", 2, "--data", server.data).stdout.strip()
    monkeypatch.setenv("THERA_INVITATION", code)
    with Reader(folder, tmp_path, server) as reader:
        for block in build:
            reader.do(block)
        proxy = reader.enter_context(socket.create_server(("127.0.0.1", 0)))
        proxies = ("http_proxy", "https_proxy", "grpc_proxy", "HTTP_PROXY", "HTTPS_PROXY")
        behind_a_proxy = dict.fromkeys(proxies, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        behind_a_proxy |= dict.fromkeys(("no_proxy", "NO_PROXY", "no_grpc_proxy"), "")
        bot, name = reader.bring_online(run, **behind_a_proxy)
        async with Client(
            server.address, name="host", remember=False, patience=90, invitation=code
        ) as client:
            await plays_both_games(client, name)
            await takes_a_winning_move(client, name)
            await plays_a_tournament(client, name)
            assert "Refused" not in bot.output
            assert "Reconnecting" not in bot.output
            await plays_on_after_restarts(client, name, server)
            await gives_way_to_a_newer_stream(client, name, bot, reader, run)
        stops_on_a_bad_token(reader, run)
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


@pytest.mark.slow
def test_rust_example_builds_with_debians_packages_and_plays(start_server, tmp_path, monkeypatch):
    require_tool("/usr/bin/cargo")
    monkeypatch.setenv("PATH", "/usr/bin", prepend=":")  # before any toolchain from rustup
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "cargo"))
    folder = tmp_path / "rust"
    shutil.copytree(ROOT / "clients/examples/rust", folder, ignore=built_files("rust"))
    with Reader(folder, tmp_path, start_server()) as reader:
        reader.follow(folder / "README.md")
    built_with = json.loads((folder / "target/.rustc_info.json").read_text())["outputs"].values()
    assert any("\n/usr\n" in each["stdout"] for each in built_with)  # the compiler's sysroot
    played = records(folder / "m.jsonl")
    assert all(each["faults"] == [] and any(each["notes"]) for each in played)


def require_toolchain(language):
    for tool in TOOLS[language]:
        require_tool(tool)
    if language in LIBRARIES and not Path(LIBRARIES[language]).exists():
        require_tool(LIBRARIES[language])  # which skips, or fails in CI


def built_files(language):
    """What someone who has built the example in place will have left there."""
    lines = (ROOT / "clients/examples" / language / ".gitignore").read_text().split()
    return shutil.ignore_patterns(*(line.strip("/").rpartition("/")[2] for line in lines))


async def plays_a_tournament(client, name):
    async with Client(client.server, name="rival", remember=False, throwaway_of=client) as rival:
        runner = asyncio.create_task(Runner(rival, load_bot("random")).run())
        await rival.sign_in()
        made = await client.create_tournament("santorini", [name, "rival"])
        await client.start_tournament(made.id)
        *_, ended = [each async for each in client.watch_tournament(made.id)]
        runner.cancel()
    assert [(each.played, each.forfeits) for each in ended.standings] == [(2, 0)] * 2


async def finished_record(client, match_id):
    async for _ in client.watch(match_id):
        pass
    record = Record.from_json(await client.export_match(match_id))
    assert record.replay().outcome.reason not in ("timeout", "resign")
    return record


async def plays_both_games(client, name):
    """Against the SDK's random bot, in both seats, eight matches at once."""
    runner = Runner(client, load_bot("random"))
    playing = asyncio.create_task(runner.run())
    try:
        seatings = [[name, "host"], ["host", name]] * 2
        matches = [
            ((await client.create_match(game, players)).match.id, players.index(name))
            for game in ("santorini", "akrotiri")
            for players in seatings
        ]
        records = [(await finished_record(client, match), seat) for match, seat in matches]
    finally:
        playing.cancel()
        await asyncio.gather(playing, return_exceptions=True)
    took = [
        took
        for record, seat in records
        if record.rules.game == "akrotiri"
        for took in chances_taken(record, seat)
    ]
    assert took, "four matches gave no chance to score or to collect"
    assert all(took)


def chances_taken(record, seat):
    """For each of the seat's Akrotiri turns that could score, or else collect, whether it did."""

    def gain(state, action):
        before, after = (each.view(seat).players[seat] for each in (state, state.play(action)))
        scored = len(after.scored) > len(before.scored)
        return 2 if scored else int(after.fish + after.gold > before.fish + before.gold)

    for state, text in zip(record.states(), record.actions, strict=False):
        explores = state.to_move == seat and text.startswith(("go", "stay"))
        if explores and (best := max(gain(state, action) for action in state.legal_actions())):
            yield gain(state, state.view(seat).parse(text)) == best


async def takes_a_winning_move(client, name):
    rules = find_game("santorini").rules()
    created = await client.create_match(rules, [name, "host"], deal=ONE_STEP_FROM_A_WIN)
    async with aclosing(client.watch(created.match.id)) as updates:
        first = await anext(each.event.notation async for each in updates if each.event.notation)
    assert first == "b3-c3#"


async def plays_on_after_restarts(client, name, server):
    """In mid-match the server is killed, and later stopped in good order."""
    match = (await client.create_match("akrotiri", ["host", name])).match
    endings = [server.stop, server.kill]
    async for update in client.watch(match.id):
        if update.HasField("legal"):
            await client.act(match.id, update.version, update.legal.ids[0])
            if endings and update.version > 10:
                await asyncio.to_thread(endings.pop())
                await asyncio.to_thread(server.start)
    assert not endings
    await finished_record(client, match.id)


async def gives_way_to_a_newer_stream(client, name, bot, reader, run):
    token = re.search(r"THERA_TOKEN=(\S+)", bot.output)[1]
    assert bot.is_running(), bot.output
    newer = reader.start(run, THERA_TOKEN=token)
    await asyncio.to_thread(wait_until, lambda: not bot.is_running())
    assert "Stopping" in bot.output
    await takes_a_winning_move(client, name)
    assert newer.is_running()
    assert "Registered" not in newer.output


def stops_on_a_bad_token(reader, run):
    bot = reader.start(run, THERA_TOKEN="x" * 40)
    assert bot.process.wait(90) == 1
    assert re.search("Stopping: .*token", bot.output), bot.output
