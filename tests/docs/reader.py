"""Follows a page as its reader would: block by block, in one folder and one shell."""

import contextlib
import itertools
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import grpc

from tests.docs.pages import blocks
from tests.rig import wait_until
from thera.v1.lobby_pb2 import ListOnlinePlayersRequest
from thera.v1.lobby_pb2_grpc import LobbyServiceStub

# Variables, functions and the current folder carry over from one block to the next.
_SHELL = """\
set -aeo pipefail
if [ -e "$0" ]; then . "$0"; fi
{text}
{{ export -p; declare -f; printf 'cd %q\\n' "$PWD"; }} > "$0"
"""


def online_bots(server, house=False):
    with grpc.insecure_channel(server.address) as channel:
        page = LobbyServiceStub(channel).ListOnlinePlayers(
            ListOnlinePlayersRequest(), wait_for_ready=True, timeout=90
        )
    return {
        each.player.name for each in page.players if each.bot and (house or not each.player.house)
    }


def for_server(text, server):
    """The text with the default addresses changed to those of a test's server."""
    text = re.sub(r"(127\.0\.0\.1|localhost):50051", server.address, text)
    return re.sub(r"(127\.0\.0\.1|localhost):50052", server.web_url.partition("//")[2], text)


def fits(expected, printed):
    pattern = ".*".join(re.escape("".join(part.split())) for part in expected.split("..."))
    return re.fullmatch(pattern, "".join(printed.split())) is not None


class Program:
    """One block's process, with everything that it starts."""

    def __init__(self, command, folder, env, log):
        self._log = log
        with log.open("wb") as out:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    def is_running(self):
        return self.process.poll() is None

    def close(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class Reader(contextlib.ExitStack):
    """Works in `folder`, keeps its own files in `scratch`, and ends its programs on exit."""

    def __init__(self, folder, scratch, server):
        super().__init__()
        self.folder, self.server = folder, server
        self._scratch, self._numbers = scratch, itertools.count()
        self._background = []
        self._printed = ""

    def follow(self, page):
        for block in blocks(page):
            self.do(block)
        for program in self._background:
            assert program.is_running(), program.output

    def do(self, block):
        assert block.mark in ("", "not run", "keeps running", "fails", "output"), block.place
        if block.mark == "not run":
            return
        if block.mark == "output":
            expected = for_server(block.text, self.server)
            assert fits(expected, self._printed), f"{block.place} is not:\n{self._printed}"
        elif block.file_name:
            (self.folder / block.file_name).write_text(for_server(block.text, self.server))
        elif block.mark == "keeps running":
            self._background.append(self.bring_online(block)[0])
        elif block.language in ("sh", "python"):
            program = self.start(block)
            failed = program.process.wait() != 0
            self._printed = program.output
            assert failed == (block.mark == "fails"), f"{block.place} printed:\n{self._printed}"

    def bring_online(self, block, **env):
        """The running program, and the name of the bot that it has brought online."""
        before = online_bots(self.server)
        program = self.start(block, **env)

        def newcomers():
            assert program.is_running(), f"{block.place} stopped:\n{program.output}"
            return online_bots(self.server) - before

        [name] = wait_until(newcomers)
        return program, name

    def start(self, block, **env):
        text = for_server(block.text, self.server)
        if block.language == "python":
            command = [sys.executable, "-c", text]
        else:
            # Without the saved state, a variable given here cannot be overwritten by it.
            state = self._scratch / (f"{next(self._numbers)}.sh" if env else "state.sh")
            command = ["bash", "-c", _SHELL.format(text=text), str(state)]
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = {**os.environ, "PATH": path, "THERA_SERVER": self.server.address, **env}
        program = Program(command, self.folder, env, self._scratch / f"{next(self._numbers)}.log")
        self.callback(program.close)
        return program
