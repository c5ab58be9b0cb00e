"""A game's failure is no result, and a node's lack of the game is no bot's forfeit."""

import json
from contextlib import suppress
from threading import Thread

import grpc
import pytest

from tests.rig import wait_until
from tests.server.games.cards import EDITS
from thera.v1 import tournament_pb2 as pb
from thera_server.tournaments import attendance

FAILS_AT_THE_END = "return ranked(totals,", "return 1 / 0 or ranked(totals,"


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(attendance, "_SETTLE_SECONDS", 0)


def go_online(person, **terms):
    """It takes the first legal action, until its node stops."""
    stream = person.play(**terms)

    def play():
        with suppress(grpc.RpcError):
            while True:
                if (update := stream.update()).HasField("legal"):
                    stream.answer(update)

    Thread(target=play, daemon=True).start()
    return stream


def hold(organiser, *entrants, **setup):
    setup = {"rules": {"game": "cards"}, "grace_ms": 1000, **setup}
    made = organiser.CreateTournament(setup=setup, entrants=[each.name for each in entrants])
    organiser.StartTournament(tournament_id=made.tournament.id)
    return made.tournament.id


def when(person, tournament_id, condition):
    def look():
        tournament = person.GetTournament(tournament_id=tournament_id).tournament
        return condition(tournament) and tournament

    return wait_until(look)


def results(person, tournament_id):
    ended = when(person, tournament_id, lambda each: each.HasField("end_time"))
    return [(each.wins, each.draws, each.losses, each.forfeits) for each in ended.standings]


@pytest.mark.parametrize("form", ["ROUND_ROBIN", "SWISS", "KNOCKOUT"])
@pytest.mark.slow
def test_failed_match_has_no_result_and_is_played_once_mended(package, redis, new_site, form):
    package.install(FAILS_AT_THE_END)
    first = new_site(redis)
    ann, _ = bots = first.person(), first.person()
    for bot in bots:
        go_online(bot)
    cup = hold(ann, *bots, format=f"TOURNAMENT_FORMAT_{form}", matches_per_pair=1, grace_ms=60_000)
    stuck = when(ann, cup, lambda each: "failed in 1 match" in each.trouble)
    assert (stuck.status, stuck.decided_count) == (pb.TOURNAMENT_STATUS_RUNNING, 0)
    (pairing,) = ann.ListPairings(tournament_id=cup).pairings
    assert pairing.status == pb.PAIRING_STATUS_GAME_FAILED
    assert pairing.match_id == ann.ListMatches().matches[0].id
    assert len(ann.ListMatches().matches) == 3
    assert ann.RedoForfeits(tournament_id=cup).count == 1
    wait_until(lambda: len(ann.ListMatches().matches) == 6)
    when(ann, cup, lambda each: each.trouble)
    first.stop()

    package.install()
    site = new_site(redis)
    for bot in bots:
        go_online(bot.at(site))
    assert results(ann.at(site), cup) == [(1, 0, 0, 0), (0, 0, 1, 0)]


def test_tournament_waits_for_its_game_and_is_exported_without_it(package, redis, new_site):
    first = new_site(redis)
    ann, bob, cat = bots = [first.person() for _ in range(3)]
    go_online(ann), go_online(bob)
    cup = hold(ann, *bots, grace_ms=60_000)
    when(ann, cup, lambda each: each.decided_count == 2)
    records = list(ann.ExportTournament(tournament_id=cup).records)
    first.stop()

    package.install(None)
    second = new_site(redis)
    go_online(cat.at(second), games=["cards"])
    when(ann.at(second), cup, lambda each: "lacks the game cards" in each.trouble)
    assert list(ann.at(second).ExportTournament(tournament_id=cup).records) == records
    second.stop()

    package.install(EDITS["new-version"])
    site = new_site(redis)
    for bot in bots:
        go_online(bot.at(site))
    assert results(ann.at(site), cup) == [(2, 0, 2, 0)] * 3
    exported = map(json.loads, ann.at(site).ExportTournament(tournament_id=cup).records)
    assert sorted(each.get("game_version", 1) for each in exported) == [1, 1, 2, 2, 2, 2]


@pytest.mark.parametrize("games", [[], ["cards"]], ids=["any-game", "named"])
@pytest.mark.slow
def test_bot_on_a_node_without_the_game_forfeits_nothing(package, redis, new_site, games):
    having = new_site(redis)
    package.install(None)
    ann, bob, absent = (having.person() for _ in range(3))
    go_online(ann)
    go_online(bob.at(new_site(redis)), games=games)
    cup = hold(ann, ann, bob, absent)
    # The absent player's forfeits show that the grace has run out.
    waiting = when(ann, cup, lambda each: each.decided_count == 2)
    (row,) = (each for each in waiting.standings if each.player == bob.name)
    assert (row.readiness, row.forfeits) == (pb.READINESS_NODE_LACKS_GAME, 0)
    assert "node that lacks the game" in waiting.trouble
    go_online(bob, games=games)
    assert results(ann, cup) == [(3, 0, 1, 0), (3, 0, 1, 0), (0, 0, 4, 4)]
