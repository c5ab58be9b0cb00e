"""The page, once the server's added games have been edited, raised, removed or broken."""

import re

import pytest
from playwright.sync_api import expect

from tests.cli.changed_games import ChangedGames
from tests.web.test_tournaments import region

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def games(start_module_server, tmp_path_factory):
    return ChangedGames(start_module_server, tmp_path_factory.mktemp("games"))


@pytest.mark.parametrize(
    ("game", "query"), [("edited", "?from=start"), ("raised", ""), ("removed", "")]
)
def test_finished_match_shows_its_actions_position_and_result_and_says_why_once(
    visit, games, game, query
):
    visitor = visit(games.server, at=f"#/match/{games.finished[game]}{query}")
    page, why = visitor.page, visitor.page.get_by_text(games.why_no_view(game))
    expect(page.locator(".turns button")).to_have_text(["played one", "played one", "played two"])
    expect(visitor.headline).to_have_text("ann wins")
    expect(page.get_by_label("Board")).to_have_text("The total is 4.")
    expect(why).to_have_count(1)
    visitor.click("Step back")
    expect(visitor.headline).to_have_text("Looking back")
    expect(why).to_have_count(1)


def test_match_that_was_under_way_says_why_it_is_off(visit, games):
    visitor = visit(games.server, player=games.ann, at=f"#/match/{games.under_way['removed']}")
    visitor.sees("Its game was changed or removed")
    expect(visitor.page.get_by_text(games.why_no_view("removed"))).to_have_count(1)
    expect(visitor.button("How to play")).to_have_count(0)
    visitor.tolerate("400")
    visitor.click("Rematch")
    visitor.sees("lacks the game removed")


def test_ladders_name_their_version_and_links_lead_to_the_right_one(visit, games):
    visitor = visit(games.server, at="#/player/ann")
    page, ladders = visitor.page, region(visitor, "Ratings").get_by_role("link")
    expect(ladders).to_have_count(5)
    assert sorted(ladders.all_inner_texts()) == [
        "Edited · 2 players",
        "Kept · 2 players",
        "Raised · 2 players · version 1 · goal 4",
        "Raised · 2 players · version 2",
        "removed · 2 players · version 1 · goal 4",
    ]
    ladders.filter(has_text=re.compile("Raised.*version 1")).click()
    expect(page.get_by_label("Rules")).to_have_value("raised,2")
    expect(page.locator("tbody th")).to_have_text(["ann", "bob"])
    visitor.go(f"#/match/{games.newer}")
    page.get_by_role("link", name="ladder").click()
    expect(page.get_by_label("Rules")).to_have_value("raised@2,2")
    expect(page.locator("tbody th")).to_have_text(["bob", "ann"])


def test_failed_pairing_is_shown_and_can_be_redone(visit, games):
    with games.bots("left", "right") as names:
        failing = games.tournament("failing", *names)
        organiser = visit(games.server, player=games.ann, at=f"#/tournament/{failing}")
        expect(region(organiser, "Results")).to_contain_text("no result: the game failed")
        expect(region(organiser, "Cross table").locator(".mark")).to_have_text(["!", "!"])
        organiser.sees(games.trouble(failing))
        expect(organiser.page.locator("progress")).to_have_attribute("value", "0")
        organiser.click("Redo forfeits")
        organiser.click("Play them again")
        organiser.sees("1 match will be played again.")
