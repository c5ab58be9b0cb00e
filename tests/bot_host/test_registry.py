import pickle
import subprocess
import sys

import pytest

from thera_bot_host.loading.registry import HOUSE_BOTS, installed_house_bots, load_bot
from thera_bots import search
from thera_client import Bot, TheraError

HEAD = "from thera_client import Bot\n"
FIRST = "class First(Bot):\n    def choose(self, turn):\n        return turn.legal[0]\n"


@pytest.fixture(autouse=True)
def _own_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_every_house_bot_loads():
    assert installed_house_bots() == HOUSE_BOTS
    assert all(issubclass(load_bot(name), Bot) for name in HOUSE_BOTS)


def test_without_numba_the_error_names_the_install_command(monkeypatch):
    monkeypatch.setattr(search, "find_spec", lambda name: None)
    assert installed_house_bots() == ("random", "greedy", "mcts")
    with pytest.raises(TheraError, match=r'pip install "\.\[search\]"'):
        load_bot("search-easy")


def test_the_plain_install_imports_neither_numba_nor_numpy():
    code = (
        "import sys, thera_games.wire\n"
        "from thera_cli.commands.records import hint, replay\n"
        "from thera_bot_host.loading.registry import installed_house_bots, load_bot\n"
        "[load_bot(name) for name in installed_house_bots()]\n"
        "print({'numba', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_files_of_one_name_stay_apart_and_shadow_no_library(tmp_path):
    for folder in ("a:b", "c d"):
        (tmp_path / folder).mkdir()
        source = (
            f"import random\n{HEAD}{FIRST}    games = [{folder!r}]\n    die = random.Random()\n"
        )
        (tmp_path / folder / "random.py").write_text(source)
    assert load_bot(f"{tmp_path}/a:b/random.py:First").games == ["a:b"]
    assert load_bot(f"{tmp_path}/c d/random.py").games == ["c d"]


def test_a_bot_can_import_its_neighbours(tmp_path):
    (tmp_path / "opening_book_of_first.py").write_text("GAMES = ['santorini']")
    source = f"from opening_book_of_first import GAMES\n{HEAD}{FIRST}    games = GAMES\n"
    (tmp_path / "bot.py").write_text(source)
    assert load_bot(f"{tmp_path}/bot.py:First").games == ["santorini"]


@pytest.mark.parametrize(
    ("source", "name", "reason"),
    [
        (HEAD + FIRST, ":Second", "has no class 'Second': try .*bot.py:First"),
        (HEAD + FIRST + "class Second(First): pass", "", "has several bots"),
        (HEAD + "class Idle(Bot): pass", ":Idle", "needs a method `choose"),
        ("class Plain: pass", ":Plain", "not a subclass of thera_client.Bot"),
        ("", "", "has no subclass"),
        ("x = 1\nx / 0", ":A", "ZeroDivisionError at line 2"),
        ("class", ":A", "SyntaxError.*line 1"),
        ("raise SystemExit(3)", ":A", "SystemExit at line 1"),
    ],
)
def test_a_bad_file_gets_its_reason(tmp_path, source, name, reason):
    (tmp_path / "bot.py").write_text(source)
    with pytest.raises(TheraError, match=reason):
        load_bot(f"{tmp_path}/bot.py{name}")


def test_an_unknown_bot_or_file_is_named():
    with pytest.raises(TheraError, match="no bot 'gredy': try random, greedy"):
        load_bot("gredy")
    with pytest.raises(TheraError, match=r"no file nowhere\.py"):
        load_bot("nowhere.py:Bot")


@pytest.mark.parametrize("marker", ["__init__.py", "unmarked.txt"])
def test_a_bot_in_a_package_imports_as_python_would(tmp_path, marker):
    package = tmp_path / f"team_{marker.strip('_')[:4]}"
    package.mkdir()
    (package / marker).touch()
    (package / "taste.py").write_text("GAMES = ['akrotiri']")
    imports = f"import {package.name}.taste\nfrom .taste import GAMES\n"
    (package / "player.py").write_text(f"{imports}{HEAD}{FIRST}    games = GAMES\n")
    bot = load_bot(f"{package}/player.py:First")
    assert (bot.__module__, bot.games) == (f"{package.name}.player", ["akrotiri"])


def test_another_process_can_unpickle_a_bot_whose_file_has_a_librarys_name(tmp_path):
    (tmp_path / "json.py").write_text(HEAD + FIRST)
    pickled = pickle.dumps(load_bot(f"{tmp_path}/json.py")())
    code = "import pickle, sys; print(type(pickle.load(sys.stdin.buffer)).__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], input=pickled) == b"First\n"


@pytest.fixture
def tuned(tmp_path):
    folder = tmp_path / "copy (2)"
    folder.mkdir()
    start = "    def __init__(self, depth=1, book=()):\n        self.set = depth, book\n"
    (folder / "tuned.py").write_text(HEAD + FIRST + start)
    return f"{folder}/tuned.py"


def test_parameters_are_literals_and_each_match_gets_its_own(tuned):
    bot = load_bot(f"{tuned}:First(-5, book=['a:b.py', {{'x': None}}])")
    assert bot().set == (-5, ["a:b.py", {"x": None}])
    assert bot().set[1] is not bot().set[1]
    assert load_bot(f"{tuned}(depth=2)")().set == (2, ())
    assert load_bot("search(max_depth=2)")().max_depth == 2


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ("(depth=print('run'))", "A parameter is a number"),
        ("(book=wide)", "quoted text"),
        ("(deep=3)", "unexpected keyword argument 'deep'"),
        ("(depth=3", "cannot be read"),
        ("(1)(2)", "cannot be read"),
        ("(depth=1, depth=2)", "once"),
        ("(**{'depth': 1})", "by its name"),
    ],
)
def test_bad_parameters_get_their_reason(tuned, parameters, reason, capsys):
    with pytest.raises(TheraError, match=reason):
        load_bot(f"{tuned}:First{parameters}")
    assert capsys.readouterr().out == ""
