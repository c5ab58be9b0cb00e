"""What the kit can find only by playing in other processes."""

import linecache
import re

import pytest

from tests.games import broken, unruly
from tests.rig import is_running, thera, wait_until
from tests.rig.games import installed
from thera_games.kit import check_game
from thera_games.kit.children import check_in_children


def line_named_in(message):
    number, file = re.search(r"at line (\d+) of (.*\.py)", message).groups()
    return linecache.getline(file, int(number)).strip()


@pytest.mark.parametrize(
    ("game", "words"),
    [
        (unruly.ListsASet, "all_actions has another order"),
        (unruly.AllowsASet, "`legal` has another order"),
        (unruly.ShowsASet, "a view differs"),
        (unruly.ShowsTheDay, "never read the time"),
        (unruly.CountsOnItself, "keep nothing outside the position"),
    ],
)
def test_what_differs_between_processes_is_found(game, words):
    found = {problem.kind: problem.message for problem in check_game(game(), 1)}
    assert words in found.get("process", ""), found


@pytest.mark.parametrize(
    ("game", "method", "line"),
    [
        (unruly.Exits, "outcome", "sys.exit(0)"),
        (unruly.ExitsAtOnce, "legal", "os._exit(0)"),
        (unruly.ExitsInC, "legal", "ctypes.CDLL(None).exit(0)"),
        (unruly.CrashesWhenSampled, "sample", "ctypes.string_at(0)"),
    ],
)
def test_method_that_ends_the_process_is_named_with_its_line(game, method, line):
    (problem,) = check_game(game(), 1)
    assert (problem.kind, line_named_in(problem.message)) == ("crash", line)
    assert f"`{method}`" in problem.message


@pytest.mark.parametrize(
    ("game", "method", "actions"), [("Loops", "play", 3), ("SleepsInItsPicture", "picture", 0)]
)
def test_method_that_hangs_is_named_with_a_record_that_reaches_it(game, method, actions):
    (problem,) = check_in_children(f"tests.games.unruly:{game}", 1, 0, 1)
    assert (problem.kind, len(problem.record.actions)) == ("hang", actions)
    assert f"`{method}` was still running after 1 s, at line" in problem.message


def test_program_that_a_game_starts_ends_with_the_check(capfd):
    check_game(unruly.StartsAProgram(), 1)
    pid = int(capfd.readouterr().err)
    wait_until(lambda: not is_running(pid))


def test_class_that_no_child_can_import_is_still_checked():
    game = type("Unlisted", (broken.NeverEnds,), {})()
    assert [problem.kind for problem in check_game(game, 1)] == ["endless"]


def test_what_a_test_sets_on_its_game_counts():
    game = broken.Race()
    game.longest_match = 2
    assert [problem.kind for problem in check_game(game, 1)] == ["endless"]


@pytest.mark.parametrize("line", ["raise SystemExit", "__import__('ctypes').string_at(0)"])
def test_command_survives_an_import_that_ends_the_process(tmp_path, line):
    (tmp_path / "bad.py").write_text(f"\n{line}\n")
    done = thera("check-game", "bad", env=installed(tmp_path, bad="bad:Game"))
    assert (done.returncode, line_named_in(done.stdout)) == (1, line)
    assert done.stdout.startswith("crash: Importing the game")
