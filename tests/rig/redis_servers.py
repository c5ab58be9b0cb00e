"""Real Redis servers on loopback. They run once made; use them in `with`, or call `stop`."""

import functools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.rig.machine import free_port, wait_until
from thera_server.embedded.engine import find_program

SLOTS = 16384
MASTERS = 3


@functools.cache
def redis_program():
    """The one that THERA_TEST_REDIS names, or else the one that `thera serve` would run."""
    return os.environ.get("THERA_TEST_REDIS") or str(find_program().path)


class RedisProcess:
    """One durable server. `config` adds to its configuration, as in maxmemory_policy="noeviction".

    With requirepass, `url` and `client` carry the password.
    """

    arguments = ()

    def __init__(self, folder=None, **config):
        self._temporary = folder is None
        self.folder = Path(folder or tempfile.mkdtemp(prefix="thera-redis-"))
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.config = {
            "bind": "127.0.0.1",
            "port": self.port,
            "appendonly": "yes",
            "appendfsync": "always",
            "save": "",
            **{name.replace("_", "-"): value for name, value in config.items()},
        }
        password = self.config.get("requirepass")
        self.url = f"redis://{f':{password}@' if password else ''}127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url, socket_timeout=60, retry=Retry(NoBackoff(), 1))
        self.process = None
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        """Starts it on the same port and data, unless it is running."""
        if self.process and self.process.poll() is None:
            return self
        options = [word for name, value in self.config.items() for word in (f"--{name}", value)]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [redis_program(), *self.arguments, *map(str, options)],
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        try:
            wait_until(self._answers)
        except BaseException:
            self.kill()
            raise
        return self

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            return self.client.ping()
        except redis.RedisError:
            return False

    def kill(self):
        """SIGKILL. The data stays."""
        self.process.kill()
        self.process.wait()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def stop(self):
        """Ends it for good, and removes a folder that was not given."""
        self.client.close()
        self.kill()
        if self._temporary:
            shutil.rmtree(self.folder, ignore_errors=True)


class RedisGroup:
    """RedisProcesses that make one store. A subclass says when that `is_whole`."""

    nodes = sentinels = ()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        """Starts those that are not running."""
        for server in (*self.nodes, *self.sentinels):
            server.start()
        wait_until(self.is_whole)
        return self

    def stop(self):
        for server in (*self.sentinels, *self.nodes):
            server.stop()


class RedisCluster(RedisGroup):
    """Three masters that share the slots evenly. `nodes` are their RedisProcesses."""

    size = MASTERS

    def __init__(self, folder=None, **config):
        self.nodes = []
        try:
            for number in range(self.size):
                own = {"cluster_enabled": "yes", "cluster_port": free_port(), **config}
                self.nodes.append(RedisProcess(folder and Path(folder) / str(number), **own))
            self._form()
        except BaseException:
            self.stop()
            raise
        self.url = self.nodes[0].url

    def _form(self):
        count = MASTERS
        for number, node in enumerate(self.nodes):
            first, last = number * SLOTS // count, (number + 1) * SLOTS // count - 1
            if number < count:
                node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", first, last)
            node.client.execute_command("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for number, node in enumerate(self.nodes):
            for other in self.nodes[:number]:
                bus_port = other.config["cluster-port"]
                node.client.execute_command("CLUSTER", "MEET", "127.0.0.1", other.port, bus_port)
        wait_until(self.is_whole)

    def is_whole(self):
        states = (node.client.execute_command("CLUSTER INFO") for node in self.nodes)
        return all(state["cluster_state"] == "ok" for state in states)
