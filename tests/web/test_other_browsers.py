"""A whole match of each game, and a tournament, in Firefox and in WebKit, which iPhones use."""

import contextlib
import os
import secrets
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from selenium import webdriver
from selenium.common import exceptions
from selenium.webdriver.common.by import By
from selenium.webdriver.common.proxy import Proxy, ProxyType
from selenium.webdriver.common.utils import is_connectable
from selenium.webdriver.remote.client_config import ClientConfig
from selenium.webdriver.remote.remote_connection import RemoteConnection
from selenium.webdriver.support.expected_conditions import alert_is_present
from selenium.webdriver.support.wait import WebDriverWait

from tests.rig import free_port, require_tool, wait_until
from tests.rig.games import OPENSPIEL, installed
from tests.rig.machine import PATIENCE_SECONDS
from tests.web.remote import Remote
from tests.web.test_clicks import SCORING
from tests.web.test_tournaments import started

pytestmark = pytest.mark.slow

NOT_YET = (
    exceptions.NoSuchElementException,
    exceptions.StaleElementReferenceException,
    exceptions.ElementClickInterceptedException,
    exceptions.ElementNotInteractableException,
)
RECORD_ERRORS = """
    window.errors = [];
    addEventListener("error", (event) => errors.push(event.message));
    addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));
"""
# With no name look-ups, Firefox can reach only the address that it is given.
OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "ui.prefersReducedMotion": 1,
}


def firefox(port):
    options = webdriver.FirefoxOptions()
    options.binary_location = str(Path(require_tool("firefox-esr")).resolve())
    options.add_argument("-headless")
    for name, value in OFFLINE.items():
        options.set_preference(name, value)
    return [require_tool("geckodriver"), f"--port={port}"], options


def webkit(port):
    screen = [require_tool("xvfb-run"), "--auto-servernum"]
    return [
        *screen,
        require_tool("WebKitWebDriver"),
        f"--port={port}",
    ], webdriver.WebKitGTKOptions()


@contextlib.contextmanager
def launched(browser, home):
    command, options = browser(port := free_port())
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
    with subprocess.Popen(command, env=env, start_new_session=True) as process:
        try:
            wait_until(lambda: is_connectable(port, "127.0.0.1"))
            direct = Proxy({"proxyType": ProxyType.DIRECT})
            connection = RemoteConnection(
                client_config=ClientConfig(f"http://127.0.0.1:{port}", proxy=direct)
            )
            with webdriver.Remote(connection, options=options) as driver:
                yield driver
        finally:
            os.killpg(process.pid, signal.SIGTERM)


class Person:
    def __init__(self, driver):
        self.driver = driver
        self.wait = WebDriverWait(driver, PATIENCE_SECONDS, 0.05, NOT_YET)

    def press(self, by, selector):
        self.wait.until(lambda _: not self.driver.find_element(by, selector).click(), selector)

    def click(self, *labels):
        for label in labels:
            self.press(By.XPATH, f"//button[. = '{label}' or starts-with(@aria-label, '{label}')]")

    def click_squares(self, names):
        for name in names.split():
            self.press(By.CSS_SELECTOR, f".offered[data-square={name}]")

    def click_cells(self, names):
        for name in names.split():
            self.press(By.CSS_SELECTOR, f".offered[data-cell={name}] > .target")

    def sees(self, text):
        self.wait.until(
            lambda _: text in self.driver.execute_script("return document.body.innerText"), text
        )


@pytest.fixture(scope="module")
def server(start_module_server, tmp_path_factory):
    env = installed(tmp_path_factory.mktemp("games"), OPENSPIEL)
    return start_module_server("--games", "santorini,akrotiri,openspiel_chess", env=env)


@pytest.mark.parametrize("browser", [firefox, webkit])
def test_a_whole_match_of_each_game_and_a_tournament(server, browser, tmp_path):
    rival, me = Remote(server), SimpleNamespace(name=f"guest-{secrets.token_hex(3)}")

    def answer(*notations):
        wait_until(lambda: "legal" in rival.update(match))
        rival.act(match, *notations)

    with launched(browser, tmp_path) as driver:
        person = Person(driver)
        driver.get(server.web_url)
        driver.execute_script(RECORD_ERRORS)
        person.click("Choose a name")
        driver.find_element(By.NAME, "name").send_keys(me.name)
        person.click("Continue")
        person.sees(me.name)

        match = rival.challenge(me, rival, time_control={"base_ms": 600_000})
        person.click("Accept")
        person.click_squares("a1 c2")
        answer("e5", "e4")
        for mine, theirs in [
            ("a1 b1 a1", "e5-d5+e5"),
            ("b1 a1 b1", "d5-c5+d5"),
            ("c2 c1 b1", "c5-b5+c5"),
            ("a1 b1 a1", "b5-a5+b5"),
            ("b1 a1 b1", "e4-d4+e4"),
        ]:
            person.click_squares(mine)
            answer(theirs)
        person.click_squares("a1 b1")
        person.sees("You climbed to level 3.")

        match = rival.challenge(me, rival, options={"goals_to_end": 1}, **SCORING)
        person.click("Accept", "Take red temple in a corner of mountain", "Take it")
        answer("tile", "e6/90", "go:e6")
        person.click("Draw a tile")
        person.click_squares("d5")
        person.click("Place", "Stay", "Score red mountain corner (+3)")
        person.sees("The score is 3 to 1.")

        match = rival.challenge(me, rival, game="openspiel_chess")
        person.click("Accept")
        for theirs, mine in [("f3", "e7 e5"), ("g4", "d8 h4")]:
            answer(theirs)
            person.click_cells(mine)
        person.sees("The match is over: checkmate.")

        # None of a page's code runs while its alert is open, as in a tab that sleeps.
        driver.execute_script("setTimeout(alert)")
        asleep = person.wait.until(alert_is_present())
        with rival.online():
            cup = started(rival, me.name, rival.name, matches_per_pair=1)
            wait_until(lambda: rival.tournament(cup).get("underWay"))
            asleep.dismiss()
            person.sees(f"Your match with {rival.name} in Cup is ready")
            person.click("Accept", "Resign")
        person.press(By.CSS_SELECTOR, "dialog .danger")
        person.press(By.LINK_TEXT, "Back to the tournament")
        person.sees(f"Your last match, with {rival.name}: you lost.")
        assert driver.execute_script("return errors") == []
