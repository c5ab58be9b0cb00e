import pytest

from tests.faults.league import LeagueRun


@pytest.mark.slow
async def test_a_league_of_real_bots_runs_through_a_restart_to_its_grades(tmp_path):
    report = await LeagueRun(tmp_path, students=3, ladder_matches=4, final_matches=2).run(400)
    assert report.findings == []
    standings, progress, _ = report.shown
    assert "on the ladder." in standings
    assert "VERSION  RATING" in progress
