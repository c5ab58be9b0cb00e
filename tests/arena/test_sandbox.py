"""`thera arena --sandbox` and `thera check --sandbox`."""

import json
import shutil

import pytest

from tests.arena.running import arena, command, records
from tests.rig import require_tool, thera
from tests.rig.games import EXAMPLES, installed

SOUND = """
import random
from thera_client import Bot

class Sound(Bot):
    games = ["santorini", "bluff"]

    def choose(self, turn):
        turn.note(f"to move: {turn.view.sample().to_move}")
        return random.choice(turn.legal)
"""
GREEDY_FOR_MEMORY = SOUND.replace("turn.note(", "self.held = b'x' * (80 << 20); turn.note(")


@pytest.fixture
def bot(tmp_path, monkeypatch):
    require_tool("bwrap")
    monkeypatch.chdir(tmp_path)

    def make(name, text, file="bot.py"):
        (tmp_path / name).mkdir()
        (tmp_path / name / file).write_text(text)
        return name

    return make


@pytest.mark.slow
def test_bots_that_cannot_build_or_load_forfeit_and_the_rest_play_on(bot, tmp_path):
    zipped = shutil.make_archive("sound", "zip", base_dir=bot("sound", SOUND))
    unbuilt = bot("unbuilt", 'run = "stdio:./bot"\nbuild = "echo oh dear; false"', "bot.toml")
    bots = zipped, bot("large", GREEDY_FOR_MEMORY), bot("unloaded", "import absent"), unbuilt
    flags = "--sandbox", "--memory", "64M", "--gauntlet", "--matches", 8, "--out", "out", "--json"
    run = arena("santorini", *bots, "random", *flags)
    assert run.status == 0, run.errors
    assert "large crashed in match" in run.errors
    assert "it used more than 64 MiB of memory" in run.errors
    assert "unloaded could not load: " in run.errors
    assert "unbuilt could not be built: the build exited with status 1.\n  | oh dear" in run.errors
    assert "thera hint" not in run.errors
    played = records(tmp_path / "out")
    assert sorted(cause for each in played for cause in each["arena"]["forfeits"].values()) == [
        *["crashed"] * 2,
        *["did not come"] * 4,
    ]
    whole = [each for each in played if "random" in each["players"]]
    assert all(any(each["notes"]) and not each["faults"] for each in whole)
    unsafe = arena("santorini", *bots, "random", *flags[3:], "--resume")
    assert "is from another tournament, with sandbox_memory" in unsafe.errors


@pytest.mark.slow
def test_a_file_plays_an_added_game_that_is_installed_elsewhere(bot, tmp_path):
    file = f"{bot('sound', SOUND)}/bot.py:Sound"
    env = installed(tmp_path / "games", EXAMPLES)
    flags = "--sandbox", "--matches", "1", "--out", "out"
    thera("arena", "bluff", file, file, *flags, env=env, cwd=tmp_path)
    record = json.loads((tmp_path / "out").read_text())
    assert record["faults"] == []
    assert all(record["notes"])


@pytest.mark.slow
def test_check_plays_a_folder_in_the_games_that_it_takes(bot):
    run = command("check", "--sandbox", bot("b", SOUND, "main.py"), "--run", "main.py", "--json")
    findings = {each["trial"]: each["verdict"] for each in map(json.loads, run.output.splitlines())}
    assert run.status == 0, run.errors
    assert findings["Santorini, 4 seats"] == findings["A short clock, 3s+100ms"] == "ok"
    assert findings["Akrotiri, 2 seats"] == "skipped"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "bot.py", "--memory", "1G"], "--memory needs --sandbox"),
        (["check", "bot.py", "--build", "make"], "--run and --build need --sandbox"),
        (["check", "bot.py", "--sandbox", "--memory", "512"], "takes 32M to 64G"),
        (["check", "stdio:./bot", "--sandbox"], "a bot is a file, a folder or a zip"),
        (["check", "absent", "--sandbox"], "There is no file or folder absent"),
        (["arena", "santorini", "absent", "random", "--sandbox"], "no file or folder absent"),
    ],
)
def test_what_cannot_be_sandboxed_is_refused_in_a_sentence(arguments, words):
    run = command(*arguments)
    assert run.status != 0
    assert words in run.errors
