import pytest

from tests.faults.hand_ins import HandInStorm, kill_runner_as_a_bot_hangs, kill_server
from tests.rig import require_tool


@pytest.mark.slow
async def test_handed_in_bots_finish_a_swiss_through_kills_with_each_loss_explained(tmp_path):
    require_tool("bwrap")
    storm = HandInStorm(tmp_path, bots=6, broken=4, rounds=2, runners=1)
    faults = [kill_runner_as_a_bot_hangs, kill_server]
    report = await storm.run(in_trials=[], in_matches=faults, patience=400)
    assert report.findings == []
    assert report.causes.keys() == {"crashed", "illegal", "slow", "no_version"}
    assert report.played_again > 0
