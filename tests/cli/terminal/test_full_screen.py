"""Textual's pilot, in 80x24, against a real server."""

import asyncio
import itertools
from contextlib import asynccontextmanager
from random import Random

import pytest
from textual.widgets import Select

from tests.client.wires import until
from thera_cli.match_access import MatchAccess
from thera_cli.terminal.followed_match import FollowedMatch
from thera_cli.terminal.full_screen.app import TheraApp
from thera_cli.terminal.full_screen.canvas import Picture
from thera_cli.terminal.full_screen.dialogs import Page, Question, Seeking
from thera_cli.terminal.full_screen.lobby import Lobby, Menu
from thera_cli.terminal.full_screen.match import MatchScreen
from thera_cli.terminal.full_screen.match_form import MatchForm
from thera_cli.terminal.full_screen.notices import NoticeBar
from thera_client import Bot, Client, Runner, parse_clock
from thera_games.match_request import Clock, MatchRequest
from thera_games.registry import find_game

_numbers = itertools.count(1)


class First(Bot):
    async def choose(self, turn):
        return turn.legal[0]


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server("--web", "off")


@pytest.fixture
async def me(server):
    async with Client(server.address, name=f"person{next(_numbers)}") as client:
        client.name = (await client.sign_in()).name
        yield client


@pytest.fixture
async def rival(server):
    async with Client(server.address, name=f"rival{next(_numbers)}") as client:
        client.name = (await client.sign_in()).name
        runner = Runner(client, First)
        task = asyncio.create_task(runner.run())
        await runner.online.wait()
        yield client
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


class Person:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def reach(self, screen_type):
        await until(lambda: isinstance(self.app.screen, screen_type) and self.app.focused)
        await self.pilot.pause()
        return self.app.screen

    def rows(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    def sees(self, text):
        return any(text in row for row in self.rows())

    def told(self):
        return self.app.screen.query_one(NoticeBar).text

    async def click(self, target):
        for picture in self.app.screen.query(Picture):
            if spots := [spot for spot, there in picture.canvas.targets.items() if there == target]:
                assert await self.pilot.click(picture, offset=spots[len(spots) // 2])
                return
        raise AssertionError(f"{target} is not on the screen")

    async def type(self, text):
        self.app.focused.value = text
        await self.pilot.press("enter")

    async def choose(self, menu_id, key):
        menu = self.app.screen.query_one(f"#{menu_id}", Menu)
        await until(lambda: any(option.id == key for option in menu.options))
        menu.highlighted = menu.get_option_index(key)
        await self.pilot.press("enter")

    async def get_turn(self):
        screen = self.app.screen
        await until(lambda: screen.step.offers or screen.followed.is_over)
        return not screen.followed.is_over


@asynccontextmanager
async def at_terminal(client, first=None, **settings):
    async with TheraApp(client, first, **settings).run_test(size=(80, 24)) as pilot:
        yield Person(pilot)


async def sit(me, rival, game, options=None, **settings):
    rules = find_game(game).rules(2, options)
    created = await me.create_match(rules, [me.name, rival.name], **settings)
    return await FollowedMatch.open(me, MatchAccess(created.match.id))


async def test_an_invited_player_who_does_not_come_is_explained(server, me, monkeypatch):
    monkeypatch.setattr("thera_cli.terminal.followed_match._ABSENCE_SECONDS", 0.05)
    async with Client(server.address, name="absent") as absent:
        absent.name = (await absent.sign_in()).name
    async with at_terminal(me, await sit(me, absent, "santorini")) as person:
        await person.reach(MatchScreen)
        await until(lambda: person.sees("absent is not online"))


@pytest.mark.parametrize(
    ("game", "options", "seed", "ending"),
    [
        ("santorini", {}, 1, "climb"),
        ("akrotiri", {"goals_to_end": 1}, 25, "goals"),
        pytest.param("akrotiri", {}, 1, "tiles", marks=pytest.mark.slow),
    ],
)
async def test_a_whole_match_is_played_by_clicking(me, rival, game, options, seed, ending):
    rng, kind = Random(seed), find_game(game)
    deal = kind.deal(kind.rules(), rng)
    async with at_terminal(me, await sit(me, rival, game, options, deal=deal)) as person:
        screen = await person.reach(MatchScreen)
        while await person.get_turn():
            step = screen.step
            scoring = [square for square, offer in step.squares.items() if callable(offer)]
            if "Stay" in step.buttons:
                await person.click(rng.choice(scoring or list(step.squares)))
            else:
                await person.click(next(iter(step.buttons), None) or rng.choice(list(step.squares)))
        outcome = (await me.get_match(screen.followed.match.id)).outcome
        assert outcome.reason == ending
        await until(lambda: person.sees(" wins "))

        await person.click("Rematch")
        await until(
            lambda: isinstance(person.app.screen, MatchScreen) and person.app.screen != screen
        )
        assert person.app.screen.followed.seat == 1


async def test_keys_and_notation_play_too_and_a_step_can_be_taken_back(me, rival):
    async with at_terminal(me, await sit(me, rival, "santorini", clock="9m")) as person:
        screen = await person.reach(MatchScreen)
        await person.get_turn()
        await person.pilot.press("up", "up", "up", "right", "right", "enter")
        await until(lambda: person.sees(f"{me.name}: c3"))
        await person.get_turn()
        await person.pilot.press("E", "5", "enter")
        await until(lambda: person.sees("Pick a worker"))

        await person.type("[b]e5 e4 e5")
        await until(lambda: "[b]" in person.told())
        await person.type("c3 b2 a1")
        await until(lambda: "a1" in person.told())
        assert "[b]" not in person.told()
        await person.get_turn()
        await person.pilot.press("tab", "enter", "enter")
        assert not person.told()
        assert screen.step.chosen == (12, 6)
        await person.pilot.press("escape", "escape")
        assert not screen.step.chosen
        await person.type("e5 e4 e5 dome")
        await until(lambda: person.sees(f"{me.name}: e5-e4^e5"))

        await person.pilot.press("f1")
        await person.reach(Page)
        assert person.sees("level 3")
        await person.pilot.press("escape", "ctrl+r")
        await person.reach(Question)
        await person.pilot.press("down", "enter")
        await until(lambda: person.sees(f"{rival.name} wins by resignation"))
        assert not person.sees("an action, or")


@pytest.mark.slow
async def test_the_lobby_challenges_seeks_and_answers(me, rival):
    async with at_terminal(me) as person:
        lobby = await person.reach(Lobby)
        lobby.query_one("#game", Select).value = "akrotiri"
        lobby.query_one("#clock", Select).value = "5m+3s"
        await person.choose("play", f"player-{rival.name}")
        await person.reach(MatchScreen)
        await until(lambda: person.sees("Akrotiri, 5m+3s") and person.sees("Draw a tile"))
        await person.type("lobby")

        await person.reach(Lobby)
        await person.choose("play", "seek")
        await person.reach(Seeking)
        sought = await rival.seek("akrotiri", clock="5m+3s")
        assert (await person.reach(MatchScreen)).followed.match.id == sought.id
        await person.type("lobby")

        await person.reach(Lobby)
        offered = (await rival.create_match("santorini", [me.name, rival.name])).match
        await person.choose("play", f"match-{offered.id}")
        await person.reach(Question)
        await person.pilot.press("enter")
        assert (await person.reach(MatchScreen)).followed.seat == 0
        await person.type("lobby")

        await person.reach(Lobby)
        await person.choose("play", "invite")
        waiting = (await person.reach(MatchScreen)).followed
        assert person.sees("--code=")
        await person.type("lobby")
        await person.reach(Lobby)
        assert (await me.get_match(waiting.match.id)).match.abort_reason

        await person.pilot.press("right")
        await until(lambda: person.sees("Under way"))
        await person.pilot.press("right")
        await until(lambda: person.sees("No rated match"))


async def test_the_lobby_keeps_what_the_command_line_asked_for(me, rival):
    rules = find_game("akrotiri").rules(2, {"goals_to_end": 3})
    request = MatchRequest(rules, Clock.of(parse_clock("7m+1s")), rated=True)
    async with at_terminal(me, request) as person:
        await person.reach(Seeking)
        await person.pilot.press("escape")
        assert (await person.reach(Lobby)).query_one(MatchForm).request() == request
    async with at_terminal(me, await sit(me, rival, "akrotiri", {"goals_to_end": 3})) as person:
        await person.reach(MatchScreen)
        await person.type("lobby")
        assert (await person.reach(Lobby)).query_one(MatchForm).request() == MatchRequest(rules)


async def test_a_spectator_with_no_color_sees_the_board_and_no_colour(
    server, me, rival, monkeypatch
):
    monkeypatch.setenv("NO_COLOR", "1")
    playing = await sit(me, rival, "akrotiri")
    async with Client(server.address) as spectator:
        followed = await FollowedMatch.open(spectator, playing.access)
        async with at_terminal(spectator, followed, watching=True) as person:
            screen = await person.reach(MatchScreen)
            await until(lambda: person.sees("XO") and person.sees("is thinking"))
            assert not person.sees("Your hand")
            styles = [
                s.style for line in screen._compositor.render_strips() for s in line if s.style
            ]
            colours = {colour for style in styles for colour in (style.color, style.bgcolor)}
            assert all(colour is None or colour.is_default for colour in colours)
        assert spectator.token is None


async def test_with_no_color_the_lobby_still_shows_its_focus(me, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with at_terminal(me) as person:
        lobby = await person.reach(Lobby)

        def underlined():
            segments = (each for line in lobby._compositor.render_strips() for each in line)
            return "".join(s.text for s in segments if s.style and s.style.underline).strip()

        await until(lambda: underlined() == "Find an opponent")
        await person.pilot.press("tab")
        await until(lambda: underlined() == "Santorini")
