"""The arena's Swiss and knockout, its CSV, and contests in which entrants do not play."""

import asyncio
import csv
import io
import json
from contextlib import AsyncExitStack

import pytest

from tests.arena.running import arena, records
from tests.faults.tournaments import Dice
from tests.rig import THERA, thera
from thera_arena.contest import Contest
from thera_arena.plan import Plan
from thera_arena.report import report_text
from thera_client import Client, Runner, Terms
from thera_contests.tallies import Result, Tallies
from thera_games.registry import find_game


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server("--web", "off")


@pytest.mark.slow
@pytest.mark.parametrize(("form", "matches", "byes"), [("swiss", 4, 2), ("knockout", 4, 0)])
def test_a_format_is_played_and_resumed(server, tmp_path, form, matches, byes):
    out = tmp_path / "out.jsonl"
    command = ["santorini", "a=random", "b=random", "greedy", "--format", form, "--seed", 1]
    command += ["--server", server.address, "--out", out]
    whole = arena(*command, "--csv")
    table = list(csv.DictReader(io.StringIO(whole.output)))
    assert (table[0]["rank"], table[0]["player"]) == ("1", "greedy")
    played = records(out)
    assert len(played) >= matches
    assert sum(float(row["points"]) for row in table) == len(played) + 2 * byes

    out.write_text("".join(out.read_text().splitlines(keepends=True)[:3]))
    assert arena(*command, "--csv", "--resume").output == whole.output
    assert "Points" in arena(*command, "--resume").output
    assert "another tournament" in arena(*command, "--resume", "--matches-per-pair", 3).errors


@pytest.mark.slow
async def test_nobody_scores_by_absence_and_a_full_bot_holds_nothing_up(server, tmp_path):
    async with AsyncExitStack() as stack:
        clients = {}
        for name in ("here", "full", "away", "gone"):
            clients[name] = Client(server.address, name=name, remember=False)
            await (await stack.enter_async_context(clients[name])).sign_in()
        for name in ("here", "full"):
            runner = Runner(clients[name], Dice, terms=Terms(max_matches=1))
            stack.callback(asyncio.create_task(runner.run()).cancel)
            await runner.online.wait()
        waiting = await clients["away"].create_match("santorini", ["away", "full"])
        async for update in clients["away"].watch(waiting.match.id):
            if update.HasField("legal"):
                break
        out = tmp_path / "out.jsonl"
        flags = ["--server", server.address, "--wait", 0.5, "--out", out, "--matches", 12, "--json"]
        command = [
            *THERA,
            "arena",
            "santorini",
            *(f"@{name}" for name in clients),
            *map(str, flags),
        ]
        process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
        output, _ = await process.communicate()
    wins = {row["bot"]: row["wins"] for row in json.loads(output)["standings"]}
    assert (wins["@here"], wins["@away"], wins["@gone"]) == (6, 0, 0)
    resumed = await asyncio.to_thread(thera, *command[len(THERA) :], "--resume")
    assert json.loads(resumed.stdout) == json.loads(output)


def test_all_unknown_players_are_named_at_once(server):
    run = arena(
        "santorini", "@nobody", "random", "@no-one", "--wait", 0, "--server", server.address
    )
    assert run.errors == f"thera: There is no player @nobody or @no-one at {server.address}.\n"


@pytest.mark.parametrize("bots", [6, 30])
def test_a_classes_cross_table_fits_80_columns(bots):
    plan = Plan(
        find_game("santorini").rules(), tuple(f"@{n:x>30}" for n in range(bots)), 1, think=1
    )
    contest = Contest(plan, Tallies(bots, 2), plan.cycles.cycle_length)
    for fixture in contest.start(dict.fromkeys(range(bots), 1000), 1000):
        contest.add(Result(fixture, (1, 1 + fixture.number % 3 % 2)))
    parts = report_text(plan, contest).split("\n\n")[2:]
    assert max(len(line) for part in parts for line in part.splitlines()) <= 80
    places = [word for part in parts for word in part.splitlines()[0].split()[2:]]
    assert places == [str(n + 1) for n in range(bots)]
