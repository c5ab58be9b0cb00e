"""The storm on a store with replicas, whose masters are killed, silenced, filled up and damaged."""

import asyncio
import itertools
import random
import resource
import time
from contextlib import suppress

import psutil
import redis

from tests.faults.storm import BOTS, PEOPLE, Storm
from tests.rig import wait_until
from tests.rig.replicated import (
    ReplicatedCluster,
    ReplicatedServer,
    SentinelStore,
    groups,
    replication,
)
from thera.v1.match_pb2 import MATCH_STATUS_ACTIVE, MATCH_STATUS_WAITING
from thera_client import Client, TheraError, is_over

LOSSES = ("lost", "gap or reordering", "reordering", "ratings", "lists")
"""The findings that follow from lost writes. With --replicas 0, only these may appear."""
STORES = {"replica": ReplicatedServer, "sentinel": SentinelStore, "cluster": ReplicatedCluster}


class FailoverStorm(Storm):
    max_matches = (100, 100, 4)
    """So that a bot whose room is not freed soon stops."""

    def __init__(self, folder, seed, store, *, lossy=False, plain_share=0):
        """Nodes are told only the store's URL, and if it is to be `lossy`, --replicas 0."""
        super().__init__(folder, seed, cluster=store == "cluster", long_faults=True)
        self._kind, self.plain_share = STORES[store], plain_share
        self.testimony.lossy = lossy
        self.faults = [self.kill_node, self.pause_node, self.cut_clients, self.fill_memory]
        self.faults += [self.cut_redis_connections, self.damage_tail]
        if store == "replica":
            self.faults += [self.pause_redis, self.kill_redis, self.lose_masters_disk]
        else:
            self.faults += [self.kill_master, self.kill_master_with_replica_behind]
            self.faults += [self.silence_master, self.fill_disk]
        if store == "cluster":
            self.faults.append(self.move_slot)
        self.recoveries = []
        """Seconds from each promotion until a watcher was told of an action made after it."""
        self._guests = {}
        self._in_play = set()
        self._taken_up = []

    def _open_store(self):
        return self._kind(self.folder / "redis")

    def _store_flags(self):
        return ["--redis", self.store.url, *(["--replicas", 0] if self.testimony.lossy else [])]

    async def _set_up(self, stack):
        await super()._set_up(stack)
        stack.callback(asyncio.create_task(self._register_guests()).cancel)

    def _stranger(self, node, **options):
        return Client(node.address, remember=False, patience=600, **options)

    async def _register_guests(self):
        """Each makes a call on both nodes, which so have its token cached."""
        for name in (f"guest-{number}" for number in itertools.count()):
            with suppress(TheraError):
                async with self._stranger(self.nodes[0], name=name) as client:
                    await client.sign_in()
                    self._guests[name] = client.token
                await self._who_is(client.token)
            await asyncio.sleep(0.3 if self.testimony.lossy else 1)

    async def _who_is(self, token):
        """What each node says: a name, or None."""
        names = []
        for node in self.nodes:
            async with self._stranger(node, token=token) as client:
                try:
                    names.append((await client.sign_in()).name)
                except TheraError as error:
                    if error.reason != "BAD_TOKEN":
                        raise
                    names.append(None)
        return names

    async def _check_guests(self):
        """Whoever can take a guest's name must not be taken for that guest."""
        guests, self._guests = self._guests, {}
        for name, token in guests.items():
            async with self._stranger(self.nodes[1], name=name) as usurper:
                try:
                    await usurper.sign_in()
                except TheraError as error:
                    if error.reason != "NAME_TAKEN":
                        raise
                    continue
            self.report.findings.append(f"lost: {name} was registered, and is not in the store")
            if any(await self._who_is(token)):
                self.report.findings.append(f"identity: a lost token acts for the new {name}")

    async def _play(self, match_id, *arguments):
        self._in_play.add(match_id)
        try:
            await super()._play(match_id, *arguments)
        finally:
            self._in_play.discard(match_id)

    async def _take_up_again(self, patience=400):
        """People go back to a match whose end was lost. Until then it holds a bot's room."""
        for status in (MATCH_STATUS_WAITING, MATCH_STATUS_ACTIVE):
            async for match in self.organiser.list_matches(player="organiser", status=status):
                if match.id in self.created and match.id not in self._in_play:
                    names = [seat.reserved_for for seat in match.seats]
                    playing = self._play(match.id, names, random.Random(0), None, patience)
                    self._taken_up.append(asyncio.create_task(playing))

    async def _judge(self, patience):
        await asyncio.gather(*self._taken_up)
        if self.testimony.lossy:  # On a Cluster, the lists may not know that a match went back.
            for match_id in self.created:
                with suppress(TheraError):
                    if not is_over(update := await self.organiser.get_match(match_id)):
                        names = [seat.reserved_for for seat in update.match.seats]
                        await self._play(match_id, names, random.Random(0), None, patience)
        await super()._judge(patience)
        for name in (*BOTS, *PEOPLE):
            listed = [each async for each in self.organiser.list_matches(player=name)]
            if busy := [each.id for each in listed if not is_over(each)]:
                self.report.findings.append(f"stuck: {name} is still listed in {busy}")

    async def _fail_over(self, rng, harm):
        """`harm` takes a master and its replicas, and ends or stops the master."""
        master, replicas = rng.choice(list(groups(self.servers).items()))
        await harm(master, replicas)

        def promoted():
            return any(replication(each).get("role") == "master" for each in replicas)

        async with asyncio.timeout(120):
            while not await asyncio.to_thread(promoted):  # noqa: ASYNC110
                await asyncio.sleep(0.02)
            since = time.time()
            while self.testimony.newest_action_ms < 1000 * since:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        self.recoveries.append(time.time() - since)
        await self._check_guests()
        if self.testimony.lossy:
            await self._take_up_again()
        if master.process.poll() is None:
            master.resume()
        await self._restart(self.store)

    async def kill_master(self, rng):
        async def kill(master, _):
            master.kill()

        await self._fail_over(rng, kill)

    async def kill_master_with_replica_behind(self, rng):
        """One or both. With --replicas 0 always both, so that there is something to lose."""

        async def kill(master, replicas):
            held = replicas if self.testimony.lossy else replicas[: rng.choice([1, 2])]
            await _kill_while_ahead(master, held)

        await self._fail_over(rng, kill)

    async def silence_master(self, rng):
        """As when its machine is cut off. It comes back believing that it is still the master."""

        async def silence(master, _):
            master.pause()

        await self._fail_over(rng, silence)

    async def fill_disk(self, rng):
        """Its next write to its file is cut short and fails, on which Redis ends."""

        async def fill(master, _):
            size = _append_file(master).stat().st_size + 10
            psutil.Process(master.process.pid).rlimit(resource.RLIMIT_FSIZE, (size, size))
            with suppress(redis.ConnectionError):  # A write for a master whose bucket has moved.
                master.client.function_flush()
            await asyncio.to_thread(wait_until, lambda: master.process.poll() is not None)

        await self._fail_over(rng, fill)

    async def lose_masters_disk(self, rng):
        await _kill_while_ahead(self.store.master, [self.store.replica])
        await asyncio.to_thread(self.store.rebuild_master)
        await self._check_guests()
        if self.testimony.lossy:
            await self._take_up_again()

    async def fill_memory(self, rng):
        """A master is beyond its maxmemory until half of the matches under way have ended."""
        master = rng.choice(list(groups(self.servers)))
        under_way = set(self._in_play)

        def refusing():
            logs = (node.log for node in self.nodes)
            return {e.rfind("matches are refused") > e.rfind("new matches again") for e in logs}

        def is_borne():
            return refusing() == {True} and len(under_way & self._in_play) <= len(under_way) // 2

        for limit, has_happened, finding in (
            (1, is_borne, "stuck: a full memory went unnoticed, or stopped play"),
            (0, lambda: refusing() == {False}, "stuck: a node refuses matches for want of memory"),
        ):
            master.client.config_set("maxmemory", limit)
            try:
                async with asyncio.timeout(120):
                    while not has_happened():  # noqa: ASYNC110
                        await asyncio.sleep(0.25)
            except TimeoutError:
                self.report.findings.append(finding)

    async def damage_tail(self, rng):
        (server := rng.choice(self.servers)).kill()
        with _append_file(server).open("ab") as file:
            file.write(b"*1\r\n$5\r\nMULTI\r\n*3\r\n$6\r\nAPPEND\r\n$40\r\nthera:")
        await self._restart(self.store)


async def _kill_while_ahead(master, replicas):
    for replica in replicas:
        replica.pause()
    master.client.client_kill_filter(_type="replica")  # Or its socket would keep the writes.
    await asyncio.sleep(1.4)
    master.kill()
    for replica in replicas:
        replica.resume()


def _append_file(server):
    parts = server.folder.glob("appendonlydir/*.incr.aof")
    return max(parts, key=lambda part: part.stat().st_mtime_ns)
