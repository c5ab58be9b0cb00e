"""A player's page, the ladders, and the page inside another site's."""

import pytest
from playwright.sync_api import expect

from tests.rig import wait_until
from tests.web.remote import Remote, start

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
    expect(rows.last).to_contain_text(f"53{ann.name} (you)0/52−")
    me.sees("It starts at 0, dips below that after early losses")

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
