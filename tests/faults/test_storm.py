import shutil
from pathlib import Path

import pytest

import thera_server
from tests.faults.faulty_games import FAILING
from tests.faults.storm import Storm


@pytest.mark.timeout(600)
@pytest.mark.parametrize("cluster", [False, pytest.param(True, marks=pytest.mark.slow)])
async def test_nothing_is_lost_doubled_changed_or_stuck_whatever_fails(tmp_path, cluster):
    storm = Storm(tmp_path, seed=1, cluster=cluster, added=True)
    report = await storm.run(matches=12, faults=len(storm.faults), at_once=8)
    assert report.findings == []
    assert report.actions > 300
    assert report.tournament_matches >= 10
    assert len(report.faults) == len(storm.faults)
    for game in FAILING:
        assert report.added_ends[game.name, "game_failed"] > 0
        assert report.added_ends[game.name, "finished"] > 0


def broken_server(folder, *edits):
    """The environment of a server in which each edit, a (file, old text, new text), is made."""
    copy = shutil.copytree(Path(thera_server.__file__).parent, folder / "path" / "thera_server")
    for name, old, new in edits:
        text = (copy / name).read_text()
        assert text.count(old) == 1
        (copy / name).write_text(text.replace(old, new))
    return {"PYTHONPATH": str(copy.parent)}


async def test_checker_fails_when_the_version_check_is_taken_out(tmp_path):
    check = "redis.pcall('GETRANGE'"
    edit = ("store/lua/commit.lua", f"if {check}", f"if length == 0 and {check}")
    storm = Storm(tmp_path, seed=1, env=broken_server(tmp_path, edit))
    report = await storm.run(matches=8, faults=0, at_once=8, patience=8)
    assert any(finding.startswith("doubled") for finding in report.findings), report.findings


@pytest.mark.slow
async def test_checker_fails_when_memory_has_no_limit_and_backups_leave_matches_out(tmp_path):
    env = broken_server(
        tmp_path,
        ("games/process.py", "game_memory_mb << 20", "game_memory_mb << 30"),
        ("admin/backup.py", "everything.difference(*under_way))", "everything)[1:]"),
    )
    storm = Storm(tmp_path, seed=1, env=env, added=True)
    findings = "\n".join((await storm.run(matches=1, faults=0, at_once=1)).findings)
    assert "of leaking ended as finished" in findings
    assert "changed: after restore 2, the record" in findings
