"""A tournament as a person meets it, on the full screen and in the commands."""

import asyncio
import subprocess

import pytest

from tests.arena.running import command
from tests.cli.terminal.test_full_screen import at_terminal, me, server  # noqa: F401
from tests.cli.terminal.test_terminal_alerts import others  # noqa: F401
from tests.client.wires import until
from tests.rig import THERA, thera
from thera_cli.terminal.full_screen.destinations import ToTournament
from thera_cli.terminal.full_screen.dialogs import Question
from thera_cli.terminal.full_screen.lobby import Lobby
from thera_cli.terminal.full_screen.match import MatchScreen
from thera_cli.terminal.full_screen.tournament import TournamentScreen

# ruff: noqa: F811

pytestmark = pytest.mark.slow


async def next_call(lobby, *answered):
    async for matches in lobby:
        if fresh := [match.id for match in matches if match.id not in answered]:
            return fresh[0]
    raise AssertionError("the lobby's stream has ended")


async def take_up(person, rival):
    await until(lambda: person.told().startswith(f"Play {rival.name} within"))
    assert "or forfeit. Cup, round 1." in person.told()
    await person.pilot.press("ctrl+g")
    await person.reach(Question)
    await person.pilot.press("enter")
    screen = await person.reach(MatchScreen)
    assert person.sees("Cup, round 1: Santorini")
    assert person.sees(f"{rival.name} forfeits in")
    assert not person.told()
    return screen.followed.match.id


async def test_a_person_enters_is_called_and_is_led_back_after_a_forfeit(me, others):
    organiser, bob, _ = others
    cup = await organiser.create_tournament("santorini", [bob.name], title="Cup", open=True)
    await anext(bobs_lobby := bob.watch_lobby())
    async with at_terminal(me) as person:
        await person.reach(Lobby)
        await person.pilot.press("left")
        await person.choose("tournaments", f"tournament-{cup.id}")
        await person.reach(TournamentScreen)
        await person.choose("tournament", "enter")
        await until(lambda: person.sees("You are entered."))
        await organiser.start_tournament(cup.id)

        await take_up(person, bob)
        await organiser.pause_tournament(cup.id)
        await until(lambda: person.sees("The match is put off."))
        await organiser.resume_tournament(cup.id)

        match_id = await take_up(person, bob)
        await person.pilot.press("ctrl+t")
        await person.reach(TournamentScreen)
        assert (await me.get_match(match_id)).HasField("seat")
        await person.choose("tournament", f"match-{match_id}")
        await person.reach(MatchScreen)
        await bob.decline_match(match_id)
        await until(lambda: person.sees(f"{me.name} wins by forfeit: {bob.name} declined."))
        assert not person.sees("Rematch")
        await person.click("Tournament")
        await person.reach(TournamentScreen)

        await until(lambda: person.told().startswith("Play"))
        await person.pilot.press("ctrl+g")
        await person.reach(Question)
        assert person.sees("Forfeit it")
        await person.pilot.press("down", "down", "enter")
        await until(lambda: person.sees("2 of 2 matches") and person.sees(f"{me.name} declined"))
        await until(lambda: person.told().startswith(f"{bob.name} wins by forfeit"))
        assert "?" not in person.told()
        await person.choose("tournament", "lobby")
        await person.reach(Lobby)
    await bobs_lobby.aclose()


async def test_an_entrant_is_told_to_stay_until_they_have_no_more_matches(me, others):
    organiser, names = others[0], [me.name, *(each.name for each in others)]

    async def decide(cup, nth, rank):
        """Gives the person that rank in their nth match."""
        async for _ in me.watch_tournament(cup.id):
            if mine := [each async for each in me.list_pairings(cup.id, player=me.name)][nth:]:
                ranks = [rank if name == me.name else 3 - rank for name in mine[0].players]
                await organiser.set_result(cup.id, mine[0].number, ranks)
                return

    async with at_terminal(me) as person:
        for form, ranks, advice in [
            ("knockout", [1], "Stay online"),
            ("knockout", [2], "no more matches"),
            ("swiss", [2], "Stay online"),
            ("round-robin", [2, 2], "Stay online"),
            ("round-robin", [2, 2, 2], "no more matches"),
        ]:
            cup = await organiser.create_tournament(
                "santorini", names, format=form, matches_per_pair=1
            )
            await organiser.start_tournament(cup.id)
            for nth, rank in enumerate(ranks):
                await decide(cup, nth, rank)
            await person.reach(Lobby)
            await person.app.screen.visit(ToTournament(cup.id))
            await until(lambda: person.sees("You are"))
            assert person.sees(advice), (form, ranks)
            await person.pilot.press("escape")


async def test_the_commands_name_the_tournament_and_what_declining_costs(server, me, others):
    organiser, bob, _ = others
    cup = await organiser.create_tournament("santorini", [me.name, bob.name], title="Cup")
    lobbies = [me.watch_lobby(), bob.watch_lobby()]
    for lobby in lobbies:
        await anext(lobby)
    await organiser.start_tournament(cup.id)
    match_id = await next_call(lobbies[0])
    as_me = ("--server", server.address, "--name", me.name)

    def run(*words):
        return asyncio.to_thread(command, *words, *as_me)

    listed = await run("challenges")
    assert "Cup" in listed.output
    assert organiser.name not in listed.output + listed.errors
    assert f"Play {bob.name} within" in listed.errors
    watch = [*THERA, "tournament", "show", cup.id, "--watch", *as_me]
    with subprocess.Popen(watch, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as watcher:
        try:
            call = (await asyncio.to_thread(watcher.stderr.readline)).decode()
        finally:
            watcher.kill()
    assert call.startswith(f"Play {bob.name} within")
    assert "`thera decline" in (await run("resign", match_id)).errors
    assert "That forfeits it in Cup, round 1." in (await run("decline", match_id, "--yes")).output
    lost = f"{bob.name} wins by forfeit: {me.name} declined."
    assert lost in (await run("watch", match_id)).output
    assert f"part of Cup, round 1. {lost}" in (await run("replay", match_id)).errors
    row = next(row for row in (await run("matches")).output.splitlines() if match_id in row)
    assert "in Cup" in row
    assert row.endswith(lost)

    await bob.join_match(second := await next_call(lobbies[0], match_id))
    playing = asyncio.create_task(asyncio.to_thread(thera, "join", *as_me))
    async for update in bob.watch(second):
        if update.HasField("to_move"):
            await bob.resign(second)
    done = await playing
    assert f"Match {second}: Cup, round 1: Santorini" in done.stdout
    for lobby in lobbies:
        await lobby.aclose()
