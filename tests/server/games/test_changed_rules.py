"""Whatever becomes of a game's package, its finished matches stay as they were played."""

import io
import json

import pytest

from tests.rig import RedisProcess, thera, wait_until
from tests.server.games.cards import EDITS, deal
from tests.server.sites import finish, refused
from thera.v1 import match_pb2 as pb
from thera_server.admin import restore
from thera_server.admin.backup import back_up

every_edit = pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
VERSION_1 = {"game": "cards", "game_version": 1}


def seen(person, match_id):
    return (
        person.update(match_id),
        person.ExportMatch(match_id=match_id).record,
        list(person.ListMatches(game="cards", status=pb.MATCH_STATUS_FINISHED).matches),
        list(person.ListRatings(rules=VERSION_1).ratings),
        list(person.ListLadders().ladders),
    )


def restored(site, new_site, store):
    file = io.BytesIO()
    site.run(back_up(site.node, file))
    other = new_site(store)
    other.run(restore.restore(other.node, restore.Backup.check(file, "The file")))
    return other


@every_edit
@pytest.mark.slow
def test_finished_match_outlives_its_rules_and_two_backups(package, redis, new_site, edit):
    first = new_site(redis)
    ann, bob = first.person(), first.person()
    match_id = deal(ann, bob, rated=True)
    assert list(finish(match_id, ann, bob).outcome.ranks) == [2, 1]
    wait_until(lambda: ann.ListLadders().ladders)
    before, events = seen(ann, match_id), [each.event for each in ann.history(match_id)]
    first.stop()

    package.install(edit)
    second = new_site(redis)
    with RedisProcess(appendonly="no") as one, RedisProcess(appendonly="no") as two:
        third = restored(second, new_site, one)
        fourth = restored(third, new_site, two)
        for site in (second, third, fourth):
            assert seen(ann.at(site), match_id) == before
        third.stop()
        fourth.stop()
    history = ann.at(second).history(match_id)
    told = [(each.event.notation, each.event.time) for each in history]
    assert told == [(event.notation, event.time) for event in events]
    assert history[-1].picture.text == "Taken: c1 c2 c3 c4 c5 c6"
    for update in history[1:-1]:
        taken = " ".join(f"c{n}" for n in range(1, update.version - 1))
        assert update.picture.text == (update.why_no_view or f"Taken: {taken}")


def test_record_has_the_last_position_and_replays_to_its_check(package, redis, new_site, tmp_path):
    site = new_site(redis)
    ann, bob = site.person(), site.person()
    finish(match_id := deal(ann, bob), ann, bob)
    (file := tmp_path / "match.json").write_text(ann.ExportMatch(match_id=match_id).record)
    assert json.loads(file.read_text())["last_position"] == "Taken: c1 c2 c3 c4 c5 c6"
    assert thera("replay", file).returncode == 0
    package.install(EDITS["other-winner"])
    assert thera("replay", file).returncode == 1


@every_edit
@pytest.mark.slow
def test_match_under_way_is_aborted_unasked_and_frees_its_players(package, redis, new_site, edit):
    first = new_site(redis)
    ann, bob = first.person(), first.person()
    match_id = deal(ann, bob)
    ann.act(match_id)
    first.stop()

    package.install(edit)
    ann = ann.at(new_site(redis, max_open_matches=1))
    (listed,) = wait_until(lambda: ann.ListMatches(status=pb.MATCH_STATUS_ABORTED).matches)
    assert listed.abort_reason == pb.ABORT_REASON_RULES_CHANGED
    record = json.loads(ann.ExportMatch(match_id=match_id).record)
    assert (record["actions"], record["aborted"]) == (["c1"], "rules_changed")
    assert ann.create("santorini")


@pytest.mark.parametrize(
    "edit",
    [
        ("Take three cards each.", "Each takes three."),
        ("LEAK = []", "LEAK = [  # A comment.\n]"),
        ('"Taken: "', '"Gone: "'),
        ('[f"c{n}" for n in range(1, 9)]', "[f'c{n}' for n in range(1, 9)]"),
    ],
)
@pytest.mark.slow
def test_match_goes_on_after_an_edit_that_changes_no_rule(package, redis, new_site, edit):
    first = new_site(redis)
    ann, bob = first.person(), first.person()
    ann.act(match_id := deal(ann, bob))
    first.stop()
    package.install(edit)
    site = new_site(redis)
    assert finish(match_id, ann.at(site), bob.at(site)).status == pb.MATCH_STATUS_FINISHED


def test_actions_from_a_set_have_the_same_ids_after_a_restart(package, redis, new_site):
    package.install(('[f"c{n}" for n in range(1, 9)]', 'list({f"c{n}" for n in range(1, 9)})'))
    first = new_site(redis)
    ann, bob = first.person(), first.person()
    ann.act(match_id := deal(ann, bob))
    before = bob.update(match_id).legal
    first.stop()
    assert bob.at(new_site(redis)).update(match_id).legal == before


def test_game_with_dice_of_its_own_keeps_results_and_invents_none(package, redis, new_site):
    package.install(("action]}", 'action], "luck": random.random()}'))
    first = new_site(redis)
    ann, bob = first.person(), first.person()
    last = finish(finished := deal(ann, bob), ann, bob)
    ann.act(under_way := deal(ann, bob))
    first.stop()
    ann = ann.at(new_site(redis))
    assert ann.update(finished) == last
    assert "no longer plays" in ann.history(finished)[3].why_no_view
    assert ann.update(under_way).match.abort_reason == pb.ABORT_REASON_RULES_CHANGED


def test_each_version_has_its_own_ladder(package, redis, new_site):
    first = new_site(redis)
    ann, bob = first.person(), first.person()
    finish(deal(ann, bob, rated=True), ann, bob)
    wait_until(lambda: ann.ListLadders().ladders)
    first.stop()
    package.install(EDITS["new-version"])
    site = new_site(redis)
    ann, bob = ann.at(site), bob.at(site)
    assert not ann.ListRatings(rules={"game": "cards"}).ratings
    finish(deal(bob, ann, rated=True), bob, ann)
    newest = wait_until(lambda: ann.ListRatings(rules={"game": "cards"}).ratings)
    assert [(each.player, each.matches) for each in newest] == [(ann.name, 1), (bob.name, 1)]
    assert ann.ListRatings(rules=VERSION_1).ratings[0].player == bob.name
    assert [each.name for each in ann.ListLadders().ladders] == ["cards,2", "cards@2,2"]


def test_node_that_lacks_a_game_leaves_its_matches_to_one_that_has_it(package, redis, new_site):
    having = new_site(redis)
    package.install(None)
    lacking = new_site(redis)
    ann, bob = having.person(), having.person()
    match_id = deal(ann, bob)
    for call in (ann.at(lacking).GetMatch, ann.at(lacking).Resign):
        with refused("FAILED_PRECONDITION", "UNSUPPORTED_MATCH", "lacks the game cards"):
            call(match_id=match_id)
    last = finish(match_id, ann, bob)
    assert ann.at(lacking).update(match_id) == last


def test_bot_that_moves_to_a_node_without_the_game_does_not_lose(package, redis, new_site):
    having = new_site(redis)
    package.install(None)
    ann, bob = having.person(), having.person()
    ann.act(match_id := deal(ann, bob))
    stream = bob.at(new_site(redis)).play()
    assert ann.last(match_id).match.abort_reason == pb.ABORT_REASON_RULES_CHANGED
    stream.call.cancel()


def test_host_aborts_a_match_without_its_game(package, redis, new_site):
    site = new_site(redis)
    ann, bob = site.person(), site.person()
    ann.act(match_id := deal(ann, bob))
    assert (
        thera("admin", "abort", match_id, "--redis", redis.url, env={"PYTHONPATH": ""}).returncode
        == 0
    )
    assert ann.last(match_id).match.abort_reason == pb.ABORT_REASON_BY_HOST


def test_person_whose_clock_runs_does_not_lose_on_a_node_without_the_game(package, redis, new_site):
    having = new_site(redis)
    package.install(None)
    ann, bob = having.person(), having.person()
    lacking = new_site(redis)
    acted_on, looked_at = (deal(ann, bob, time_control={"base_ms": 60_000}) for _ in range(2))
    with refused("FAILED_PRECONDITION", "MATCH_OVER", "lacks the game cards"):
        ann.at(lacking).Act(match_id=acted_on, version=2, notation="c1")
    assert ann.at(lacking).update(looked_at).match.abort_reason == pb.ABORT_REASON_RULES_CHANGED


def test_edit_that_one_node_finds_reaches_the_others_and_old_seeks(package, redis, new_site):
    first = new_site(redis)
    ann, bob = first.person(), first.person()
    waiting = ann.SeekMatch(seek={"rules": {"game": "cards"}})
    next(waiting)
    package.install(EDITS["other-winner"])
    second = new_site(redis)

    def digest(site):
        return ann.at(site).CreateMatch(rules={"game": "cards"}).match.rules.game_digest

    wait_until(lambda: digest(first) == digest(second))
    *_, found = bob.SeekMatch(seek={"rules": {"game": "cards"}})
    assert found.match.status == pb.MATCH_STATUS_ACTIVE
