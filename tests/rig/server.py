"""A real `thera serve`, on free ports and with a data folder of its own."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

from tests.rig.command import THERA
from tests.rig.machine import PATIENCE_SECONDS, free_port, is_running, wait_until
from thera_server.embedded.folder import DataFolder, try_lock


class ServerProcess:
    """Call `start`, and `close` at the end; or use it in `with`. Flags override its own.

    It accepts a Redis that does not sync, as many tests have for speed, unless it is `careful`.
    """

    def __init__(self, folder, *flags, env=None, careful=False):
        self._careful = careful
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        own = {
            "--listen": f"127.0.0.1:{free_port()}",
            "--web": f"127.0.0.1:{free_port()}",
            "--data": str(self.folder / "data"),
        }
        given = [str(flag) for flag in flags]
        self.flags = [word for pair in own.items() if pair[0] not in given for word in pair] + given
        self.data = Path(self.flags[self.flags.index("--data") + 1])
        self.env = env or {}
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.close()

    def start(self):
        """Starts it, again on the same ports and data, and returns once it takes calls."""
        assert self.process is None or self.process.poll() is not None, "it is running"
        with (self.folder / "out").open("wb") as out, (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [*THERA, "serve", *self.flags],
                env={**os.environ, **self._allowance(), **self.env},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=log,
            )
        try:
            wait_until(self._has_announced)
        except BaseException:
            self.close()
            raise
        self.address = self._announced("Listening on ")
        self.port = int(self.address.rpartition(":")[2])
        self.metrics_url = self._announced("Metrics at ")
        page = self._announced("Page at ")
        self.web_url = page and page.removesuffix("/")
        return self

    def _allowance(self):
        """An earlier release on the path would refuse the variable."""
        folders = filter(None, self.env.get("PYTHONPATH", "").split(os.pathsep))
        is_another = any(Path(folder, "thera_server").exists() for folder in folders)
        return {} if self._careful or is_another else {"THERA_ALLOW_DATA_LOSS": "true"}

    def _has_announced(self):
        assert self.process.poll() is None, f"thera serve stopped:\n{self.log}"
        return self.output.endswith("\n")

    def _announced(self, opening):
        lines = (line for line in self.output.splitlines() if line.startswith(opening))
        return next((line.removeprefix(opening) for line in lines), None)

    @property
    def pid(self):
        return self.process.pid

    @property
    def output(self):
        return (self.folder / "out").read_text()

    @property
    def log(self):
        """Its standard error, over all its starts."""
        return (self.folder / "log").read_text(errors="replace")

    @property
    def redis_pid(self):
        """The process id of its embedded Redis, or None if that is not running."""
        pid = DataFolder(self.data).store_pid()
        return pid if pid and is_running(pid) else None

    def kill(self):
        """SIGKILL, for the server alone: its embedded Redis lives on."""
        self.process.kill()
        self.process.wait()

    def kill_redis(self):
        """SIGKILL, for the embedded Redis alone."""
        if pid := self.redis_pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            wait_until(lambda: not is_running(pid))

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def stop(self):
        """SIGTERM. Returns the exit status."""
        self.process.terminate()
        self.resume()
        return self.process.wait(PATIENCE_SECONDS)

    def close(self):
        """Ends everything that it started."""
        if self.process is None:
            return
        try:
            self.stop()
        finally:
            self.kill()
            # Another server may be using the same folder.
            owner_lock = DataFolder(self.data).owner_lock
            if owner_lock.exists() and (lock := try_lock(owner_lock)):
                with lock:
                    self.kill_redis()
