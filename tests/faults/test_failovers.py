"""Real failovers: of the recipe in docs/hosting.md, and of a Cluster."""

import asyncio

import pytest

from tests.faults.failovers import LOSSES, FailoverStorm
from tests.rig.replicated import SentinelStore, groups
from tests.server.hosting.playing import player, start_match
from thera_client import is_over

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


async def test_recipe_survives_the_loss_of_a_machine_and_credits_the_clocks(start_server, tmp_path):
    with SentinelStore(tmp_path) as store:
        server = start_server(*store.flags)
        async with player(server.address, "ann") as ann, player(server.address, "bob") as bob:
            match_id = await start_match(ann, bob, clock="2s/turn")
            await ann.act(match_id, 2, "a1")
            ((master, replicas),) = groups(store.nodes).items()
            for lost in (master, store.sentinels[0]):
                lost.pause()
            # No replica is promoted within the 2 s that are on the clock.
            assert not is_over(update := await bob.get_match(match_id))
            assert update.version == 3
            assert await (ann, bob)[update.to_move].act(match_id, 3, "e5") == 4
            assert len(await asyncio.to_thread(groups, replicas)) == 1


@pytest.mark.parametrize(("store", "lossy"), [("sentinel", False), ("cluster", True)])
async def test_replica_that_lags_loses_writes_only_if_the_host_chooses(tmp_path, store, lossy):
    storm = FailoverStorm(tmp_path, 1, store, lossy=lossy)
    storm.faults = [storm.kill_master_with_replica_behind]
    report = await storm.run(matches=8, faults=1, at_once=8)
    kinds = {finding.partition(":")[0] for finding in report.findings}
    assert len(storm.recoveries) == 1
    assert kinds <= set(LOSSES if lossy else ()), report.findings
