"""Matches played by clicking and by keys, in a real browser against a real server."""

import json
import re

import pytest
from playwright.sync_api import expect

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
    start = host.board()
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
    assert spectator.board() == host.board() == friend.board() != start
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
    assert spectator.board() == start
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


@pytest.mark.parametrize("game", ["Santorini", "Akrotiri"])
def test_a_phone_cuts_no_label_short(server, visit, game):
    def cut_short():
        return host.page.locator("#header button, .name > *").evaluate_all(
            "all => all.filter(it => it.scrollWidth > it.clientWidth).map(it => it.textContent)"
        )

    host, friend = visit(server, **PHONE), visit(server)
    host.name, friend.name = f"ada-{game[0]}", f"bob-{game[0]}"
    host.choose(game, clock="30 min")
    assert cut_short() == []
    host.invite(friend)
    assert cut_short() == []


@pytest.fixture
def placed(server, visit):
    """Two players of Santorini, with workers on a1 and c3 against e5 and e4."""
    host, friend = visit(server), visit(server)
    host.invite(friend)
    for player, squares in ((host, "a1 c3"), (friend, "e5 e4")):
        for square in squares.split():
            player.square(square).click()
    host.reach(6)
    return host, friend.show_notation()


def test_a_move_can_be_taken_back_until_its_build(placed):
    host, friend = placed
    before = host.board()
    host.click_squares("c3 d3")
    expect(host.square("d3")).to_have_accessible_name(f"d3: ground, worker of {host.name}")
    host.click("Back")
    assert host.board() == before

    # a1 is square 0, which JSON leaves out.
    host.click_squares("a1 b1")
    host.click("Dome")
    host.click_squares("a1")
    friend.reach(7)
    expect(friend.square("a1")).to_have_accessible_name("a1: ground, dome")
    expect(friend.page.locator(".turns button").last).to_have_text("a1-b1^a1")


def test_keys_alone_make_a_move(placed):
    host, friend = placed
    host.square("c3").focus()
    for key in ["Enter", "ArrowUp", "Enter", "Escape", "ArrowLeft", "Enter", "d", "b"]:
        host.page.keyboard.press(key)
    host.page.keyboard.press("ArrowDown")
    host.page.keyboard.press("Space")
    expect(friend.page.locator(".turns button").last).to_have_text("c3-b4+b3")
    expect(friend.page.locator("#announcer")).to_have_text(
        f"{host.name} moved c3 to b4 and built a block on b3. Your turn"
    )


def test_a_move_that_does_not_get_through_is_sent_again(placed):
    host, friend = placed
    host.tolerate("net::ERR_FAILED")
    host.page.route("**/Act", lambda route: route.abort(), times=1)
    host.click_squares("c3 c4 c5")
    friend.reach(7)
    expect(host.page.locator(".turns button")).to_have_count(5)
    expect(host.page.locator(".notice")).to_have_count(0)


def test_a_silent_stream_is_replaced(server, visit):
    host, friend = visit(server), visit(server)
    friend.page.clock.install()
    host.invite(friend)
    with friend.page.expect_request("**/WatchMatch"):
        friend.page.clock.fast_forward("00:40")
    friend.reach(host.act())


def test_many_tabs_leave_connections_free_and_all_keep_up(placed):
    host, friend = placed
    tabs = [host.context.new_page() for _ in range(7)]
    for tab in tabs:
        tab.goto(host.page.url)
        expect(tab.locator(".turns button")).to_have_count(4)
    host.click_squares("c3 c4 c5")
    friend.reach(7)
    for tab in tabs:
        expect(tab.locator(".turns button")).to_have_count(5)


def deal(top_tiles, top_goals):
    tiles = [tile.name for tile in TILES if tile != START_TILE]
    goals = [goal.name for goal in GOALS]
    return {
        "tiles": list(dict.fromkeys(top_tiles + tiles)),
        "goals": list(dict.fromkeys(top_goals + goals)),
    }


def test_every_kind_of_akrotiri_action_is_sent_as_it_was_shown(server, visit):
    tiles = ["forest-fish-mountain", "mountain-mountain-mountain", "forest-gold-farm"]
    chosen = {"deal": {"akrotiri": deal(tiles, ["red-mountain-corner"])}}
    host, friend = visit(server), visit(server)
    host.page.route(
        "**/CreateMatch",
        lambda route: route.continue_(post_data=json.dumps(route.request.post_data_json | chosen)),
    )
    host.choose("Akrotiri", your_seat="2nd")
    host.invite(friend)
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


def test_partners_share_workers_and_lose_together(server, visit):
    host, *friends = players = [visit(server) for _ in range(4)]
    host.choose("Santorini", players="4", teams="yes")
    host.invite(*friends)
    play(players, until=lambda version: version >= 10)
    partner = friends[1]
    mine = partner.page.get_by_label(f"worker of {host.name} and {partner.name}. Choose")
    expect(mine).to_have_count(2)
    host.resign()
    expect(friends[0].headline).to_have_text("Your team wins!")
    expect(partner.headline).to_have_text(f"{friends[0].name} and {friends[2].name} win")
    partner.sees(f"{host.name} resigned.")


def test_play_goes_on_when_one_of_three_resigns(server, visit):
    host, *friends = [visit(server) for _ in range(3)]
    host.choose("Santorini", players="3")
    host.invite(*friends)
    host.resign()
    expect(friends[0].headline).to_have_text("Your turn")
    expect(friends[0].page.locator(".player").first).to_contain_text("out")
    expect(host.button("Resign")).to_have_count(0)
    host.reach(friends[0].act())
