"""Tournaments of handed-in bots, on a real node with a scripted runner."""

import json

import pytest

from tests.server.runners.scripted import Contest
from thera.v1 import tournament_pb2 as pb


@pytest.mark.parametrize("form", ["ROUND_ROBIN", "SWISS", "KNOCKOUT"])
def test_a_tournament_is_played_with_every_author_offline(site, runner, form):
    idle = site.person()
    contest = Contest(site, [idle.name], format=f"TOURNAMENT_FORMAT_{form}", matches_per_pair=1)
    good = contest.accepted(runner)
    broken = {cause: contest.accepted(runner, f"{cause} later") for cause in ("crashed", "slow")}
    assert contest.standing(good).readiness == pb.READINESS_HANDED_IN
    assert contest.standing(idle).readiness == pb.READINESS_NO_VERSION
    contest.StartTournament()
    assert contest.play_out(runner).winners == [good.name]

    assert set(contest.standing(idle).causes) == {"no_version"}
    for cause, person in broken.items():
        assert set(contest.standing(person).causes) <= {cause}
    for record in map(json.loads, contest.ExportTournament().records):
        numbers = [each and each["number"] for each in record["versions"]]
        assert numbers == ([None, None] if record.get("walkover") else [1, 1])
