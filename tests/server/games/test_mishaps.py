"""A game's code that hangs, dies or dawdles costs its own match at most."""

import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil
import pytest

from tests.rig import is_running, wait_until
from tests.server.games.cards import deal
from tests.server.sites import Person, finish, refused, start
from thera.v1 import match_pb2 as pb
from thera.v1.error_pb2 import ERROR_REASON_OUT_OF_TIME

TOO_LONG, CRASHED = "took longer than 0.5 s", "was ended by SIGSEGV"


def game_processes(pid=None):
    children = psutil.Process(pid).children()
    return [each for each in children if "thera_server.games.child" in " ".join(_command(each))]


def _command(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


@pytest.mark.parametrize(
    ("mishap", "method", "words"),
    [
        ("loop", "play", TOO_LONG),
        ("stubborn_loop", "view", TOO_LONG),
        ("sleep", "play", TOO_LONG),
        ("exit", "play", "SystemExit: 3"),
        ("exit_at_once", "play", "exited with status 3"),
        ("crash", "view", CRASHED),
        ("leak", "play", "took more than 100 MiB"),
    ],
)
def test_mishap_costs_one_match_and_the_log_says_where(
    package, redis, new_site, caplog, mishap, method, words
):
    site = new_site(redis, game_seconds=60 if mishap == "leak" else 0.5, game_memory_mb=100)
    ann, bob = site.person(), site.person()
    sound, doomed = deal(ann, bob), deal(ann, bob, {"mishap": mishap, "method": method})
    for match_id in (sound, doomed):
        ann.act(match_id)
    with refused("FAILED_PRECONDITION", "MATCH_OVER", "game's own code has failed"):
        bob.act(doomed)
    assert ann.update(doomed).match.abort_reason == pb.ABORT_REASON_GAME_FAILED
    assert words in caplog.text
    assert 'cards_game.py", line' in caplog.text
    assert f"in {method}" in caplog.text
    assert list(finish(sound, ann, bob).outcome.ranks) == [2, 1]
    assert "cards_game" not in sys.modules


def test_crash_in_the_set_up_aborts_the_match(package, redis, new_site):
    site = new_site(redis)
    ann, bob = site.person(), site.person()
    with refused("FAILED_PRECONDITION", "MATCH_OVER"):
        deal(ann, bob, {"mishap": "crash", "method": "setup"})
    assert ann.ListMatches().matches[0].abort_reason == pb.ABORT_REASON_GAME_FAILED


def test_result_stands_though_drawing_it_crashes(package, redis, new_site):
    site = new_site(redis)
    ann, bob = site.person(), site.person()
    last = finish(deal(ann, bob, {"mishap": "crash", "method": "picture"}), ann, bob)
    assert (list(last.outcome.ranks), "failed to draw" in last.picture.text) == ([2, 1], True)


def test_santorini_is_played_and_timed_while_a_game_hangs(package, redis, new_site):
    site = new_site(redis, game_seconds=3600)
    ann, bob = site.person(), site.person()
    ann.act(stuck := deal(ann, bob, {"mishap": "sleep"}))
    with ThreadPoolExecutor() as pool:
        acting = pool.submit(bob.act, stuck)
        match_id = start(ann, bob, time_control={"per_turn_ms": 1000})
        ann.act(match_id)
        assert ann.last(match_id).event.kind == pb.EVENT_KIND_TIMED_OUT
        assert not acting.done()
        site.stop()


@pytest.mark.slow
def test_games_own_time_is_on_nobodys_clock_whichever_node_looks(package, redis, new_site):
    """The game takes 0.9 s for an action, and again to show it on the other node."""
    one, other = new_site(redis), new_site(redis)
    ann, bob = one.person(), other.person()
    match_id = deal(ann, bob, {"mishap": "slow"}, time_control={"base_ms": 1500})
    last = finish(match_id, ann, bob)
    assert (last.outcome.reason, min(last.clocks_ms) > 0) == ("total", True)


def test_illegal_actions_buy_no_time(package, redis, new_site):
    site = new_site(redis, refusals_per_minute=1_000_000)
    ann, bob = site.person(), site.person()
    ann.act(match_id := deal(ann, bob, time_control={"per_turn_ms": 1000}))
    stream = bob.play()
    wrong = {"match_id": match_id, "version": 3, "notation": "c1"}

    def is_too_late():
        stream.send(actions=[wrong] * 20)
        return any([stream.refusal().reason == ERROR_REASON_OUT_OF_TIME for _ in range(20)])  # noqa: C419

    wait_until(is_too_late)
    stream.call.cancel()


def test_match_goes_on_when_its_process_is_killed(package, redis, new_site):
    site = new_site(redis)
    ann, bob = site.person(), site.person()
    ann.act(match_id := deal(ann, bob))
    for process in (killed := game_processes()):
        process.kill()
    assert killed
    assert list(finish(match_id, ann, bob).outcome.ranks) == [2, 1]


def test_game_that_changes_positions_in_place_survives_a_repeated_action(package, redis, new_site):
    package.install(("return position | {", 'position["taken"] += [action]; return position; {'))
    site = new_site(redis)
    ann, bob = site.person(), site.person()
    match_id, stream = deal(ann, bob), ann.play()
    stream.answer(*[stream.update()] * 3)
    assert stream.update().version == 3
    stream.call.cancel()
    assert list(finish(match_id, ann, bob).view.generic["taken"]) == [f"c{n}" for n in range(1, 7)]


@pytest.mark.parametrize("ending", ["stop", "kill"])
@pytest.mark.slow
def test_server_leaves_no_looping_game_behind(package, start_server, ending):
    server = start_server("--game-seconds", 3600)
    with grpc.insecure_channel(server.address) as channel:
        ann, bob = Person(channel).register(), Person(channel).register()
        ann.act(deal(ann, bob, {"mishap": "loop"}))
        stream = bob.play()
        stream.answer(stream.update())
        (looping,) = wait_until(
            lambda: [each for each in game_processes(server.pid) if each.cpu_times().user > 1]
        )
        getattr(server, ending)()
    wait_until(lambda: not is_running(looping.pid))


def test_bot_takes_other_challenges_while_a_set_up_hangs(package, redis, new_site):
    site = new_site(redis, game_seconds=3600)
    ann, bob = site.person(), site.person()
    stream = bob.play()
    rules = {"game": "cards", "generic": {"mishap": "sleep", "method": "setup"}}
    ann.CreateMatch(rules=rules, seats=[{"creator": True}, {"player": bob.name}])
    wait_until(game_processes)
    match_id = ann.create("santorini", [ann, bob])
    assert stream.update().match_id == match_id
    stream.call.cancel()


def test_bots_that_seek_a_game_which_cannot_start_are_not_paired_without_end(
    package, redis, new_site
):
    site = new_site(redis)
    ann, bob = site.person(), site.person()
    seek = {"rules": {"game": "cards", "generic": {"mishap": "raise", "method": "setup"}}}
    streams = [each.play(seeks=[seek], max_matches=1) for each in (ann, bob)]
    wait_until(lambda: ann.ListMatches().matches)
    cat, dan = site.person(), site.person()
    finish(deal(cat, dan), cat, dan)
    assert len(ann.ListMatches(player=ann.name).matches) == 1
    for stream in streams:
        stream.call.cancel()
