"""Matches played by clicking and by keys, in a real browser against a real server."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.web.remote import Remote, start
from tests.web.visitor import PHONE, play
from thera_games.akrotiri.pieces import GOALS, START_TILE, TILES
from thera_games.records import Record

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("game", "settings"), [("Santorini", {}), ("Akrotiri", {"goals_to_end": "2"})]
)
def test_whole_match_survives_a_crash_and_a_reload(start_server, visit, game, settings):
    server = start_server()
    host, friend, spectator = everyone = [visit(server), visit(server, **PHONE), visit(server)]
    host.choose(game, clock="30 min", rated="yes", **settings)
    spectator.page.goto(host.invite(friend))
    first = host.board()
    friend.show_notation()

    version = play([host, friend], until=lambda version: version >= 12)
    for visitor in everyone:
        visitor.tolerate("net::ERR_")
    server.kill()
    for visitor in everyone:
        visitor.sees("Connection lost")
    server.start()
    for visitor in everyone:
        expect(visitor.page.locator(".offline")).to_have_count(0)
    friend.page.reload()
    friend.reach(version)
    spectator.sees("Watching")
    expect(spectator.page.locator(".offered, button.goal")).to_have_count(0)
    expect(spectator.page.get_by_text("Your goals")).to_have_count(0)

    last = play([host, friend])
    spectator.reach(last)
    assert spectator.board() == host.board() == friend.board() != first
    assert friend.page.evaluate("document.documentElement.scrollWidth") == 360

    with spectator.page.expect_download() as download:
        spectator.click("Download record")
    text = download.value.path().read_text()
    record = Record.from_json(text)
    record.replay()
    assert tuple(friend.page.locator(".turns button").all_text_contents()) == record.actions
    result = {
        (1, 2): f"{host.name} wins",
        (2, 1): f"{friend.name} wins",
        (1, 1): "A draw",
    }[tuple(json.loads(text)["outcome"]["ranks"])]
    expect(spectator.headline).to_have_text(result)

    spectator.click("To the start")
    spectator.reach(2)
    assert spectator.board() == first
    spectator.page.keyboard.press("ArrowRight")
    spectator.reach(3)
    spectator.page.locator(".turns button").nth(-2).click()
    spectator.reach(last - 1)
    spectator.click("Play back")
    expect(spectator.headline).to_have_text(result)

    host.click("Rematch")
    friend.sees(f"{host.name} wants a rematch")
    friend.click("Accept")
    expect(friend.headline).to_have_text("Your turn")
    expect(host.headline).to_have_text(f"{friend.name} to move")

    spectator.page.goto(spectator.url)
    spectator.choose(game, **settings)
    expect(spectator.page.get_by_role("region", name="Ladder")).to_contain_text(host.name)


def test_a_phone_cuts_no_label_short(server, visit):
    def cut_short():
        return me.page.locator("#header button, .name > *").evaluate_all(
            "all => all.filter(it => it.scrollWidth > it.clientWidth).map(it => it.textContent)"
        )

    ada, ben = Remote(server, "ada-lovelace"), Remote(server, "ben-franklin")
    me = visit(server, player=ada, **PHONE)
    me.sees("Play a bot")
    assert cut_short() == []
    for game in ("Santorini", "Akrotiri"):
        match = start(ada, ben, game=game.lower(), time_control={"base_ms": 1_800_000})
        me.go(f"#/match/{match}")
        expect(me.page.locator(".about h1")).to_have_text(game)
        assert cut_short() == []
        assert me.page.locator(".name > div").first.bounding_box()["height"] < 20  # One line.
        ben.resign(match)
        me.sees("You win")


@pytest.fixture
def placed(server, visit, ann, bob):
    """Ann at a match of Santorini, with workers on a1 and c3 against e5 and e4."""
    match = start(ann, bob)
    ann.act(match, "a1", "c3")
    bob.act(match, "e5", "e4")
    me = visit(server, player=ann, at=f"#/match/{match}").show_notation()
    me.reach(6)
    return me


def test_a_move_can_be_taken_back_until_its_build(placed):
    me, before = placed, placed.board()
    me.click_squares("c3 d3")
    expect(me.square("d3")).to_have_accessible_name(f"d3: ground, worker of {me.name}")
    me.click("Back")
    assert me.board() == before

    # a1 is square 0, which JSON leaves out.
    me.click_squares("a1 b1")
    me.click("Dome")
    me.click_squares("a1")
    me.reach(7)
    expect(me.square("a1")).to_have_accessible_name("a1: ground, dome")
    expect(me.page.locator(".turns button").last).to_have_text("a1-b1^a1")


def test_keys_alone_make_a_move(placed, bob):
    page = placed.page
    placed.square("c3").focus()
    for key in ["Enter", "ArrowUp", "Enter", "Escape", "ArrowLeft", "Enter", "d", "b"]:
        page.keyboard.press(key)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Space")
    expect(page.locator(".turns button").last).to_have_text("c3-b4+b3")
    bob.act(page.url.rpartition("/")[2], "e5-d5+e5")
    expect(page.locator("#announcer")).to_have_text(
        f"{bob.name} moved e5 to d5 and built a block on e5. Your turn"
    )


def test_a_move_that_does_not_get_through_is_sent_again(placed):
    placed.tolerate("net::ERR_FAILED")
    placed.page.route("**/Act", lambda route: route.abort(), times=1)
    placed.click_squares("c3 c4 c5")
    placed.reach(7)
    expect(placed.page.locator(".turns button")).to_have_count(5)
    expect(placed.page.locator(".notice")).to_have_count(0)


def test_a_silent_stream_is_replaced(server, visit, ann, bob):
    me = visit(server, at="#/ladder")
    me.page.clock.install()
    with me.page.expect_response("**/WatchMatch"):
        me.go(f"#/match/{(match := start(ann, bob))}")
    with me.page.expect_request("**/WatchMatch"):
        me.page.clock.fast_forward("00:40")
    ann.act(match, "a1")
    me.reach(3)


def test_many_tabs_leave_connections_free_and_all_keep_up(placed):
    tabs = [placed.context.new_page() for _ in range(6)]  # A browser has six connections.
    for tab in tabs:
        tab.goto(placed.page.url)
        expect(tab.locator(".turns button")).to_have_count(4)
    placed.click_squares("c3 c4 c5")
    for tab in tabs:
        expect(tab.locator(".turns button")).to_have_count(5)


def deal(top_tiles, top_goals):
    tiles = [tile.name for tile in TILES if tile != START_TILE]
    goals = [goal.name for goal in GOALS]
    return {
        "tiles": list(dict.fromkeys(top_tiles + tiles)),
        "goals": list(dict.fromkeys(top_goals + goals)),
    }


def test_every_kind_of_akrotiri_action_is_sent_as_it_was_shown(server, visit, ann, bob):
    tiles = ["forest-fish-mountain", "mountain-mountain-mountain", "forest-gold-farm"]
    chosen = {"akrotiri": deal(tiles, ["red-mountain-corner"])}
    match = start(ann, bob, game="akrotiri", deal=chosen)
    friend, host = (visit(server, player=each, at=f"#/match/{match}") for each in (ann, bob))
    friend.show_notation()

    friend.page.get_by_label("Take red temple in a corner of mountain, 3 points").click()
    friend.click("Take it")
    host.sees(f"Seen in the hand of {friend.name}")

    host.click("Draw a tile")
    host.click_squares("e6")
    host.click("Turn")
    tile = "fish in the centre, forest north and east, mountain south and west"
    expect(host.square("e6")).to_have_accessible_name(f"e6: sea. Trying {tile}. Turn it")
    host.click("Place")
    expect(friend.square("e6")).to_have_accessible_name(f"e6: {tile}")
    host.page.get_by_label("Go here").click()

    friend.click("Draw a tile")
    friend.click_squares("d5")
    friend.click("Place")
    friend.sees("Ready")
    friend.click("Stay")
    friend.click("Score red mountain corner (+3)")

    host.click("Draw a tile")
    host.click_squares("e7")
    host.click("Place")
    host.page.get_by_label(re.compile("^e7.*Go here")).click()
    friend.page.get_by_label("Take the top card").click()
    friend.click("Take it")
    host.click("Draw a tile")
    host.click("Swap for 1 fish + 1 gold")

    sent = """card:red-mountain-corner tile e6/90 go:e6 tile d5/0 stay+red-mountain-corner
        tile e7/180 go:e7 card tile swap:fish,gold"""
    expect(friend.page.locator(".turns button")).to_have_text(sent.split())
    expect(friend.page.locator(".score strong")).to_have_text(["3", "0"])


def test_partners_share_workers_and_lose_together(server, visit, ann, bob):
    cy, dee = Remote(server), Remote(server)
    me = visit(server, player=ann)
    me.choose("Santorini", players="4", teams="yes", your_seat="3rd")
    me.click("Invite a friend")
    link = me.page.get_by_label("Invitation link").input_value()
    match, code = re.search(r"match/(\w+)\?code=(.*)", link).groups()
    for player in (bob, cy, dee):
        player.call("MatchService/JoinMatch", match_id=match, invitation_code=code)
    rival = visit(server, player=cy, at=f"#/match/{match}")
    for player, square in ((bob, "a1"), (cy, "e5"), (ann, "a5"), (dee, "e1")):
        player.act(match, square)
    bob.act(match, "a1-a2+a1")
    cy.act(match, "e5-e4+e5")
    expect(me.page.get_by_label(f"worker of {bob.name} and {ann.name}. Choose")).to_have_count(2)
    bob.resign(match)
    expect(rival.headline).to_have_text("Your team wins!")
    expect(me.headline).to_have_text(f"{cy.name} and {dee.name} win")
    me.sees(f"{bob.name} resigned.")


def test_play_goes_on_when_one_of_three_resigns(server, visit, ann, bob):
    match = start(ann, bob, Remote(server))
    me, friend = (visit(server, player=each, at=f"#/match/{match}") for each in (ann, bob))
    me.resign()
    me.sees("You resigned. You are out.")
    expect(friend.headline).to_have_text("Your turn")
    expect(friend.page.locator(".player").first).to_contain_text("out")
    expect(me.button("Resign")).to_have_count(0)
    me.reach(friend.act())
