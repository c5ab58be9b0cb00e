"""A server, a bot and a scripted person, each in a process of its own."""

import json
import os
import pty
import random
import re
import signal
import subprocess
from contextlib import ExitStack

import pytest

from tests.rig import THERA, thera, wait_until
from thera_games.records import Record

BOT = """\
from thera_client import Bot, run_bot


class First(Bot):
    def choose(self, turn):
        return turn.legal[0]


if __name__ == "__main__":
    run_bot(First, name="script")
"""


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server("--web", "off")


@pytest.fixture
def spawn(server, monkeypatch):
    monkeypatch.setenv("THERA_SERVER", server.address)
    with ExitStack() as processes:

        def spawn(*arguments, program=THERA, stdin=subprocess.PIPE):
            process = subprocess.Popen(
                [*program, *arguments],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
            )
            processes.enter_context(process)
            processes.callback(process.kill)
            return process

        yield spawn


def read_until(process, pattern):
    """The lines up to and with the first that matches."""
    lines = []
    for line in process.stdout:
        lines.append(line)
        if re.search(pattern, line):
            return "".join(lines)
    raise AssertionError(f"no {pattern!r} in:\n{''.join(lines)}")


def type_in(process, text):
    process.stdin.write(f"{text}\n")
    process.stdin.flush()


def match_id_in(text):
    return re.search(r"Match (\w+):", text)[1]


@pytest.mark.parametrize("game", ["santorini", "akrotiri"])
def test_a_person_plays_a_bot_to_the_end(spawn, game):
    bot = spawn("bot", "greedy", "--name", f"bot-{game}")
    read_until(bot, "is online")
    person = spawn("play", game, "--against", f"bot-{game}", "--name", f"person-{game}")
    match_id = match_id_in(read_until(person, "^Match"))
    spectator = spawn("watch", match_id, "--from-start")

    typed = []
    while "Your turn" in (text := read_until(person, "^Your turn| wins |^A draw")):
        type_in(person, "moves")
        typed.append(random.choice(read_until(person, "^Your turn").split("Your")[0].split()[2:]))
        type_in(person, f"  {typed[-1].upper()} \r")
    result = text.splitlines()[-1]
    watched = spectator.communicate()[0]
    assert person.wait() == spectator.returncode == 0
    assert re.findall(rf"^person-{game}: (.*)", watched, re.MULTILINE) == typed
    assert watched.splitlines()[-1] == result
    assert "Hand:" not in watched

    record = Record.from_json(thera("export", match_id).stdout)
    assert record.replay().outcome.reason in ("climb", "blocked", "goals", "tiles")
    assert result in read_until(bot, match_id)
    bot.terminate()
    assert bot.wait() == 0


def test_a_piped_script_is_read_turn_by_turn_and_can_be_resumed(spawn, tmp_path):
    (tmp_path / "first.py").write_text(BOT)
    read_until(spawn(str(tmp_path / "first.py"), program=THERA[:1]), "is online")
    script = tmp_path / "moves.txt"
    script.write_text("help\r\n\r\nzz\r\nE5\r\ne5\r\ne4\r\ne4 d4 e4 dome", encoding="utf-16")
    with script.open() as moves:
        person = spawn("play", "santorini", "--against", "script", "--name", "piper", stdin=moves)
    text = person.communicate()[0]
    assert person.returncode == 0
    assert re.findall("^piper: (.*)", text, re.MULTILINE) == ["e5", "e4", "e4-d4^e4"]
    assert all(said in text for said in ("build a block", "not a Santorini action", "e5 has a"))

    resume = re.search(r"Resume it with `thera (.*)`", text)[1].split()
    ending = thera(*resume, input="resign\n")
    assert "script wins by resignation." in ending.stdout
    again = thera(*re.search(r"`thera (rematch .*)`", ending.stderr)[1].split(), input="quit\n")
    assert "B piper (you)" in again.stdout


@pytest.mark.slow
def test_a_friend_joins_an_invite_only_match_with_its_code(spawn):
    host = spawn("play", "akrotiri", "--invite-only", "--seat", "1", "--name", "host")
    invitation = read_until(host, "To join").split("To join: thera ")[1].split()
    assert thera(*invitation[:2], "--name", "friend").returncode == 1
    friend = thera(*invitation, "--name", "friend", input="resign\n")
    assert "host wins" in friend.stdout
    assert "host wins" in host.communicate()[0]


@pytest.mark.slow
def test_a_person_who_names_no_opponent_meets_a_seeking_bot(spawn):
    terms = ("--clock", "8m+1s", "--rated", "--option", "domes=top-only")
    spawn("bot", "random", "--seek", "santorini", *terms, "--name", "seeker")
    result = thera("play", "santorini", *terms, "--name", "lonely", input="resign\n")
    assert "Santorini (domes=top-only), 8m+1s, rated" in result.stdout
    assert "seeker wins by resignation." in result.stdout
    online = [json.loads(line) for line in thera("online", "--json").stdout.splitlines()]
    assert any(each["name"] == "seeker" and each["bot"] for each in online)


@pytest.mark.slow
def test_ctrl_c_withdraws_a_match_that_has_not_started(spawn):
    person = spawn("play", "santorini", "--open", "--name", "hasty")
    match_id = match_id_in(read_until(person, "To join"))
    person.send_signal(signal.SIGINT)
    assert person.communicate()[0].strip() == "You have left before the start."
    assert person.returncode == 130
    assert "its creator left" in thera("watch", match_id).stdout


@pytest.mark.slow
def test_a_seeker_at_a_terminal_can_take_a_house_bot(start_server, spawn):
    address = start_server("--web", "off", "--house-bots").address
    wait_until(lambda: "greedy" in thera("online", "--server", address).stdout)
    keyboard, terminal = pty.openpty()
    try:
        person = spawn("play", "santorini", "--server", address, stdin=terminal)
        assert "greedy" in read_until(person, "type its name")
        os.write(keyboard, b"Greedy\n")
        read_until(person, "Your turn")
        os.write(keyboard, b"resign\n")
        assert "greedy wins by resignation." in person.communicate()[0]
    finally:
        os.close(keyboard)
        os.close(terminal)
