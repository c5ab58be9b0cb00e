"""Games that the page has never heard of, played by clicking in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.rig.games import EXAMPLES, OPENSPIEL, installed
from tests.web.remote import Remote, start
from tests.web.test_alerts import OVERLAPS
from tests.web.test_clicks import SCORING
from tests.web.visitor import PHONE

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(start_module_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    env = installed(folder, EXAMPLES, OPENSPIEL, marked_up="tests.games.broken:MarkedUp")
    offered = "santorini,akrotiri,bluff,connect_four,marked_up,"
    offered += "openspiel_banqi,openspiel_chess,openspiel_crazyhouse,openspiel_go,"
    offered += "openspiel_quoridor"
    return start_module_server("--games", offered, env=env)


def sit_down(visit, server, game, **settings):
    host, friend = visit(server), visit(server, **PHONE)
    host.page.get_by_label("All games").select_option(game)
    if settings:
        host.choose(game.title(), **settings)
    host.invite(friend)
    return host, friend


def cell(visitor, name):
    return visitor.page.locator(f"[data-cell='{name}']")


def play(players, turns):
    """Each turn has the names of cells, or of a button after a colon."""
    version = players[0].version
    for number, turn in enumerate(turns):
        player = players[number % 2]
        player.reach(version + number)
        for name in turn.split():
            control = player.button(name[1:]) if name[0] == ":" else cell(player, name)
            control.hover()
            player.page.mouse.move(0, 0)  # A resting pointer must wait for a new control.
            control.click()
        player.reach(version + number + 1)


def test_connect_four_is_played_by_pointer_and_by_keys(visit, server):
    host, friend = players = sit_down(visit, server, "connect_four")
    play(players, ["a1", "b1", "a6", "b1", "a3", "b3"])  # Any cell of a column will do.
    expect(friend.page.locator(".cell.offered")).to_have_count(0)
    expect(cell(friend, "b3")).to_have_attribute("aria-label", "b3: red o")
    cell(host, "a4").press("Enter")
    host.sees("You win!")
    friend.sees("four in a line")
    assert friend.page.evaluate("document.documentElement.scrollWidth") == 360


def test_chess_takes_two_cells_and_a_button_for_a_promotion(visit, server, ann, bob):
    match = start(bob, ann, game="openspiel_chess")  # White is OpenSpiel's player 1.
    moves = ["h4", "g5", "hxg5", "Nf6", "g6", "Ne4", "g7", "a6"]
    for player, move in zip([ann, bob] * 4, moves, strict=True):
        player.act(match, move)
    me = visit(server, player=ann, at=f"#/match/{match}")
    for name in ("g1", "g7", "h8"):  # The second takes the place of the first.
        cell(me, name).click()
    me.click("gxh8=N")
    me.sees("played gxh8=N")
    expect(cell(me, "h8")).to_have_attribute("aria-label", "h8: white ♘")


def test_secret_actions_and_dice_stay_hidden(visit, server):
    host, friend = players = sit_down(visit, server, "bluff", dice="1")
    play(players, [":reroll"])
    friend.sees("took a secret action")
    expect(friend.page.get_by_text("played reroll")).to_have_count(0)
    expect(cell(friend, "seat 0 die 1")).to_have_attribute("aria-label", "seat 0 die 1: blue ?")
    play(players[::-1], [":keep"])
    play(players, [":2x6", ":call"])
    host.sees("2x6 was called")
    host.sees("last with dice")


def test_game_with_no_cells_is_played_from_its_text(visit, server, ann, bob):
    match = start(ann, bob, game="openspiel_quoridor")
    me = visit(server, player=ann, at=f"#/match/{match}", **PHONE)
    me.sees("Choose an action.")
    assert me.page.evaluate(OVERLAPS) == []
    tap(me, ":a5v", ":Confirm")
    expect(me.page.get_by_label("Board")).to_contain_text("walls: 9, 10")


def test_what_a_game_says_stays_text(visit, server, ann, bob):
    me = visit(server, player=ann)
    me.page.get_by_label("All games").select_option("marked_up")
    me.go(f"#/match/{start(ann, bob, game='marked_up')}")
    me.click("<img src=x>1")
    me.sees("played <img src=x>1")
    me.sees("<img src=x>panel")
    me.click("How to play")
    me.sees("<img src=x>guide")
    expect(me.page.locator("img[src=x]")).to_have_count(0)


def tap(visitor, *names):
    for name in names:
        (visitor.button(name[1:]) if name[0] == ":" else cell(visitor, name)).tap()


def test_a_click_beside_the_marked_cells_plays_nothing(visit, server, ann, bob):
    match = start(bob, ann, game="openspiel_crazyhouse")
    for player, move in zip([ann, bob] * 2, ["e4", "d5", "exd5", "Qxd5"], strict=True):
        player.act(match, move)
    me = visit(server, player=ann, at=f"#/match/{match}")
    me.sees("(White)")
    for name in ("g1", "g3"):
        cell(me, name).click()
    expect(me.button("Back")).to_have_count(0)
    for name in ("P in hand", "g4"):
        cell(me, name).click()
    me.sees("You played P@g4")


def test_a_click_that_lets_go_of_a_piece_completes_no_other_action(visit, server, ann, bob):
    """In Banqi one click turns a piece over, and two move one."""
    match, picks = start(ann, bob, game="openspiel_banqi"), []
    while len(picks) < 2:
        mover = ann if "legal" in ann.update(match) else bob
        legal = mover.update(match)["legal"]["notations"]
        picks = re.findall(r"\d,\d", legal[-1])
        if len(picks) < 2:
            mover.act(match, legal[0])
    me = visit(server, player=mover, at=f"#/match/{match}")
    version = me.version
    cell(me, picks[0]).click()
    cell(me, "3,7").click()
    expect(me.button("Back")).to_have_count(0)
    expect(me.headline).to_have_text("Your turn")
    for name in picks:
        cell(me, name).click()
    me.reach(version + 1)
    assert mover.update(match)["event"]["notation"] == legal[-1]


def test_a_finger_can_take_a_stone_back_before_it_is_sent(visit, server, ann, bob):
    match = start(ann, bob, game="openspiel_go")
    me = visit(server, player=ann, at=f"#/match/{match}", **PHONE)
    tap(me, "d4")
    me.sees("Play B d4?")
    expect(me.button("Confirm")).to_be_in_viewport(ratio=1)
    tap(me, ":Back", "k10", "q16")
    me.sees("Play B q16?")
    assert ann.update(match)["version"] == 2
    tap(me, ":Confirm")
    me.sees("You played B q16")
    bob.act(match, "pass")
    tap(me, ":B PASS", ":Confirm")
    me.sees("Black has 361 points, White 0 + 7.5 komi")


def test_black_plays_up_the_board_by_touch_and_mates(visit, server, ann, bob):
    me = visit(server, player=ann, **PHONE)
    me.page.get_by_label("All games").select_option("openspiel_chess")
    me.page.get_by_text("Settings", exact=True).tap()
    me.sees("1st is Black, 2nd is White. The 2nd seat starts.")
    me.go(f"#/match/{(match := start(ann, bob, game='openspiel_chess'))}")
    bob.act(match, "f3")
    me.sees(f"{bob.name} played f3")
    assert cell(me, "e8").bounding_box()["y"] > cell(me, "e1").bounding_box()["y"]
    expect(me.page.locator(".captions")).to_have_text("12345678abcdefgh")
    tap(me, "e7", "e5", ":Confirm")
    me.sees("You played e5")
    bob.act(match, "g4")
    tap(me, "d8", "h4", ":Confirm")
    me.sees("The match is over: checkmate.")


def test_a_player_with_no_dice_is_told_that_they_are_out(visit, server, ann, bob):
    cy = Remote(server)
    rules = {"game": "bluff", "generic": {"dice": 1}}
    seats = [{"player": each.name} for each in (ann, bob, cy)]
    match = ann.call("MatchService/CreateMatch", rules=rules, seats=seats)["match"]["id"]
    bob.join(match)
    cy.join(match)
    me = visit(server, player=ann, at=f"#/match/{match}")
    dice = {each.update(match)["view"]["generic"]["own"][0] for each in (ann, bob, cy)}
    for player in (ann, bob, cy):
        player.act(match, "keep")
    ann.act(match, f"1x{min({*range(1, 7)} - dice)}")
    bob.act(match, "call")
    expect(me.headline).to_have_text(f"You are out. {bob.name} to move")
    me.sees("You are out. The others play on.")
    me.sees("Blue lost a die.")
    expect(me.button("Resign")).to_have_count(0)


def test_a_finger_confirms_in_the_built_in_games_too(visit, server, ann, bob):
    match = start(ann, bob)
    me = visit(server, player=ann, at=f"#/match/{match}", **PHONE)
    me.square("b2").tap()
    me.sees("Place a worker on b2?")
    me.square("c3").tap()
    tap(me, ":Confirm")
    me.sees("You placed a worker on c3")


def test_a_click_on_ones_own_explorer_asks_before_it_stays(visit, server, ann, bob):
    match = start(ann, bob, **SCORING)
    ann.act(match, "tile", "d5/0")
    me = visit(server, player=ann, at=f"#/match/{match}")
    me.click_squares("e5")
    me.sees("Stay here?")
    me.click("Back")
    me.click_squares("d5")
    me.sees("walked to d5")
