"""An author's loop: bots of any make, their notes, and going back to a forfeit."""

import json
import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.arena.running import arena, command, misfit, records
from tests.rig import THERA, is_running, thera, wait_until
from thera_games.records import Record

AUTHORS = Path(__file__).with_name("authors.py")
LINE_BOT = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("line_bot.py"))])
EXAMPLE = Path(__file__).parents[2] / "clients/examples/python/bot.py"


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server().address


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setenv("EVIDENCE", str(tmp_path / "evidence"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return tmp_path / "out.jsonl"


@pytest.fixture
def play(server, out):
    def run(*arguments):
        flags = ("--wait", 120, "--server", server, "--out", out, "--concurrency", 1)
        done = arena("santorini", *arguments, *flags)
        assert done.status == 0, done.errors
        return done

    return run


def test_a_bot_may_do_what_a_program_may_and_its_notes_are_kept(play, out):
    run = play(f"busy={AUTHORS}:Busy('ann')", f"lines=stdio:{LINE_BOT}", "--matches", 2, "--json")
    assert [(row["label"], row["forfeits"]) for row in run.standings] == [
        ("busy", {}),
        ("lines", {}),
    ]
    heard = []
    for seat, record in enumerate(records(out)):
        assert record["players"][seat] == "busy"
        notes, first = record["notes"], record["first_version"]
        assert len(notes) == len(record["think_ms"]) == len(record["actions"])
        assert all(0 <= time < 60_000 for time in record["think_ms"])
        for turns, note in enumerate(notes[seat::2], 1):
            assert (note.partition("\n")[0], len(note)) == (f"ann {turns}", 1000)
        assert notes[1 - seat :: 2] == [f"v{first + at}" for at in range(1 - seat, len(notes), 2)]
        heard.append(f"{seat} {record['outcome']['ranks'][seat]} {len(notes[seat::2])}")
    assert out.with_name("evidence").read_text().splitlines() == heard
    assert not is_running(int(out.with_name("evidence.daemon").read_text()))


def test_the_printed_command_repeats_the_failure_exactly_and_under_a_debugger(play, out):
    run = play("random", f"{AUTHORS}:Unlucky", "--matches", 2)
    (fault,) = records(out)[0]["faults"]
    assert (fault["seat"], fault["at"], fault["cause"]) == (1, 5, "crashed")
    assert records(out)[0]["notes"][5] == "last thought"
    setting, _, *words = shlex.split(run.output.splitlines()[-1])
    assert words[-1] == "--debug"
    done = thera(
        *words, "--json", input="p turn.version\nc\np self.how\nc\n", env=dict([setting.split("=")])
    )
    assert fault["message"].removeprefix("ValueError") in json.loads(done.stdout)["error"]
    assert "choose()" in done.stderr
    assert "(Pdb) 8\n" in done.stderr
    assert "(Pdb) 'raise'" in done.stderr
    assert "lower noise" in done.stderr


@pytest.mark.parametrize(
    ("bot", "forfeit", "cause", "message"),
    [
        (f"{AUTHORS}:Unlucky(how='illegal')", "resigned", "illegal", "a1 was refused"),
        (f"stdio:{LINE_BOT} exits", "crashed", "crashed", "status 3 instead of answering"),
        pytest.param(
            f"{AUTHORS}:Unlucky(how='exit')",
            "crashed",
            "crashed",
            "exited with status 3",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            f"stdio:{LINE_BOT} unflushed",
            "ran out of time",
            "slow",
            "flush its",
            marks=pytest.mark.slow,
        ),
    ],
    ids=["illegal", "program-exits", "exits", "unflushed"],
)
def test_a_forfeits_record_says_why(play, out, bot, forfeit, cause, message):
    run = play(bot, "random", "--matches", 1, "--clock", "5s/turn")
    (record,) = records(out)
    (fault,) = record["faults"]
    assert record["arena"]["forfeits"] == {"0": forfeit}
    assert (fault["seat"], fault["at"], fault["cause"]) == (0, len(record["actions"]) - 1, cause)
    assert message in fault["message"]
    assert message in run.errors


@pytest.mark.slow
def test_a_bot_online_adds_its_records_to_a_file_and_passes_its_check(server, out):
    out.write_text('{"earlier": "with no newline"}')
    flags = ["--name", "liner", "--server", server, "--out", out, "--game", "santorini"]
    with subprocess.Popen([*THERA, "bot", f"stdio:{LINE_BOT}", *flags]) as bot:
        try:
            wait_until(lambda: "liner" in command("online", "--server", server).output)
            run = command("check", "@liner", "--server", server, "--json", "--clock", "30s")
            wait_until(lambda: out.read_text().count("\n") == 14)
        finally:
            bot.terminate()
    assert (run.status, bot.returncode) == (0, 0)
    assert [json.loads(line)["verdict"] for line in run.output.splitlines()] == [
        "skipped",
        *["ok"] * 6,
        "skipped",
    ]
    earlier, *kept = map(json.loads, out.read_text().splitlines())
    assert earlier == {"earlier": "with no newline"}
    for record in kept:
        noted = [(at, note) for at, note in enumerate(record["notes"]) if note]
        assert noted
        assert all(note == f"v{record['first_version'] + at}" for at, note in noted)
        states = list(Record.from_json(json.dumps(record)).states())
        assert {record["players"][states[at].to_move] for at, _ in noted} == {"liner"}


def findings(run):
    return {line["trial"]: line for line in map(json.loads, run.output.splitlines())}


@pytest.mark.slow
def test_check_finds_what_only_a_contest_would_show(out):
    run = command(
        "check", misfit("CrashesInCompany"), "--game", "akrotiri", "--json", "--clock", "30s"
    )
    failed = {trial: each for trial, each in findings(run).items() if each["verdict"] != "ok"}
    assert (run.status, list(failed)) == (1, ["4 matches at once"])
    assert "exited with status 3" in failed["4 matches at once"]["detail"]
    assert len(findings(run)) == 5


@pytest.mark.slow
def test_check_finds_a_program_that_does_not_reconnect(out, tmp_path):
    source = EXAMPLE.read_text()
    assert "time.sleep(1)" in source
    (tmp_path / "quitter.py").write_text(source.replace("time.sleep(1)", "sys.exit(4)"))
    program = shlex.join([sys.executable, str(tmp_path / "quitter.py")])
    run = command("check", f"exec:{program}", "--game", "akrotiri", "--json", "--clock", "30s")
    failed = [trial for trial, each in findings(run).items() if each["verdict"] != "ok"]
    assert (run.status, failed) == (1, ["A dropped connection"])


@pytest.mark.slow
def test_check_finds_a_bot_that_ignores_its_clock(out, tmp_path):
    (tmp_path / "steady.py").write_text(
        "import time\nfrom thera_client import Bot\n"
        "class Steady(Bot):\n"
        "    def choose(self, turn):\n"
        "        time.sleep(0.2 * (turn.version == 3))\n"
        "        return turn.legal[0]\n"
    )
    run = command(
        "check", tmp_path / "steady.py", "--game", "akrotiri", "--json", "--clock", "100ms"
    )
    failed = [each["cause"] for each in findings(run).values() if each["verdict"] != "ok"]
    assert (run.status, failed) == (1, ["slow"])


def test_a_program_reaches_the_arenas_server_past_a_proxy(play, out, monkeypatch, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        # Without the example's own care, as someone else's program would be.
        source = EXAMPLE.read_text()
        assert "grpc.enable_http_proxy" in source
        (tmp_path / "bare.py").write_text(source.replace("grpc.enable_http_proxy", "unused"))
        program = shlex.join([sys.executable, str(tmp_path / "bare.py")])
        play(f"exec:{program}", "random", "--matches", 1)
        assert records(out)[0]["faults"] == []
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
