"""The command under tmux, in 80x24: the shells' completion, line editing, and locales."""

import asyncio
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rig import require_tool, wait_until
from thera_client import Client

pytestmark = pytest.mark.slow

SHELLS = {
    "bash": ("bash --norc", 'eval "$(thera completion bash)"'),
    "zsh": ("zsh -f", 'autoload -U compinit; compinit -uD; eval "$(thera completion zsh)"'),
    "fish": ("fish --no-config", "thera completion fish | source"),
}


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server("--web", "off")


class Terminal:
    def __init__(self, folder):
        self._folder = folder
        self._tmux = [require_tool("tmux"), "-u", "-f", os.devnull, "-S", folder / "tmux"]

    def tmux(self, *words):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"PATH": path, "HOME": str(self._folder), "LC_ALL": "C.UTF-8"}
        run = subprocess.run([*self._tmux, *words], cwd=self._folder, env=env, capture_output=True)
        return run.stdout.decode()

    def start(self, command):
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", command)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def text(self):
        return self.tmux("capture-pane", "-p", "-J")

    def wait_for(self, text):
        wait_until(lambda: text in self.text(), 30, repr(text))

    def wait_for_prompt(self, typed):
        wait_until(lambda: self.text().rstrip().endswith(f"\n> {typed}".rstrip()), 30, repr(typed))


@pytest.fixture
def terminal(tmp_path, server, monkeypatch):
    monkeypatch.setenv("THERA_SERVER", server.address)
    terminal = Terminal(tmp_path)
    yield terminal
    print(terminal.text())
    terminal.tmux("kill-server")


def start_match(name):
    async def run():
        async with Client(name=name) as me, Client(name=f"{name}-rival") as rival:
            match_id = (await me.create_match("santorini")).match.id
            await rival.join_match(match_id)
            return match_id

    return asyncio.run(run())


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_commands_games_matches_and_files(terminal, server, tmp_path, shell):
    require_tool(shell)
    match_id, (program, set_up) = start_match(shell), SHELLS[shell]
    (tmp_path / "good one.py").touch()
    terminal.start(program)
    terminal.press(f"{set_up}; expr 600 + 66", "Enter")
    terminal.wait_for("666")
    for typed, added in {
        "thera leaderb": "oard",
        "thera matches --game=akr": "otiri",
        "thera bot good\\ o": "ne.py",
        "thera export --out=go": "od\\ one.py",
        f"thera join --server {server.address} --name {shell} ": match_id,
    }.items():
        terminal.press("C-u", typed, "Tab")
        terminal.wait_for(typed + added)


def test_the_line_mode_has_editing_and_history_and_says_goodbye(terminal):
    match_id = start_match("typist")
    terminal.start("thera join --plain --name typist; echo status $?; cat")
    terminal.wait_for_prompt("")
    terminal.press("3", "Left", "c", "Enter")
    terminal.wait_for("typist: c3")
    terminal.wait_for_prompt("")
    terminal.press("Up")
    terminal.wait_for_prompt("c3")

    async def challenge():
        async with Client(name="typist-rival") as rival:
            await rival.create_match("akrotiri", ["typist-rival", "typist"])

    asyncio.run(challenge())
    terminal.wait_for("\ntypist-rival challenges you to Akrotiri")
    terminal.wait_for_prompt("c3")
    terminal.press("C-c")
    terminal.wait_for("status 130")
    assert f"Resume it with `thera join {match_id}" in terminal.text()


def test_the_plain_viewer_steps_with_the_arrows(terminal, tmp_path):
    record = {"format": 1, "game": "santorini", "actions": ["a1", "b2"]}
    (tmp_path / "m.json").write_text(json.dumps(record))
    terminal.start("thera view m.json --plain")
    for key, shown in (("Left", "Next: b2."), ("Left", "Next: a1."), ("Right", "Next: b2.")):
        terminal.wait_for_prompt("")
        terminal.press(key)
        terminal.wait_for(shown)


def test_an_encoding_that_cannot_draw_the_board_gets_the_line_mode(terminal):
    start_match("latin")
    terminal.start(shlex.join(["env", "PYTHONIOENCODING=latin-1", "thera", "join", "--name=latin"]))
    terminal.wait_for("Your turn: place a worker")
    assert terminal.text().isascii()
