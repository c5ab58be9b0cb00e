"""The terminal, once the server's added games have been edited, raised, removed or broken."""

import json
import subprocess
from itertools import takewhile

import pytest

from tests.cli.changed_games import ChangedGames
from tests.cli.terminal.test_full_screen import at_terminal
from tests.client.wires import until
from tests.rig import THERA, thera, wait_until
from tests.rig.games import installed
from thera.v1 import tournament_pb2 as pb
from thera_cli.match_access import MatchAccess
from thera_cli.terminal import tournaments
from thera_cli.terminal.followed_match import FollowedMatch
from thera_cli.terminal.full_screen.lobby import Lobby
from thera_cli.terminal.full_screen.match import MatchScreen
from thera_cli.terminal.full_screen.match_form import MatchForm
from thera_client import Client


@pytest.fixture(scope="module")
def games(start_module_server, tmp_path_factory):
    return ChangedGames(start_module_server, tmp_path_factory.mktemp("games"))


@pytest.fixture
def run(games):
    def run_as_ann(*args, status=0, env=None):
        login = {"THERA_SERVER": games.server.address, "THERA_TOKEN": games.ann.token}
        done = thera(*args, env=login | (env or {}))
        assert done.returncode == status, done.stderr
        return done

    return run_as_ann


@pytest.mark.parametrize(
    ("game", "command"),
    [
        ("edited", "watch"),
        ("raised", "watch --from-start"),
        ("removed", "watch"),
        ("edited", "join"),
    ],
)
def test_finished_match_shows_its_actions_position_and_result_and_says_why_once(
    games, run, game, command
):
    shown = run(*command.split(), games.finished[game]).stdout
    assert "ann: one\nbob: one\nann: two\n\nThe total is 4.\n" in shown
    assert shown.endswith(f"ann wins (goal).\n{games.why_no_view(game)}\n")
    assert shown.count(games.why_no_view(game)) == 1


def test_finished_match_of_an_unchanged_game_shows_only_its_end(games, run):
    shown = run("watch", games.finished["kept"]).stdout
    assert ("ann: one" in shown, shown.endswith("ann wins (goal).\n")) == (False, True)


def test_match_that_was_under_way_says_why_it_was_aborted(games, run):
    shown = run("watch", games.under_way["removed"]).stdout
    assert "ann: one\nThe match was aborted: its game was changed or removed.\n" in shown
    assert shown.count(games.why_no_view("removed")) == 1


def test_rematch_of_a_removed_game_is_refused_in_a_sentence(games, run):
    (sentence,) = run("rematch", games.finished["removed"], status=1).stderr.splitlines()
    assert "lacks the game removed" in sentence


def test_matches_are_listed_and_shown_without_importing_their_game(games, run, tmp_path):
    (tmp_path / "fatal.py").write_text("import os; os._exit(9)")
    env = installed(tmp_path, raised="fatal:Game")
    assert "raised (version 2, target=4)" in run("matches", env=env).stdout
    heading = run("watch", games.finished["raised"], env=env).stdout.splitlines()[0]
    assert "Raised (version 1, goal=4)" in heading


def test_listed_match_names_its_version_and_ladder(games, run):
    lines = run("matches", "--game", "raised", "--status", "finished", "--json").stdout.splitlines()
    found = [(each["game_version"], each["ladder"]) for each in map(json.loads, lines)]
    assert found == [(2, "raised@2,2"), (1, "raised,2")]


def test_each_version_has_a_leaderboard_and_the_newest_names_the_earlier(run):
    def leader(*args):
        done = run("leaderboard", *args, "--json")
        return json.loads(done.stdout.splitlines()[0])["player"], done.stderr

    note = "This is the ladder of version 2. For an earlier one, add --game-version 1.\n"
    assert leader("raised") == ("bob", note)
    assert leader("raised", "--game-version", 1) == ("ann", "")
    assert leader("removed") == ("ann", "")


def test_built_in_game_has_no_second_version(run):
    refused = run("leaderboard", "santorini", "--game-version", 2, status=1)
    assert "has only one version" in refused.stderr


async def test_full_screen_says_why_at_once_and_goes_on_to_the_lobby(games):
    async with Client(games.server.address, token=games.ann.token) as ann:
        followed = await FollowedMatch.open(ann, MatchAccess(games.finished["raised"]))
        async with at_terminal(ann, followed) as person:
            await person.reach(MatchScreen)
            texts = ("The total is 4.", "bob: one", "ann wins", games.why_no_view("raised")[:60])
            await until(lambda: all(map(person.sees, texts)))
            await person.type("lobby")
            form = (await person.reach(Lobby)).query_one(MatchForm)
            assert dict(form.request().rules.options) == {"target": "4"}


def test_tournament_of_a_removed_game_says_so_in_each_form(games, run):
    wait_until(lambda: games.trouble(games.stranded))
    trouble, show = games.trouble(games.stranded), ("tournament", "show", games.stranded)
    assert trouble in " ".join(run(*show).stdout.split())
    assert json.loads(run(*show, "--json").stdout)["trouble"] == trouble
    assert run(*show, "--csv").stderr == f"{trouble}\n"


@pytest.mark.slow
def test_failed_pairing_is_told_once_listed_and_redone(games, run):
    with games.bots("left", "right") as names:
        failing = games.tournament("failing", *names)
        command = [*THERA, "tournament", "show", failing, "--watch"]
        with subprocess.Popen(
            [*command, "--server", games.server.address],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as watcher:
            try:
                first = next(line for line in watcher.stdout if "game failed:" in line)
                trouble = games.trouble(failing)
                shown = json.loads(run("tournament", "show", failing, "--json").stdout)
                graded = run("admin", "grades", failing, "--data", games.server.data)
                run("tournament", "pause", failing)
                until_paused = list(takewhile(lambda line: "Paused" not in line, watcher.stdout))
            finally:
                watcher.kill()
    assert first == "No result, because the game failed:\n"
    assert until_paused.count(f"{trouble}\n") == 1
    assert (shown["status"], shown["decided"], shown["trouble"]) == ("running", 0, trouble)
    assert [sorted(each["players"]) for each in shown["failed"]] == [["left", "right"]]
    assert f"The results are incomplete. {trouble}" in graded.stderr
    assert run("tournament", "redo", failing).stderr == "1 match will be played again.\n"


def test_bot_whose_node_lacks_the_game_is_not_blamed_for_its_terms():
    waiting = pb.Standing(player="ada", readiness=pb.READINESS_NODE_LACKS_GAME, misfit="Why.")
    tournament = pb.Tournament(
        setup={"rules": {"game": "bluff", "generic": {}}},
        status=pb.TOURNAMENT_STATUS_OPEN,
        standings=[waiting],
    )
    assert tournaments.as_lines(tournament, [])[-3:] == [
        "ada     node lacks game",
        "",
        "The matches of ada wait. Why.",
    ]
    assert tournaments.to_json(tournament, [])["standings"][0]["node_lacks_game"]
