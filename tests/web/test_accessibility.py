"""axe-core looks at every screen, in light and in dark."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.rig import require_tool
from tests.rig.games import EXAMPLES, installed
from tests.rig.machine import skip_unless_in_ci
from tests.web.authors import Contest, bot, in_days
from tests.web.remote import Remote, start
from tests.web.test_clicks import ready_to_score

pytestmark = pytest.mark.slow

AXE = Path(__file__).parents[2] / "clients/web/node_modules/axe-core/axe.min.js"
COLOUR_RULES = {"runOnly": ["color-contrast", "link-in-text-block"]}
SERIOUS = """async (options) => (await axe.run({resultTypes: ["violations"], ...options}))
    .violations
    .filter(({impact}) => ["serious", "critical"].includes(impact))
    .flatMap(({id, nodes}) => nodes.map(({target}) => `${id}: ${target}`))"""


@pytest.fixture(scope="module")
def server(start_module_server, tmp_path_factory):
    require_tool("bwrap")
    games = installed(tmp_path_factory.mktemp("games"), EXAMPLES)
    return start_module_server("--runners", "1", env=games)


def tournament_screens(server, me, ann, bob):
    me.go("#/tournaments/new")
    me.page.get_by_label("Entrants hand in bots").check()
    yield "new tournament"
    players = [bob, Remote(server), Remote(server)]
    for form in ("ROUND_ROBIN", "KNOCKOUT"):
        setup = {"title": "The spring cup", "rules": {"game": "santorini"}, "grace_ms": 1000}
        made = ann.call(
            "TournamentService/CreateTournament",
            setup=setup | {"format": f"TOURNAMENT_FORMAT_{form}", "matches_per_pair": 1},
            entrants=[each.name for each in players],
        )
        me.go(f"#/tournament/{made['tournament']['id']}")
        me.sees("Entrants")
        if form == "KNOCKOUT":
            yield "open tournament"
        me.click("Start")
        me.sees("was offline")
        yield form.lower()
    me.go("#/tournaments")
    me.sees("New tournament")
    yield "tournaments"


def league_screens(me, ann, bob):
    terms = {"format": "TOURNAMENT_FORMAT_LEAGUE", "hand_in": {"deadline": in_days(1)}}
    league = Contest(ann, **terms)
    league.hand_in(bob, bot("rival"))
    league.hand_in(ann, bot())
    league.hand_in(ann, "#!/bin/sh\necho broken >&2")
    league.tell("Start")
    league.play_until_crashed(ann)
    me.go(league.route)
    me.sees("Version 2 is refused")
    file = {"name": "bot.py", "mimeType": "text/plain", "buffer": b"pass"}
    yield "league"
    me.page.get_by_label("Choose a file").set_input_files(file)
    me.page.get_by_text("Commands, if").click()
    yield "chosen bot"
    me.page.get_by_role("link", name="Your progress and losses").click()
    me.page.locator("summary", has_text="crashed").click()
    me.sees("Replay")
    yield "progress"
    me.page.get_by_role("link", name="Replay").first.click()
    me.click("To the end")
    me.sees("All output")
    yield "bots' output"
    me.go(f"#/versions/{league.id}")
    me.sees("downloads the code")
    yield "versions"
    me.click(f"Details of {ann.name}, version 2")
    me.sees("To download it")
    yield "version dialog"
    me.go(f"#/projector/{league.id}")
    me.sees("Hand in by")
    yield "projector"


def generic_screens(me, ann, bob):
    for game in ("connect_four", "bluff"):
        me.go(f"#/match/{(match := start(ann, bob, game=game))}")
        if game == "bluff":
            me.click("keep")
            me.reach(3)
            bob.act(match, "keep")
        expect(me.headline).to_have_text("Your turn")
        yield game
        ann.resign(match)
        me.sees("Rematch")


def screens(server, me, ann, bob):
    """Brings each screen up in turn, and yields its name."""
    bots = [{"player": {"name": name}, "bot": True} for name in ("search-easy", "search", "greedy")]
    online = {"players": [*bots, {"player": {"name": bob.name}}]}
    me.page.route("**/ListOnlinePlayers", lambda route: route.fulfill(json=online))
    me.go("#/ladder")  # The lobby would take them into each match that starts.
    ann.resign(start(ann, bob, rated=True))
    akrotiri = ready_to_score(ann, bob)
    bob.challenge(bob, ann)
    expect(me.page.locator(".alert")).to_have_count(2)
    me.go("#/")
    me.page.get_by_text("Settings", exact=True).click()
    me.page.get_by_text("Your own table").click()
    me.sees("Easy")
    me.sees("The whole ladder")
    yield "lobby with alerts"
    me.click("Decline")
    expect(me.page.locator(".alert")).to_have_count(1)
    me.click("Put away")
    for button, name in (("How to play", "rules"), ("Alerts", "alerts"), (ann.name, "account")):
        me.click(button)
        yield f"{name} dialog"
        me.click("Close")
    me.click("Find an opponent")
    me.sees("Looking for an opponent")
    yield "seek"
    me.click("Stop looking")
    me.click("Invite a friend")
    me.click("Copy")
    yield "invitation"
    me.click("Dismiss")
    me.click("Cancel the match")
    me.sees("Play a bot")
    me.go(f"#/match/{akrotiri}")
    me.click("Stay")
    yield "akrotiri"
    ann.resign(akrotiri)
    me.sees("Rematch")
    position = "01200/00310/01000/00000/00000 c3,a1 e5,e4 a5,b5 0"
    trio = start(
        ann,
        bob,
        Remote(server),
        deal={"santorini": {"start": position}},
        time_control={"base_ms": 600_000},
    )
    me.go(f"#/match/{trio}")
    me.click_squares("c3 c2")
    yield "santorini"
    ann.resign(trio)
    bob.resign(trio)
    me.sees("Rematch")
    yield "finished match"
    yield from generic_screens(me, ann, bob)
    yield from tournament_screens(server, me, ann, bob)
    yield from league_screens(me, ann, bob)
    me.tolerate("status of 404")
    for route, text in (
        (f"player/{bob.name}", "Ratings"),
        ("ladder", "Rating"),
        ("match/none", "That did not work"),
    ):
        me.go(f"#/{route}")
        expect(me.page.locator(".loading")).to_have_count(0)
        me.sees(text)
        yield route.partition("/")[0]
    me.go("#/ladder")
    me.click(ann.name)
    me.click("Sign out")
    me.sees("Sign out?")
    yield "question dialog"
    me.click("Sign out")
    me.click("Choose a name")
    yield "name dialog"


def test_axe_finds_nothing_serious_on_any_screen(server, visit, ann, bob):
    if not AXE.exists():
        skip_unless_in_ci("axe-core is not installed: run npm install in clients/web")
    me = visit(server, player=ann)
    me.page.evaluate(AXE.read_text())
    found = []
    for screen in screens(server, me, ann, bob):
        # A theme changes only colours.
        for theme, options in (("light", {}), ("dark", COLOUR_RULES)):
            me.page.emulate_media(color_scheme=theme)
            found += [f"{screen}, {theme}: {each}" for each in me.page.evaluate(SERIOUS, options)]
    assert not found, "\n".join(found)
