"""Wherever a player is, they learn what needs them and what has happened."""

import re
from random import Random

import pytest
import redis
from playwright.sync_api import expect

from tests.rig import RedisProcess, wait_until
from tests.web.remote import Remote, start
from tests.web.test_matches import deal
from tests.web.visitor import PHONE
from thera_games.registry import find_game
from thera_server.store import keys

pytestmark = pytest.mark.slow

TIMED = {"time_control": {"per_turn_ms": 600_000}}
EVENT_BYTES = 14
OVERLAPS = """() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const meet = (a, b) =>
        a.height && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return all("#notices, .prompt").flatMap((upper) => all(".clock, .stage, .prompt button")
        .filter((lower) => !upper.contains(lower))
        .filter((lower) => meet(upper.getBoundingClientRect(), lower.getBoundingClientRect()))
        .map((lower) => `${upper.id || "prompt"} over ${lower.className || lower.textContent}`));
}"""
COUNT_CHIMES = """
    window.tones = 0;
    const start = OscillatorNode.prototype.start;
    OscillatorNode.prototype.start = function (time) { tones++; start.call(this, time); };
"""
# The page is on plain http here, where browsers have no notifications.
FAKE_DESKTOP = """() => {
    Object.defineProperty(window, "isSecureContext", {value: true});
    document.hasFocus = () => false;
    window.shown = [];
    window.Notification = class extends EventTarget {
        static requestPermission = async () => "granted";
        constructor(title, {body}) { super(); shown.push(body); }
    };
}"""


@pytest.fixture(scope="module")
def store():
    with RedisProcess(appendfsync="no") as process:
        yield process


@pytest.fixture(scope="module")
def server(store, start_module_server):
    return start_module_server("--redis", store.url)


def test_a_start_and_a_turn_reach_every_screen_and_tab(server, visit, ann, bob):
    other = start(bob, Remote(server))
    me = visit(server, player=ann, at=f"#/match/{other}")
    second_tab = me.context.new_page()
    second_tab.add_init_script(COUNT_CHIMES)
    second_tab.goto(f"{me.url}#/player/{bob.name}")
    second_tab.get_by_label("Alerts").click()
    second_tab.get_by_label("Play a sound").check()
    second_tab.get_by_label("Close").click()

    match = ann.challenge(bob, ann, rated=True, **TIMED)
    bob.join(match)
    expect(me.alert(f"Your match with {bob.name} has started")).to_be_visible()
    tones = second_tab.evaluate("tones")
    bob.act(match, "a1", "b1")
    for tab in (me.page, second_tab):
        expect(tab).to_have_title(re.compile("^● Your turn"))
        expect(tab.locator(".alert")).to_contain_text(re.compile(r"Your turn.*(9:..|10:00) left"))
    assert second_tab.evaluate("tones") == tones + 2

    second_tab.close()
    me.go("#/")
    expect(me.page.get_by_role("region", name="Your matches")).to_contain_text("Your turn")
    me.page.get_by_role("link", name="Go", exact=True).click()
    expect(me.headline).to_have_text("Your turn")
    me.click_squares("c3 c4")
    me.page.get_by_role("link", name="Thera").click()
    me.sees(f"{bob.name} to move")
    bob.resign(match)
    expect(me.alert(f"Your match with {bob.name} is over")).to_contain_text("You win, by resig")
    me.page.get_by_role("link", name="Look").click()
    expect(me.page.locator(".prompt")).to_contain_text("Your rating: 1103 (+103).")
    expect(me.page.locator(".alert")).to_have_count(0)
    me.page.get_by_role("link", name=ann.name).click()
    expect(me.page.locator(".ladder tbody tr")).to_contain_text("1/11103")
    expect(me.page.locator("#announcer")).to_be_empty()


def test_every_deadline_is_on_show(server, visit, ann, bob):
    me = visit(server, player=ann)
    me.click("Invite a friend")
    me.sees(re.compile(r"The link works for another 9:\d\d"))
    link = me.page.get_by_label("Invitation link").input_value()
    match = re.search(r"match/(\w+)", link)[1]
    second_device = visit(server, player=ann, at=f"#/match/{match}")
    expect(second_device.page.get_by_label("Invitation link")).to_have_value(link)

    bob.call("MatchService/JoinMatch", match_id=match, invitation_code=link.partition("code=")[2])
    me.sees(re.compile(r"Called off in [45]:\d\d if nobody moves"))
    me.click("How to play")
    expect(me.page.get_by_role("dialog")).to_contain_text(re.compile(r"Your turn.*[45]:\d\d left"))
    me.page.get_by_role("link", name="Go", exact=True).click()
    me.click_squares("c3")
    me.sees("You lose if this turn takes another 24 hours.")
    bob.challenge(bob, ann)
    me.sees(re.compile(r"9:\d\d to answer"))


def test_looking_back_hides_neither_the_turn_nor_the_end(server, visit, ann, bob):
    match = start(ann, bob)
    ann.act(match, "a1", "b1")
    bob.act(match, "e5")
    me = visit(server, player=ann, at=f"#/match/{match}")
    expect(me.page.locator(".turns button")).to_have_count(3)
    me.click("To the start")
    expect(me.page.locator(".player.active")).to_contain_text(bob.name)
    bob.act(match, "e4")
    expect(me.page).to_have_title(re.compile("on your turn"))
    expect(me.page.locator(".turns button").last).to_have_text("placed a worker on e4")
    bob.resign(match)
    expect(me.headline).to_have_text("Looking back. It is over: You win!")
    expect(me.page.locator(".turns button").last).to_have_text("resigned")
    expect(me.page.locator(".took")).to_have_text([re.compile(r"^[\d.]+ s$")] * 4)


def test_a_declined_challenge_and_a_replaced_token_are_said(server, visit, ann, bob):
    match = ann.challenge(ann, bob)
    me = visit(server, player=ann)
    me.tolerate("status of 401")
    me.sees(f"{ann.name} vs {bob.name}")
    bob.call("MatchService/DeclineMatch", match_id=match)
    expect(me.alert(f"Your match with {bob.name} is off")).to_contain_text("was declined")
    bob.join(again := ann.challenge(ann, bob))
    me.go(f"#/match/{again}")
    expect(me.headline).to_have_text("Your turn")
    expect(me.page.locator("#notices")).to_have_text("")
    me.go("#/")
    ann.call("PlayerService/ReplaceToken")
    me.sees(f"You are signed out, because the server no longer accepts the token of {ann.name}")


def test_a_player_who_is_blocked_is_told(server, visit, ann, bob):
    cat = Remote(server)
    position = "00300/31300/00000/00000/00000 a5,b5 e3,e1 a1,a2 2"
    match = start(ann, bob, cat, deal={"santorini": {"start": position}})
    me = visit(server, player=ann, at=f"#/match/{match}", **PHONE)
    me.sees(f"{cat.name} to move")
    cat.act(match, "a2-a3+b4")
    expect(me.headline).to_have_text(f"You are out. {bob.name} to move")
    expect(me.page.locator(".prompt")).to_contain_text("You have no move left, and are out.")

    position = "00300/31300/00000/00000/00000 a5,b5 a1,a2 1"
    match = start(ann, bob, deal={"santorini": {"start": position}})
    bob.act(match, "a2-a3+b4")
    me.go(f"#/match/{match}")
    me.sees("You had no move left.")


def test_a_discarded_tile_and_a_broken_tie_are_said(server, visit, ann, bob):
    unfit = {"akrotiri": deal(["forest-forest-forest", "forest-fish-mountain"], [])}
    me = visit(server, player=ann, at=f"#/match/{start(ann, bob, game='akrotiri', deal=unfit)}")
    me.click("Draw a tile")
    expect(me.page.locator(".prompt")).to_contain_text("A tile fitted nowhere, and was discarded.")

    chosen, turns = tied_match()
    match = start(
        ann, bob, game="akrotiri", options={"goals_to_end": 1}, deal={"akrotiri": chosen["deal"]}
    )
    for seat, notation in turns:
        (ann, bob)[seat].act(match, notation)
    me.go(f"#/match/{match}")
    me.sees("so the number of goals scored decides: 1 to 0.")


def tied_match():
    """The deal and the actions of a match that is won with level scores."""
    game = find_game("akrotiri")
    rules = game.rules(2, {"goals_to_end": 1})
    rng = Random(1)
    while True:
        chosen, turns = game.deal(rules, rng), []
        state = game.start(rules, chosen)
        while state.outcome is None:
            legal = [each for each in state.legal_actions() if not str(each).startswith("card")]
            action = rng.choice([each for each in legal if "+" in str(each)] or legal)
            turns.append((state.to_move, str(action)))
            state = state.play(action)
        if len(set(state.outcome.scores)) == 1 and 2 in state.outcome.ranks:
            return chosen, turns


def test_a_player_who_is_elsewhere_gets_the_notification_that_they_asked_for(
    server, visit, ann, bob
):
    me = visit(server, player=ann)
    me.page.evaluate(FAKE_DESKTOP)
    me.click("Alerts")
    me.page.get_by_label("Show a notification").check()
    me.click("Close")
    bob.challenge(bob, ann)
    me.sees("challenges you")
    assert me.page.evaluate("shown") == [f"{bob.name} challenges you to Santorini"]


def test_a_busy_bot_an_unready_one_and_an_absent_player_are_explained(server, visit, ann, bob):
    bot = Remote(server)
    start(ann, bot)
    match = ann.challenge(ann, bot, bob)
    me = visit(server, player=ann, at=f"#/match/{match}")
    online = {"players": [{"player": {"name": bot.name}, "bot": True}]}
    me.page.route("**/ListOnlinePlayers", lambda route: route.fulfill(json=online))
    me.sees(re.compile(f"{bot.name} is busy.*You have 1 under way with it"))
    me.sees(f"{bob.name} is not online")
    online["players"] = [{"player": {"name": bot.name, "house": True}}]
    me.sees(f"{bot.name} is getting ready")
    me.page.get_by_role("link", name="Thera").click()
    expect(me.page.locator("section", has_text="Play a bot").last).to_contain_text("getting ready")
    expect(me.page.get_by_label(f"Challenge {bot.name}")).to_have_count(0)


@pytest.mark.parametrize("lost", [1, 3])
def test_a_match_that_goes_back_says_so_and_goes_on(server, store, visit, ann, bob, lost):
    match = start(ann, bob)
    ann.act(match, "a1", "b1")
    bob.act(match, "e5")
    me = visit(server, player=bob, at=f"#/match/{match}")
    me.click_squares("e4")
    me.reach(6)
    with redis.Redis.from_url(store.url) as client:
        client.set(keys.log(match), client.get(keys.log(match))[: -lost * EVENT_BYTES])
    me.sees("so the match has gone back")
    me.reach(6 - lost)
    if lost == 3:
        ann.act(match, "b2")
    me.click_squares("d4")
    wait_until(lambda: ann.update(match)["event"]["notation"] == "d4")
    expect(me.page.get_by_text("has gone back")).to_have_count(0)


def test_a_private_rematch_has_a_link_and_its_watchers_follow(server, visit, ann, bob):
    me = visit(server, player=ann)
    me.click("Invite a friend")
    link = me.page.get_by_label("Invitation link").input_value()
    match, code = re.search(r"match/(\w+)\?code=(.*)", link).groups()
    bob.call("MatchService/JoinMatch", match_id=match, invitation_code=code)
    bob.resign(match)
    watcher = visit(server, at=link[link.index("#") :])
    watcher.sees(f"{ann.name} wins")
    rematch = bob.call("MatchService/Rematch", match_id=match)["match"]["id"]
    me.click("Accept")
    me.sees(f"{bob.name} to move")
    me.click("Link for watchers")
    expect(me.page.get_by_role("textbox")).to_have_value(link.replace(match, rematch))
    watcher.page.get_by_role("link", name="Watch the rematch").click()
    expect(watcher.headline).to_have_text(f"{bob.name} to move")


def test_no_notice_covers_a_clock_the_board_or_a_button_of_the_prompt(server, visit, ann, bob):
    match = start(ann, bob, **TIMED)
    me = visit(server, player=ann, at=f"#/match/{match}", **PHONE)
    me.square("c3").tap()
    me.sees("Confirm")
    start(ann, Remote(server))
    Remote(server).challenge(ann, bob)
    expect(me.page.locator(".alert")).to_have_count(2)
    for width, height in (360, 640), (390, 844), (667, 375), (844, 390), (768, 1024), (1280, 720):
        me.page.set_viewport_size({"width": width, "height": height})
        assert me.page.evaluate(OVERLAPS) == [], (width, height)
        expect(me.page.locator(".stage")).to_be_in_viewport(ratio=0.99)
        expect(me.page.get_by_role("link", name="Go", exact=True)).to_be_in_viewport()


def test_a_challenge_is_made_once_and_accepted_with_two_keys(server, visit, ann, bob):
    me = visit(server, player=ann)
    for _ in range(2):
        me.go(f"#/player/{bob.name}")
        me.click("Challenge")
        me.sees("Waiting for players")
    (match,) = bob.call("MatchService/ListMatches", player=bob.name)["matches"]
    bob.call("MatchService/DeclineMatch", match_id=match["id"])
    me.sees(f"{bob.name} said no")
    match = bob.challenge(ann, bob)
    me.sees("challenges you")
    me.page.keyboard.press("n")
    me.page.keyboard.press("Enter")
    me.click("Resign")
    me.sees("Resign?")
    bob.resign(match)
    expect(me.page.get_by_role("dialog")).to_have_count(0)
    expect(me.headline).to_have_text("You win!")
