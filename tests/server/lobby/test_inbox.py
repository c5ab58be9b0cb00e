"""WatchLobby with updates: all of a player's matches on one stream, which a cursor resumes."""

import random

import pytest

from tests.server.sites import refused, start
from thera.v1 import match_pb2 as pb
from thera_server.store import keys


class Inbox:
    def __init__(self, person, cursor=""):
        self._stream = person.WatchLobby(updates=True, text=True, cursor=cursor)
        first = next(self._stream)
        self.cursor, self.gap = first.cursor, first.gap

    def take(self, count):
        responses = [next(self._stream) for _ in range(count)]
        self.cursor = responses[-1].cursor
        return [each.update for each in responses]

    def close(self):
        self._stream.cancel()
        return self.cursor


def assert_nothing_more(inbox, person):
    """Each match that is created now is told after all that was due."""
    for _ in range(2):
        match_id = person.create()
        assert [(each.match_id, each.version) for each in inbox.take(1)] == [(match_id, 1)]


def test_one_stream_has_a_challenge_the_turns_and_the_result(ann, bob):
    inbox = Inbox(ann)
    match_id = bob.create(seats=[ann, bob], rated=True)
    [challenge] = inbox.take(1)
    assert challenge.match.seats[0].reserved_for == ann.name
    assert not challenge.HasField("seat")
    ann.JoinMatch(match_id=match_id)
    [turn] = inbox.take(1)
    assert turn.legal.ids
    assert f"{ann.name} (you)" in turn.text
    ann.act(match_id)
    bob.Resign(match_id=match_id)
    acted, last = inbox.take(2)
    assert acted.event.kind == pb.EVENT_KIND_ACTED
    assert last.ending.sentence == f"{ann.name} wins by resignation."
    assert len(last.ending.rating_changes) == 2
    assert_nothing_more(inbox, ann)


def test_a_new_stream_begins_with_the_newest_update_of_each_open_match(ann, bob):
    Inbox(ann).close()
    ann.Resign(match_id=start(ann, bob))
    ann.ListMatches()
    match_id = start(ann, bob)
    version = ann.act(match_id)
    inbox = Inbox(ann)
    [update] = inbox.take(1)
    assert (update.match.id, update.version) == (match_id, version)
    assert_nothing_more(inbox, ann)


def test_breaks_anywhere_lose_and_repeat_nothing(ann, bob, site, other_site):
    """Matches also begin and end while no stream is open, more than are taken up at once."""
    rng, cursor = random.Random(1), Inbox(ann).close()
    newest, told, under_way = {}, {}, []
    for count in (3, 25, 1, 4):
        under_way += [start(bob, ann) for _ in range(count)]
        newest |= {each: bob.update(each).version for each in under_way}
        for match_id in rng.sample(under_way, len(under_way) - 1):
            newest[match_id] = bob.Resign(match_id=match_id).version
            under_way.remove(match_id)
        while due := sum(newest.values()) - sum(map(len, told.values())):
            inbox = Inbox(ann.at(rng.choice([site, other_site])), cursor)
            assert not inbox.gap
            for update in inbox.take(min(due, rng.choice([1, 2, 15]))):
                told.setdefault(update.match_id, []).append(update.version)
            cursor = inbox.close()
    assert told == {each: list(range(1, last + 1)) for each, last in newest.items()}
    inbox = Inbox(ann, cursor)
    assert_nothing_more(inbox, ann)
    assert len(inbox.cursor) < 120


@pytest.mark.parametrize("private", [False, True])
def test_a_match_that_the_player_leaves_is_told_no_further(ann, bob, cat, private):
    made = bob.CreateMatch(rules={"game": "santorini", "seat_count": 3}, invite_only=private)
    entry = {"match_id": made.match.id, "invitation_code": made.invitation_code}
    ann.JoinMatch(**entry)
    inbox = Inbox(ann)
    inbox.take(1)
    ann.LeaveMatch(match_id=made.match.id)
    if not private:
        assert inbox.take(1)[0].event.kind == pb.EVENT_KIND_LEFT
    cat.JoinMatch(**entry)
    assert_nothing_more(inbox, ann)


def test_another_players_cursor_opens_none_of_their_matches(ann, bob, cat):
    start(ann, bob, game="akrotiri")
    assert_nothing_more(Inbox(cat, Inbox(ann).close()), cat)


def test_a_cursor_that_the_store_has_forgotten_reports_a_gap_and_goes_on(site, ann, bob):
    match_id = start(ann, bob)
    inbox = Inbox(ann)
    inbox.take(1)
    cursor = inbox.close()
    site.run(site.node.store.redis.call("DEL", keys.ends(ann.name)))
    bob.Resign(match_id=match_id)
    inbox = Inbox(ann, cursor)
    assert inbox.gap
    assert inbox.take(1)[0].status == pb.MATCH_STATUS_FINISHED
    assert not Inbox(ann, inbox.close()).gap


def test_a_damaged_match_still_has_its_ending(site, ann, bob, other_site):
    cursor = Inbox(ann).close()
    match_id = start(ann, bob)
    site.run(site.node.store.redis.call("DEL", keys.log(match_id)))
    [update] = Inbox(ann.at(other_site), cursor).take(1)
    assert "damaged" in update.ending.sentence


def test_nothing_is_stored_for_a_player_who_never_asks(site, ann, bob):
    Inbox(ann).close()
    match_id = start(ann, bob, rated=True)
    bob.Resign(match_id=match_id)
    ann.update(match_id, text=True)
    call = site.node.store.redis.call
    assert [site.run(call("XLEN", keys.ends(each.name))) for each in (ann, bob)] == [2, 0]


@pytest.mark.parametrize("fields", [{"updates": True, "cursor": "1-0.x"}, {"cursor": "1-0"}])
def test_a_cursor_that_cannot_be_used_is_refused(ann, fields):
    with refused("INVALID_ARGUMENT", "BAD_REQUEST", "cursor"):
        next(ann.WatchLobby(**fields))
