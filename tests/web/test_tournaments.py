"""Making a tournament on the page, playing in it and following it."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.web.remote import Remote
from tests.web.visitor import PHONE

pytestmark = pytest.mark.slow


def region(visitor, name):
    return visitor.page.get_by_role("region", name=name, exact=True)


def rule(organiser, verb, reason):
    organiser.page.get_by_label("Reason").fill(reason)
    organiser.page.get_by_role("dialog").get_by_role("button", name=verb, exact=True).click()


def download(visitor, what):
    with visitor.page.expect_download() as saving:
        visitor.click(f"Download the {what}")
    return saving.value.path().read_text().splitlines()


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
    organiser.click("Redo forfeits")
    rule(organiser, "Play them again", "The network was down")
    organiser.sees("2 matches will be played again.")
    organiser.click("Pause")
    organiser.sees("Paused · 0 of 2 matches")


def started_knockout(organiser, *entrants):
    """Returns its route."""
    setup = {"rules": {"game": "santorini"}, "matches_per_pair": 1, "grace_ms": 1000}
    setup["format"] = "TOURNAMENT_FORMAT_KNOCKOUT"
    made = organiser.call("TournamentService/CreateTournament", setup=setup, entrants=entrants)
    organiser.call("TournamentService/StartTournament", tournament_id=made["tournament"]["id"])
    return f"#/tournament/{made['tournament']['id']}"


def test_a_final_to_which_nobody_came_has_no_winner_and_can_be_played_again(server, visit, ann):
    route = started_knockout(ann, Remote(server).name, Remote(server).name)
    organiser = visit(server, player=ann, at=route)
    organiser.sees("Finished, with no winner")
    expect(region(organiser, "Standings")).to_contain_text("Lost: offline ×1")
    organiser.click("Play again")
    rule(organiser, "Play it again", "Wrong day")
    expect(region(organiser, "Rulings")).to_contain_text("played again")


def test_a_referee_puts_a_knockout_right_and_everyone_sees_why(start_server, visit):
    server = start_server("--house-bots")
    ann, bob, late = Remote(server), Remote(server), Remote(server).name
    watcher = visit(server)
    expect(watcher.page.locator(".bot", has_text=re.compile("Greedy|Random"))).to_have_count(2)
    route = started_knockout(ann, "random", "greedy", bob.name)
    organiser = visit(server, player=ann, at=route, **PHONE)
    page = organiser.page
    organiser.sees("Finished: ")
    organiser.click("Redo forfeits")
    rule(organiser, "Play them again", "A dispute")
    expect(page.get_by_role("dialog", name="Annul 1 match?")).to_contain_text("Random vs Greedy")
    organiser.click("Go back")
    organiser.click("Cancel")

    final = region(organiser, "Results").get_by_role("listitem").filter(has_text="Random vs")
    final.get_by_role("button", name="Set the result").click()
    page.get_by_role("dialog").get_by_label("Result").select_option("Random wins")
    rule(organiser, "Set it", "<i>Played on paper</i>")
    organiser.click("Annul 1 match")
    organiser.sees("The result is set.")

    organiser.click("Edit the terms")
    page.get_by_label("Title").fill("The cup")
    rule(organiser, "Save", "")
    expect(page.get_by_role("heading", level=1)).to_have_text("The cup")
    organiser.sees("Finished: Random wins")
    heading, winner, *_ = download(organiser, "standings")
    assert heading.startswith("rank,player,points,played,")
    assert winner.startswith("1,random,1,1,")
    assert [json.loads(each)["points"] for each in download(organiser, "records")] == [[1, 0]] * 2

    page.get_by_label("Players to enter").fill(late)
    organiser.click("Add")
    rule(organiser, "Admit", "Enrolled late")
    organiser.click("Annul 1 match")
    expect(region(organiser, "Standings")).to_contain_text(late)
    organiser.click("Disqualify")
    page.get_by_role("dialog").get_by_label("Entrant").select_option(bob.name)
    rule(organiser, "Disqualify them", "Copied")

    watcher.go(route)
    expect(region(watcher, "Standings").locator("tbody tr").last).to_contain_text("disqualified")
    reasons = ["Copied", "Enrolled late", "<i>Played on paper</i>"]
    expect(region(watcher, "Rulings").locator("q")).to_have_text(reasons)
    expect(watcher.button("Set the result")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    cells = ["=1+1", "a;@b", 'say "a, b"', -1]
    text = page.evaluate("async row => (await import('./page/files.js')).asCsv([row])", cells)
    assert text == '''\'=1+1,a;'@b,"say ""a, b""",-1\n'''
