import shutil
from pathlib import Path

import pytest

import thera_server
from tests.faults.storm import Storm


@pytest.mark.timeout(600)
@pytest.mark.parametrize("cluster", [False, pytest.param(True, marks=pytest.mark.slow)])
async def test_nothing_is_lost_doubled_or_stuck_whatever_fails(tmp_path, cluster):
    storm = Storm(tmp_path, seed=1, cluster=cluster)
    report = await storm.run(matches=12, faults=len(storm.faults), at_once=8)
    assert report.findings == []
    assert report.actions > 300
    assert report.tournament_matches >= 10
    assert len(report.faults) == len(storm.faults)


async def test_checker_fails_when_the_version_check_is_taken_out(tmp_path):
    copy = shutil.copytree(Path(thera_server.__file__).parent, tmp_path / "path" / "thera_server")
    script = copy / "store" / "lua" / "commit.lua"
    check = "if redis.pcall('GETRANGE'"
    assert script.read_text().count(check) == 1
    script.write_text(
        script.read_text().replace(check, "if length == 0 and redis.pcall('GETRANGE'")
    )
    storm = Storm(tmp_path, seed=1, env={"PYTHONPATH": str(copy.parent)})
    report = await storm.run(matches=8, faults=0, at_once=8, patience=8)
    assert any(finding.startswith("doubled") for finding in report.findings), report.findings
