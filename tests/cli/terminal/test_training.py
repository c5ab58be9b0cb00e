"""Taking back and hints at the terminal, against a real house bot."""

import json
import re

import pytest

from tests.cli.terminal.test_full_screen import at_terminal
from tests.client.wires import until
from tests.rig import thera
from thera_cli.match_access import MatchAccess
from thera_cli.terminal.followed_match import FollowedMatch
from thera_cli.terminal.full_screen.match import MatchScreen
from thera_client import Client

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server("--web", "off", "--house-bots")


def test_a_script_takes_two_actions_back_and_is_told_when_none_is_left(server):
    flags = ("--server", server.address, "--name", "novice")
    typed = "b2\nd4\nundo\nundo\nundo\nc3\nresign\n"
    played = thera("play", "santorini", "--against", "greedy", "--seat", "0", *flags, input=typed)
    assert played.returncode == 0, played.stderr
    assert played.stdout.count("novice takes an action back.") == 2
    assert "You have no action that can be taken back." in played.stderr
    match_id = re.search(r"Match (\w+)", played.stdout)[1]
    record = json.loads(thera("export", match_id, *flags).stdout)
    assert record["actions"] == ["c3", "resign:0"]


async def test_a_hint_can_be_played_and_undone_and_goes_with_its_turn(server):
    async with Client(server.address, name="learner") as me:
        match = (await me.create_match("santorini", ["learner", "random"])).match
        followed = await FollowedMatch.open(me, MatchAccess(match.id))
        async with at_terminal(me, followed) as person:
            screen = await person.reach(MatchScreen)
            await person.get_turn()
            start = followed.update
            await person.pilot.press("a", "f4")
            await until(lambda: screen.cursor)
            assert person.app.focused.value == "a"
            hint = screen.cursor.removeprefix("Hint: ")
            assert person.sees(f"[ Hint: {hint} ]")
            await person.pilot.press("escape", "enter")
            await until(lambda: followed.update.event.notation == hint)
            assert not person.sees("Hint: ")
            await person.pilot.press("f3")
            await until(lambda: person.sees("learner takes an action back."))
            assert followed.update.view == start.view
            assert person.sees("Undo")
