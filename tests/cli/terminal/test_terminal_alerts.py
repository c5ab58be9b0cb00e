"""The full screen tells a person what needs them, and does only what they meant."""

import re
from random import Random

import pytest

from tests.cli.terminal.test_full_screen import at_terminal, me, server  # noqa: F401
from tests.client.wires import until
from thera_cli.match_access import MatchAccess
from thera_cli.terminal import joining
from thera_cli.terminal.followed_match import FollowedMatch
from thera_cli.terminal.full_screen.dialogs import Page, Question
from thera_cli.terminal.full_screen.lobby import Lobby
from thera_cli.terminal.full_screen.match import MatchScreen
from thera_client import Client
from thera_games import boards
from thera_games.akrotiri.pieces import TILES
from thera_games.registry import find_game

# ruff: noqa: F811


@pytest.fixture
async def others(server, me):
    clients = [Client(server.address, name=f"{me.name}-{letter}") for letter in "abc"]
    for client in clients:
        client.name = (await client.sign_in()).name
    yield clients
    for client in clients:
        await client.close()


async def start(*players, game="santorini", options=None, **settings):
    rules = find_game(game).rules(len(players), options)
    created = await players[0].create_match(rules, [each.name for each in players], **settings)
    for player in players[1:]:
        await player.join_match(created.match.id)
    return MatchAccess(created.match.id)


async def test_another_match_and_the_deadlines_are_told_on_any_screen(me, others):
    bob = others[0]
    async with at_terminal(me, await FollowedMatch.open(me, await start(me, bob))) as person:
        await person.reach(MatchScreen)
        assert person.sees("if nobody acts")
        await person.pilot.press("f1")
        await until(lambda: isinstance(person.app.screen, Page))
        await until(lambda: person.sees("Your turn. Aborted in 4:"))

        other = (await start(bob, me, clock="9m")).match_id
        await bob.act(other, 2, "a1")
        await bob.act(other, 3, "a2")
        await until(lambda: f"left. Santorini: {bob.name} v {me.name}" in person.told())
        await bob.resign(other)
        await until(lambda: person.told().startswith(f"{me.name} wins by resignation"))

        await person.pilot.press("escape", "ctrl+l")
        await person.reach(Lobby)
        await until(lambda: person.sees("Your turn. Santorini"))


async def test_a_notice_covers_only_the_keys_and_goes_with_its_cause(me, others):
    bob = others[0]
    access = await start(me, bob, game="akrotiri")
    await me.act(access.match_id, 2, "tile")
    async with at_terminal(me, await FollowedMatch.open(me, access)) as person:
        await person.reach(MatchScreen)
        await until(lambda: person.sees("Drawn") and person.sees(f"{me.name}: tile"))
        assert not person.told()
        before = person.rows()[1:-1]
        asked = (await bob.create_match("santorini", [bob.name, me.name])).match.id
        await until(lambda: "challenges you to Santorini" in person.rows()[-1])
        assert person.rows()[1:-1] == before

        await person.pilot.press("ctrl+g")
        await person.reach(Question)
        await bob.leave_match(asked)
        await person.reach(MatchScreen)
        assert not person.told()

        await person.type("nonsense " * 8)
        await until(lambda: person.sees("nonsense"))
        assert person.rows()[1:21] == before[:20]
        await person.pilot.press("tab")
        assert not person.told()

        await person.pilot.resize_terminal(60, 18)
        await until(lambda: person.sees("Cut off"))
        await person.pilot.resize_terminal(80, 24)
        await until(lambda: not person.sees("Cut off"))


async def test_the_end_of_a_match_shows_the_rating_the_past_and_a_rematch(me, others):
    bob = others[0]
    match_id = (access := await start(me, bob, rated=True)).match_id
    await me.act(match_id, 2, "a1")
    async with at_terminal(me, await FollowedMatch.open(me, access)) as person:
        screen = await person.reach(MatchScreen)
        await person.pilot.press("ctrl+r")
        await person.reach(Question)
        await bob.resign(match_id)
        await until(lambda: person.sees("Your rating: 1103 (+103)."))
        assert await person.reach(MatchScreen) is screen

        await person.pilot.press("left")
        assert person.sees("After 1 of 2")
        assert sum(row[:47].count(" A ") for row in person.rows()) == 1
        await person.pilot.press("left")
        assert not any(" A " in row[:47] for row in person.rows())
        await person.pilot.press("end", "?")
        await person.reach(Page)
        assert person.sees("PgUp")
        await person.pilot.press("escape")

        await bob.rematch(match_id)
        await until(lambda: person.sees("[ Accept rematch ]"))
        assert not person.told()
        await person.click("Accept rematch")
        await until(lambda: person.sees(f"{bob.name} is thinking"))
        assert not person.told()

        await person.pilot.press("ctrl+l")
        await person.reach(Lobby)
        await person.pilot.press("right")
        menu, key = person.app.screen.query_one("#matches"), f"match-{match_id}"
        await until(lambda: key in menu.handlers)
        listed = str(menu.get_option(key).prompt)
        assert re.search(rf"{me.name} beat {bob.name}, \d+[sm] ago", listed)


async def test_a_double_click_reaches_no_other_button_and_sends_no_second_action(me, others):
    access = await start(me, others[0], game="akrotiri")
    async with at_terminal(me, await FollowedMatch.open(me, access)) as person:
        screen = await person.reach(MatchScreen)
        prompt = screen.query_one("#prompt")
        picked = []
        spot = next(iter(prompt.canvas.targets))
        post, prompt.post_message = prompt.post_message, picked.append
        for chain, target in ((1, "Draw"), (2, "Swap"), (1, "Turn"), (2, "Turn")):
            prompt.canvas.targets[spot] = target
            prompt.on_click(type("Click", (), {"x": spot[0], "y": spot[1], "chain": chain}))
        prompt.post_message = post
        assert [each.target for each in picked] == ["Draw", "Turn", "Turn"]

        assert [each.again for each in picked] == [False, False, True]
        screen.on_picture_pointed(prompt.Pointed("Draw a tile", clicked=True, again=True))
        assert "Draw a tile" in screen.step.buttons


async def test_resigning_in_teams_names_the_partner(me, others):
    access = await start(me, *others, options={"teams": True})
    async with at_terminal(me, await FollowedMatch.open(me, access)) as person:
        await person.reach(MatchScreen)
        await person.pilot.press("ctrl+r")
        await person.reach(Question)
        assert person.sees(f"Your partner {others[1].name}")


async def test_a_rematch_of_an_older_match_is_a_new_one(me, others):
    older = (await start(me, others[0])).match_id
    await me.resign(older)
    await me.rematch(older)
    await me.resign(newer := (await others[0].rematch(older)).id)
    offered = await me.get_match((await joining.rematch(me, older)).match_id)
    assert (offered.match.rematch_of, offered.version) == (newer, 1)


async def test_the_creator_sees_the_invitation_again(me):
    created = await me.create_match("santorini", invite_only=True)
    followed = await FollowedMatch.open(me, MatchAccess(created.match.id))
    assert f"--code={created.invitation_code}" in followed.invitation()


def test_a_blocked_player_and_a_tile_that_fits_nowhere_are_said():
    santorini, akrotiri = find_game("santorini"), find_game("akrotiri")
    position = "00300/31300/00000/00000/00000 a5,b5 e3,e1 a1,a2 2"
    before = santorini.start(santorini.rules(3), {"start": position}).view(None)
    after = before.sample().play(before.parse("a2-a3+b4")).view(None)
    assert boards.consequences(before, after, "xyz") == ["x has no move left, and is out."]

    swapped, unfit = TILES[:2]
    before = (
        akrotiri.start(akrotiri.rules(), akrotiri.deal(akrotiri.rules(), Random(1)))
        .view(None)
        ._replace(drawn=swapped)
    )
    assert boards.consequences(before, before._replace(discarded=(swapped, unfit)), "xy") == [
        f"The tile {unfit} fits nowhere, and is discarded."
    ]
