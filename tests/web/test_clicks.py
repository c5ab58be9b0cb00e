"""A click does what was meant, on a slow or silent line too, and a phone can reach it."""

import re
import time

import pytest
from playwright.sync_api import expect

from tests.rig import wait_until
from tests.web.remote import Remote, start
from tests.web.test_matches import deal
from tests.web.visitor import PHONE

pytestmark = pytest.mark.slow

SCORING = {
    "game": "akrotiri",
    "deal": {
        "akrotiri": deal(
            ["forest-fish-mountain", "mountain-mountain-mountain"], ["red-mountain-corner"]
        )
    },
}
CONTROL_AT = """([x, y]) => document.elementsFromPoint(x, y).find(it => it.matches('button, a'))
    ?.textContent"""


def hold(visitor, method):
    """Keeps the page's calls of a method from the server. Returns them, to be let through."""
    held = []
    visitor.page.route(f"**/{method}", lambda route: held.append(route))
    return held


def open_with_time_stopped(visitor, route):
    """The page's timers then run only as the test says, however busy the machine is."""
    visitor.page.goto("about:blank")
    visitor.page.clock.pause_at(time.time() + 3600)
    with visitor.page.expect_response("**/WatchMatch"):
        visitor.go(route)


def ready_to_score(ann, bob):
    match = start(ann, bob, **SCORING)
    ann.act(match, "card:red-mountain-corner")
    bob.act(match, "tile", "e6/90", "go:e6")
    ann.act(match, "tile", "d5/0")
    return match


@pytest.mark.parametrize("profile", [{}, PHONE], ids=["mouse", "finger"])
def test_the_second_half_of_a_double_click_does_nothing(server, visit, ann, bob, profile):
    match = ready_to_score(ann, bob)
    me = visit(server, player=ann, at="#/ladder", **profile)
    open_with_time_stopped(me, f"#/match/{match}")
    box = me.button("Stay").bounding_box()
    spot = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
    press = me.page.touchscreen.tap if profile else me.page.mouse.click
    press(*spot)
    me.sees("You can score a goal there.")
    assert "score" in me.page.evaluate(CONTROL_AT, spot).lower()
    press(*spot)
    me.page.clock.resume()
    me.click("Back")
    me.click("Stay")
    me.click("Score red mountain corner (+3)")
    wait_until(lambda: bob.update(match)["event"]["notation"] == "stay+red-mountain-corner")


def test_a_held_key_presses_one_control(server, visit, ann, bob):
    me = visit(server, player=ann, at=f"#/match/{ready_to_score(ann, bob)}")
    me.button("Stay").focus()
    for _ in range(3):
        me.page.keyboard.down("Enter")
    me.page.keyboard.up("Enter")
    expect(me.button("Score red mountain corner (+3)")).to_be_focused()


def test_the_left_arrow_keeps_stepping_back(server, visit, ann, bob):
    me = visit(server, player=ann, at=f"#/match/{ready_to_score(ann, bob)}")
    expect(me.page.locator(".turns button")).to_have_count(6)
    me.button("Stay").focus()
    for version in (7, 6, 5):
        me.page.keyboard.press("ArrowLeft")
        me.reach(version)


def test_a_slow_start_shows_and_pulls_nobody_away(server, visit, ann):
    me = visit(server, player=ann)
    held = hold(me, "CreateMatch")
    me.click("Invite a friend")
    me.sees("Starting the match")
    me.click("Give up")
    me.sees("stopped trying")
    me.click("Invite a friend")
    me.sees("Starting the match")
    me.page.get_by_role("link", name="All ladders").click()
    held[-1].continue_()
    me.sees("The match that you asked for is ready.")
    assert "#/ladder" in me.page.url
    (match,) = ann.call("MatchService/ListMatches", player=ann.name)["matches"]
    me.go(f"#/match/{match['id']}")
    me.sees("Waiting for players")
    assert "is ready" not in me.page.locator("#notices").inner_text()


def test_a_reload_sends_the_move_that_was_on_its_way(server, visit, ann, bob):
    match = start(ann, bob)
    me = visit(server, player=ann, at=f"#/match/{match}")
    me.tolerate("net::ERR_FAILED")
    me.page.route("**/Act", lambda route: route.abort())
    me.click_squares("c3")
    me.sees("Sending your move")
    me.page.goto("about:blank")
    me.page.unroute("**/Act")
    assert bob.update(match)["version"] == 2
    me.page.go_back()
    me.reach(3)


def test_a_silent_line_is_noticed_and_a_seek_dies_with_it(server, line, visit, ann, bob):
    match = start(ann, Remote(server), time_control={"per_turn_ms": 600_000})
    player, seeker = visit(line, player=ann, at="#/ladder"), visit(line, player=bob)
    rival = visit(server, player=Remote(server))
    with seeker.page.expect_response("**/SeekMatch"):
        seeker.click("Find an opponent")
    open_with_time_stopped(player, f"#/match/{match}")
    line.fall_silent()
    # The page gives a silent stream up only after the seek's lease has run out.
    with seeker.page.expect_request("**/SeekMatch"):
        player.page.clock.run_for(8000)
        player.sees("Connection lost")
        player.page.clock.resume()
        player.click_squares("c3")

    seeker.sees("Connection lost")
    seeker.click("Stop looking")
    seeker.sees("Without a connection, the search ends")
    with rival.page.expect_response("**/SeekMatch"):
        rival.click("Find an opponent")
    rival.click("Stop looking")
    assert bob.call("MatchService/ListMatches", player=bob.name) == {}
    line.recover()
    player.reach(3)


def test_the_notice_of_a_seek_that_was_stopped_offline_stays_until_the_server_answers(
    server, visit, ann
):
    me = visit(server, player=ann)
    me.tolerate("ERR_FAILED")
    expect(me.button("Find an opponent")).to_be_visible()
    me.page.route("**/thera.v1.*/*", lambda route: route.abort())
    me.click("Find an opponent")
    me.sees("Looking for an opponent")
    me.sees("Connection lost")
    me.click("Stop looking")
    me.sees("Connecting…")
    me.sees("Without a connection")
    me.page.unroute("**/thera.v1.*/*")
    expect(me.page.get_by_text("Without a connection")).to_have_count(0)


def test_a_seek_has_its_own_tab_s_settings_and_back_does_not_revive_it(server, visit, ann):
    me = visit(server, player=ann)
    me.choose("Santorini", clock="30 min")
    other_tab = me.context.new_page()
    other_tab.goto(me.url)
    other_tab.get_by_role("radio", name="Akrotiri").check()
    with me.page.expect_request("**/SeekMatch") as first:
        me.click("Find an opponent")
    me.sees("Santorini · 2 players · 30 min")
    with me.page.expect_request("**/SeekMatch") as again:
        me.page.reload()
    assert again.value.post_data_buffer[5:70] == first.value.post_data_buffer[5:70]  # Its id.
    me.page.get_by_role("link", name="Thera").click()
    me.page.go_back()
    me.sees("You are not looking for an opponent")


def test_the_page_outlasts_a_proxy_that_says_too_many_requests(server, visit, ann, bob):
    match = start(ann, bob)
    me = visit(server, player=ann)
    me.tolerate("status of 429")
    for method in ("GetMatch", "WatchMatch"):
        me.page.route(f"**/{method}", lambda route: route.fulfill(status=429, body="No"), times=1)
    me.go(f"#/match/{match}")
    me.sees("The server is busy")
    me.click_squares("c3")
    me.reach(3)


def test_a_name_whose_answer_was_lost_is_not_asked_for_again(server, visit):
    me = visit(server)
    me.tolerate("net::ERR_FAILED")

    def lose_answer(route):
        route.fetch(url=f"{server.web_url}/thera.v1.PlayerService/Register")
        route.abort()

    me.page.route("**/Register", lose_answer)
    me.click("Choose a name")
    me.page.get_by_label("Name", exact=True).fill(me.name)
    me.click("Continue")
    me.sees("Connection lost")
    me.page.reload()
    expect(me.button(me.name)).to_be_visible()


def test_a_chosen_person_keeps_their_seat_when_they_go_offline(server, visit, ann):
    me = visit(server, player=ann)
    names = ["kim", "lee"]
    me.page.route(
        "**/ListOnlinePlayers",
        lambda route: route.fulfill(json={"players": [{"player": {"name": n}} for n in names]}),
    )
    me.page.reload()
    me.page.get_by_text("Your own table").click()
    me.page.get_by_label("2nd seat").select_option("kim")
    names.remove("kim")
    expect(me.page.get_by_label("2nd seat").locator(":checked")).to_have_text("kim (offline)")


def test_rematch_on_an_older_match_offers_a_new_one(server, visit, ann, bob):
    bob.resign(older := start(ann, bob))
    for player in (ann, bob):
        newer = player.call("MatchService/Rematch", match_id=older)["match"]["id"]
    bob.resign(newer)
    me = visit(server, player=ann, at=f"#/match/{older}?from=start")
    me.reach(3)
    expect(me.page).to_have_url(re.compile(f"{older}$"))
    me.click("Rematch")
    me.sees("Waiting for players")


def test_resigning_in_teams_names_the_partner(server, visit, ann, bob):
    match = start(ann, Remote(server), bob, Remote(server), options={"teams": True})
    me = visit(server, player=ann, at=f"#/match/{match}")
    me.click("Resign")
    me.sees(f"and so will your partner {bob.name}.")


def reachable(locator):
    """Whether it is whole on the screen, with nothing over its middle."""
    expect(locator).to_be_in_viewport(ratio=0.99)
    return locator.evaluate(
        """it => {
            const {x, y, width, height} = it.getBoundingClientRect();
            return document.elementsFromPoint(x + width / 2, y + height / 2)
                .find(each => !each.matches('.shield, .alert')).closest('button, .goal') === it;
        }"""
    )


def test_a_phone_shows_what_must_be_pressed_next(server, visit, bob):
    ann = Remote(server, "a-name-of-thirty-two-characters-")
    match = start(ann, bob, time_control={"base_ms": 600_000}, **SCORING)
    me = visit(server, player=ann, at=f"#/match/{match}", **PHONE)
    me.reach(2)
    cards = me.page.locator(".at-hand .goal").all()
    assert len(cards) == 6
    assert all(map(reachable, [*cards, me.button("Draw a tile"), me.square("e7"), me.square("e3")]))
    me.page.get_by_label("Take red temple in a corner of mountain").tap()
    assert all(map(reachable, [me.button("Take it"), me.button("Back")]))
    me.button("Take it").tap()
    me.reach(3)
    bob.act(match, "tile", "e6/90", "go:e6")
    ann.act(match, "tile", "d5/0", "stay+red-mountain-corner")
    me.sees(f"Scored by {ann.name}")
    bob.resign(match)
    bob.call("MatchService/Rematch", match_id=match)
    assert reachable(me.button("Accept"))
    assert me.page.evaluate("[document.documentElement.scrollWidth, scrollY]") == [360, 0]
    me.click("Decline")

    position = "00000/00000/00000/00000/00000 c3,a1 e5,e4 a5,b5 e1,d1 0"
    others = [bob, Remote(server), Remote(server)]
    me.go(f"#/match/{start(ann, *others, deal={'santorini': {'start': position}})}")
    me.click_squares("c3 c2")
    controls = [me.button(name) for name in ("Block", "Dome", "Back")]
    assert all(map(reachable, [*controls, me.square("a5"), me.square("a1")]))
