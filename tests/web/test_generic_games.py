"""Games that the page has never heard of, played by clicking in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.rig.games import EXAMPLES, OPENSPIEL, installed
from tests.web.visitor import PHONE

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(start_module_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    env = installed(folder, EXAMPLES, OPENSPIEL, marked_up="tests.games.broken:MarkedUp")
    offered = "santorini,bluff,connect_four,marked_up,openspiel_chess,openspiel_nim"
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
    play(players, ["a1", "b1", "a2", "b2", "a3", "b3"])
    expect(friend.page.locator(".cell.offered")).to_have_count(0)
    expect(cell(friend, "b3")).to_have_attribute("aria-label", "b3: red o")
    cell(host, "a4").press("Enter")
    host.sees("You win!")
    friend.sees("four in a line")
    assert friend.page.evaluate("document.documentElement.scrollWidth") == 360


def test_chess_takes_two_cells_and_a_button_for_a_promotion(visit, server):
    friend, host = sit_down(visit, server, "openspiel_chess")  # White is OpenSpiel's player 1.
    players = [host, friend]
    play(players, ["g1 h2 h4", "g7 g5", "h4 g5", "g8 f6", "g5 g6", "f6 e4", "g6 g7", "a7 a6"])
    cell(host, "g7").click()
    cell(host, "h8").click()
    host.click("gxh8=N")
    friend.sees("played gxh8=N")
    expect(cell(friend, "h8")).to_have_attribute("aria-label", "h8: white ♘")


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


def test_game_with_no_cells_is_played_from_its_text(visit, server):
    host, friend = sit_down(visit, server, "openspiel_nim")
    host.click("pile:4, take:7;")
    expect(friend.page.get_by_label("Board")).to_have_text("(1): 1 3 5 0")


def test_what_a_game_says_stays_text(visit, server):
    host, friend = sit_down(visit, server, "marked_up")
    host.click("<img src=x>1")
    friend.sees("played <img src=x>1")
    friend.sees("<img src=x>panel")
    friend.click("How to play")
    friend.sees("<img src=x>guide")
    expect(friend.page.locator("img[src=x]")).to_have_count(0)
