"""A real `thera runner`, with a temporary folder of its own."""

import os
import subprocess
from pathlib import Path

from tests.rig.command import THERA, thera
from tests.rig.machine import PATIENCE_SECONDS, descendants, wait_until


def runner_token(server):
    made = thera("admin", "runner-token", "--data", server.data)
    assert made.returncode == 0, made.stderr
    return made.stdout.strip()


class RunnerProcess:
    """Use it in `with`. It has one slot."""

    def __init__(self, folder, server, token, env=None):
        self.folder = Path(folder)
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir(parents=True)
        self._command = [*THERA, "runner", "--server", server.address, "--slots", "1"]
        self._env = {"THERA_RUNNER_TOKEN": token, "TMPDIR": str(self.temporary), **(env or {})}

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        try:
            self.stop()
        finally:
            self.kill()

    def start(self):
        """Returns once it takes work."""
        with (self.folder / "log").open("ab") as log:
            starts = self.log.count("Taking work")
            self.process = subprocess.Popen(
                self._command, env=os.environ | self._env, stdin=subprocess.DEVNULL, stderr=log
            )

        def has_started():
            assert self.process.poll() is None, f"thera runner stopped:\n{self.log}"
            return self.log.count("Taking work") > starts

        wait_until(has_started)
        return self

    @property
    def log(self):
        """Over all its starts."""
        return (self.folder / "log").read_text(errors="replace")

    def has_process(self, program):
        commands = descendants(self.process.pid).values()
        return any(Path(command.split()[0]).name == program for command in commands)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """SIGTERM. Returns the exit status."""
        self.process.terminate()
        return self.process.wait(PATIENCE_SECONDS)
