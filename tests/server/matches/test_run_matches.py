"""The RunMatches stream."""

import queue

import pytest

from tests.rig import wait_until
from tests.server.sites import finish, is_listened_to, refused, rules
from thera.v1 import error_pb2 as why
from thera.v1 import match_pb2 as pb
from thera.v1.match_service_pb2 import RunMatchesRequest


class Run:
    def __init__(self, person, *creations):
        self._requests = queue.Queue()
        self.send(*creations)
        self.call = person.call("RunMatches", iter(self._requests.get, None))
        self.call.add_done_callback(lambda _: self.close_sending())
        self._news = (each for r in self.call for each in (*r.reports, *r.refusals))

    def send(self, *creations):
        self._requests.put(RunMatchesRequest(creations=creations))

    def close_sending(self):
        self._requests.put(None)

    def take(self, count):
        return [next(self._news) for _ in range(count)]

    def rest(self):
        self.close_sending()
        return list(self._news)


def creation(request_id, *people, game="santorini", **fields):
    seats = [{"player": each.name} if each else {} for each in people]
    return {"request_id": request_id, "rules": rules(game), "seats": seats, **fields}


def plain(update):
    update.ClearField("elapsed_ms")
    return update


@pytest.mark.parametrize("game", ["santorini", "akrotiri"])
def test_reports_are_a_spectators_updates_less_the_actions(ann, bob, stranger, other_site, game):
    run = Run(ann, creation("a", ann, bob, game=game))
    reports = run.take(1)
    match_id = reports[0].update.match_id
    there = bob.at(other_site)
    there.JoinMatch(match_id=match_id)
    for _ in range(4):
        (ann, there)[ann.update(match_id).to_move].act(match_id)
    there.Resign(match_id=match_id)
    reports += run.rest()
    seen = [plain(u) for u in stranger.history(match_id) if u.event.kind != pb.EVENT_KIND_ACTED]
    assert [each.update for each in reports] == seen
    assert [each.record for each in reports] == ["", "", ann.ExportMatch(match_id=match_id).record]
    assert {each.request_id for each in reports} == {"a"}


def test_repeat_on_a_new_stream_reports_the_same_match_from_its_beginning(
    ann, bob, cat, other_site
):
    wanted = creation("again", ann, bob, invite_only=True)
    first = Run(cat, wanted)
    (created,) = first.take(1)
    match_id = created.update.match_id
    for person in (ann, bob):
        person.JoinMatch(match_id=match_id)
    second = Run(cat.at(other_site), wanted, wanted)
    finish(match_id, ann, bob)
    reports = [created, *first.rest()]
    assert [each.update.version for each in reports][:3] == [1, 2, 3]
    assert reports[-1].update.event.kind == pb.EVENT_KIND_ACTED
    assert [bool(each.invitation_code) for each in reports] == [True, False, False, False]
    assert second.rest() == Run(cat, wanted).rest() == reports


def test_creations_of_one_request_are_committed_and_listed_together(site, ann, bob, monkeypatch):
    store, sizes = site.node.store, []
    for part, name in ((store.logs, "commit"), (store.directory, "update")):
        call = getattr(part, name)
        monkeypatch.setattr(
            part, name, lambda b, *a, call=call: sizes.append(len(b)) or call(b, *a)
        )
    run = Run(ann, creation("first", ann, bob))
    run.take(1)
    sizes.clear()
    run.send(*(creation(str(n), ann, bob) for n in range(30)))
    ids = {each.update.match_id for each in run.take(30)}
    run.call.cancel()
    assert sum(sizes) == 60
    assert len(sizes) <= 6
    assert len(ids) == 30
    assert ids < {match.id for match in bob.ListMatches(player=bob.name, page_size=50).matches}


def test_refusals_come_back_and_the_stream_goes_on(new_site, store):
    site = new_site(store, max_open_matches=3, max_batch=10)
    ann, bob = site.person(), site.person()
    run = Run(ann, creation("a", ann, bob))
    run.take(1)
    for bad, reason in [
        (creation("", ann, bob), why.ERROR_REASON_BAD_REQUEST),
        (creation("a", bob, ann), why.ERROR_REASON_REQUEST_ID_REUSED),
        ({"request_id": "b", "rules": {"game": "ludo"}}, why.ERROR_REASON_BAD_RULES),
    ]:
        run.send(bad)
        (refusal,) = run.take(1)
        assert (refusal.request_id, refusal.reason) == (bad["request_id"], reason)
    run.send(*(creation(str(n), ann, bob) for n in range(5)))
    over = [each for each in run.take(5) if hasattr(each, "reason")]
    assert len(over) == 3
    assert all("max_open_matches" in each.message for each in over)
    run.send(*(creation(str(n), ann, bob) for n in range(11)))
    with refused("RESOURCE_EXHAUSTED", "LIMIT_REACHED", "max_batch"):
        run.take(1)


def test_matches_outlive_their_stream_and_the_node_stops_listening_to_them(store, ann, bob):
    run = Run(ann, creation("a", ann, bob))
    match_id = run.take(1)[0].update.match_id
    assert is_listened_to(store, match_id)
    run.call.cancel()
    wait_until(lambda: not is_listened_to(store, match_id))
    assert bob.JoinMatch(match_id=match_id).match.status == pb.MATCH_STATUS_ACTIVE
