import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.rig import wait_until
from tests.server.sites import rules, start, without_sweeps
from thera.v1 import match_pb2 as pb
from thera_server.lobby.pairing import groups
from thera_server.matches.ratings import Rating, rate
from thera_server.store.seeks import Seeker


def seek(person, minutes, seats=2, **fields):
    """Tests keep out of each other's pools by their clocks."""
    wish = {"rules": rules(seats=seats), "time_control": {"base_ms": 60_000 * minutes}}
    call = person.SeekMatch(seek=wish, **fields)
    assert not next(call).HasField("match")
    return call


def waiting(site):
    return sum(map(len, list(site.node.matchmaker.pools.values())))


def ladder(person, people, *args):
    names = {each.name for each in people}
    found = person.ListRatings(rules=rules(*args), page_size=200).ratings
    return {rating.player: rating for rating in found if rating.player in names}


def test_window_widens_and_the_nearest_is_taken():
    def pool(waited_ms):
        skills = {"old": 25, "far": 40, "near": 33}
        return {n: Seeker(n, mu, waited_ms if n == "old" else 0, 0) for n, mu in skills.items()}

    assert list(groups(pool(1000), 2)) == []
    assert list(groups(pool(4000), 2)) == [["old", "near"]]
    assert list(groups(pool(4000), 3)) == []
    assert list(groups(pool(9000), 3)) == [["old", "near", "far"]]


def test_seekers_are_paired_across_nodes_but_not_with_themselves(ann, bob, cat, other_site):
    first, second = seek(ann, 11), seek(ann.at(other_site), 11)
    other_clock = seek(cat, 12)
    match = next(seek(bob.at(other_site), 11)).match
    assert {seat.player for seat in match.seats} == {ann.name, bob.name}
    assert (match.status, match.time_control.base_ms) == (pb.MATCH_STATUS_ACTIVE, 660_000)
    assert next(first).match.id == match.id
    assert not second.done()
    assert not other_clock.done()


def test_repeated_seek_leads_to_the_match_that_it_had(ann, bob, other_site):
    calls = [seek(ann, 13, request_id="s"), seek(ann.at(other_site), 13, request_id="s")]
    match_id = next(seek(bob, 13)).match.id
    calls.append(seek(ann, 13, request_id="s"))
    assert [next(call).match.id for call in calls] == [match_id] * 3
    assert len(ann.ListMatches(player=ann.name).matches) == 1


def test_seek_ends_with_its_stream(site, ann, bob, cat):
    wait_until(lambda: not waiting(site))
    seek(ann, 14).cancel()
    wait_until(lambda: not waiting(site))
    calls = [seek(bob, 14), seek(cat, 14)]
    assert {seat.player for seat in next(calls[0]).match.seats} == {bob.name, cat.name}


@pytest.mark.parametrize("seats", [2, pytest.param(3, marks=pytest.mark.slow)])
def test_two_hundred_seekers_end_in_one_match_at_most(site, other_site, seats):
    sites, rng = [site, other_site], random.Random(seats)
    people = [sites[n % 2].person() for n in range(200)]
    leavers = set(rng.sample(people, 50))
    wish = {"rules": rules(seats=seats), "time_control": {"base_ms": 3_600_000}}

    def enter(person):
        call = person.SeekMatch(seek=wish)
        if person in leavers:
            next(call)
            call.cancel()
        return call

    calls = dict(zip(people, ThreadPoolExecutor(40).map(enter, people), strict=True))
    stayers = [person for person in people if person not in leavers]
    for person in stayers:
        next(calls[person])
    wait_until(lambda: waiting(site) + waiting(other_site) < seats)

    def matches_of(person):
        return person.ListMatches(player=person.name).matches

    wait_until(lambda: sum(not matches_of(person) for person in stayers) < seats)
    found = {person: matches_of(person) for person in people}
    assert all(len(matches) <= 1 for matches in found.values())
    assert set(Counter(m.id for matches in found.values() for m in matches).values()) == {seats}
    for person in stayers:
        if found[person]:
            assert next(calls[person]).match.id == found[person][0].id


def test_pairing_left_by_a_dead_node_is_completed(site, other_site, ann, bob, monkeypatch):
    async def die(*_):
        pass

    monkeypatch.setattr(site.node.matchmaker, "_create", die)
    calls = [seek(ann, 15), seek(bob, 15)]
    (match,) = wait_until(lambda: ann.ListMatches(player=ann.name).matches)
    assert match.status == pb.MATCH_STATUS_ACTIVE
    assert len(calls) == 2


def test_lobby_stream_tells_of_challenges_starts_and_ends(ann, bob, other_site):
    earlier = start(ann, bob)
    lobby = bob.at(other_site).WatchLobby()
    assert [match.id for match in next(lobby).matches] == [earlier]

    def news():
        (match,) = next(lobby).matches
        return match.id, match.status

    match_id = ann.create(seats=[ann, bob], invite_only=True)
    assert news() == (match_id, pb.MATCH_STATUS_WAITING)
    bob.JoinMatch(match_id=match_id)
    assert news() == (match_id, pb.MATCH_STATUS_ACTIVE)
    ann.Resign(match_id=match_id)
    assert news() == (match_id, pb.MATCH_STATUS_FINISHED)


def test_players_are_online_while_they_hold_a_stream(ann, bob, other_site, stranger):
    def online():
        found, token = [], ""
        while True:
            page = stranger.ListOnlinePlayers(page_size=1, page_token=token)
            found += [(each.player.name, each.bot, list(each.games)) for each in page.players]
            if not (token := page.next_page_token):
                return sorted(each for each in found if each[0] in (ann.name, bob.name))

    lobbies = [ann.WatchLobby(), ann.at(other_site).WatchLobby()]
    assert all(next(lobby) is not None for lobby in lobbies)
    stream = bob.play(games=["akrotiri"])
    assert online() == sorted([(ann.name, False, []), (bob.name, True, ["akrotiri"])])
    stream.call.cancel()
    lobbies[0].cancel()
    wait_until(lambda: online() == [(ann.name, False, [])])


def test_rated_matches_count_on_the_ladder_of_their_rule_set(ann, bob, other_site):
    people = [ann, bob]
    bob.Resign(match_id=start(ann, bob))
    bob.Resign(match_id=start(ann, bob, rated=True, options={"domes": "top-only"}))
    ids = [start(ann, bob, rated=True) for _ in range(12)]
    losers = [bob, bob.at(other_site)] * 6
    list(ThreadPoolExecutor(12).map(lambda each, m: each.Resign(match_id=m), losers, ids))
    wait_until(lambda: [r.matches for r in ladder(ann, people).values()] == [12, 12])
    found = ladder(ann, people)
    assert list(found) == [ann.name, bob.name]
    assert (found[ann.name].wins, found[bob.name].wins) == (12, 0)
    assert ladder(ann, people, "santorini", 2, {"domes": "top-only"})[ann.name].matches == 1

    expected = [Rating(each.name) for each in people]
    for _ in ids:
        expected = rate(ann.update(ids[0]).match, expected, {})
    assert [found[each.player].mu for each in expected] == [each.mu for each in expected]


@pytest.mark.parametrize(
    ("options", "resigners", "order"),
    [({"teams": True}, [0], [[1, 3], [0, 2]]), ({}, [2, 0, 3], [[1], [3], [0], [2]])],
)
def test_four_seats_are_rated_by_rank(site, options, resigners, order):
    people = [site.person() for _ in range(4)]
    match_id = start(*people, rated=True, options=options)
    for seat in resigners:
        people[seat].Resign(match_id=match_id)
    found = wait_until(lambda: ladder(people[0], people, "santorini", 4, options))
    skills = [found[person.name].mu for person in people]
    levels = sorted(set(skills), reverse=True)
    assert [[seat for seat in range(4) if skills[seat] == level] for level in levels] == order


@pytest.mark.parametrize("dies", ["before listing", "after listing"])
def test_rated_match_counts_once_although_its_node_dies(store, site, new_site, ann, bob, dies):
    match_id = start(ann, bob, rated=True)
    doomed = new_site(store)
    without_sweeps(doomed)
    if dies == "before listing":
        doomed.node.listings.publish = lambda *_: None
    else:
        doomed.node.store.logs.mark_listed = lambda *_: None
    bob.at(doomed).Resign(match_id=match_id)
    doomed.stop()
    servers = getattr(store, "nodes", [store])
    wait_until(lambda: not any(server.client.keys("*:outbox") for server in servers))
    assert [rating.matches for rating in ladder(ann, [ann, bob]).values()] == [1, 1]
