import random
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from tests.rig import wait_until
from tests.server.sites import reason_of, refused, rules, start
from thera.v1 import match_pb2 as pb
from thera_games import wire
from thera_games.registry import find_game

POSITION = "00000/00000/00300/00200/00000 c2,a1 e5,e4 0"


def players(match):
    return [seat.player for seat in match.seats]


def test_match_starts_with_the_event_that_fills_it(ann, bob):
    match = ann.CreateMatch(rules={"game": "akrotiri"}).match
    assert (match.version, match.status, players(match)) == (
        1,
        pb.MATCH_STATUS_WAITING,
        [ann.name, ""],
    )
    assert not ann.update(match.id).HasField("view")
    with refused("FAILED_PRECONDITION", "MATCH_NOT_STARTED"):
        ann.Act(match_id=match.id, version=1, notation="tile")
    joined = bob.JoinMatch(match_id=match.id)
    assert (joined.seat, joined.match.version, joined.match.status) == (
        1,
        2,
        pb.MATCH_STATUS_ACTIVE,
    )
    assert bob.JoinMatch(match_id=match.id) == joined


def test_request_id_makes_one_match_on_any_node(ann, bob, other_site):
    first = ann.create(request_id="r")
    assert ann.at(other_site).create(request_id="r") == first
    assert bob.create(request_id="r") != first
    with refused("ALREADY_EXISTS", "REQUEST_ID_REUSED"):
        ann.create("akrotiri", request_id="r")
    assert ann.create() != ann.create()


def test_reserved_seat_is_for_the_named_player_alone(ann, bob, cat):
    match_id = cat.create(seats=[bob, None])
    with refused("FAILED_PRECONDITION", "SEAT_TAKEN"):
        ann.JoinMatch(match_id=match_id, seat=0)
    assert ann.JoinMatch(match_id=match_id).seat == 1
    with refused("FAILED_PRECONDITION", "SEAT_TAKEN"):
        cat.JoinMatch(match_id=match_id)
    assert players(bob.JoinMatch(match_id=match_id).match) == [bob.name, ann.name]


def test_player_has_one_seat_at_most(ann):
    with refused("INVALID_ARGUMENT", "BAD_REQUEST", "two seats"):
        ann.CreateMatch(rules=rules(), seats=[{"creator": True}, {"player": ann.name.upper()}])
    with refused("FAILED_PRECONDITION", "SEAT_TAKEN", "already"):
        ann.JoinMatch(match_id=ann.create(), seat=1)


def test_of_twenty_who_join_at_once_on_two_nodes_one_is_seated(site, other_site, ann):
    match_id = ann.create()
    crowd = [(site, other_site)[n % 2].person() for n in range(20)]

    def join(person):
        try:
            return person.JoinMatch(match_id=match_id).seat
        except grpc.RpcError as error:
            return reason_of(error)

    results = list(ThreadPoolExecutor(20).map(join, crowd))
    assert sorted(results, key=str) == [1] + ["SEAT_TAKEN"] * 19
    match = ann.update(match_id).match
    assert (match.version, players(match)) == (2, [ann.name, crowd[results.index(1)].name])


def test_leaving_ends_every_right_to_the_seat(site, ann, bob, cat):
    match_id = ann.create(seats=[None, ann, None])
    bob.JoinMatch(match_id=match_id)
    watch = bob.WatchMatch(match_id=match_id, after_version=1)
    assert next(watch).update.seat == 0
    for _ in range(2):
        bob.LeaveMatch(match_id=match_id)
    cat.JoinMatch(match_id=match_id)
    site.person().JoinMatch(match_id=match_id)
    seen = [next(watch).update for _ in range(3)]
    assert (seen[0].event.kind, seen[0].event.player) == (pb.EVENT_KIND_LEFT, bob.name)
    assert seen[-1].status == pb.MATCH_STATUS_ACTIVE
    assert not any(update.HasField("seat") or update.HasField("legal") for update in seen)
    with refused("PERMISSION_DENIED", "NOT_SEATED"):
        bob.Act(match_id=match_id, version=5, notation="a1")
    with refused("PERMISSION_DENIED", "NOT_SEATED"):
        bob.Resign(match_id=match_id)
    assert not bob.ListMatches(player=bob.name).matches
    with refused("FAILED_PRECONDITION", "MATCH_STARTED"):
        cat.LeaveMatch(match_id=match_id)


def test_watcher_who_takes_the_last_seat_gets_that_seats_view(ann, bob):
    match_id = ann.create("akrotiri", [None, ann])
    watch = bob.WatchMatch(match_id=match_id)
    assert not next(watch).update.HasField("seat")
    bob.JoinMatch(match_id=match_id)
    update = next(watch).update
    assert (update.version, update.seat, len(update.view.akrotiri.hand)) == (2, 0, 2)
    assert update.legal.ids


def test_declining_or_cancelling_aborts_with_no_outcome(ann, bob, cat):
    declined, cancelled = (ann.create(seats=[ann, bob]) for _ in range(2))
    with refused("PERMISSION_DENIED", "NOT_SEATED"):
        cat.DeclineMatch(match_id=declined)
    for _ in range(2):
        bob.DeclineMatch(match_id=declined)
        ann.LeaveMatch(match_id=cancelled)
    assert ann.last(declined).match.abort_reason == pb.ABORT_REASON_DECLINED
    assert ann.last(cancelled).match.abort_reason == pb.ABORT_REASON_CANCELLED
    assert not ann.last(declined).HasField("outcome")
    with refused("FAILED_PRECONDITION", "MATCH_OVER"):
        bob.JoinMatch(match_id=cancelled)


def test_private_match_needs_its_code_for_everything(ann, bob, cat, stranger):
    created = ann.CreateMatch(rules=rules(), invite_only=True)
    match_id, code = created.match.id, created.invitation_code
    for wrong in ("", "é" + code):
        for call in (bob.JoinMatch, bob.GetMatch, bob.ExportMatch, stranger.GetMatch):
            with refused("PERMISSION_DENIED", "INVITATION_NEEDED"):
                call(match_id=match_id, invitation_code=wrong)
        with refused("PERMISSION_DENIED", "INVITATION_NEEDED"):
            next(bob.WatchMatch(match_id=match_id, invitation_code=wrong))
    bob.JoinMatch(match_id=match_id, invitation_code=code)
    assert len(stranger.history(match_id, invitation_code=code)) == len(bob.history(match_id)) == 2
    for viewer, sees in [(ann, True), (bob, True), (cat, False), (stranger, False)]:
        for player in ("", ann.name):
            listed = [match.id for match in viewer.ListMatches(player=player).matches]
            assert (match_id in listed) == sees


def test_chosen_deal_is_marked_and_never_rated(ann, bob):
    deal = {"santorini": {"start": POSITION}}
    with refused("INVALID_ARGUMENT", "BAD_REQUEST", "rated"):
        ann.create(deal=deal, rated=True)
    with refused("INVALID_ARGUMENT", "BAD_RULES"):
        ann.create("akrotiri", deal=deal)
    match_id = start(ann, bob, deal=deal)
    assert bob.update(match_id).match.chosen_deal
    ann.act(match_id, "c2 c3")
    assert ann.last(match_id).outcome.reason == "climb"


@pytest.mark.parametrize("at_once", [False, True])
def test_rematch_rotates_the_seats_and_brings_all_to_one_match(ann, bob, cat, at_once):
    match_id = start(ann, bob, cat, time_control={"base_ms": 600_000}, rated=True)
    with refused("FAILED_PRECONDITION", "MATCH_NOT_OVER"):
        ann.Rematch(match_id=match_id)
    ann.Resign(match_id=match_id)
    bob.Resign(match_id=match_id)
    run = ThreadPoolExecutor(3).map if at_once else map
    (new_id,) = set(run(lambda each: each.Rematch(match_id=match_id).match.id, [bob, cat, ann]))
    match = ann.update(new_id).match
    assert players(match) == [bob.name, cat.name, ann.name]
    assert (match.rematch_of, match.rated, match.time_control.base_ms) == (match_id, True, 600_000)


def test_declined_rematch_can_be_offered_again(ann, bob):
    match_id = start(ann, bob)
    ann.Resign(match_id=match_id)
    declined = ann.Rematch(match_id=match_id).match.id
    bob.DeclineMatch(match_id=declined)
    again = bob.Rematch(match_id=match_id).match
    assert again.id != declined
    assert again.status == pb.MATCH_STATUS_WAITING
    assert not ann.GetMatch(match_id=match_id, find_rematch=True).rematch_id
    ann.Rematch(match_id=match_id)
    assert ann.GetMatch(match_id=match_id, find_rematch=True).rematch_id == again.id


def test_history_is_paged_newest_first_and_filtered(ann, bob, stranger):
    ids = [start(ann, bob, game=("santorini", "akrotiri")[n % 2]) for n in range(7)]
    ids.append(ann.create())

    def listed(**filters):
        found, token = [], ""
        while True:
            page = stranger.ListMatches(player=ann.name, page_size=3, page_token=token, **filters)
            assert len(page.matches) <= 3
            found += [match.id for match in page.matches]
            if not (token := page.next_page_token):
                return found

    assert listed() == ids[::-1]
    assert listed(game="akrotiri") == ids[5::-2]
    assert listed(status=pb.MATCH_STATUS_WAITING) == ids[-1:]
    assert listed(status=pb.MATCH_STATUS_FINISHED) == []


def test_a_list_has_the_private_matches_that_its_viewer_shares_with_its_player(ann, bob, cat):
    shared = []
    for _ in range(4):
        shared.append(ann.create(seats=[ann, bob], invite_only=True))
        for other in (ann, bob):
            other.create(seats=[other, cat], invite_only=True)
    bob.DeclineMatch(match_id=shared[1])

    def listed(**filters):
        found, token = [], ""
        while True:
            page = bob.ListMatches(player=ann.name, page_size=1, page_token=token, **filters)
            found += [match.id for match in page.matches]
            if not (token := page.next_page_token):
                return found

    assert sorted(listed()) == sorted(shared)
    wait_until(lambda: listed(status=pb.MATCH_STATUS_ABORTED, game="santorini") == [shared[1]])
    assert len(listed(status=pb.MATCH_STATUS_WAITING)) == 3
    assert listed(game="akrotiri") == []


def test_page_tokens_name_no_private_match(ann, stranger):
    ids = {ann.create(invite_only=0 < n < 61): 0 < n < 61 for n in range(63)}
    found, token = [], ""
    while True:
        page = stranger.ListMatches(player=ann.name, page_size=1, page_token=token)
        found += [match.id for match in page.matches]
        if not (token := page.next_page_token):
            break
        assert not any(private and match_id in token for match_id, private in ids.items())
    assert found == [match_id for match_id, private in ids.items() if not private][::-1]


def test_one_who_keeps_leaving_shuts_out_only_themselves(ann, bob, cat, monkeypatch):
    monkeypatch.setattr("thera_server.matches.decisions._MOST_DEPARTURES", 2)
    match_id = ann.create(seats=[ann, None, None])
    for _ in range(2):
        bob.JoinMatch(match_id=match_id)
        bob.LeaveMatch(match_id=match_id)
    with refused("RESOURCE_EXHAUSTED", "LIMIT_REACHED"):
        bob.JoinMatch(match_id=match_id)
    assert cat.JoinMatch(match_id=match_id).seat == 1


def test_rematch_keeps_the_code_but_not_a_deal_that_has_been_shown(ann, bob, stranger):
    game = find_game("akrotiri")
    deal = wire.deal_to_proto(game, game.deal(game.rules(), random.Random(0)))
    old = ann.CreateMatch(rules=rules("akrotiri"), deal=deal, invite_only=True)
    access = {"match_id": old.match.id, "invitation_code": old.invitation_code}
    bob.JoinMatch(**access)
    bob.Resign(match_id=old.match.id)
    access["match_id"] = ann.Rematch(match_id=old.match.id).match.id
    assert not stranger.GetMatch(**access).update.match.chosen_deal
