"""`thera view` in a browser, with no match server anywhere."""

import json
import os
import re
import subprocess
import urllib.error
import urllib.request
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.cli.commands.test_analyse import SPOILED
from tests.cli.commands.test_changed_rules import RESIGNED, WON
from tests.cli.commands.test_view import RECORDS
from tests.games import vectors
from tests.rig import THERA
from tests.rig.games import OPENSPIEL, installed
from tests.web.test_accessibility import AXE, SERIOUS

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    file = tmp_path_factory.mktemp("records") / "m.jsonl"
    akrotiri = vectors.load("akrotiri")[0] | {"players": ["cat", "dan"]}
    file.write_text("\n".join(map(json.dumps, [*RECORDS, akrotiri, {}])))
    with serving(file, "--no-analyse") as served:
        yield served


@contextmanager
def serving(*arguments, env=None):
    command = [*THERA, "view", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            url = process.stdout.readline().strip()
            yield SimpleNamespace(url=url, web_url=url.removesuffix("/viewer/"))
        finally:
            process.kill()


def test_an_author_filters_by_loser_and_steps_to_the_note(visit, viewer):
    author = visit(viewer, at="viewer/")
    page = author.page
    author.sees("Matches: 4 of 4")
    author.sees('Record 5: the record has no "format"')
    page.get_by_label("Lost by").select_option("mine")
    author.sees("Matches: 2 of 4")
    page.get_by_label("Only forfeits").check()
    author.sees("Matches: 1 of 4")
    page.get_by_role("link", name="2. rival vs mine").click()
    author.sees("mine crashed. KeyError: <b>7</b>")
    command = page.get_by_label("The command that repeats this turn")
    assert "--record 2 --at 3 --bot bot.py:Mine" in command.input_value()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".next")).to_contain_text("(d4), after 12.5 ms")
    expect(page.locator(".next .noted")).to_have_text("<i>far</i> corner\x1b[2J")
    page.reload()
    expect(page.locator(".viewer")).to_have_attribute("data-at", "1")
    author.click("To the end")
    author.sees("Won by rival (resign).")
    expect(page.get_by_role("region", name="Analysis")).to_have_count(0)


def test_the_graph_leads_to_the_losing_action_and_the_board_shows_a_better_one(visit, tmp_path):
    (tmp_path / "m.json").write_text(json.dumps([SPOILED, RECORDS[2]]))
    with serving(tmp_path / "m.json", "--bot", "mcts", "--think", "0.01") as served:
        author = visit(served, at="viewer/#record=1&at=2")
        page, mark = author.page, author.page.locator("path.better")
        expect(page.locator(".graph polyline")).to_have_count(2)
        expect(mark).to_have_count(0)
        page.get_by_role("button", name="Turn 1: <b>ann</b>, a5-a4+a5").click()
        author.sees("(a1-b1#). Its chance would be 100%, not 0%.")
        arrow, origin = mark.bounding_box(), author.square("a1").bounding_box()
        assert (
            origin["x"] < arrow["x"] < origin["x"] + origin["width"] < arrow["x"] + arrow["width"]
        )
        assert origin["y"] < arrow["y"] < origin["y"] + origin["height"]
        if AXE.exists():
            page.evaluate(AXE.read_text())
            assert page.evaluate(SERIOUS, {}) == []
        page.get_by_label("Seen by").select_option("1")
        author.sees('For advice here, choose <b>ann</b> under "Seen by".')
        expect(mark).to_have_count(0)
        page.get_by_label("Seen by").select_option("")
        expect(mark).not_to_have_count(0)
        page.locator(".graph").click()
        author.sees("mcts would have played the same.")
        expect(page.locator(".sides b")).to_have_text(["0%", "100%"])
        author.go("viewer/#record=2")
        author.sees("The record has no action to analyse.")


def test_each_seat_is_shown_its_own_secrets(visit, viewer):
    author = visit(viewer, at="viewer/#record=4&at=2")
    sides = set()
    for seat in ("", "0", "1"):
        author.page.get_by_label("Seen by").select_option(seat)
        expect(author.page.locator(".players").get_by_text("you")).to_have_count(int(bool(seat)))
        if seat:
            expect(author.page.locator(".player").nth(int(seat))).to_contain_text("you")
        expect(author.page.locator(".viewer")).to_have_attribute("data-at", "2")
        sides.add(author.page.locator(".side").inner_text())
    assert len(sides) == 3
    author.page.get_by_label("Seen by").press("ArrowLeft")
    expect(author.page.locator(".viewer")).to_have_attribute("data-at", "1")
    expect(author.page.get_by_label("Seen by")).to_have_value("1")

    drawn = vectors.load("akrotiri")[0]["actions"].index("tile") + 1
    author.go(f"viewer/#record=4&at={drawn}")
    expect(author.page.get_by_role("img", name="Drawn: ")).to_be_visible()
    expect(author.page.get_by_role("timer")).to_have_count(0)
    author.click("To the end")
    expect(author.page.locator(".turns [aria-current=true]")).to_be_in_viewport()


def test_a_large_board_is_sent_once_and_drawn_at_every_step(visit, tmp_path):
    points = [f"{file}{rank}" for rank in range(1, 20, 2) for file in "acegjlnprt"]
    points = [f"{'BW'[n % 2]} {point}" for n, point in enumerate(points)]
    rules = {"format": 1, "game": "openspiel_go", "seats": 2, "options": {"board_size": 19}}
    (tmp_path / "m.json").write_text(
        json.dumps(rules | {"actions": points, "players": ["bot"] * 2})
    )
    env = os.environ | installed(tmp_path, OPENSPIEL)
    with serving(tmp_path / "m.json", "--no-analyse", env=env) as served:
        author = visit(served, at="viewer/")
        with author.page.expect_response("**/records/1?*") as answer:
            author.page.get_by_role("link", name="bot (1st seat) vs bot (2nd seat)").click()
        assert len(answer.value.body()) < 300_000
        stones = author.page.locator(".stage").get_by_label(re.compile("black|white"))
        expect(stones).to_have_count(100)
        author.page.keyboard.press("ArrowLeft")
        expect(stones).to_have_count(99)
        expect(author.page.locator(".next")).to_have_text(re.compile(r"2nd seat\) played .*t19\.$"))


@pytest.mark.parametrize(
    "path", ["/viewer/records", "/{secret}/../pyproject.toml", "/{secret}/viewer/records/9"]
)
def test_nothing_else_is_served(viewer, path):
    root, _, secret = viewer.web_url.rpartition("/")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="404"):
        direct.open(root + path.format(secret=secret))


def test_a_match_of_a_game_that_has_gone_is_shown_as_it_was_recorded(visit, tmp_path):
    (tmp_path / "m.json").write_text(json.dumps([WON, RESIGNED]))
    with serving(tmp_path / "m.json") as served:
        author = visit(served, at="viewer/#loser=bob")
        author.sees("Matches: 1 of 2")
        author.page.get_by_role("link", name="1. ann vs bob").click()
        expect(author.page.locator(".position")).to_have_text("<b>top</b>?[2J\nbottom")
        expect(author.page.locator(".played li")).to_have_count(6)
        author.sees("Won by ann (total).")
        author.sees("the game 'cards' is not installed here")
