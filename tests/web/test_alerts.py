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
    me.sees(f"Your match with {bob.name} is over. You win, by resignation.")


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
    me.sees(f"Your match with {bob.name} is off. The challenge was declined.")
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
    expect(me.page.locator(".notice")).to_contain_text(f"{ann.name} has no move left, and is out.")


def test_a_discarded_tile_and_a_broken_tie_are_said(server, visit, ann, bob):
    unfit = {"akrotiri": deal(["forest-forest-forest", "forest-fish-mountain"], [])}
    me = visit(server, player=ann, at=f"#/match/{start(ann, bob, game='akrotiri', deal=unfit)}")
    me.click("Draw a tile")
    expect(me.page.locator(".notice")).to_contain_text("A tile fitted nowhere, and was discarded.")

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
    me.sees("so it has gone back")
    me.reach(6 - lost)
    if lost == 3:
        ann.act(match, "b2")
    me.click_squares("d4")
    wait_until(lambda: ann.update(match)["event"]["notation"] == "d4")
