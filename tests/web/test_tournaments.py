"""Making a tournament on the page, playing in it and following it."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.rig import wait_until
from tests.web.remote import Remote
from tests.web.visitor import PHONE

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server("--house-bots")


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
    call = entrant.alert(f"Your match with {ann.name} in <b>Cup</b> is ready")
    expect(call).to_contain_text(re.compile(r"Santorini.*\d:\d\d to accept, or you lose it"))
    call.get_by_role("button", name="Accept").click()
    expect(entrant.page.locator(".prompt")).to_contain_text("<b>Cup</b> · round 1")
    entrant.resign()

    organiser.sees(f"Finished: {ann.name} wins")
    expect(region(organiser, "Bracket").locator(".through")).to_contain_text(ann.name)
    expect(entrant.button("Rematch")).to_have_count(0)
    entrant.page.get_by_role("link", name="Back to the tournament").click()
    entrant.sees(f"Your last match, with {ann.name}: you lost.")
    expect(region(entrant, "Standings").locator("tbody td").nth(5)).to_have_text("Won")
    expect(region(entrant, "Standings").locator("tbody tr").first).to_contain_text(ann.name)
    assert entrant.page.evaluate("document.documentElement.scrollWidth") == 360
    assert region(entrant, "Bracket").get_by_role("link").first.bounding_box()["height"] > 30
    entrant.page.get_by_label("Show").select_option(bob.name)
    replay = region(entrant, "Results").get_by_role("link", name="Replay")
    replay.click()
    expect(entrant.page).to_have_url(re.compile(r"#/match/\w+\?from=start"))
    entrant.sees("Santorini")
    entrant.page.go_back()
    expect(replay).to_be_in_viewport()
    expect(entrant.page.get_by_label("Show")).to_have_value(bob.name)


def started(organiser, *entrants, **terms):
    """Returns its id."""
    setup = {"title": "Cup", "rules": {"game": "santorini"}, **terms}
    made = organiser.call("TournamentService/CreateTournament", setup=setup, entrants=entrants)
    organiser.call("TournamentService/StartTournament", tournament_id=made["tournament"]["id"])
    return made["tournament"]["id"]


def test_a_forfeit_is_a_win_or_a_loss_and_a_pause_is_neither(server, visit, ann, bob):
    me, rival = visit(server, player=ann), visit(server, player=bob, **PHONE)
    cup = started(organiser := Remote(server), ann.name, bob.name)
    me.click("Accept")
    me.sees("Whoever has not taken theirs by then loses the match")
    expect(me.page.locator("#screen button")).to_have_text(["How to play", "Forfeit"])
    rival.click("Forfeit")
    rival.sees("Forfeit the match?")
    organiser.call("TournamentService/PauseTournament", tournament_id=cup)
    me.sees("Its tournament took it back")
    expect(rival.page.get_by_role("dialog")).to_have_count(0)
    expect(rival.page.locator(".alert")).to_have_count(0)

    organiser.call("TournamentService/ResumeTournament", tournament_id=cup)
    me.click("Accept")
    me.sees("Waiting for players")
    rival.click("Forfeit")
    rival.click("Forfeit it")
    expect(me.page.get_by_role("heading", level=1)).to_have_text("You win by forfeit")
    ended = rival.alert(f"Your match with {ann.name} in Cup is over")
    expect(ended).to_contain_text(f"You lose by forfeit: {bob.name} declined.")
    rival.go(f"#/player/{bob.name}")
    rival.sees(f"in Cup · {ann.name} wins by forfeit")


def test_a_tab_that_sleeps_through_a_call_wakes_to_how_things_stand(line, visit, ann, bob):
    me = visit(line, player=ann, **PHONE)
    me.tolerate("net::ERR_")
    me.sees("Nobody is rated")
    wait_until(lambda: ann.name in str(bob.call("LobbyService/ListOnlinePlayers")))
    with bob.online():
        with me.asleep():
            line.fall_silent()
            cup = started(bob, ann.name, bob.name, grace_ms=8000)
            wait_until(lambda: {"decidedCount", "underWay"} <= bob.tournament(cup).keys())
            line.break_connections()
            line.recover()
        missed = me.alert(f"Your match with {bob.name} in Cup is over")
        expect(missed).to_contain_text(f"You lose by forfeit: {ann.name} did not take the seat.")
        me.click("Accept")
        expect(me.headline).to_be_visible()


def test_the_form_enters_bots_as_the_page_names_them(server, visit, ann, bob):
    for name in ("easy", "You"):
        Remote(server, name)
    watcher = visit(server, player=bob, at="#/tournaments")
    wait_until(lambda: bob.name in str(bob.call("LobbyService/ListOnlinePlayers")))
    me = visit(server, player=ann, at="#/tournaments/new")
    me.page.get_by_label("Title").fill("Named cup")
    me.page.get_by_label("Game").select_option("Akrotiri")
    me.page.get_by_role("textbox", name="Entrants").fill("Easy, easy (guest); @you")
    me.click(f"Enter {bob.name}")
    me.click("Create the tournament")
    names = ["Easy", "easy (guest)", "You (guest)", bob.name]
    expect(region(me, "Entrants").get_by_role("link")).to_have_text(names)
    me.go("#/")
    expect(me.page.get_by_role("radio", name="Santorini")).to_be_checked()
    watcher.sees("Named cup")


def test_at_three_seats_a_row_of_the_cross_table_adds_up_to_its_points(server, visit, ann):
    players = [Remote(server).name for _ in range(4)]
    cup = started(ann, *players, rules={"game": "santorini", "seat_count": 3}, grace_ms=1000)
    me = visit(server, at=f"#/tournament/{cup}")
    me.sees("Finished")
    for number in range(1, 13):
        ranks = [1, 2, 2] if number % 2 else [1, 2, 3]
        ann.call("TournamentService/SetResult", tournament_id=cup, match=str(number), ranks=ranks)
    expect(region(me, "Rulings").get_by_role("listitem")).to_have_count(12)
    points = region(me, "Standings").locator(".points").all_inner_texts()
    rows = region(me, "Cross table").locator("tbody tr").all()
    sums = [sum(map(float, row.locator(".mark").all_inner_texts())) for row in rows]
    assert sums == list(map(float, points))
    assert sum(sums) == 18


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
    terms = {"format": "TOURNAMENT_FORMAT_KNOCKOUT", "matches_per_pair": 1, "grace_ms": 1000}
    return f"#/tournament/{started(organiser, *entrants, **terms)}"


def test_a_final_to_which_nobody_came_has_no_winner_and_can_be_played_again(server, visit, ann):
    route = started_knockout(ann, Remote(server).name, Remote(server).name)
    organiser = visit(server, player=ann, at=route)
    organiser.sees("Finished, with no winner")
    expect(region(organiser, "Standings")).to_contain_text("Lost: offline ×1")
    organiser.click("Play again")
    rule(organiser, "Play it again", "Wrong day")
    expect(region(organiser, "Rulings")).to_contain_text("played again")


def test_a_referee_puts_a_knockout_right_and_everyone_sees_why(server, visit, ann, bob):
    late = Remote(server).name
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
