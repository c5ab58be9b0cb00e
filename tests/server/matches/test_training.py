"""Taking actions back, and hints, against house bots."""

import pytest
from bluff import Bluff
from connect_four import ConnectFour

from tests.rig.games import hosted
from tests.server.games.variants import Dice
from tests.server.sites import Person, finish, refused, start
from thera.v1 import match_pb2 as pb
from thera_games.records import Record

pytestmark = pytest.mark.any_store

GAMES = ["santorini", "connect_four", "dice"]


@pytest.fixture(scope="module", autouse=True)
def _games():
    with hosted(Bluff, ConnectFour, Dice):
        yield


@pytest.fixture(scope="module")
def house(site):
    return Person(site.channel, "random", site.run(site.node.accounts.house_token("random")))


def play(match_id, count, *people):
    for _ in range(count):
        people[people[0].update(match_id).to_move].act(match_id)


def play_to_the_turn_of_first(match_id, *people):
    while (mover := people[0].update(match_id).to_move) != 0:
        people[mover].act(match_id)
    return people[0].update(match_id)


def take_back(person, match_id):
    return person.TakeBack(match_id=match_id, version=person.update(match_id).version).version


def position(update):
    return update.view, update.legal, update.to_move


@pytest.mark.parametrize("game", GAMES)
def test_actions_are_taken_back_one_by_one_with_the_bots_answers(game, ann, house, other_site):
    match_id = start(ann, house, game=game)
    turns = []
    for _ in range(3):
        turns.append(ann.update(match_id))
        ann.act(match_id)
        play_to_the_turn_of_first(match_id, ann, house)

    for before in reversed(turns):
        version = take_back(ann, match_id)
        for now in (ann.update(match_id), ann.at(other_site).update(match_id)):
            assert (now.version, position(now)) == (version, position(before))
            assert now.event.kind == pb.EVENT_KIND_TAKEN_BACK
            assert now.event.back_to_version == before.version
    with refused("FAILED_PRECONDITION", "NO_HELP", "no action"):
        take_back(ann, match_id)


@pytest.mark.parametrize("game", GAMES)
def test_record_has_only_what_stands_and_every_update_can_be_read(game, ann, house, other_site):
    match_id = start(ann, house, game=game)
    play(match_id, 2, ann, house)
    before = play_to_the_turn_of_first(match_id, ann, house)
    ann.Act(match_id=match_id, version=before.version, action_id=before.legal.ids[-1])
    take_back(ann, match_id)
    last = finish(match_id, ann, house)
    straight = start(ann, house, game=game)
    finish(straight, ann, house)

    record, wanted = (
        Record.from_json(ann.ExportMatch(match_id=each).record) for each in (match_id, straight)
    )
    assert record.actions == wanted.actions
    assert len(record.extra["times_ms"]) == len(record.actions)
    assert (record.extra["taken_back"], "taken_back" in wanted.extra) == (1, False)
    history = ann.at(other_site).history(match_id)
    assert not any(update.why_no_view for update in history)
    assert history[-1].view == last.view
    with refused("FAILED_PRECONDITION", "MATCH_OVER"):
        take_back(ann, match_id)


def test_a_repeat_takes_no_second_action_back_and_the_bot_may_have_answered(ann, house):
    match_id = start(ann, house, game="connect_four")
    play(match_id, 3, ann, house)
    seen = ann.update(match_id).version
    house.act(match_id)
    versions = {ann.TakeBack(match_id=match_id, version=seen).version for _ in range(2)}
    assert versions == {ann.update(match_id).version} == {seen + 2}

    ann.act(match_id)
    with refused("ABORTED", "STALE_VERSION"):
        ann.TakeBack(match_id=match_id, version=seen + 2)


def test_taking_back_rolls_no_new_dice_and_the_seed_stays_secret(ann, house, other_site):
    match_id = start(ann, house, game="dice")
    play(match_id, 2, ann, house)
    rolled = ann.update(match_id).view
    take_back(ann, match_id)
    play(match_id, 2, ann.at(other_site), house.at(other_site))
    assert ann.update(match_id).view == rolled
    assert ann.GetHint(match_id=match_id).notation in ("1", "2")
    with refused("FAILED_PRECONDITION", "MATCH_NOT_OVER"):
        ann.ExportMatch(match_id=match_id)


def test_there_is_no_help_where_it_could_gain_anything(ann, bob, house):
    training = start(ann, house)
    assert ann.update(training).match.training
    cases = [
        (ann, start(ann, bob)),
        (ann, start(ann, house, rated=True)),
        (ann, start(ann, house, bob)),
        (house, training),
        *((ann, start(ann, house, game=game)) for game in ("akrotiri", "bluff")),
    ]
    for person, match_id in cases:
        with refused("FAILED_PRECONDITION", "NO_HELP", "unrated matches against house bots"):
            take_back(person, match_id)
        with refused("FAILED_PRECONDITION", "NO_HELP"):
            person.GetHint(match_id=match_id)
    with refused("PERMISSION_DENIED", "NOT_SEATED"):
        bob.GetHint(match_id=training)


def test_a_hint_is_the_winning_action_and_plays_nothing(ann, house):
    match_id = start(ann, house, game="connect_four")
    for own, answer in zip("ccc", "aag", strict=True):
        ann.act(match_id, own)
        with refused("FAILED_PRECONDITION", "NOT_YOUR_TURN"):
            ann.GetHint(match_id=match_id)
        house.act(match_id, answer)
    hint = ann.GetHint(match_id=match_id)
    assert (hint.notation, hint.action_id, hint.version) == ("c", 2, ann.update(match_id).version)


def test_a_hint_does_not_wait_for_the_search_to_be_compiled(ann, house, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    match_id = start(ann, house)
    ann.act(match_id, ann.GetHint(match_id=match_id).notation)
    assert not list(tmp_path.rglob("*.nbc"))
