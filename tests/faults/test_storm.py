import shutil
from pathlib import Path

import pytest

import thera_server
from tests.faults import added_games
from tests.faults.faulty_games import FAILING, Cards, Raising
from tests.faults.storm import Storm
from thera.v1.match_pb2 import MATCH_STATUS_FINISHED, Match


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


def broken_server(folder, edit):
    """The environment of a server with one edit: a file's name, its old text and its new."""
    copy = shutil.copytree(Path(thera_server.__file__).parent, folder / "path" / "thera_server")
    name, old, new = edit
    text = (copy / name).read_text()
    assert text.count(old) == 1
    (copy / name).write_text(text.replace(old, new))
    return {"PYTHONPATH": str(copy.parent)}


@pytest.mark.slow
async def test_checker_fails_when_the_version_check_is_taken_out(tmp_path):
    check = "redis.pcall('GETRANGE'"
    edit = ("store/lua/commit.lua", f"if {check}", f"if length == 0 and {check}")
    storm = Storm(tmp_path, seed=1, env=broken_server(tmp_path, edit))
    report = await storm.run(matches=8, faults=0, at_once=8, patience=8)
    assert any(finding.startswith("doubled") for finding in report.findings), report.findings


@pytest.mark.slow
async def test_checker_fails_when_backups_leave_a_match_out(tmp_path):
    edit = ("admin/backup.py", "everything.difference(*under_way))", "everything)[1:]")
    storm = Storm(tmp_path, seed=1, env=broken_server(tmp_path, edit), added=True)
    report = await storm.run(matches=1, faults=0, at_once=1)
    assert any(each.startswith("changed: after restore 2") for each in report.findings)


def test_checker_fails_on_a_wrong_end_action_or_score_of_an_added_game():
    script = ["c1", "c2", "c3", "c4", "c5", "c8"]

    def findings(game, actions=script, scores=(9, 14)):
        match = Match(status=MATCH_STATUS_FINISHED, outcome={"scores": scores})
        record = {"actions": actions, "outcome": {"scores": list(scores)}}
        return list(added_games.check(game, script, match, record))

    assert findings(Cards) == []
    assert findings(Raising) == ["ended as finished"]
    assert "has the actions" in findings(Cards, actions=script[::-1])[0]
    assert "has the scores" in findings(Cards, scores=(14, 9))[0]
