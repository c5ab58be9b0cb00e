"""Making a tournament on the page, playing in it and following it."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.visitor import PHONE

pytestmark = pytest.mark.slow


def region(visitor, name):
    return visitor.page.get_by_role("region", name=name, exact=True)


def test_people_make_enter_and_play_a_knockout(server, visit, ann, bob):
    organiser = visit(server, player=ann)
    page = organiser.page
    page.get_by_role("link", name="All tournaments, or a new one").click()
    page.get_by_role("link", name="New tournament").click()
    page.get_by_label("Title").fill("<b>Cup</b>")
    page.get_by_label("Format").select_option("Knockout")
    page.get_by_label("Matches per pair").fill("1")
    organiser.click("Create the tournament")
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>Cup</b>")
    organiser.click("Enter")

    entrant = visit(server, player=bob, at=page.url[page.url.index("#") :], **PHONE)
    entrant.click("Enter")
    entrant.sees("You are entered")
    expect(region(entrant, "Organiser")).to_have_count(0)
    expect(region(organiser, "Entrants")).to_contain_text(f"{bob.name} online")
    organiser.click("Start")
    entrant.alert("Your tournament match is ready").get_by_role("button", name="Accept").click()
    entrant.resign()

    organiser.sees(f"Finished: {ann.name} wins")
    expect(region(organiser, "Bracket").locator(".through")).to_contain_text(ann.name)
    entrant.page.go_back()
    expect(region(entrant, "Standings").locator("tbody tr").first).to_contain_text(ann.name)
    assert entrant.page.evaluate("document.documentElement.scrollWidth") == 360
    region(entrant, "Results").get_by_role("link", name="Replay").click()
    expect(entrant.page).to_have_url(re.compile(r"#/match/\w+\?from=start"))


def test_forfeits_show_their_cause_and_can_be_redone(server, visit, ann, bob):
    setup = {"rules": {"game": "santorini"}, "grace_ms": 1000}
    made = ann.call("TournamentService/CreateTournament", setup=setup, entrants=[ann.name])
    organiser = visit(server, player=ann, at=f"#/tournament/{made['tournament']['id']}")
    organiser.page.get_by_label("Players to enter").fill(bob.name)
    organiser.click("Add")
    expect(region(organiser, "Entrants")).to_contain_text(f"{bob.name} offline")
    organiser.click("Start")
    expect(region(organiser, "Results")).to_contain_text(f"forfeit: {bob.name} was offline")
    expect(region(organiser, "Cross table").locator(".mark")).to_have_text(["+", "+", "−", "−"])
    organiser.click("Redo all forfeits")
    organiser.sees("2 matches will be played again.")
    organiser.click("Pause")
    organiser.sees("Paused · 0 of 2 matches")
