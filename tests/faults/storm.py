"""Matches on two nodes while nodes, Redis, connections and added games fail.

The seed fixes what is tried. The sleeps here are the faults' durations, not waits for a result.
"""

import asyncio
import itertools
import logging
import random
import re
import time
from collections import Counter
from contextlib import AsyncExitStack, ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial

import redis

from tests.faults import added_games, checker, witnesses
from tests.faults.added_games import AddedGames
from tests.faults.migration import migrate
from tests.faults.proxy import Proxy
from tests.faults.results import changes, read_results
from tests.faults.tournaments import Tournaments
from tests.rig import RedisCluster, RedisProcess, ServerProcess, thera, wait_until
from tests.rig.release import on_one_path
from thera_client import Client
from thera_games.registry import find_game
from thera_server.store import keys

log = logging.getLogger(__name__)

RULE_SETS = [
    find_game("santorini").rules(2),
    find_game("akrotiri").rules(2),
    find_game("santorini").rules(3, {"domes": "top-only"}),
]
BOTS, PEOPLE = ["bot-1", "bot-2", "bot-3"], ["person-1", "person-2"]


@dataclass
class Report:
    matches: int = 0
    actions: int = 0
    tournaments: int = 0
    tournament_matches: int = 0
    added_ends: Counter = field(default_factory=Counter)
    """See `AddedGames.ends`."""
    faults: Counter = field(default_factory=Counter)
    findings: list = field(default_factory=list)


def has_crash(log):
    """Whether a node has logged a traceback, other than to show where an added game failed."""
    entries = re.split(r"^(?=\d{4}-\d\d-\d\dT)", log, flags=re.MULTILINE)
    ours = (each for each in entries if not re.match(r".* The game \w+ has failed", each))
    return any("Traceback" in each for each in ours)


async def _admin(*words, env):
    done = await asyncio.to_thread(thera, "admin", *words, env=env)
    assert done.returncode == 0, done.stderr


class Storm:
    max_matches = (100, 100, 100)
    """For each bot."""
    plain_share = 0
    """The share of matches that are Santorini between two bots, unwatched. They cost far less."""

    def __init__(self, folder, seed, *, cluster=False, env=None, long_faults=False, added=False):
        """With `added`, faulty games are hosted too, and results are checked through backups."""
        self.folder, self.seed, self.cluster, self.env = folder, seed, cluster, env
        self.testimony = witnesses.Testimony()
        self.created, self.deserted = [], set()
        self.report = Report()
        self.tournaments = Tournaments()
        self.added = AddedGames() if added else None
        self.faults = [
            self.kill_node,
            self.kill_redis,
            self.cut_clients,
            self.pause_node,
            self.pause_redis,
            self.cut_redis_connections,
            self.drain_node,
            *([self.kill_everything, self.silence_clients] if long_faults else []),
            *([self.move_slot] if cluster else []),
            *([self.kill_game_processes] if added else []),
        ]
        self.longest_pause = 6 if long_faults else 1

    async def run(self, matches, faults, at_once, patience=200):
        """Plays until both counts are reached. One match may take `patience` seconds."""
        async with AsyncExitStack() as stack:
            await self._set_up(stack)
            rng, numbers = random.Random(self.seed), itertools.count()
            weather = asyncio.create_task(self._make_faults(random.Random(rng.random()), faults))

            async def keep_playing():
                while (number := next(numbers)) < matches or not weather.done():
                    await self._match(random.Random(f"{self.seed} {number}"), patience)

            contests = self.tournaments.run(weather, patience) if faults else asyncio.sleep(0)
            lessons = [self.added.run(weather, rng, patience)] if self.added else []
            players = (keep_playing() for _ in range(at_once))
            await asyncio.gather(weather, contests, *lessons, *players)
            await self._judge(patience)
            if self.added:
                await self._judge_results()
        return self.report

    def _open_store(self):
        return (RedisCluster if self.cluster else RedisProcess)(self.folder / "redis")

    def _store_flags(self):
        return ["--redis", self.store.url, "--buckets", 4]

    async def _set_up(self, stack):
        self.store = stack.enter_context(self._open_store())
        self.servers = getattr(self.store, "nodes", [self.store])
        flags = [*self._store_flags(), "--web", "off"]
        if self.added:
            flags += added_games.FLAGS
            self.env = on_one_path(*filter(None, [self.env, added_games.install(self.folder)]))
        node = partial(ServerProcess, env=self.env, careful=True)
        self.nodes = [stack.enter_context(node(self.folder / f"node-{n}", *flags)) for n in (0, 1)]
        self.proxies = [await stack.enter_async_context(Proxy(node.port)) for node in self.nodes]

        async def connect(name, first, token=None):
            addresses = [self.proxies[(first + n) % 2].address for n in range(2)]
            client = Client(addresses, name=name, token=token, remember=False, patience=600)
            await stack.enter_async_context(client)
            await client.sign_in()
            return client

        self.organiser = await connect("organiser", 0)
        await self.tournaments.set_up(stack, connect)
        if self.added:
            await self.added.set_up(connect)
        self.people = {}
        for number, name in enumerate(PEOPLE):
            client = await connect(name, number)
            self.people[name] = [client, await connect(name, number + 1, client.token)]
        for number, name in enumerate(BOTS):
            runner = witnesses.WitnessRunner(
                await connect(name, number), name, self.testimony, number, self.max_matches[number]
            )
            stack.callback(asyncio.create_task(runner.run()).cancel)
            await runner.online.wait()

    async def _match(self, rng, patience):
        is_plain = self.plain_share and rng.random() < self.plain_share
        rules = RULE_SETS[0] if is_plain else rng.choice(RULE_SETS)
        players = rng.sample(BOTS[:2] if is_plain else BOTS + PEOPLE, rules.seats)
        people = [name for name in players if name in PEOPLE]
        deserts_at = rng.randrange(8, 16) if people and rng.random() < 0.15 else None
        clock = "2s/turn" if deserts_at else rng.choice([None, "30m+1s"])
        terms = {"clock": clock, "rated": rng.random() < 0.7}
        create = partial(self.organiser.create_match, rules, players, **terms)
        created = await witnesses.when_there_is_room(create)
        self.created.append(match_id := created.match.id)
        if deserts_at:
            self.deserted.add(match_id)
        await self._play(match_id, players, rng, deserts_at, patience, not is_plain)

    async def _play(self, match_id, players, rng, deserts_at, patience, watched=True):
        people = [name for name in players if name in PEOPLE]
        parts = [
            witnesses.play_by_hand(self.people[name], match_id, self.testimony, rng, deserts_at)
            for name in people
        ]
        follow = witnesses.watch if watched else witnesses.await_end
        parts.append(follow(self.organiser, match_id, self.testimony))
        try:
            results = await asyncio.wait_for(
                asyncio.gather(*parts, return_exceptions=True), patience
            )
        except TimeoutError:
            results = ["it never ended for all its clients"]
        for failure in filter(None, results):
            kind = "lost" if "MATCH_NOT_FOUND" in repr(failure) else "stuck"
            self.report.findings.append(f"{kind}: in {match_id}, {failure!r}")

    async def _judge(self, patience):
        def read(key):
            for server in self.servers:
                with suppress(redis.ResponseError):  # MOVED
                    return server.client.get(key)
            return None

        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                while any(server.client.keys("*:outbox") for server in self.servers):  # noqa: ASYNC110
                    await asyncio.sleep(0.1)
        ladders = {
            (checker.ladder_name(rules), rating.player): rating.matches
            for rules in RULE_SETS
            async for rating in self.organiser.list_ratings(rules)
        }
        logs = {match_id: read(keys.log(match_id)) for match_id in self.created}
        report = self.report
        report.findings += checker.check(self.testimony, logs, self.deserted, ladders)
        listed = [match.id async for match in self.organiser.list_matches(player="organiser")]
        if sorted(listed) != sorted(self.created):
            report.findings.append(
                f"lists: {len(listed)} of {len(self.created)} matches are listed"
            )
        report.findings += [
            f"crash: a traceback in {node.folder}/log" for node in self.nodes if has_crash(node.log)
        ]
        report.findings += await self.tournaments.judge(self.testimony.lossy, patience)
        report.tournaments = len(self.tournaments.held)
        report.tournament_matches = self.tournaments.matches
        report.matches = len(logs)
        report.actions = checker.count_actions(logs)

    async def _judge_results(self):
        """Every result is read again after a restart, and after each of two backups and restores.

        The restart and the first restore are without the added games, and the second with them.
        """
        findings, first = self.report.findings, self.nodes[0]
        results = await read_results(first.address)
        as_ended = {("record", key): record for key, record in self.added.records.items()}
        findings += changes(as_ended, results, "after the storm")
        findings += await self.added.judge(self.organiser, results)
        self.report.added_ends = self.added.ends

        await asyncio.gather(*(asyncio.to_thread(node.stop) for node in self.nodes))
        first.env = {}
        await self._restart(first)
        findings += changes(results, await read_results(first.address), "without the games")
        await asyncio.to_thread(first.stop)

        with ExitStack() as stack:
            url = self.store.url
            for number, env in ((1, None), (2, self.env)):
                file = self.folder / f"backup-{number}.gz"
                await _admin("backup", file, "--redis", url, env=env)
                url = stack.enter_context(RedisProcess(appendonly="no")).url
                await _admin("restore", file, "--redis", url, env=env)
                flags = ("--redis", url, "--web", "off", "--allow-data-loss")
                with ServerProcess(self.folder / f"restored-{number}", *flags, env=env) as node:
                    restored = await read_results(node.address)
                findings += changes(results, restored, f"after restore {number}")

    async def _make_faults(self, rng, count):
        """In rounds that have each kind once, and never before play has gone on again."""
        kinds = []
        for _ in range(count):
            kinds = kinds or rng.sample(self.faults, len(self.faults))
            enough = len(self.testimony.sent) + rng.randrange(30, 150)
            with suppress(TimeoutError):
                async with asyncio.timeout(30):
                    while len(self.testimony.sent) < enough:  # noqa: ASYNC110
                        await asyncio.sleep(0.02)
            fault = kinds.pop()
            log.info("After %d matches: %s", len(self.created), fault.__name__)
            await fault(rng)
            self.report.faults[fault.__name__.replace("_", " ")] += 1

    async def _restart(self, *processes):
        await asyncio.gather(*(asyncio.to_thread(process.start) for process in processes))

    async def _pause(self, process, rng):
        process.pause()
        try:
            await asyncio.sleep(rng.uniform(0.1, self.longest_pause))
        finally:
            process.resume()

    async def kill_node(self, rng):
        (node := rng.choice(self.nodes)).kill()
        await self._restart(node)

    async def drain_node(self, rng):
        await asyncio.to_thread((node := rng.choice(self.nodes)).stop)
        await self._restart(node)

    async def pause_node(self, rng):
        await self._pause(rng.choice(self.nodes), rng)

    async def kill_game_processes(self, rng):
        await asyncio.to_thread(wait_until, lambda: added_games.kill_game_processes(self.nodes))

    async def kill_redis(self, rng):
        rng.choice(self.servers).kill()
        await asyncio.sleep(rng.uniform(0, 1))
        await self._restart(self.store)

    async def pause_redis(self, rng):
        await self._pause(rng.choice(self.servers), rng)

    async def kill_everything(self, rng):
        for process in (*self.servers, *self.nodes):
            process.kill()
        await self._restart(self.store)
        await self._restart(*self.nodes)

    async def cut_clients(self, rng):
        for proxy in rng.sample(self.proxies, rng.choice([1, 2])):
            proxy.cut()

    async def silence_clients(self, rng):
        rng.choice(self.proxies).silence()

    async def cut_redis_connections(self, rng):
        client = rng.choice(self.servers).client
        for kind in rng.choice([["pubsub"], ["normal"], ["pubsub", "normal"]]):
            client.client_kill_filter(_type=kind, skipme=True)

    async def move_slot(self, rng):
        key = rng.choice([keys.META, *(keys.bucket(n).clock for n in range(3))])
        hold = partial(time.sleep, rng.uniform(0, self.longest_pause / 2))
        await asyncio.to_thread(migrate, self.store, redis.crc.key_slot(key.encode()), hold)
