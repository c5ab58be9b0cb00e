"""Someone at the page, who knows only what it shows."""

import contextlib
import json
import os
import random
import re
import secrets

from playwright.sync_api import expect, sync_playwright

from tests.rig.machine import PATIENCE_SECONDS

# Browsers trust 127.0.0.1 as they do https. Under this name the page is on plain http.
HOST = "thera.test"
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@contextlib.contextmanager
def chromium(program):
    flags = [
        "--disable-background-networking",
        "--disable-gpu",
        "--no-proxy-server",
        f"--host-resolver-rules=MAP {HOST} 127.0.0.1, MAP * ~NOTFOUND",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=flags, chromium_sandbox=os.geteuid() != 0
        )
        yield browser
        browser.close()


class Visitor:
    def __init__(self, browser, url, player=None, at="", **profile):
        """Given a `player`, the browser has their name and token. `at` is a route to open."""
        self.url = url.replace("127.0.0.1", HOST) + "/"
        self.name = player.name if player else f"guest-{secrets.token_hex(3)}"
        if player:
            saved = json.dumps({"name": player.name, "token": player.token})
            stored = [{"name": "thera.identity", "value": saved}]
            profile["storage_state"] = {"origins": [{"origin": self.url, "localStorage": stored}]}
        self.problems = []
        self._tolerated = []
        self._random = random.Random(1)
        self.context = browser.new_context(**{"reduced_motion": "reduce", **profile})
        self.context.set_default_timeout(PATIENCE_SECONDS * 1000)
        # The page's policy makes any request to another site an error in the console.
        self.context.on("console", self._on_console)
        self.context.on("weberror", lambda failure: self.problems.append(str(failure.error)))
        self.page = self.context.new_page()
        self.response = self.page.goto(self.url + at)

    def tolerate(self, text):
        """Chromium itself logs each refused or broken request, and no page can stop that."""
        self._tolerated.append(f"Failed to load resource: .*{text}")

    def _on_console(self, message):
        tolerated = any(re.match(pattern, message.text) for pattern in self._tolerated)
        if message.type in ("error", "warning") and not tolerated:
            self.problems.append(message.text)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def click(self, name):
        self.button(name).click()

    def sees(self, text):
        expect(
            self.page.locator("#screen, #notices, dialog").get_by_text(text).first
        ).to_be_visible()

    def go(self, route):
        self.page.goto(self.url + route)

    @contextlib.contextmanager
    def asleep(self):
        """None of the tab's code runs meanwhile, as in one that the browser has frozen."""
        tools = self.context.new_cdp_session(self.page)
        tools.send("Debugger.enable")
        tools.send("Debugger.pause")
        yield
        tools.send("Debugger.disable")

    def alert(self, name):
        return self.page.locator("#notices").get_by_role("region", name=name)

    def square(self, name):
        return self.page.locator(f"[data-square={name}]")

    def click_squares(self, names):
        for name in names.split():
            self.square(name).click()

    def give_name(self):
        self.page.get_by_label("Name", exact=True).fill(self.name)
        self.page.keyboard.press("Enter")
        expect(self.page.get_by_role("dialog")).to_have_count(0)

    def register(self):
        self.click("Choose a name")
        self.give_name()
        expect(self.button(self.name)).to_be_visible()
        return self

    def choose(self, game, **settings):
        self.page.get_by_role("radio", name=game).check()
        if settings:
            self.page.get_by_text("Settings", exact=True).click()
        for name, value in settings.items():
            label = name.replace("_", " ").capitalize()
            self.page.get_by_label(label, exact=True).select_option(label=value)

    def invite(self, *friends):
        """Everyone here is new, and is asked for a name. Returns the link."""
        self.click("Invite a friend")
        self.give_name()
        link = self.page.get_by_label("Invitation link").input_value()
        for friend in friends:
            friend.page.goto(link)
            friend.click("Join the match")
            friend.give_name()
            friend.sees(friend.name)
        expect(self.headline).to_be_visible()
        return link

    def show_notation(self):
        """The list of actions then has them as a record does."""
        self.click("a1 notation")
        return self

    def resign(self):
        self.click("Resign")
        self.page.get_by_role("dialog").get_by_role("button", name="Resign").click()

    @property
    def headline(self):
        return self.page.locator(".prompt h2")

    @property
    def version(self):
        return int(self.page.locator(".match").get_attribute("data-version"))

    def reach(self, version):
        expect(self.page.locator(".match")).to_have_attribute("data-version", str(version))

    def board(self):
        """What a screen reader is told of each square, less what is on offer there."""
        return self.page.locator("[data-square]").evaluate_all("all => all.map(it => it.title)")

    def act(self):
        """Clicks its way through one action, and returns the version that it made."""
        version = self.version
        while self.version == version:
            controls = self.page.locator(".squares .offered, .prompt button")
            labels = controls.evaluate_all("all => all.map(it => it.ariaLabel ?? it.textContent)")
            for pattern, sends in _CLICK_ORDER:
                if found := [n for n, label in enumerate(labels) if re.search(pattern, label)]:
                    controls.nth(self._random.choice(found)).click()
                    self.page.mouse.move(0, 0)  # A resting pointer must wait for a new control.
                    if sends:
                        self.reach(version + 1)
                    break
            else:
                raise AssertionError(f"nothing to click among {labels}")
        return version + 1


# What to click, best first, and whether that sends the action.
_CLICK_ORDER = [
    ("Climb and win|^Score |^Place$|Draw a tile|Place a worker|Build a", True),
    ("and score$", False),
    ("(temple|fish|gold) in the centre.*Go here", True),
    ("Go here|^Stay$", True),
    ("level 2. Move here", False),
    ("level 1. Move here", False),
    ("Move here|Try the tile here", False),
    ("Choose this worker", False),
]


def play(players, until=lambda version: False):
    """Plays on to the end, or `until` a version, and returns the version reached."""
    version = players[0].version
    while not until(version):
        for player in players:
            player.reach(version)
        movers = [player for player in players if player.headline.inner_text() == "Your turn"]
        if not movers:
            break
        (mover,) = movers
        version = mover.act()
    return version
