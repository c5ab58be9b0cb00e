"""`thera arena` as it is typed, on its throwaway server."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from tests.arena.running import arena, misfit, records
from tests.docs.pages import ROOT, blocks
from tests.docs.reader import Reader
from tests.rig import THERA, descendants, is_running, require_tool, thera, wait_until


@pytest.fixture
def out(tmp_path):
    return tmp_path / "m.jsonl"


@pytest.fixture
def endless(out, tmp_path):
    """An arena in mid-run, with its processes. It must leave nothing, however it is ended."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    process = subprocess.Popen(
        [
            *THERA,
            "arena",
            "santorini",
            "greedy",
            "random",
            "--matches",
            "100000",
            "--concurrency",
            "1",
            "--out",
            out,
        ],
        # The second is meant for the user's own server, and must not be used.
        env={**os.environ, "TMPDIR": str(scratch), "THERA_REDIS": f"unix://{tmp_path}/none"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    try:
        wait_until(lambda: process.poll() or (out.exists() and out.read_text().count("\n") >= 3))
        assert process.poll() is None, process.stderr.read()
        process.children = descendants(process.pid)
        assert list(scratch.iterdir())
        yield process
    finally:
        process.kill()
        process.communicate()
    wait_until(lambda: not any(map(is_running, process.children)))
    assert not list(scratch.iterdir())


def test_ctrl_c_keeps_the_results_and_shows_the_table(endless, out):
    os.killpg(endless.pid, signal.SIGINT)
    output, errors = endless.communicate()
    played = records(out)
    assert endless.returncode == 130
    assert f"Stopped after {len(played)} matches; the same command with --resume" in errors
    assert "Traceback" not in errors
    assert not any(map(is_running, endless.children))
    wins = sum(each["outcome"]["ranks"][each["players"].index("greedy")] == 1 for each in played)
    row = next(line.split() for line in output.splitlines() if "greedy" in line)
    assert row[2:4] == [str(len(played)), str(wins)]

    replayed = thera("replay", out, "--json").stdout.splitlines()
    assert [json.loads(line)["outcome"] for line in replayed] == [
        each["outcome"] for each in played
    ]
    resumed = arena(
        "santorini", "greedy", "random", "--matches", len(played), "--out", out, "--resume"
    )
    assert (resumed.status, resumed.output) == (0, output)


def test_resuming_counts_one_result_in_the_singular(out):
    command = ("santorini", "greedy", "random", "--matches", 1, "--out", out, "--resume")
    assert "has 0 results." in arena(*command).errors
    assert "has 1 result." in arena(*command).errors


def test_killed_arena_leaves_nothing_behind(endless):
    endless.kill()
    assert endless.wait() == -signal.SIGKILL


@pytest.mark.slow
def test_death_of_the_server_is_no_bots_forfeit(endless, out):
    (server,) = (pid for pid, command in endless.children.items() if "thera_cli serve" in command)
    os.kill(server, signal.SIGKILL)
    _, errors = endless.communicate()
    assert endless.returncode == 1
    assert "thera: The arena's server was ended by SIGKILL" in errors
    assert not any(each["arena"]["forfeits"] for each in records(out))


@pytest.mark.parametrize(
    ("flags", "seatings"),
    [
        pytest.param(["--seats", 3], ["grg", "rgg", "ggr", "rgr"], marks=pytest.mark.slow),
        (["--seats", 4, "--option", "teams=true"], ["grgr", "rgrg", "grgr"]),
    ],
)
def test_two_bots_fill_a_larger_table(flags, seatings, out):
    run = arena(
        "santorini",
        "greedy",
        "random",
        *flags,
        "--matches",
        len(seatings),
        "--concurrency",
        1,
        "--out",
        out,
    )
    assert run.status == 0, run.errors
    assert "all would have the same seats" in run.errors
    assert ["".join(name[0] for name in each["players"]) for each in records(out)] == seatings


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("santorini greedy", "two bots or more"),
        ("chess greedy random", "chess"),
        ("akrotiri greedy random --seats 3", "2"),
        ("santorini greedy exec:", "names no bot"),
        ("santorini greedy random --matches 0", "--matches"),
        ("santorini greedy random --think nan", "--think takes"),
        ("santorini greedy random --clock soon", "5m+3s"),
        ("santorini greedy random --sprt 10 -10", "ELO0 below ELO1"),
        ("santorini greedy random random --sprt 0 10", "two bots, not 3"),
        ("santorini greedy random --resume", "needs --out"),
        ("santorini greedy random --out no/such/folder", "No such file"),
        ("santorini greedy @ann", "need --server"),
        ("santorini @ann @Ann", "entered twice"),
        ("santorini @ann @bob --seats 3", "only one seat"),
    ],
)
def test_mistake_is_one_sentence(line, complaint):
    run = arena(*line.split())
    assert run.status in (1, 2)
    assert run.output == ""
    assert len(run.errors.splitlines()) == 1
    assert complaint in run.errors


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_contest_of_eight_runs_to_a_correct_table(start_server, tmp_path, out):
    require_tool("npm")
    folder = tmp_path / "typescript"
    built = shutil.ignore_patterns("node_modules", "dist", "gen")
    shutil.copytree(ROOT / "clients/examples/typescript", folder, ignore=built)
    server = start_server()
    with Reader(folder, tmp_path, server) as reader:
        *build, _ = blocks(folder / "README.md")
        for block in build:
            reader.do(block)
    remote = {"ann": "greedy", "bob": "random", "cat": "random", "dan": "greedy"}
    online = [
        subprocess.Popen([*THERA, "bot", bot, "--name", name, "--server", server.address])
        for name, bot in remote.items()
    ]
    typescript, crasher = f"exec:node {folder}/dist/bot.js", misfit("Crashes")
    bots = [*(f"@{name}" for name in remote), "greedy", "random", typescript, crasher]
    try:
        run = arena(
            "santorini", *bots, "--server", server.address, "--wait", 120, "--json", "--out", out
        )
    finally:
        for bot in online:
            bot.kill()
            bot.wait()

    standings, played = run.standings, records(out)
    winners = {
        tuple(each["players"]): each["players"][each["outcome"]["ranks"].index(1)]
        for each in played
    }
    assert len(played) == len(winners) == 8 * 7
    for bot, row in zip(bots, standings, strict=True):
        wins = list(winners.values()).count(bot)
        assert (row["bot"], row["wins"], row["losses"]) == (bot, wins, 14 - wins)
        assert row["forfeits"] == ({"crashed": 14} if bot == crasher else {})
        assert {each["bot"]: each["wins"] for each in row["against"]} == {
            rival: [winners[bot, rival], winners[rival, bot]].count(bot)
            for rival in bots
            if rival != bot
        }
    scores = [row["score"] for row in json.loads(run.output)["standings"]]
    assert scores == sorted(scores, reverse=True)
    assert "Crashes crashed in match" in run.errors
    assert "| my last words" in run.errors


@pytest.mark.slow
def test_servers_limit_on_creations_slows_the_arena_and_costs_no_match(start_server):
    server = start_server("--creations-per-minute", 60, "--refusals-per-minute", 5)
    flags = ("--matches", 64, "--server", server.address, "--json")
    run = arena("santorini", "random", "random", *flags)
    assert [(row["matches"], row["forfeits"]) for row in run.standings] == [(64, {})] * 2
