"""The front end of docs/front-end.md is built as the page says, and a person plays through it."""

import random
import re
import shutil
import subprocess

import grpc
import pytest
from bluff import Bluff

from tests.docs.pages import ROOT, Block, blocks, prose
from tests.docs.reader import Reader, online_bots
from tests.languages.test_examples import built_files, require_toolchain
from tests.rig import wait_until
from tests.rig.games import hosted
from tests.server.sites import Person

PAGE, EXAMPLE = ROOT / "docs/front-end.md", ROOT / "clients/examples/typescript"


def test_the_page_shows_the_whole_example_in_fifty_lines():
    [shown] = [block.text for block in blocks(PAGE) if block.language == "ts"]
    assert shown == (EXAMPLE / "play.ts").read_text()
    assert len(shown.splitlines()) <= 50
    assert len(re.findall(r"\S*\w\S*", prose(PAGE))) <= 300


class Terminal:
    def __init__(self, process):
        self._process = process
        self.shown = ""

    def type(self, line):
        print(line, file=self._process.stdin, flush=True)

    def read_until(self, pattern):
        for line in self._process.stdout:
            self.shown += line
            if found := re.search(pattern, line):
                return found
        raise AssertionError(f"It stopped after:\n{self.shown[-2000:]}")

    def next_choices(self):
        """The legal actions of the next turn, or None if the match ends first."""
        found = self.read_until(r"^Your move in \w+: (.*)|^(\S+ wins|A draw) ")
        return found[1] and found[1].split(", ")


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_a_person_finishes_a_match_of_each_game_though_the_server_is_killed(start_server, tmp_path):
    require_toolchain("typescript")
    folder, rng = tmp_path / "typescript", random.Random(0)
    shutil.copytree(EXAMPLE, folder, ignore=built_files("typescript"))
    with hosted(Bluff), Reader(folder, tmp_path, server := start_server()) as reader:
        reader.follow(PAGE)
        reader.do(Block("the token", "", "sh", "echo $THERA_TOKEN > token"))
        rival = Block("the rival", "", "sh", "env -u THERA_TOKEN thera bot random --name rival")
        reader.bring_online(rival)
        token = (folder / "token").read_text().strip()
        process = reader.enter_context(
            subprocess.Popen(
                [shutil.which("node"), folder / "dist/play.js"],
                env={"THERA_SERVER": server.address, "THERA_TOKEN": token},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        )
        reader.callback(process.kill)
        terminal = Terminal(process)
        terminal.read_until("Games: .*bluff")
        terminal.type("rules santorini")
        terminal.read_until("be the first to move a worker up")
        host = Person(reader.enter_context(grpc.insecure_channel(server.address)))
        for game in ("santorini", "akrotiri", "bluff"):
            if game == "akrotiri":
                host.register("host")
                seats = [{"player": "rival"}, {"player": "ada"}]
                match_id = host.CreateMatch(rules={"game": game}, seats=seats).match.id
                terminal.read_until("host's akrotiri awaits players")
                terminal.type(f"join {match_id}")
            else:
                terminal.type(f"play {game} ada rival")
            choices = terminal.next_choices()
            if game == "santorini":
                terminal.type("z9")
                terminal.read_until("z9")
                server.kill()
                terminal.read_until("^Reconnecting")
                server.start()
                wait_until(lambda: online_bots(server) == {"rival"})
            while choices:
                terminal.type(rng.choice(choices))
                choices = terminal.next_choices()
        assert terminal.shown.count("ada's santorini awaits players") == 1
        assert "ada (you)" in terminal.shown
        assert "on time" not in terminal.shown
