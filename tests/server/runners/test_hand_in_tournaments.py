"""Tournaments of handed-in bots, on a real node with a scripted runner."""

import json
import os

import pytest
from bluff import Bluff

from tests.rig import RedisCluster, wait_until
from tests.rig.games import hosted
from tests.server.games.test_failing_in_tournaments import go_online
from tests.server.runners.scripted import Contest, ScriptedRunner, duel, in_seconds
from tests.server.sites import Person, refused, start
from thera.v1 import match_pb2
from thera.v1 import submission_pb2 as versions
from thera.v1 import tournament_pb2 as pb
from thera_server.errors import Refused
from thera_server.settings import Settings
from thera_server.tournaments.permissions import check_organiser

TOO_LATE = "FAILED_PRECONDITION", "TOURNAMENT_STATUS", "Handing in ended"
NOT_ALLOWED = "PERMISSION_DENIED", "NOT_ORGANISER"
slow = pytest.mark.slow


def records(contest):
    return list(map(json.loads, contest.ExportTournament().records))


def house_bot(site):
    return Person(site.channel, "random", site.run(site.node.accounts.house_token("random")))


@pytest.mark.parametrize(
    "form", ["SWISS", *(pytest.param(each, marks=slow) for each in ("ROUND_ROBIN", "KNOCKOUT"))]
)
def test_with_every_author_offline_each_loss_has_its_true_cause(site, runner, form):
    idle = site.person()
    contest = Contest(site, [idle.name], format=f"TOURNAMENT_FORMAT_{form}", matches_per_pair=1)
    good = contest.accepted(runner, "good")
    broken = {cause: contest.accepted(runner, f"{cause} later") for cause in ("crashed", "slow")}
    assert contest.standing(good).readiness == pb.READINESS_HANDED_IN
    assert contest.standing(idle).readiness == pb.READINESS_NO_VERSION
    contest.StartTournament()
    assert contest.play_out(runner).winners == [good.name]

    assert set(contest.standing(idle).causes) == {"no_version"}
    causes = {person.name: cause for cause, person in broken.items()} | {idle.name: "no_version"}
    for record in records(contest):
        ((seat, cause),) = record["forfeits"].items()
        assert cause == causes[record["players"][int(seat)]]
        for name, played in zip(record["players"], record["versions"], strict=True):
            handed_in = (
                None if record.get("walkover") else contest.GetVersion(player=name, number=1)
            )
            assert played == (handed_in and {"number": 1, "digest": handed_in.version.digest})


@slow
def test_three_seats_are_played_on_a_cluster_by_a_runner_at_another_node(host):
    with RedisCluster(appendfsync="no") as cluster:
        site, other = host(cluster, buckets=8), host(cluster)
        contest, runner = Contest(site, seats=3), ScriptedRunner(other)
        good, *_ = [contest.accepted(runner, each) for each in ("good", *["slow later"] * 2)]
        contest.StartTournament()
        assert contest.play_out(runner).winners == [good.name]
        assert [len(record["versions"]) for record in records(contest)] == [3, 3, 3]


@slow
def test_an_added_game_with_secrets_is_played_against_a_house_bot(host):
    with hosted(Bluff):
        site = host()
        runner, baseline = ScriptedRunner(site), house_bot(site)
        go_online(baseline)
        contest = Contest(site, [baseline.name], game="bluff")
        ann = contest.accepted(runner, "good")
        contest.StartTournament()
        lease = runner.take()
        (seat,) = lease.match.bots
        turn = runner.turn(lease)
        assert turn.seat == seat
        assert turn.view != ann.update(turn.match_id).view
        runner.do(lease)
        contest.play_out(runner)
    assert [each["forfeits"] for each in records(contest)] == [{}, {}]
    for record in records(contest):
        assert [not each for each in record["versions"]] == [
            name == baseline.name for name in record["players"]
        ]


def test_a_house_bot_loses_on_time_but_a_handed_in_one_is_timed_only_by_its_runner(site, runner):
    silent, ann = house_bot(site).play(), site.person()
    clock = {"per_turn_ms": 100}
    contest = Contest(site, [ann.name, "random"], matches_per_pair=1, time_control=clock)
    contest.accepted(runner, person=ann)
    contest.StartTournament()
    lease = runner.take()
    assert list(lease.match.bots) == [0]
    turn = runner.turn(lease)
    # A match with a longer clock that begins later shows that the time has passed.
    bob = site.person()
    bob.last(start(bob, site.person(), time_control={"per_turn_ms": 300}))
    while turn.HasField("legal"):
        turn = runner.turn(lease, turn.version, action_id=turn.legal.ids[0])
    causes = {seat.player: seat.cause for seat in turn.match.seats}
    assert causes == {ann.name: "", "random": "slow"}
    silent.call.cancel()


def test_an_author_who_is_online_is_only_a_spectator(site, runner):
    contest = Contest(site, game="akrotiri", matches_per_pair=1)
    ann, bob = contest.accepted(runner), contest.accepted(runner)
    playing, lobby = ann.play(), ann.WatchLobby(updates=True)
    next(lobby)
    contest.StartTournament()
    lease = runner.take()
    turn, match = runner.turn(lease), {"match_id": lease.match.match_id}
    seen = site.stranger().update(**match)
    for author in (ann, bob):
        assert author.update(**match).view == author.history(**match)[-1].view == seen.view
        assert seen.view != turn.view
        for name, fields in {
            "Act": {"version": turn.version, "action_id": turn.legal.ids[0]},
            "Resign": {},
            "DeclineMatch": {},
            "GetHint": {},
        }.items():
            with refused("PERMISSION_DENIED", "NOT_SEATED", "you can only watch"):
                getattr(author, name)(**match, **fields)
        with refused("FAILED_PRECONDITION", "MATCH_NOT_OVER"):
            author.ExportMatch(**match)
        author.LeaveMatch(**match)
    bob.LeaveTournament(tournament_id=contest.id)
    runner.do(lease)
    assert contest.until().decided_count == len(contest.ListPairings(forfeited=True).pairings) == 1
    assert contest.pairings()[0].match_id == turn.match_id

    own = site.person().create(seats=[ann, bob])
    bob.JoinMatch(match_id=own)
    assert playing.update().match_id == next(lobby).update.match_id == own


def test_a_failed_version_says_why_and_leaves_the_previous_one_in_play(site, runner):
    contest = Contest(site)
    ann = contest.accepted(runner)
    contest.hand_in(ann, "unbuildable")
    runner.do(runner.take())
    contest.accepted(runner, "crashed", ann)
    first, unbuilt, crashed = (contest.version(ann, number) for number in (1, 2, 3))
    assert (first.status, first.in_play) == (versions.VERSION_STATUS_ACCEPTED, True)
    assert unbuilt.status == crashed.status == versions.VERSION_STATUS_REFUSED
    assert (unbuilt.verdict, unbuilt.build_log) == ("Its build failed.", "error: no such thing")
    assert crashed.verdict == "It crashed at action 1 of its trial. It did as it was told."
    assert (crashed.build_log, crashed.trial_output) == ("compiled", "hello\n")


def test_a_trial_is_private_and_counts_nowhere(site, runner):
    baseline, contest = house_bot(site), Contest(site, rated=True)
    ann = contest.accepted(runner)
    trial = contest.version(ann).trial_match_id
    assert ann.update(trial).match == contest.organiser.update(trial).match
    with refused("PERMISSION_DENIED", "INVITATION_NEEDED"):
        site.person().update(trial)
    wait_until(lambda: [m for m in ann.ListMatches(player=ann.name).matches if m.end_time.seconds])
    assert not site.stranger().ListMatches().matches
    assert not site.stranger().ListMatches(player=ann.name).matches
    assert not baseline.ListMatches(player=baseline.name).matches
    assert not ann.ListRatings(rules={"game": "santorini"}).ratings
    assert not contest.pairings()


def test_a_stuck_build_gives_way_to_a_newer_version(site, runner):
    contest, ann = Contest(site), site.person()
    contest.hand_in(ann)
    stuck = runner.take()
    contest.hand_in(ann, "unbuildable")
    assert runner.renew(stuck) == [stuck.id]
    runner.do(runner.take())
    again = runner.take()
    assert again.build == stuck.build
    contest.accepted(runner, person=ann)
    runner.FinishWork(lease_id=again.id, build_fault="It took too long.")
    assert contest.version(ann, 1).status == versions.VERSION_STATUS_SUPERSEDED
    assert contest.standing(ann).version == 3
    assert not contest.has_work()


def test_a_trial_that_gives_way_to_a_newer_version_ends_at_once(site, runner):
    contest, ann = Contest(site), site.person()
    contest.hand_in(ann)
    runner.do(runner.take())
    trial = runner.take().match.match_id
    contest.hand_in(ann)
    assert ann.update(trial).match.abort_reason == match_pb2.ABORT_REASON_CANCELLED


def test_builds_count_against_an_authors_room_on_the_server(host):
    site = host(max_stored_mb=1)
    contest, ann, runner = Contest(site), site.person(), ScriptedRunner(site)
    contest.hand_in(ann)
    contest.hand_in(ann, "large")
    lease = runner.take()
    pieces = [runner.StorePiece(lease_id=lease.id, data=os.urandom(1 << 17)) for _ in range(8)]
    runner.FinishWork(
        lease_id=lease.id, built=[{"path": "x", "pieces": [p.digest for p in pieces]}]
    )
    trial = runner.take()
    runner.turn(trial, runner.turn(trial).version, cause="crashed")
    runner.FinishWork(lease_id=trial.id)
    contest.accepted(runner)
    assert "may take 1 MiB" in contest.version(ann, 1).verdict
    with refused("RESOURCE_EXHAUSTED", "LIMIT_REACHED", "max_stored_mb"):
        contest.hand_in(ann, "more")


def test_a_pairing_names_its_match_only_once_a_runner_has_taken_it(site, runner):
    contest, *_ = duel(site, runner)
    wait_until(contest.has_work)
    watching = contest.WatchTournament(pairings=True)
    first = next(watching)
    for (queued,) in first.pairings, first.tournament.under_way, contest.pairings():
        assert (queued.status, queued.match_id) == (pb.PAIRING_STATUS_CALLED, "")
    match_id = runner.take().match.match_id
    news = next(each for each in watching if each.pairings)
    for (taken,) in news.pairings, news.tournament.under_way, contest.pairings():
        assert taken.match_id == match_id
    watching.cancel()


def test_the_start_waits_for_the_verdicts_on_versions_that_were_in_time(site):
    contest, ann, bob = Contest(site, matches_per_pair=1), site.person(), site.person()
    contest.hand_in(ann)
    assert "none is online" in contest.hand_in(bob).verdict
    contest.EditTournament(start_time=in_seconds(0))
    with refused(*TOO_LATE):
        contest.hand_in(ann)
    assert "No runner is online" in contest.now().trouble
    runner = ScriptedRunner(site)
    for _ in range(3):
        runner.do(runner.take())
    last = runner.take()
    assert contest.now().trouble == "It waits for 1 verdict."
    assert contest.now().status == pb.TOURNAMENT_STATUS_OPEN
    runner.do(last)
    contest.play_out(runner)
    assert [list(each.versions) for each in contest.pairings()] == [[1, 1]]


def test_an_entrant_who_is_given_longer_is_waited_for_and_the_others_play_on(site, runner):
    late = site.person()
    contest = Contest(site, [late.name], matches_per_pair=1)
    ann, _ = contest.accepted(runner), contest.accepted(runner)
    contest.EditTournament(deadline=in_seconds(3600), deadline_for=late.name.upper())
    contest.StartTournament()
    runner.do(runner.take())
    now = contest.until(lambda now: now.decided_count == 1)
    assert f"The matches of {late.name} wait" in now.trouble
    assert now.rulings[0].description.startswith(f"changed the deadline of {late.name} to ")
    assert not now.setup.hand_in.HasField("deadline")
    assert contest.standing(late).HasField("deadline")
    with refused(*TOO_LATE):
        contest.hand_in(ann)
    contest.accepted(runner, person=late)
    contest.accepted(runner, "resigned again", late)
    contest.EditTournament(deadline=in_seconds(0), deadline_for=late.name)
    contest.play_out(runner)
    played = contest.ListPairings(player=late.name).pairings
    assert [sorted(each.versions) for each in played] == [[1, 2], [1, 2]]


@slow
def test_one_who_has_forfeited_can_be_given_longer_and_a_redo_after_the_end(site, runner):
    late = site.person()
    contest = Contest(site, [late.name], matches_per_pair=1)
    contest.accepted(runner)
    contest.StartTournament()
    assert contest.until().decided_count == contest.standing(late).forfeits == 1
    contest.EditTournament(deadline=in_seconds(3600), deadline_for=late.name)
    contest.accepted(runner, "good", late)
    contest.EditTournament(deadline=in_seconds(0), deadline_for=late.name)
    assert contest.RedoForfeits(player=late.name).count == 1
    assert contest.play_out(runner).winners == [late.name]


@slow
def test_a_pause_and_a_ruling_take_their_matches_from_the_runners(site, runner):
    contest, ann, _ = duel(site, runner, matches_per_pair=2)
    wait_until(lambda: contest.has_work() == 2)
    lease = runner.take()
    contest.PauseTournament()
    contest.until(lambda now: len(now.under_way) == 1)
    assert not contest.has_work()
    contest.SetResult(match=lease.match.match_id, ranks=[1, 1])
    assert runner.renew(lease) == [lease.id]
    assert ann.update(lease.match.match_id).status == match_pb2.MATCH_STATUS_ABORTED
    contest.ResumeTournament()
    contest.play_out(runner)
    assert sorted(each.reason for each in contest.pairings()) == ["resign", "ruling"]


def test_a_team_has_one_entry_to_which_each_member_hands_in(site, runner):
    contest, ann, bob = Contest(site), site.person(), site.person()
    site.run(site.node.accounts.set_teams({ann.name: "team:1", bob.name: "team:1"}))
    contest.accepted(runner, person=ann)
    contest.accepted(runner, person=bob)
    assert [(each.player, each.version) for each in contest.now().standings] == [(ann.name, 2)]
    trial = contest.version(bob, 2).trial_match_id
    assert bob.history(trial) == ann.history(trial)
    assert bob.ExportMatch(match_id=trial) == ann.ExportMatch(match_id=trial)


def test_a_later_tournament_takes_the_versions_that_an_earlier_one_had_in_play(site, runner):
    earlier = Contest(site)
    ann, bob = earlier.accepted(runner, "good"), earlier.accepted(runner)
    earlier.accepted(runner, person=ann)
    ann.ChooseVersion(tournament_id=earlier.id, number=1)
    setup = {"hand_in": {"versions_from": earlier.id}, "start_time": in_seconds(0)}
    with refused(*NOT_ALLOWED):
        Contest(site, **setup)
    with refused("INVALID_ARGUMENT", "BAD_REQUEST", "play santorini"):
        Contest(site, game="akrotiri", organiser=earlier.organiser, **setup)
    later = Contest(site, organiser=earlier.organiser, matches_per_pair=1, **setup)
    assert later.play_out(runner).winners == [ann.name]
    assert later.version(bob).digest == earlier.version(bob).digest


def test_hand_ins_are_off_until_the_host_asks_for_them(host):
    with refused(*NOT_ALLOWED, "--runners"):
        Contest(host(runners=None))


@pytest.mark.parametrize(
    "exposure",
    [
        {"insecure": True},
        {"tls_cert": "cert.pem", "tls_key": "key.pem"},
        {"trusted_proxies": "127.0.0.1"},
        {"allowed_origins": "*"},
    ],
)
def test_where_others_can_reach_the_server_only_its_organisers_take_hand_ins(exposure):
    check_organiser(Settings(runners=0), "ann", hand_in=True)
    check_organiser(Settings(runners=0, **exposure), "ann", hand_in=False)
    check_organiser(Settings(runners=0, organisers="Ann", **exposure), "ann", hand_in=True)
    for organisers in ("", "bob"):
        with pytest.raises(Refused, match="organisers"):
            check_organiser(
                Settings(runners=0, organisers=organisers, **exposure), "ann", hand_in=True
            )
