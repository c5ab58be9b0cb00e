"""A master with a replica that can be held back, behind an address that can be turned to it."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, aclosing

import pytest

from tests.faults.proxy import Proxy
from tests.rig import RedisProcess, thera, wait_until
from tests.server.sites import finish, refused, rules, start
from thera.v1 import match_pb2 as pb
from thera_cli.match_access import MatchAccess
from thera_cli.terminal.followed_match import FollowedMatch
from thera_client import Client, TheraError
from thera_server.errors import StartupError, StoreUnavailable
from thera_server.store import keys


class Pair:
    def __init__(self, loop, master, replica, stack):
        self.master, self.replica, self._loop = master, replica, loop
        self._front, self._link = (
            loop.run(stack.enter_async_context(Proxy(master.port))) for _ in range(2)
        )
        self.url = f"redis://{self._front.address}"
        replica.client.execute_command("REPLICAOF", *self._link.address.split(":"))
        self._catch_up()

    def _catch_up(self):
        def caught_up():
            pipeline = self.master.client.pipeline(transaction=False)
            return pipeline.set("x", 1).delete("x").wait(1, 100).execute()[-1]

        wait_until(caught_up)

    def hold(self):
        """From now on, writes are on the master alone."""
        self._catch_up()
        self._link.silence()

    def release(self):
        self._loop.loop.call_soon_threadsafe(self._link.cut)

    def fail_over(self, *sites):
        histories = [site.node.store.redis.history for site in sites]
        self.master.kill()
        self.replica.client.execute_command("REPLICAOF", "NO", "ONE")
        self._front.port = self.replica.port
        for site, old in zip(sites, histories, strict=True):
            wait_until(lambda: site.node.store.redis.history > old and not site.node.trouble)  # noqa: B023


@pytest.fixture
def pair(loop):
    stack, config = AsyncExitStack(), {"repl_diskless_sync_delay": 0, "appendfsync": "no"}
    with RedisProcess(**config) as master, RedisProcess(**config) as replica:
        yield Pair(loop, master, replica, stack)
        loop.run(stack.aclose())


def test_lost_token_does_not_act_for_the_next_player_of_its_name(pair, new_site):
    site = new_site(pair, replicas=0)
    bob = site.person()
    waiting = bob.create()
    pair.hold()
    old = site.person("ann")
    watch = old.WatchMatch(match_id=waiting)
    next(watch)
    pair.fail_over(site)
    site.person("ann").JoinMatch(match_id=waiting)
    with refused("UNAUTHENTICATED", "BAD_TOKEN"):
        old.Resign(match_id=waiting)
    with refused("UNAUTHENTICATED", "BAD_TOKEN"):
        next(watch)


@pytest.mark.parametrize("revoke", ["set_banned", "reissue_token"])
def test_revocation_holds_although_the_one_before_it_was_lost(pair, new_site, revoke):
    site = new_site(pair, replicas=0)
    ann, bob = site.person(), site.person()
    pair.hold()
    site.run(site.node.accounts.set_banned(ann.name, True))
    bob.GetPlayer()
    pair.fail_over(site)
    arguments = (bob.name, True) if revoke == "set_banned" else (bob.name,)
    site.run(getattr(site.node.accounts, revoke)(*arguments))
    banned = revoke == "set_banned"
    with refused(*("PERMISSION_DENIED", "BANNED") if banned else ("UNAUTHENTICATED", "BAD_TOKEN")):
        bob.GetPlayer()
    assert ann.GetPlayer().player.name == ann.name


def test_bot_that_sat_in_a_lost_challenge_is_free(pair, new_site):
    site = new_site(pair, replicas=0)
    ann, bot, cat = site.person(), site.person(), site.person()
    stream = bot.play(max_matches=1)
    pair.hold()
    lost = ann.create(seats=[ann, bot, cat])
    wait_until(lambda: ann.update(lost).version == 2)
    pair.fail_over(site)
    with refused("UNAVAILABLE", "STORE_UNAVAILABLE"):
        stream.update()
    assert ann.create(seats=[ann, bot]) == bot.play(max_matches=1).update().match_id


@pytest.mark.parametrize("regrown", [0, 1, 2])
async def test_watcher_is_told_that_the_match_went_back_and_goes_on(
    pair, new_site, caplog, regrown
):
    """While the watcher is away, the match may grow as long again, or longer, in another way."""
    site = new_site(pair, replicas=0)
    ann, bob = site.person(), site.person()
    match_id = start(ann, bob)
    pair.hold()
    async with Client(site.address, token=ann.token, remember=False) as client:
        followed = await FollowedMatch.open(client, MatchAccess(match_id))
        async with aclosing(followed.updates()) as updates:
            await followed.act(followed.view.parse("a1"))
            assert (await anext(updates)).version == 3
            pair.fail_over(site)
            for square in ["e5", "e4"][:regrown]:
                ann.act(match_id, square)
            with caplog.at_level(logging.WARNING):
                assert (await anext(updates)).version == 2 + regrown
            assert "The match went back" in caplog.text
            assert followed.update.view == ann.update(match_id).view
            assert followed.is_my_turn == (regrown < 2)
            await asyncio.to_thread(bob.Resign, match_id=match_id)
            assert [update.status async for update in updates] == [pb.MATCH_STATUS_FINISHED]


async def test_a_turn_is_offered_again_if_its_action_is_lost_unseen(pair, new_site):
    site = new_site(pair, replicas=0)
    ann, bob = site.person(), site.person()
    match_id = start(ann, bob)
    pair.hold()
    async with Client(site.address, token=ann.token, remember=False) as client:
        followed = await FollowedMatch.open(client, MatchAccess(match_id))
        await followed.act(followed.view.parse("a1"))
        assert not followed.is_my_turn
        pair.fail_over(site)
        with pytest.raises(TheraError, match="your turn again"):
            await followed.confirm_action()
        assert followed.is_my_turn
        await followed.act(followed.view.parse("b1"))
        assert ann.update(match_id).event.notation == "b1"


def test_nobody_is_told_of_a_write_before_the_replica_has_it(pair, new_site):
    site, other, careless = (new_site(pair, replicas=count) for count in (1, 1, 0))
    ann, bob = site.person(), other.person()
    match_id = start(ann, bob)
    watch = bob.WatchMatch(match_id=match_id, after_version=1)
    next(watch)
    pair.hold()
    assert ann.at(careless).act(match_id, "a1") == 3  # It is on the master, and is published.
    calls = [
        lambda: ann.Act(match_id=match_id, version=2, notation="a1"),
        lambda: ann.Act(match_id=match_id, version=3, notation="a2"),
        lambda: bob.update(match_id),
        lambda: site.stranger().register("cat"),
        lambda: bob.Resign(match_id=match_id),
    ]
    with ThreadPoolExecutor(len(calls)) as pool:
        for answer in [pool.submit(call) for call in calls]:
            with refused("UNAVAILABLE", "STORE_UNAVAILABLE"):
                answer.result()
    with pytest.raises(StoreUnavailable):
        site.run(site.node.accounts.set_banned(ann.name, True))
    assert other.node.cache.matches[match_id].version == 2
    assert "replicas" in site.node.trouble
    pair.release()
    assert next(watch).update.version == 3
    assert pair.replica.client.get(keys.log(match_id)) == pair.master.client.get(keys.log(match_id))


def test_batch_costs_one_wait(pair, new_site):
    site = new_site(pair, replicas=1)
    ann, bob = site.person(), site.person()
    ids = [start(ann, bob) for _ in range(30)]
    stream = ann.play()
    turns = [stream.update() for _ in ids]
    with pair.master.client.monitor() as monitor:
        stream.answer(*turns)
        commands = []
        while commands.count("APPEND") < len(ids) or commands[-1] != "WAIT":
            commands.append(monitor.next_command()["command"].split()[0])
    assert commands[commands.index("APPEND") :].count("WAIT") == 1


def test_replica_is_waited_for_by_default_and_its_absence_is_an_outage(pair, new_site):
    site = new_site(pair, allow_data_loss=False)
    ann = site.person()
    pair.replica.kill()
    with refused("UNAVAILABLE", "STORE_UNAVAILABLE"):
        ann.create()
    with pytest.raises(StartupError, match="replicas"):
        new_site(pair)
    for command_alone, status in [((), 1), (("--replicas", 0), 0)]:
        assert thera("admin", "players", "--redis", pair.url, *command_alone).returncode == status
    assert pair.master.client.hget(keys.META, "replicas") == b"1"
    new_site(pair, replicas=0)
    wait_until(lambda: not site.node.trouble)
    assert ann.create()


def test_first_replica_of_a_running_store_is_waited_for(own_redis, new_site):
    own_redis.client.config_set("repl-diskless-sync-delay", 0)
    site = new_site(own_redis)
    with RedisProcess() as replica:
        replica.client.execute_command("REPLICAOF", "127.0.0.1", own_redis.port)
        wait_until(lambda: own_redis.client.hget(keys.META, "replicas") == b"1")
        assert site.node.store.redis.replicas == 1


def test_at_maxmemory_matches_finish_and_reads_backups_and_retention_work(
    pair, new_site, caplog, tmp_path
):
    site = new_site(pair)
    ann, bob = site.person(), site.person()
    match_id = start(ann, bob, rated=True)
    pair.master.client.config_set("maxmemory", 1)
    wait_until(lambda: site.node.store.memory.full)
    with refused("RESOURCE_EXHAUSTED", "LIMIT_REACHED", "nearly full"):
        ann.create()
    with refused("UNAVAILABLE", "STORE_UNAVAILABLE", "store is full"):
        site.person()
    watch = bob.at(new_site(pair)).WatchMatch(match_id=match_id)
    end = finish(match_id, ann, bob).version
    assert [each.update.version for each in watch][-1] == end
    wait_until(lambda: len(ann.ListRatings(rules=rules()).ratings) == 2)
    assert "1 match" in thera("admin", "backup", tmp_path / "b", "--redis", pair.url).stderr
    assert not site.node.trouble
    new_site(pair, retention_days=1e-6)
    wait_until(lambda: not ann.ListMatches(player=ann.name).matches)
    assert ["are refused" in line for line in caplog.messages] == [True] * 3  # One from each node.
