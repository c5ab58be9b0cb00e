"""The code and commands in the docs do what the docs say."""

import shutil
from types import SimpleNamespace

import pytest

from tests.docs.pages import ROOT, Block, blocks
from tests.docs.reader import Reader, fits, online_bots
from tests.rig import require_tool, wait_until

SLOW = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.mark.parametrize(
    ("page", "tools", "house_bots"),
    [
        pytest.param("README.md", ["bwrap"], True, marks=SLOW),
        pytest.param("docs/write-a-bot.md", [], False, marks=SLOW),
        pytest.param("docs/grpcurl.md", ["grpcurl", "jq"], True, marks=SLOW),
        pytest.param("docs/arena.md", [], False, marks=SLOW),
        pytest.param("docs/tournaments.md", [], True, marks=SLOW),
        pytest.param("docs/sdk.md", [], True, marks=SLOW),
        pytest.param("docs/cli.md", [], True, marks=SLOW),
        pytest.param("docs/protocol.md", ["curl"], False, marks=SLOW),
    ],
)
def test_page_can_be_followed(page, tools, house_bots, start_server, tmp_path, tmp_path_factory):
    for tool in tools:
        require_tool(tool)
    flags = ["--house-bots"] if house_bots else []
    server = start_server(*flags, *(["--runners", "1"] if "bwrap" in tools else []))
    if house_bots:
        wait_until(lambda: online_bots(server, house=True) >= {"random", "greedy"})
    shutil.copytree(ROOT / "clients/examples/python", tmp_path / "clients/examples/python")
    with Reader(tmp_path, tmp_path_factory.mktemp("reader"), server) as reader:
        reader.follow(ROOT / page)


@pytest.mark.slow
def test_game_can_be_added_as_its_page_says(tmp_path, tmp_path_factory, monkeypatch):
    """pip installs into a folder that only this test's processes see."""
    page, site = ROOT / "docs/add-a-game.md", str(tmp_path_factory.mktemp("site"))
    for name, value in {
        "PYTHONPATH": site,
        "PIP_TARGET": site,
        "PIP_NO_BUILD_ISOLATION": "0",
    }.items():
        monkeypatch.setenv(name, value)  # For that variable, pip takes 0 to mean no isolation.
    shutil.copytree(ROOT / "games/examples", tmp_path / "games/examples")
    no_server = SimpleNamespace(address="", web_url="")
    with Reader(tmp_path, tmp_path_factory.mktemp("reader"), no_server) as reader:
        reader.follow(page)


def test_what_the_page_quotes_of_the_dice_game_is_in_it():
    source, page = (ROOT / "games/examples/bluff.py").read_text(), ROOT / "docs/add-a-game.md"
    [quoted] = [b.text for b in blocks(page) if (b.mark, b.language) == ("not run", "python")]
    assert " ".join(quoted.split()) in " ".join(source.split())


@pytest.mark.parametrize(
    ("expected", "printed", "verdict"),
    [
        ("a b\n", "a\n  b", True),
        ("a\n...\nd", "a\nb\nc\nd\n", True),
        ("a", "a b", False),
        ("a ... d", "a b c", False),
        ("a.c", "abc", False),
    ],
)
def test_output_must_fit_but_for_spacing_and_dots(expected, printed, verdict):
    assert fits(expected, printed) is verdict


def test_reader_notices_a_page_that_is_wrong(tmp_path):
    uncalled = SimpleNamespace(address="127.0.0.1:1", web_url="http://127.0.0.1:2")
    with Reader(tmp_path, tmp_path, uncalled) as reader:
        reader.do(Block("right", "", "sh", "WORD=yes"))
        reader.do(Block("right", "", "sh", "echo $WORD"))
        reader.do(Block("right", "output", "text", "yes"))
        for wrong in [
            Block("wrong", "output", "text", "no"),
            Block("wrong", "", "sh", "false | cat\ntrue"),
            Block("wrong", "", "python", "1 / 0"),
            Block("wrong", "fails", "sh", "true"),
            Block("wrong", "misspelt", "sh", "true"),
        ]:
            with pytest.raises(AssertionError, match="wrong"):
                reader.do(wrong)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_teacher_gets_from_a_class_list_to_grades(start_server, tmp_path, monkeypatch):
    require_tool("bwrap")
    server = start_server("--registration", "invitation", "--organisers", "teacher", "--runners=1")
    monkeypatch.setenv("THERA_DATA", str(server.data))
    (folder := tmp_path / "folder").mkdir()
    with Reader(folder, tmp_path, server) as reader:
        reader.follow(ROOT / "docs/class.md")
    assert len((folder / "all.jsonl").read_text().splitlines()) == 6
    marks = [line.split(",")[-1] for line in (folder / "upload.csv").read_text().splitlines()]
    _, one, two, teammate, cheat = marks
    assert (float(one) + float(two), teammate, cheat) == (100, one, "0")
