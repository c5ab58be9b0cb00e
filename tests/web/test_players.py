"""A player's page, the ladders, and the page inside another site's."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.rig import wait_until
from tests.web.remote import Remote, start
from tests.web.visitor import HOST
from thera_server.settings import Settings

pytestmark = pytest.mark.slow


def test_a_player_far_down_finds_their_row_and_all_their_matches(server, visit, ann):
    for _ in range(52):
        ann.resign(start(Remote(server), ann, rated=True, options={"domes": 2}))
    wait_until(lambda: ann.call("LobbyService/ListLadders")["ladders"][0]["playerCount"] == 53)
    me = visit(server, player=ann)
    me.sees("Nobody is rated with exactly these settings")
    me.choose("Santorini", domes="top-only")
    rows = me.page.locator(".ladder tbody tr")
    expect(rows).to_have_count(11)
    expect(rows.last).to_contain_text(f"53{ann.name} (you)0/52")
    me.sees("Everyone starts at 1000")

    me.page.get_by_role("link", name="The whole ladder").click()
    expect(rows).to_have_count(51)
    me.click("Lower")
    expect(rows.locator("td:first-child")).to_have_text(["51", "52", "53"])

    me.page.get_by_role("link", name=ann.name).click()
    expect(rows).to_contain_text("Santorini · 2 players · domes on level 3 only53 of 530/52")
    seen = set()
    for number, length in enumerate((20, 20, 12), 1):
        me.sees(f"Page {number}")
        expect(me.page.locator(".matches a")).to_have_count(length)
        seen.update(me.page.locator(".matches a").evaluate_all("all => all.map(it => it.href)"))
        me.button("Older").click(force=True)
    assert len(seen) == 52

    me.tolerate("status of 404")
    me.go("#/player/nobody")
    me.sees("There is no player")


def test_a_players_page_keeps_up_and_their_device_takes_another_token(server, visit, ann, bob):
    me = visit(server, player=ann, at=f"#/player/{bob.name}")
    me.sees("No match to show")
    bob.resign(start(bob, Remote(server), rated=True))
    expect(me.page.locator(".ladder tbody tr")).to_contain_text("0/1945")
    me.go("#/ladder/santorini%2C2")
    me.sees(bob.name)
    me.click(ann.name)
    me.click("I have a token")
    me.click("Use another")
    me.page.get_by_label("Token").fill(bob.token)
    me.click("Continue")
    me.sees(f"{bob.name} (you)")


def test_an_owner_and_their_bot_lead_to_each_other(server, visit, ann):
    bot = f"{ann.name}-bot"
    ann.call("PlayerService/Register", name=bot, owner_token=ann.token)
    me = visit(server, at=f"#/player/{ann.name.upper()}")
    me.page.get_by_role("link", name=bot).click()
    me.sees(f"A bot of {ann.name}.")


class CoursePage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("content-type", "text/html")
        self.end_headers()
        self.wfile.write(f'<iframe src="{self.server.shows}"></iframe>'.encode())


def test_only_a_site_that_the_host_names_may_frame_the_page(server, start_server, browser):
    with ThreadingHTTPServer(("127.0.0.1", 0), CoursePage) as site, browser.new_page() as page:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        course = f"http://{HOST}:{site.server_port}"
        friendly = start_server("--frame-ancestors", f"https://*.school.example, {course}/")
        site.shows = f"{friendly.web_url.replace('127.0.0.1', HOST)}/#/ladder"
        page.goto(course)
        expect(page.frame_locator("iframe").get_by_role("heading")).to_have_text("Ladder")

        site.shows = server.web_url.replace("127.0.0.1", HOST)
        with page.expect_console_message(lambda said: "frame-ancestors 'none'" in said.text):
            page.reload()
        site.shutdown()


@pytest.mark.parametrize("site", ["school.example", "https://a.example;script-src *"])
def test_a_site_that_is_no_origin_is_refused(site):
    with pytest.raises(ValueError, match="such as https://"):
        Settings(frame_ancestors=site)
