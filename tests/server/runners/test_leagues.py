"""Leagues on real nodes with a scripted runner. Their shares and checkpoints are made small."""

import io
import json
import time

import pytest

from tests.rig import RedisProcess, wait_until
from tests.server.games.test_failing_in_tournaments import go_online
from tests.server.runners.scripted import Contest, in_seconds
from tests.server.runners.test_hand_in_tournaments import house_bot
from tests.server.sites import refused
from thera.v1 import tournament_pb2 as pb
from thera_cli.terminal import leagues, tournaments
from thera_contests.league import checkpoint, league
from thera_server.admin.backup import back_up
from thera_server.admin.restore import Backup, restore
from thera_server.classes.grades import read_grades
from thera_server.limits import Limits
from thera_server.node import Node

INVALID = "INVALID_ARGUMENT"


def new_league(site, **setup):
    hand_in = {"deadline": {"seconds": int(time.time()) + 3600}}
    terms = {"format": pb.TOURNAMENT_FORMAT_LEAGUE, "hand_in": hand_in, "final_matches": 4}
    return Contest(site, **terms | setup)


def play_until(contest, runner, condition):
    while not condition(contest.until(lambda now: condition(now) or contest.has_work())):
        runner.do(runner.take())
    return contest.now()


def is_resting(tournament):
    return tournament.league.phase == pb.LEAGUE_PHASE_RESTING


def results(tournament):
    return [(e.player, e.version, e.played, round(e.rating)) for e in tournament.standings]


@pytest.fixture(autouse=True)
def small_sizes(monkeypatch):
    monkeypatch.setattr(league, "LADDER_MATCHES", 8)
    monkeypatch.setattr(checkpoint, "KEPT_MATCHES", 4)
    monkeypatch.setattr(checkpoint, "_FEWEST_RESULTS", 8)


def test_a_league_rates_new_versions_rests_and_ends_in_a_final_and_grades(site, runner):
    contest = new_league(site)
    ann, bob = contest.accepted(runner, "crashed later"), contest.accepted(runner, "slow later")
    idle = site.person()
    contest.JoinTournament(players=[idle.name])
    contest.StartTournament()
    assert play_until(contest, runner, is_resting).league.ladder_decided_count == 8
    contest.accepted(runner, "good", ann)
    now = play_until(contest, runner, lambda now: is_resting(now) and now.decided_count == 16)
    first, second, third = now.standings
    assert (first.player, first.version, first.wins, first.placing) == (ann.name, 2, 8, True)
    assert first.rating_low < first.rating < first.rating_high
    assert (second.played, third.player, third.HasField("rating")) == (16, idle.name, False)
    assert "It rests until a new version comes." in " ".join(tournaments.as_lines(now, []))
    now.standings[2].baseline = True
    assert "baseline" in "".join(tournaments.as_lines(now, []))

    progress = contest.GetProgress(player=ann.name.upper())
    assert [(e.number, e.in_play, e.played) for e in progress.versions] == [
        (1, False, 8),
        (2, True, 8),
    ]
    assert (progress.comparison.earlier_version, progress.comparison.gain > 0) == (1, True)
    with refused("NOT_FOUND", "VERSION_NOT_FOUND", "No version 3"):
        contest.GetProgress(player=ann.name, version=3)

    contest.EditTournament(deadline={"seconds": int(time.time()) - 1})
    end = contest.play_out(runner)
    assert (end.winners, end.league.final_decided_count) == ([ann.name], 4)
    assert [each.played for each in end.standings] == [4, 4, 0]
    with refused("FAILED_PRECONDITION", "TOURNAMENT_STATUS", "final has begun"):
        contest.EditTournament(deadline={"seconds": int(time.time()) + 60})
    losses = contest.GetProgress(player=bob.name)
    assert [(e.key, len(e.pairings)) for e in losses.by_rival] == [(ann.name, len(losses.losses))]
    assert [each.description for each in losses.by_cause] == ["ran out of time"]
    assert losses.losses[0].match_id in "".join(leagues.progress_as_lines(losses))
    assert json.dumps(leagues.progress_to_json(losses)).count(losses.losses[0].match_id) == 3
    scores = site.run(read_grades(site.node, contest.id)).scores
    assert scores[ann.name].mean == pytest.approx(1 - scores[bob.name].mean)
    assert (scores[ann.name].mean > 0.8, idle.name in scores) == (True, False)

    for pairing in losses.losses[:4]:
        contest.SetResult(
            match=pairing.match_id, ranks=[2 - (p == bob.name) for p in pairing.players]
        )
    assert contest.now().winners == [bob.name]
    contest.RedoMatch(match=losses.losses[0].match_id)
    assert contest.play_out(runner).standings[0].wins == 3


def test_a_checkpoint_drops_old_matches_and_is_whole_for_watchers_nodes_and_backups(
    site, runner, host, tmp_path
):
    contest = new_league(site)
    ann, _ = contest.accepted(runner), contest.accepted(runner, "crashed later")
    other = host(runners=None)
    watched = other.stranger().WatchTournament(tournament_id=contest.id, pairings=True)
    next(watched)
    contest.StartTournament()
    runner.do(runner.take())
    oldest = wait_until(lambda: [each for each in contest.pairings() if each.points])[0].match_id
    assert ann.GetOutput(match_id=oldest).outputs
    play_until(contest, runner, is_resting)
    wait_until(lambda: [each.number for each in contest.pairings()] == [5, 6, 7, 8])
    with refused("NOT_FOUND", "MATCH_NOT_FOUND"):
        ann.GetMatch(match_id=oldest)
    assert not site.run(site.node.outputs.get(contest.id, oldest))
    assert ann.GetOutput(match_id=contest.pairings()[0].match_id).outputs

    contest.accepted(runner, "also good", ann)
    now = play_until(contest, runner, lambda now: is_resting(now) and now.decided_count == 16)
    decided = set()
    while not decided >= {8, 13, 14, 15, 16}:
        decided |= {each.number for each in next(watched).pairings if each.points}
    watched.cancel()
    assert results(other.stranger().GetTournament(tournament_id=contest.id).tournament) == results(
        now
    )

    async def copy_to(url):
        await back_up(site.node, output := io.BytesIO())
        async with Node(Limits(files=str(tmp_path / "copy")), url, serving=False) as node:
            await restore(node, Backup.check(io.BytesIO(output.getvalue()), "The file"))
            return await node.tournaments.get(contest.id)

    with RedisProcess() as empty:
        assert results(site.run(copy_to(empty.url))) == results(now)


def test_one_who_is_given_longer_plays_no_final_until_their_last_version_is_known(site, runner):
    contest = new_league(site, final_matches=2)
    ann, _ = contest.accepted(runner, "crashed later"), contest.accepted(runner, "slow later")

    def give_ann(seconds):
        contest.EditTournament(deadline_for=ann.name, deadline=in_seconds(seconds))

    give_ann(3600)
    contest.EditTournament(deadline=in_seconds(-1))
    contest.StartTournament()
    assert contest.now().trouble.startswith(f"The final waits for {ann.name}: they may hand in")
    give_ann(-1)
    assert contest.play_out(runner).league.final_decided_count == 2
    give_ann(3600)
    contest.accepted(runner, "good", ann)
    now = contest.until(lambda now: now.trouble.startswith(f"The matches of {ann.name} wait"))
    for version in ("better", "best"):
        contest.accepted(runner, version, ann)
    assert (contest.now().decided_count, contest.has_work()) == (now.decided_count, 0)
    give_ann(-1)
    first = contest.play_out(runner).standings[0]
    assert (first.player, first.version, first.wins) == (ann.name, 4, 2)


def test_a_final_names_the_baseline_that_it_waits_for_and_ends_once_that_is_withdrawn(site, runner):
    baseline = house_bot(site)
    stream = go_online(baseline)
    contest = new_league(site, entrants=[baseline.name], final_matches=2)
    contest.accepted(runner, "crashed later")
    contest.StartTournament()
    play_until(contest, runner, lambda now: now.decided_count == 8)
    stream.call.cancel()
    wait_until(lambda: not baseline.ListOnlinePlayers().players)
    contest.EditTournament(deadline=in_seconds(-1))
    now = contest.until(lambda now: now.trouble)
    assert now.trouble.startswith("The final needs random, which cannot play now")
    assert not now.HasField("end_time")
    contest.LeaveTournament(player=baseline.name)
    assert not contest.until().trouble


def test_partners_change_in_a_league_of_teams(site, runner):
    contest = new_league(
        site, rules={"game": "santorini", "seat_count": 4, "santorini": {"teams": True}}
    )
    *_, weak = [contest.accepted(runner, each) for each in ("a", "b", "c", "crashed later")]
    contest.EditTournament(deadline={"seconds": int(time.time()) - 1})
    contest.StartTournament()
    standings = contest.play_out(runner).standings
    assert [(each.rank, each.wins) for each in standings] == [(1, 4), (1, 4), (1, 4), (4, 0)]
    losses = contest.GetProgress(player=weak.name)
    assert [(each.played, len(each.pairings)) for each in losses.by_rival] == [(4, 4)] * 3


def test_terms_that_do_not_suit_a_league_are_refused(site):
    for setup, words in [
        ({"hand_in": {}}, "needs a deadline"),
        ({"rated": True}, "ratings of its own"),
        ({"matches_per_pair": 1}, "plays 2 matches at each table"),
        ({"final_matches": 1001}, "1 to 1000"),
        ({"format": pb.TOURNAMENT_FORMAT_SWISS}, "Only a league"),
    ]:
        with refused(INVALID, "BAD_REQUEST", words):
            new_league(site, **setup)
    assert new_league(site).now().setup.random_openings
    with refused(INVALID, "BAD_REQUEST", "no league"):
        (contest := Contest(site)).GetProgress(player=contest.organiser.name)
