"""Tournaments on a real server, among bots that behave and bots that do not."""

import itertools
import json
import subprocess
from collections import Counter

import pytest

from tests.arena.running import arena, as_program, misfit, records
from tests.rig import THERA, is_running, wait_until


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server().address


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture
def play(server, out):
    def run(*arguments, game="santorini"):
        wait = [] if "--wait" in arguments else ["--wait", 120]
        return arena(game, *arguments, *wait, "--server", server, "--json", "--out", out)

    return run


@pytest.fixture
def evidence(tmp_path, monkeypatch):
    monkeypatch.setenv("EVIDENCE", str(tmp_path / "evidence"))
    return tmp_path / "evidence"


@pytest.fixture
def connect(server):
    """`connect(name, bot, *flags)` puts a bot online, as an entrant elsewhere would."""
    bots = []

    def start(name, *arguments):
        command = [*THERA, "bot", *arguments, "--name", name, "--server", server]
        bots.append(subprocess.Popen(command))

    yield start
    for bot in bots:
        bot.kill()
        bot.wait()


def test_seed_repeats_a_tournament_whatever_the_concurrency(play, out):
    bots = (misfit("Dice"), "random")
    first = play(*bots, "--matches", 6, "--seed", 5, "--concurrency", 1)
    before = records(out)
    out.write_text("".join(json.dumps(each) + "\n" for each in before[1:3]))
    again = play(*bots, "--matches", 6, "--resume", "--concurrency", 2)
    after = records(out)
    assert first.standings == again.standings
    assert [each["actions"] for each in before] == [each["actions"] for each in after]
    assert [old["id"] == new["id"] for old, new in zip(before, after, strict=True)] == [
        False,
        True,
        True,
        False,
        False,
        False,
    ]
    assert [each["players"] for each in after] == [list(bots), list(bots[::-1])] * 3
    starts = [each["start"] for each in after]
    assert starts[::2] == starts[1::2]
    assert len(set(starts)) == 3


def test_bot_that_raises_forfeits_and_the_test_stops_early(play, out):
    run = play("random", misfit("Raises"), "--sprt", 0, 200, "--concurrency", 1, game="akrotiri")
    assert run.standings[1]["forfeits"] == {"resigned": 16}
    assert json.loads(run.output)["sprt"]["accepted"] == "H1"
    assert run.errors.count("Raises resigned in match") == 1
    assert "| RuntimeError: out of ?[31mideas" in run.errors
    deals = [each["deal"] for each in records(out)]
    assert deals[::2] == deals[1::2]
    assert deals[0] != deals[2]


def test_program_that_crashes_is_reported_restarted_and_ended_with_its_children(
    play, out, evidence
):
    program = as_program(misfit("Crashes")).replace(
        "exec:", 'exec:sleep 600 & echo $! >> "$EVIDENCE"; '
    )
    run = play(program, "random", "--matches", 2, "--concurrency", 1)
    assert run.standings[0]["forfeits"] == {"crashed": 2}
    assert f"{program} crashed in match 1: it exited with status 3." in run.errors
    assert "| my last words" in run.errors
    assert [each["actions"][-1] for each in records(out)] == ["resign:0", "resign:1"]
    children = evidence.read_text().split()
    assert len(children) == 2
    wait_until(lambda: not any(is_running(int(child)) for child in children))


@pytest.mark.slow
def test_bot_that_only_hangs_forfeits_even_a_first_action_and_is_withdrawn(play, out):
    run = play(misfit("Hangs"), "random", "--matches", 8, "--concurrency", 1, "--clock", "3s/turn")
    assert run.standings[0]["forfeits"] == {"ran out of time": 3, "was withdrawn": 5}
    assert run.standings[1]["wins"] == 8
    assert "Hangs ran out of time in match 1.\n  | thinking for ever" in run.errors
    assert records(out)[0]["actions"] == ["timeout:0"]


@pytest.mark.slow
def test_others_play_on_when_a_seat_misses_the_first_action_or_never_came(play, out):
    absent = "exec:echo no such thing >&2; exit 9"
    bots = (misfit("Hangs"), "random", "greedy", absent)
    run = play(*bots, "--seats", 4, "--matches", 1, "--clock", "4s/turn")
    assert f"{absent} exited with status 9 before it connected.\n  | no such thing" in run.errors
    (record,) = records(out)
    assert record["arena"]["forfeits"] == {"0": "ran out of time", "3": "did not come"}
    assert record["outcome"]["reason"] in ("climb", "blocked")
    assert sorted(record["outcome"]["ranks"][1:3]) == [1, 2]


def test_programs_that_never_connect_are_named_and_ended(play, out, evidence):
    program = 'exec:trap "" TERM; echo $$ >> "$EVIDENCE"; printf lost >&2; sleep 600'
    run = play(program, "exec:true", "--wait", 2)
    assert (run.status, run.output) == (1, "")
    assert f"{program} did not connect within 2 s (--wait).\n  | lost" in run.errors
    assert "nothing to play without" in run.errors
    assert not is_running(int(evidence.read_text()))
    assert not out.exists()


def test_quick_bots_share_a_process_and_its_crash_costs_no_match(play, out, evidence, monkeypatch):
    monkeypatch.setattr("thera_arena.organiser.usable_cores", lambda: 1)
    run = play(misfit("CrashesInCompany"), "random", "--matches", 8, "--think", 5)
    assert evidence.exists()
    assert "crashed while several matches shared its process" in run.errors
    assert len(evidence.with_suffix(".starts").read_text().split()) == 2
    assert [row["forfeits"] for row in run.standings] == [{}, {}]
    assert len(records(out)) == 8


@pytest.mark.slow
def test_bots_that_think_have_a_process_and_the_whole_time_each(play, evidence):
    run = play(misfit("Thinker"), "random", "--matches", 6, "--think", 0.05, "--concurrency", 3)
    assert run.status == 0
    notes = [line.split() for line in evidence.read_text().splitlines()]
    budgets = sorted(float(budget) for _, _, budget in notes)
    assert 0.045 < budgets[len(budgets) // 4] <= budgets[-1] <= 0.05
    by_process = sorted(notes, key=lambda note: note[0])
    stints = [match for match, _ in itertools.groupby(note[1] for note in by_process)]
    assert len(stints) == len(set(stints)) == 6


def test_bot_that_cannot_be_entered_is_one_sentence(play):
    run = play(misfit("OnlyAkrotiri"), "exec:sleep 600")
    assert run.status == 1
    assert run.errors == f"thera: {misfit('OnlyAkrotiri')} does not play santorini.\n"


def test_contest_is_dealt_by_the_server_and_a_refusal_forfeits(play, out, connect):
    connect("ann", "random", "--max-matches", "1")
    connect("bob", "random", "--max-matches", "1")
    connect("cat", "random", "--game", "santorini")
    run = play(
        "@ann", "@Bob", "@cat", "--matches", 6, "--seed", 1, "--concurrency", 6, game="akrotiri"
    )
    assert [row["forfeits"] for row in run.standings] == [{}, {}, {"declined": 4}]
    played = records(out)
    assert len({json.dumps(each["deal"]) for each in played}) == 6
    assert Counter(name for each in played for name in each["players"])["@Bob"] == 4


def test_unknown_player_is_one_sentence(play):
    run = play("@nobody", "@no-one", "--wait", 0)
    assert run.status == 1
    assert run.errors.splitlines()[-1].startswith("thera: There is no player @no")
