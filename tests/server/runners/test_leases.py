"""The queue of work and its leases, when runners, nodes and the store fail."""

import asyncio
import io
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.rig import RedisProcess, wait_until
from tests.server.runners.scripted import Contest, ScriptedRunner, duel, in_seconds
from tests.server.sites import Person, refused
from thera.v1 import match_pb2
from thera.v1 import submission_pb2 as versions
from thera.v1 import tournament_pb2 as pb
from thera_cli.terminal import tournaments
from thera_server.admin import restore
from thera_server.admin.backup import back_up
from thera_server.errors import StoreUnavailable
from thera_server.store import keys
from thera_server.submissions.runners import dispatcher, leases

LOST = "FAILED_PRECONDITION", "LEASE_LOST"
slow = pytest.mark.slow


def fall_silent(store, lease):
    """As if its time had passed."""
    store.client.zadd(keys.WORK.leases, {lease.id: 0}, xx=True)
    wait_until(lambda: store.client.zscore(keys.WORK.leases, lease.id) is None)


def test_a_lost_runners_match_is_played_anew_and_its_late_calls_are_dropped(host):
    site, impatient = host(), host(lease_seconds=0.2)
    runner, doomed = ScriptedRunner(site), ScriptedRunner(impatient)
    contest, ann, _ = duel(site, runner)
    lease = doomed.take()
    assert lease.renew_within_ms == 200
    assert ann.last(lease.match.match_id).match.abort_reason == match_pb2.ABORT_REASON_RUNNER_LOST
    assert doomed.renew(lease) == [lease.id]
    with refused(*LOST):
        doomed.turn(lease, 1, cause="slow")
    with refused(*LOST):
        doomed.source(lease, lease.match.bots[0])
    doomed.FinishWork(lease_id=lease.id, outputs=[{"seat": 0, "start_up": "late"}])
    assert not contest.organiser.GetOutput(match_id=lease.match.match_id).outputs
    contest.play_out(runner)
    (pairing,) = contest.pairings()
    assert pairing.match_id != lease.match.match_id
    assert [each.cause for each in pairing.forfeits] == ["resigned"]


@pytest.mark.parametrize("ending", ["trouble", "silence"])
def test_a_match_that_a_bot_has_lost_is_never_played_again(site, runner, store, ending):
    contest, *_ = duel(site, runner)
    lease = runner.take()
    runner.turn(lease, runner.turn(lease).version, action_id=-7)
    if ending == "trouble":
        runner.FinishWork(lease_id=lease.id, trouble="The bot has filled my disk.")
    else:
        fall_silent(store, lease)
    contest.until()
    (pairing,) = contest.pairings()
    assert pairing.match_id == lease.match.match_id
    assert [(each.seat, each.cause) for each in pairing.forfeits] == [(0, "illegal")]


def test_repeated_calls_count_once(site, runner):
    contest, ann = Contest(site), site.person()
    contest.hand_in(ann)
    contest.hand_in(site.person())
    build = runner.take("once")
    assert runner.take("once") == build
    runner.do(build)
    runner.FinishWork(lease_id=build.id, build_fault="A second thought.")
    trial = runner.take()
    turn = runner.turn(trial)
    answer = {"version": turn.version, "action_id": turn.legal.ids[0]}
    assert runner.turn(trial, **answer) == runner.turn(trial, **answer) != turn
    runner.do(trial)
    runner.FinishWork(lease_id=trial.id, trouble="A second thought.")
    assert contest.version(ann).status == versions.VERSION_STATUS_ACCEPTED
    assert contest.has_work() == 1


def test_a_build_counts_only_once_all_its_files_are_stored(site, runner):
    contest, ann = Contest(site), site.person()
    contest.hand_in(ann)
    first = runner.take()
    runner.FinishWork(lease_id=first.id, built=[{"path": "bot.py", "pieces": ["0" * 64]}])
    assert runner.take().build == first.build
    assert contest.version(ann).status == versions.VERSION_STATUS_PENDING


def test_a_lease_opens_only_its_own_files_and_only_to_a_runners_token(site, runner):
    contest, ann = Contest(site), site.person()
    contest.hand_in(ann, "ann's")
    contest.hand_in(site.person(), "bob's")
    first, second = runner.take(), runner.take()
    with refused("NOT_FOUND", "VERSION_NOT_FOUND"):
        runner.source(first, second.build)
    runner.do(first)
    with refused("INVALID_ARGUMENT", "BAD_REQUEST", "Only the lease of a build"):
        runner.StorePiece(lease_id=runner.take().id, data=b"a memory")
    for caller in (ann, site.stranger()):
        with refused("UNAUTHENTICATED", "BAD_TOKEN", "runner's token"):
            caller.FetchPiece(lease_id=second.id, digest=second.build.files[0].pieces[0])
    with refused("UNAUTHENTICATED", "BAD_TOKEN"):
        runner.GetPlayer()


def test_a_nodes_own_token_works_only_there_and_revoked_ones_nowhere(host):
    site, other = host(), host()
    own, renewal = site.node.runner_tokens.own, {"runner": "r", "slots": 1}
    Person(site.channel, token=own).RenewLeases(**renewal)
    revoked = ScriptedRunner(other)
    site.run(site.node.runner_tokens.revoke_all())
    for caller in (Person(other.channel, token=own), revoked):
        with refused("UNAUTHENTICATED", "BAD_TOKEN"):
            caller.RenewLeases(**renewal)


def test_a_version_at_which_every_runner_fails_is_given_up_but_stops_do_not_count(site, runner):
    contest, ann = Contest(site), site.person()
    contest.hand_in(ann)
    for _ in range(5):
        runner.FinishWork(lease_id=runner.take().id, stopping=True)
    for _ in range(5):
        assert contest.version(ann).status == versions.VERSION_STATUS_PENDING
        fresh = ScriptedRunner(site)
        fresh.FinishWork(lease_id=fresh.take().id, trouble="no space\nleft")
    assert contest.version(ann).verdict.endswith("hand it in again. no space left.")
    assert not contest.has_work()


def test_a_pairing_says_that_it_waits_for_a_runner_until_one_takes_it(site, runner):
    contest, *_ = duel(site, runner)

    def stage():
        return [tournaments.pairing_row(each)[-1] for each in contest.pairings()]

    wait_until(contest.has_work)
    assert stage() == ["waits for a runner"]
    lease = runner.take()
    wait_until(lambda: stage() == ["under way"])
    runner.do(lease)


def test_a_match_that_kills_every_runner_waits_for_a_redo_and_costs_no_points(site, runner, store):
    contest, *_ = duel(site, runner)
    runner.FinishWork(lease_id=runner.take().id, stopping=True)
    for _ in range(5):
        fall_silent(store, runner.take())
    now = contest.until(lambda now: now.trouble)
    assert now.trouble.startswith("Runners have failed again and again in 1 match")
    assert "game" not in now.trouble
    (pairing,) = contest.pairings()
    assert (pairing.status, pairing.reason) == (pb.PAIRING_STATUS_GAME_FAILED, "runner_lost")
    assert tournaments.pairing_row(pairing)[-1] == "runners failed"
    assert "No result, because runners failed:" in tournaments.as_lines(now, [], [pairing])
    assert (now.decided_count, contest.has_work()) == (0, 0)
    contest.RedoForfeits()
    assert contest.play_out(runner).decided_count == 1


def test_a_runner_in_trouble_leaves_its_work_to_a_sound_one(site, runner, monkeypatch):
    monkeypatch.setattr(leases, "_FIRST_REST_SECONDS", 30)
    monkeypatch.setattr(dispatcher, "WAIT_SECONDS", 0.05)
    contest, broken = Contest(site), ScriptedRunner(site)
    contest.hand_in(site.person())
    lease = broken.take()
    broken.FinishWork(lease_id=lease.id, trouble="My sandbox does not start.")
    assert not broken.TakeWork(runner=broken.name, slots=1).HasField("lease")
    assert runner.take().build == lease.build


def test_trials_go_first_and_then_tournaments_and_their_entrants_share_the_slots(site):
    runner, third = ScriptedRunner(site, slots=3), Contest(site)
    crowd, pair = Contest(site, matches_per_pair=20), Contest(site, matches_per_pair=20)
    for contest in (*[crowd] * 4, pair, pair):
        contest.accepted(runner)
    for contest, waiting in ((crowd, 8), (pair, 16)):
        contest.StartTournament()
        wait_until(lambda waiting=waiting: third.has_work() == waiting)
    third.hand_in(site.person())
    assert runner.take().HasField("build")
    taken = [crowd.organiser.update(runner.take().match.match_id).match for _ in range(4)]
    assert [each.tournament_id for each in taken] == [crowd.id, pair.id] * 2
    called = Counter(name for each in crowd.now().under_way for name in each.players)
    assert list(called.values()) == [4] * 4


def test_new_work_wakes_only_one_of_many_idle_runners(site, loop):
    contest, ann, runner = Contest(site), site.person(), ScriptedRunner(site, slots=30)
    queue, takes = site.node.store.work, []
    take = queue.take
    queue.take = lambda *arguments: (takes.append(1), take(*arguments))[1]
    request = {"runner": runner.name, "slots": 30}
    with ThreadPoolExecutor(30) as pool:
        asking = [pool.submit(runner.TakeWork, **request) for _ in range(30)]
        wait_until(lambda: len(takes) == 30)
        contest.hand_in(ann)
        wait_until(lambda: any(each.done() for each in asking))
        assert len(takes) <= 32  # A sweep may count the same work before it is taken.
        loop.loop.call_soon_threadsafe(site.node.drain)
    assert sum(each.result().HasField("lease") for each in asking) == 1


@slow
def test_a_lease_outlasts_an_outage_of_the_store_and_of_every_node(host, own_redis):
    site = host(own_redis, lease_seconds=2)
    contest, *_ = duel(site, runner := ScriptedRunner(site))
    lease = runner.take()
    site.stop()
    own_redis.kill()
    back = time.monotonic() + 2.2
    wait_until(lambda: time.monotonic() > back)
    own_redis.start()
    contest.site = site = host(own_redis, lease_seconds=2)
    contest.organiser = contest.organiser.at(site)
    wait_until(lambda: site.node.store.work.census.leased)
    ScriptedRunner(site).do(lease)
    contest.until()
    assert [each.match_id for each in contest.pairings()] == [lease.match.match_id]


@slow
def test_a_restore_has_no_queue_and_yet_all_its_work_is_done(host, site, runner):
    contest, *_ = duel(site, runner, matches_per_pair=2)
    runner.take()
    other = Contest(site)
    other.hand_in(ann := site.person())
    site.run(back_up(site.node, saved := io.BytesIO()))
    with RedisProcess(appendonly="no") as redis:
        new = host(redis)
        new.run(restore.restore(new.node, restore.Backup.check(saved, "The backup")))
        contest.site, contest.organiser = new, contest.organiser.at(new)
        runner = ScriptedRunner(new, token=runner.token)
        assert contest.play_out(runner).decided_count == 2
        while not other.version(ann.at(new)).in_play:
            runner.do(runner.take())
        assert [[f.cause for f in each.forfeits] for each in contest.pairings()] == [
            ["resigned"]
        ] * 2


@slow
def test_a_version_whose_node_failed_before_queueing_it_is_tried_all_the_same(site, runner):
    contest, ann = Contest(site), site.person()
    cache = site.node.tournament_cache

    async def fail(*_):
        del cache.commit
        raise StoreUnavailable

    cache.commit = fail
    with refused("UNAVAILABLE", "STORE_UNAVAILABLE"):
        contest.hand_in(ann)
    runner.do(runner.take())
    runner.do(runner.take())
    assert contest.standing(ann).version == 1


@slow
def test_a_version_that_is_being_unpacked_at_the_deadline_is_waited_for(site, runner, loop):
    contest = Contest(site, matches_per_pair=1)
    ann, _ = contest.accepted(runner), contest.accepted(runner)
    site.node.uploads._places = places = asyncio.Semaphore(0)
    with ThreadPoolExecutor() as pool:
        handing_in = pool.submit(contest.hand_in, ann, "good")
        wait_until(lambda: site.run(site.node.store.arrivals.entrants(contest.id, 0)))
        contest.EditTournament(start_time=in_seconds(0))
        assert not contest.until(lambda _: site.run(_arriving(site.node, contest.id))).round
        loop.loop.call_soon_threadsafe(places.release)
        handing_in.result()
    assert contest.play_out(runner).winners == [ann.name]
    assert sorted(contest.pairings()[0].versions) == [1, 2]


async def _arriving(node, tournament_id):
    async with node.tournament_cache.opened(tournament_id) as tournament:
        return tournament.hand_ins.arriving
