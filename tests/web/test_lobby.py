"""Names, and the ways from the lobby into a match."""

import pytest
from playwright.sync_api import expect

from tests.rig import thera
from tests.web.visitor import PHONE

pytestmark = pytest.mark.slow


def test_a_newcomer_plays_a_house_bot_with_help_and_watches_two(start_server, visit):
    newcomer = visit(start_server("--house-bots"), reduced_motion="no-preference")
    newcomer.page.get_by_label("Play greedy").click()
    newcomer.give_name()
    newcomer.click_squares("c3 c2")
    newcomer.sees("greedy placed a worker")
    expect(newcomer.headline).to_have_text("Your turn")
    newcomer.click("Take back")
    newcomer.sees("You took an action back.")
    expect(newcomer.page.locator(".turns button")).to_have_count(1)
    newcomer.click("Hint")
    newcomer.sees("a strong bot placed a worker")
    expect(newcomer.page.locator(".stage .better")).to_have_count(1)
    newcomer.click("Play the hint")
    expect(newcomer.page.locator(".turns button")).to_have_count(4)

    newcomer.page.get_by_role("link", name="Thera").click()
    expect(newcomer.page.get_by_role("region", name="Your matches")).to_contain_text("Resume")
    newcomer.page.get_by_label("1st bot").select_option("random")
    newcomer.page.get_by_label("2nd bot").select_option("greedy")
    newcomer.click("Watch them play")
    # They finish in an instant, and are shown action by action all the same.
    expect(newcomer.button("Pause")).to_be_visible()
    newcomer.click("Pause")
    expect(newcomer.button("Download record")).to_be_visible()
    expect(newcomer.page.get_by_text("winner")).to_have_count(0)
    newcomer.click("Skip to the end")
    expect(newcomer.headline).to_contain_text("wins")


def test_the_page_runs_under_a_strict_policy_on_plain_http(server, visit):
    visitor = visit(server, **PHONE)
    policy = visitor.response.headers["content-security-policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy
    assert visitor.page.evaluate("isSecureContext") is False
    for game in ("Akrotiri", "Santorini"):
        visitor.choose(game)
        visitor.click("How to play")
        expect(visitor.page.get_by_role("dialog", name=f"How to play {game}")).to_be_visible()
        visitor.click("Close")
    assert visitor.page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_page_that_loses_its_server_while_it_loads_says_what_to_do(server, visit):
    visitor = visit(server)
    visitor.tolerate("ERR_FAILED")
    visitor.page.route("**/lobby.js", lambda route: route.abort(), times=1)
    visitor.page.reload()
    visitor.sees("reload the page")
    visitor.page.reload()
    expect(visitor.button("Choose a name")).to_be_visible()
    expect(visitor.page.get_by_text("reload the page")).to_have_count(0)


def test_markup_in_a_name_is_refused_and_the_next_name_works(server, visit):
    visitor = visit(server)
    visitor.tolerate("status of 400")
    visitor.click("Choose a name")
    visitor.page.get_by_label("Name", exact=True).fill("<b>x</b>")
    visitor.click("Continue")
    expect(visitor.page.locator(".problem")).to_contain_text("letter")
    expect(visitor.page.locator("b")).to_have_count(0)
    visitor.give_name()
    expect(visitor.button(visitor.name)).to_be_visible()


def test_the_easy_bot_comes_first_and_markup_from_the_server_stays_text(server, visit):
    visitor = visit(server)
    names = ["<b>x</b>", "random", "search", "search-easy"]
    online = {"players": [{"player": {"name": name}, "bot": True} for name in names]}
    visitor.page.route("**/ListOnlinePlayers", lambda route: route.fulfill(json=online))
    visitor.page.reload()
    expect(visitor.page.locator(".bot strong")).to_have_text(["Easy", "Hard", "Random", "<b>x</b>"])


def test_registration_asks_for_a_code_when_the_host_does(start_server, visit):
    server = start_server("--registration", "invitation")
    code = thera("admin", "invite", "--data", str(server.data)).stdout.strip()
    visitor = visit(server)
    visitor.tolerate("status of 403")
    visitor.click("Choose a name")
    visitor.page.get_by_label("Name", exact=True).fill(visitor.name)
    visitor.click("Continue")
    visitor.page.get_by_label("Invitation code").fill(code)
    visitor.click("Continue")
    expect(visitor.button(visitor.name)).to_be_visible()


def test_an_app_gets_a_token_that_can_be_revoked(server, visit):
    me, name = visit(server).register(), "<b>chat</b>"
    me.click(me.name)
    me.click("Apps")
    me.page.get_by_label("Name of a new app").fill(name)
    me.click("Make a token")
    env = {"THERA_TOKEN": me.page.get_by_label("The app's token").input_value()}
    assert me.name in thera("token", "--server", server.address, env=env).stderr
    me.page.reload()
    me.click(me.name)
    me.click("Apps")
    me.click(f"Revoke {name}")
    expect(me.page.locator(".apps")).to_have_count(0)
    assert "does not know" in thera("token", "--server", server.address, env=env).stderr


def test_a_token_carries_a_name_to_another_browser(server, visit):
    first, second = visit(server).register(), visit(server)
    first.click(first.name)
    first.click("Show token")
    second.click("Choose a name")
    second.click("I have a token")
    second.page.get_by_label("Token").fill(
        f" {first.page.get_by_label('Your token').input_value()} "
    )
    second.click("Continue")
    expect(second.button(first.name)).to_be_visible()


def test_a_token_that_the_server_does_not_know_leads_to_a_new_name(server, visit):
    visitor = visit(server)
    visitor.tolerate("status of 401")
    stale = '{"name": "ghost", "token": "%s"}' % ("0" * 48)
    visitor.page.evaluate("saved => localStorage.setItem('thera.identity', saved)", stale)
    visitor.page.reload()
    visitor.register()


def test_seekers_are_paired_and_listed_as_live(server, visit):
    *seekers, passer_by = [visit(server) for _ in range(3)]
    for seeker in seekers:
        seeker.choose("Santorini", clock="10 min + 5 s", domes="top-only")
        seeker.click("Find an opponent")
        seeker.give_name()
    for seeker in seekers:
        seeker.sees("10 min + 5 s · casual · domes on level 3 only")
        expect(seeker.page.get_by_role("timer")).to_have_count(2)
    expect(seekers[0].page.locator(".active .clock")).to_contain_text("9:")
    passer_by.page.get_by_role("link", name=seekers[0].name).click()
    passer_by.sees("Watching")


def test_a_challenge_is_declined_and_another_accepted(server, visit):
    rival, challenger = visit(server).register(), visit(server).register()
    challenger.click(f"Challenge {rival.name}")
    rival.sees(f"{challenger.name} challenges you to Santorini")
    rival.click("Decline")
    challenger.sees("The challenge was declined.")

    challenger.page.get_by_role("link", name="Lobby").click()
    challenger.choose("Akrotiri", your_seat="2nd")
    challenger.click(f"Challenge {rival.name}")
    rival.click("Accept")
    expect(rival.headline).to_have_text("Your turn")


def test_an_open_match_is_joined_from_the_lobby(server, visit):
    host, guest = visit(server).register(), visit(server)
    host.page.get_by_text("Your own table").click()
    host.click("Open it to all")
    guest.page.get_by_role("link", name=f"{host.name} vs anyone").click()
    guest.click("Join the match")
    guest.give_name()
    expect(host.headline).to_have_text("Your turn")


def test_a_private_match_needs_its_whole_link(server, visit):
    host, stranger = visit(server).register(), visit(server)
    stranger.tolerate("status of 403")
    host.click("Invite a friend")
    link = host.page.get_by_label("Invitation link").input_value()
    assert link.startswith(f"{host.url}#")
    stranger.page.goto(link.partition("?")[0])
    expect(stranger.page.locator(".centred [role=alert]")).to_contain_text("invitation")
    stranger.page.goto(link)
    stranger.sees(f"{host.name} invites you")
    host.click("Cancel the match")
    stranger.sees("Its creator cancelled it.")
