import struct

import pytest

from tests.rig import wait_until
from tests.server.sites import refused, start, without_sweeps
from thera.v1 import match_pb2 as pb
from thera_games.match_request import Clock
from thera_server.games.catalogue import random_deal
from thera_server.games.rule_sets import built_in_rule_set
from thera_server.matches.log_format import PLAYING_TIME_WRAPS, Event, Stamp
from thera_server.matches.setup import Setup, Timeouts
from thera_server.matches.state import MatchState
from thera_server.store import keys

PLACED = {"santorini": {"start": "00000/00000/00000/00000/00000 c4,c2 b3,d3 0"}}


class Timeline:
    """A table whose events are stamped by the test."""

    def __init__(self, game, clock, seats=2, first_action_ms=60_000, now=0):
        rules = built_in_rule_set(game, seats, ())
        patience = Timeouts(1000, first_action_ms, 99_000)
        self.table = MatchState(
            "m", Setup(rules, random_deal(rules), clock, patience, tuple("abcd"[:seats]))
        )
        self.now = now
        self.after(0, Event(pb.EVENT_KIND_CREATED))

    def after(self, ms, event=None):
        table = self.table
        self.now = (self.now + ms) % PLAYING_TIME_WRAPS
        event = event or Event(pb.EVENT_KIND_ACTED, table.to_move, table.state.legal_ids()[0])
        table.advance(table.step(event), Stamp(0, self.now), b"")
        return list(table.clocks), table.due_ms


@pytest.mark.parametrize("now", [0, PLAYING_TIME_WRAPS - 150])
def test_increment_comes_when_the_turn_passes(now):
    match = Timeline("santorini", Clock(10_000, 3000), now=now)
    assert match.after(100) == ([9900, 10_000], 9900)
    assert match.after(200) == ([12_700, 10_000], 10_000)
    assert match.after(1000) == ([12_700, 9000], 9000)
    assert match.after(1000) == ([12_700, 11_000], 12_700)


def test_fixed_time_covers_the_whole_turn_and_is_not_carried_over():
    match = Timeline("santorini", Clock(per_turn_ms=5000))
    assert match.after(1000) == ([4000, 5000], 4000)
    assert match.after(1000) == ([5000, 5000], 5000)


def test_first_action_limit_takes_nothing_from_the_clock():
    match = Timeline("santorini", Clock(10_000), first_action_ms=2000)
    assert match.table.due_ms == 2000
    assert match.after(500) == ([9500, 10_000], 9500)


def test_resignation_of_another_seat_leaves_the_movers_deadline():
    match = Timeline("santorini", Clock(10_000, 3000), seats=3)
    match.after(100)
    assert match.after(400, Event(pb.EVENT_KIND_RESIGNED, 2)) == ([9500, 10_000, 10_000], 9500)


def test_deadline_fires_with_nobody_connected_and_its_node_gone(store, site, new_site, ann, bob):
    doomed = new_site(store)
    match_id = start(
        ann.at(doomed), bob.at(doomed), time_control={"per_turn_ms": 3000}, deal=PLACED
    )
    ann.at(doomed).act(match_id)
    doomed.stop()
    wait_until(lambda: ann.ListMatches(player=ann.name, status=pb.MATCH_STATUS_FINISHED).matches)
    acted, last = ann.history(match_id)[-2:]
    assert (last.event.notation, last.outcome.ranks, last.clocks_ms[1]) == ("timeout:1", [1, 2], 0)
    assert last.event.time.ToMilliseconds() - acted.event.time.ToMilliseconds() >= 3000
    with refused("FAILED_PRECONDITION", "OUT_OF_TIME"):
        bob.Act(match_id=match_id, version=acted.version, notation="b3-a3+a2")


def test_late_action_is_refused_by_the_script_that_would_commit_it(own_redis, new_site):
    site = new_site(own_redis)
    without_sweeps(site)
    ann, bob = site.person(), site.person()
    match_id = start(ann, bob, time_control={"per_turn_ms": 2000}, deal=PLACED)
    ann.act(match_id)
    bucket = keys.bucket(0)
    deadline = own_redis.client.zscore(bucket.deadlines, match_id)
    wait_until(
        lambda: (
            int.from_bytes(struct.unpack("6s6s6s", own_redis.client.get(bucket.clock))[1])
            > deadline
        )
    )
    assert bob.update(match_id).status == pb.MATCH_STATUS_ACTIVE
    with refused("FAILED_PRECONDITION", "OUT_OF_TIME"):
        bob.act(match_id)
    assert bob.update(match_id).outcome.reason == "timeout"


def test_matches_that_stall_are_ended(store, new_site):
    site = new_site(store, fill_seconds=2, first_action_seconds=2, idle_seconds=2)
    ann, bob = site.person(), site.person()
    unfilled, silent, idle = ann.create(seats=[ann, bob]), start(ann, bob), start(ann, bob)
    ann.act(idle)
    assert ann.last(unfilled).match.abort_reason == pb.ABORT_REASON_NEVER_FILLED
    assert ann.last(silent).match.abort_reason == pb.ABORT_REASON_NO_FIRST_ACTION
    assert not ann.last(silent).HasField("outcome")
    assert ann.last(idle).event.notation == "timeout:0"


@pytest.mark.parametrize("outage", ["no node", "paused store"])
def test_time_in_which_nobody_could_act_is_given_back(own_redis, new_site, outage):
    site = new_site(own_redis)
    ann, bob = site.person(), site.person()
    match_id = start(ann, bob, time_control={"base_ms": 600_000}, deal=PLACED)
    ann.act(match_id)
    if outage == "no node":
        site.stop()
        began = own_redis.client.time()[0]
        wait_until(lambda: own_redis.client.time()[0] >= began + 4)
        site = new_site(own_redis)
    else:
        own_redis.pause()
        wait_until(lambda: site.node.trouble)  # takes the Redis client's time-out of 3 s
        own_redis.resume()
        wait_until(lambda: not site.node.trouble)
    bob.at(site).act(match_id)
    before, after = bob.at(site).history(match_id)[-2:]
    wall_ms = after.event.time.ToMilliseconds() - before.event.time.ToMilliseconds()
    assert 600_000 - after.clocks_ms[1] <= wall_ms - 2900


def test_resumed_stream_is_told_how_much_time_has_gone(ann, bob):
    match_id = start(ann, bob, time_control={"base_ms": 600_000})
    wait_until(lambda: ann.update(match_id).elapsed_ms > 200)
    update = ann.play().update()
    assert 100 < update.elapsed_ms < update.due_ms
