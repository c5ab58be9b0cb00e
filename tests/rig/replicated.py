"""Stores with replicas: a plain pair, and two kinds that fail over by themselves."""

import re
import shlex
import shutil
from contextlib import suppress

import redis

from tests.docs.pages import ROOT, blocks
from tests.rig.machine import wait_until
from tests.rig.redis_servers import MASTERS, RedisCluster, RedisGroup, RedisProcess


def replication(server):
    """Empty while it cannot say."""
    with suppress(redis.RedisError):
        return server.client.info("replication")
    return {}


def groups(servers):
    """Each master, with the replicas that are in step with it."""
    found = {server: replication(server) for server in servers}
    return {
        master: [
            server
            for server, info in found.items()
            if (info.get("master_port"), info.get("master_link_status")) == (master.port, "up")
        ]
        for master in servers
        if found[master].get("role") == "master"
    }


class ReplicatedServer(RedisGroup):
    """One master and one replica, with nothing to promote it. The URL is the master's."""

    def __init__(self, folder):
        self.master = RedisProcess(folder / "master", repl_diskless_sync_delay=0)
        self.nodes, self.url = [self.master], self.master.url
        try:
            config = {"repl_diskless_sync_delay": 0, "replicaof": f"127.0.0.1 {self.master.port}"}
            self.replica = RedisProcess(folder / "replica", **config)
            self.nodes.append(self.replica)
            wait_until(self.is_whole)
        except BaseException:
            self.stop()
            raise

    def is_whole(self):
        """After a full copy, a server has no file of its own until it has rewritten one."""
        if list(groups(self.nodes).values()) not in ([[self.replica]], [[self.master]]):
            return False
        infos = [node.client.info("persistence") for node in self.nodes]
        return not any(e["aof_rewrite_in_progress"] or e["aof_rewrite_scheduled"] for e in infos)

    def rebuild_master(self):
        """Gives the dead master a new disk, and fills that from the replica, as a host would."""
        self.replica.client.execute_command("REPLICAOF", "NO", "ONE")
        shutil.rmtree(self.master.folder / "appendonlydir")
        self.master.config["replicaof"] = f"127.0.0.1 {self.replica.port}"
        self.start()
        del self.master.config["replicaof"]
        self.master.client.execute_command("REPLICAOF", "NO", "ONE")
        self.replica.client.execute_command("REPLICAOF", "127.0.0.1", self.master.port)
        wait_until(self.is_whole)


def _recipe(start):
    texts = (block.text for block in blocks(ROOT / "docs/hosting.md"))
    return next(text for text in texts if text.startswith(start))


class _FromFile(RedisProcess):
    def __init__(self, folder, text, *arguments):
        folder.mkdir(parents=True)
        (folder / "conf").write_text(text)
        self.arguments = ("conf", *arguments)
        super().__init__(folder, requirepass="SECRET")

    def start(self):
        self.config = {"bind": "127.0.0.1", "port": self.port}  # The file has the rest.
        return super().start()


class SentinelStore(RedisGroup):
    """The recipe in docs/hosting.md, with only its addresses changed. `flags` are for a node."""

    def __init__(self, folder):
        self.nodes, self.sentinels = [], []
        try:
            text = _recipe("# redis.conf")
            self.nodes.append(_FromFile(folder / "0", re.sub("replicaof .*", "", text)))

            def here(text):
                return text.replace("10.0.0.1 6379", f"127.0.0.1 {self.nodes[0].port}")

            self.nodes += (_FromFile(folder / str(n), here(text)) for n in (1, 2))
            wait_until(lambda: len(groups(self.nodes)[self.nodes[0]]) == 2)
            text = here(_recipe("# sentinel.conf"))
            self.sentinels += (_FromFile(folder / f"s{n}", text, "--sentinel") for n in range(3))
            wait_until(self.is_whole)
        except BaseException:
            self.stop()
            raise
        addresses = ",".join(f"127.0.0.1:{each.port}" for each in self.sentinels)
        command = _recipe("thera serve --redis 'redis+sentinel").replace(
            "10.0.0.1,10.0.0.2,10.0.0.3", addresses
        )
        self.flags = shlex.split(command)[2:]
        self.url = self.flags[-1]

    def is_whole(self):
        found = groups(self.nodes)
        if [len(replicas) for replicas in found.values()] != [2]:
            return False
        (master,) = found
        for sentinel in self.sentinels:
            state = sentinel.client.sentinel_master("thera")
            replicas = sentinel.client.sentinel_slaves("thera")
            if (state["port"], state["flags"], state["num-other-sentinels"]) != (
                master.port,
                "master",
                2,
            ):
                return False
            if [each["flags"] for each in replicas] != ["slave"] * 2:
                return False
        return True


class ReplicatedCluster(RedisCluster):
    size = 3 * MASTERS

    def __init__(self, folder):
        self._formed = False
        config = {"cluster_node_timeout": 2000, "cluster_replica_validity_factor": 0}
        config |= {"cluster_allow_replica_migration": "no", "repl_diskless_sync_delay": 0}
        super().__init__(folder, **config)
        self.url = "redis://" + ",".join(f"127.0.0.1:{node.port}" for node in self.nodes)

    def _form(self):
        super()._form()
        for number, node in enumerate(self.nodes[MASTERS:]):
            master = self.nodes[number % MASTERS].client.execute_command("CLUSTER", "MYID")
            node.client.execute_command("CLUSTER", "REPLICATE", master)
        self._formed = True
        wait_until(self.is_whole)

    def is_whole(self):
        if not super().is_whole():
            return False
        views = [node.client.execute_command("CLUSTER NODES").values() for node in self.nodes]
        masters = [sum("master" in each["flags"] for each in view) for view in views]
        in_step = [len(replicas) for replicas in groups(self.nodes).values()]
        return not self._formed or (in_step == [2] * MASTERS and set(masters) == {MASTERS})
